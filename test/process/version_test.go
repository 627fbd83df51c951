package process_test

import (
	"debug/buildinfo"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVersionIsPrintedAndItsVariableIsLeftToTheUser(t *testing.T) {
	t.Setenv("ZHANGFANG_VERSION", "1.2.3") // as a deployment's scripts may
	p := program{t: t}
	require.Regexp(t, `^zhangfang \S+, built with go1\.`, p.run(0, "version"))
	built, err := buildinfo.ReadFile(binary(t))
	require.NoError(t, err)
	require.Equal(t, built.Main.Version, p.run(0, "--version"))
}

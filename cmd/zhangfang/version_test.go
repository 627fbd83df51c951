package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVersionIsPrintedAndItsVariableIsLeftToTheUser(t *testing.T) {
	t.Setenv("ZHANGFANG_VERSION", "1.2.3") // as a deployment's scripts may
	p := program{t: t}
	require.Regexp(t, `^zhangfang \S+, built with go1\.`, p.run(0, "version"))
	require.Equal(t, version(), p.run(0, "--version"))
}

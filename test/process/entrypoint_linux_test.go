package process_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The root folder stands for a container's own file system, and /dev for a volume. Nothing is written to either.
func TestImageKeepsRealBooksOnlyOnAVolume(t *testing.T) {
	t.Parallel()
	entrypoint, err := filepath.Abs("../../deploy/docker/entrypoint.sh")
	require.NoError(t, err)
	programs := t.TempDir()
	echo, err := exec.LookPath("echo")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(echo, filepath.Join(programs, "zhangfang")))

	for _, c := range []struct {
		folder, variable, args string
		runs                   bool
	}{
		{"/", "", "serve", false},
		{"/", "", "key create shop", false},
		{"/", "ZHANGFANG_SANDBOX=false", "serve", false},
		{"/dev", "", "serve --db /books.db", false},
		{"/dev", "", "serve --db=/books.db", false},
		{"/dev", "ZHANGFANG_DB=/books.db", "serve", false},
		{"/dev", "", "serve", true},
		{"/", "", "serve --db /dev/books.db", true},
		{"/", "", "serve --sandbox", true},
		{"/", "ZHANGFANG_SANDBOX=true", "serve", true},
		{"/", "ZHANGFANG_DB=postgres://127.0.0.1/books", "serve", true},
		{"/", "ZHANGFANG_DB=host=127.0.0.1 dbname=books", "serve", true},
		{"/", "", "demo", true},
	} {
		command := exec.CommandContext(t.Context(), entrypoint, strings.Fields(c.args)...)
		command.Dir = c.folder
		command.Env = append([]string{"PATH=" + programs + ":" + os.Getenv("PATH")}, c.variable)
		output, err := command.CombinedOutput()
		if c.runs {
			assert.NoError(t, err, c)
			assert.Equal(t, c.args+"\n", string(output), c)
		} else {
			assert.Equal(t, exitError, command.ProcessState.ExitCode(), c)
			assert.Contains(t, string(output), "deleted with this container", c)
		}
	}
}

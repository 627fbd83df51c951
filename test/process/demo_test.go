package process_test

import (
	"bufio"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDemoPrintsAWorkingCallAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	command := program{t, filepath.Join(folder, "real.db")}.command("demo", "--listen", "127.0.0.1:0")
	command.Dir = folder
	command.Env = append(command.Env, "TMPDIR="+folder)
	command.Stderr = t.Output()
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())

	var printed string
	for lines := bufio.NewScanner(stdout); !strings.Contains(printed, "Ctrl-C"); printed += lines.Text() + "\n" {
		require.True(t, lines.Scan(), "it ended, saying %s", printed)
	}
	require.Regexp(t, `Log in as: administrator .*\nPassword: +\w{12}\n`, printed)
	curl := regexp.MustCompile(`curl -H 'Authorization: Bearer (\w+)' '(.*)'`).FindStringSubmatch(printed)
	require.NotEmpty(t, (&server{t: t, key: curl[1], client: keepAlive}).call(200, "GET", curl[2], "").Items)

	require.NoError(t, command.Process.Signal(syscall.SIGINT))
	require.NoError(t, command.Wait())
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, left)
}

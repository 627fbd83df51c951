package process_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

// buildFolder holds the program until the last test has ended.
var buildFolder string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "zhangfang-process-")
	if err != nil {
		fmt.Fprintln(os.Stderr, "make a folder for the program:", err)
		os.Exit(1)
	}
	defer os.RemoveAll(folder)
	buildFolder = folder
	m.Run()
}

// binary returns the path of the program. The first test that asks builds it.
func binary(t *testing.T) string {
	t.Helper()
	dbtest.SkipIfShort(t)
	path, err := buildOnce()
	require.NoError(t, err)
	return path
}

var buildOnce = sync.OnceValues(build)

func build() (string, error) {
	if err := listSources(); err != nil {
		return "", fmt.Errorf("list the program's sources: %w", err)
	}
	path := filepath.Join(buildFolder, "zhangfang")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	args := append([]string{"build", "-o", path, "-buildvcs=false", "-ldflags=-w"}, ownBuildFlags()...)
	args = append(args, "../../cmd/zhangfang")
	output, err := exec.Command("go", args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build the program: %w\n%s", err, output)
	}
	return path, nil
}

// listSources reads the folders of the program's source. "go test" notes what a test reads,
// so it will not answer from its cache after one of those files has changed.
func listSources() error {
	for _, folder := range []string{"../../cmd", "../../internal"} {
		err := filepath.WalkDir(folder, func(_ string, _ fs.DirEntry, err error) error { return err })
		if err != nil {
			return err
		}
	}
	return nil
}

// ownBuildFlags returns the flags with which this test was compiled. With the same flags,
// the program has the race detector if the test does, and its packages are already in the build cache.
func ownBuildFlags() []string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return nil
	}
	var flags []string
	for _, setting := range info.Settings {
		switch setting.Key {
		case "-race", "-gcflags", "-tags", "-trimpath":
			flags = append(flags, setting.Key+"="+setting.Value)
		}
	}
	return flags
}

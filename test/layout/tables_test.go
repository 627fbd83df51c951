// Package layout_test holds the source tree to the rules of docs/architecture.md that no linter knows.
package layout_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tableWrite matches SQL that changes a table, and the functions of package db that are given a table's name.
var tableWrite = regexp.MustCompile(`(?:INSERT INTO|UPDATE|DELETE FROM) ([a-z_]+)` +
	`|db\.(?:Insert|InsertNew|Append|Update|Advance|Amend)\(ctx, [\w.]+, "([a-z_]+)"`)

// twoPhaseCommit inserts no row: Citus needs such a statement to commit on all its nodes together.
const twoPhaseCommit = "base/db/citus.go"

func TestEachTableIsWrittenByOnePackage(t *testing.T) {
	writers := writersByTable(t, os.DirFS("../../internal"))

	require.Equal(t, []string{"ledger"}, writers["entries"])
	require.Equal(t, []string{"ops/event"}, writers["events"])
	for table, packages := range writers {
		assert.Len(t, packages, 1, "the packages that write %s", table)
	}
}

func writersByTable(t *testing.T, tree fs.FS) map[string][]string {
	writers := map[string][]string{}
	err := fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		require.NoError(t, err)
		isSource := strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
		if !isSource || name == twoPhaseCommit {
			return nil
		}
		source, err := fs.ReadFile(tree, name)
		require.NoError(t, err)
		for _, match := range tableWrite.FindAllStringSubmatch(string(source), -1) {
			table := match[1] + match[2]
			if !slices.Contains(writers[table], path.Dir(name)) {
				writers[table] = append(writers[table], path.Dir(name))
			}
		}
		return nil
	})
	require.NoError(t, err)
	return writers
}

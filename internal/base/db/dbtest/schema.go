package dbtest

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// BooksUpTo is the books' schema with only its first migrations, for testing the later ones.
func BooksUpTo(t *testing.T, version int) db.Schema {
	t.Helper()
	names, err := fs.Glob(db.Books.Files, "migrations/*.sql")
	require.NoError(t, err)
	files := fstest.MapFS{}
	for _, name := range names[:version] {
		script, err := fs.ReadFile(db.Books.Files, name)
		require.NoError(t, err)
		files[name] = &fstest.MapFile{Data: script}
	}
	return db.Schema{Files: files, VersionTable: db.Books.VersionTable}
}

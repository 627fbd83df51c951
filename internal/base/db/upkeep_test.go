package db_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

func TestWritesGoOnIntoANewMonthWhileEntriesAreAnalyzed(t *testing.T) {
	t.Parallel()
	location := dbtest.Postgres(t)
	c := clock.NewManual(time.Date(2026, 12, 31, 23, 59, 59, 0, clock.Beijing))
	d := dbtest.Open(t, location, c, db.Books)
	write := func(sequence int) error {
		return d.Write(t.Context(), func(tx *db.Tx) error {
			_, err := tx.Exec(t.Context(), `INSERT INTO entries VALUES (1, $1, $2, 1, 1, 1, '')`, tx.Now(), sequence)
			return err
		})
	}
	analysis, err := d.Pool().BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = analysis.ExecContext(t.Context(), "ANALYZE entries")
	require.NoError(t, err)

	c.Advance(time.Second)
	require.NoError(t, write(1))
	dbtest.Open(t, location, c, db.Books) // an instance can start, too

	require.NoError(t, analysis.Commit())
	c.Advance(time.Minute)
	require.NoError(t, write(2))
	made, err := db.One[bool](t.Context(), d, `SELECT to_regclass('entries_2027_03') IS NOT NULL`)
	require.NoError(t, err)
	require.True(t, made, "the partition that had to wait is made afterwards")
}

func TestSQLiteLogShrinksAfterALongReader(t *testing.T) {
	dbtest.SkipIfShort(t)
	t.Parallel()
	const megabyte = 1 << 20
	path := filepath.Join(t.TempDir(), "books.db")
	d := dbtest.Open(t, path, clock.Wall{}, schema(createNotes))
	require.NoError(t, d.SkipSync(t.Context()))
	insert(t, d, note{ID: 1})
	rewrite := func(times int) {
		for range times {
			require.NoError(t, d.Write(t.Context(), func(tx *db.Tx) error {
				_, err := tx.Exec(t.Context(), `UPDATE notes SET raw = randomblob($1)`, megabyte)
				return err
			}))
		}
	}
	logSize := func() int64 {
		info, err := os.Stat(path + "-wal")
		require.NoError(t, err)
		return info.Size()
	}

	require.NoError(t, d.Snapshot(t.Context(), func(reader *db.Tx) error {
		_, err := db.One[int](t.Context(), reader, `SELECT COUNT(*) FROM notes`)
		rewrite(150)
		return err
	}))
	require.Greater(t, logSize(), int64(150*megabyte))
	rewrite(2)
	require.LessOrEqual(t, logSize(), int64(64*megabyte))
}

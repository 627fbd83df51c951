package db_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

// tripwire makes SQLite fail with "integer overflow" as soon as it looks at a row outside a stretch of time.
const tripwire = `abs(CASE WHEN created_at BETWEEN ? AND ? THEN 1 ELSE -9223372036854775808 END) = 1`

func TestEachPageOfADayBeginsWhereTheLastEnded(t *testing.T) {
	t.Parallel()
	const rows, pageSize = 3000, 100
	day := time.Date(2026, 1, 5, 0, 0, 0, 0, clock.Beijing)
	listing := db.Listing[note]{Select: db.Select[note]("notes"), Time: "created_at", ID: "id",
		Position: func(n note) (time.Time, int64) { return n.CreatedAt, n.ID }}
	d := dbtest.Open(t, filepath.Join(t.TempDir(), "books.db"), clock.Wall{}, schema(createNotes, `CREATE INDEX by_time ON notes (created_at, id)`))
	notes := []note{{ID: -1, CreatedAt: day.Add(-time.Second)}, {ID: -2, CreatedAt: day.AddDate(0, 0, 1)}}
	for id := range int64(rows) {
		notes = append(notes, note{ID: id, CreatedAt: day.Add(time.Duration(id/7) * time.Second)})
	}
	insert(t, d, notes...)

	for _, oldestFirst := range []bool{false, true} {
		paging := db.Paging{Since: day, Until: day.AddDate(0, 0, 1), Limit: pageSize, OldestFirst: oldestFirst}
		listed := map[int64]bool{}
		unreadFrom, unreadTo := paging.Since, paging.Until
		for range rows / pageSize {
			page, err := listing.Page(t.Context(), d, db.Filter{}.AsOf(tripwire, unreadFrom, unreadTo), paging)
			require.NoError(t, err)
			last := page.Items[len(page.Items)-1].CreatedAt
			if oldestFirst {
				unreadFrom = last
			} else {
				unreadTo = last
			}
			for _, n := range page.Items {
				require.GreaterOrEqual(t, n.ID, int64(0))
				listed[n.ID] = true
			}
			paging.Cursor = page.NextCursor
		}
		require.Empty(t, paging.Cursor)
		require.Len(t, listed, rows)
	}
}

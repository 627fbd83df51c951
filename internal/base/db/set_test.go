package db_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

func TestATransactionReadsASetOfAnySizeThatItWrote(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		ctx, d := t.Context(), dbtest.Open(t, location, clock.Wall{}, schema(createNotes))
		var want []string
		for _, size := range []int{1, 3, 64, 65, 255} {
			notes := make([]note, size)
			for i := range notes {
				notes[i] = note{ID: int64(len(want) + 1), Body: strconv.Itoa(len(want))}
				want = append(want, notes[i].Body)
			}
			require.NoError(t, d.Write(ctx, func(tx *db.Tx) error {
				require.NoError(t, db.Insert(ctx, tx, "notes", notes...))
				got, err := db.All[string](ctx, tx, `SELECT body FROM notes ORDER BY id`)
				assert.Equal(t, want, got)
				return err
			}))
		}
	})
}

func TestALargeSetKeepsTheOneValueThatDiffers(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location, clock.Wall{}, schema(createNotes))
		usual, id := note{Body: "same", Raw: []byte{1}, CreatedAt: time.UnixMicro(1766000000123456).UTC()}, int64(0)
		for _, change := range []func(*note){
			func(*note) {},
			func(n *note) { n.Body = "other" },
			func(n *note) { n.Raw = []byte{2} },
			func(n *note) { n.Pinned = true },
			func(n *note) { n.Tags = []string{"a"} },
			func(n *note) { n.CreatedAt = n.CreatedAt.Add(time.Microsecond) },
		} {
			notes := slices.Repeat([]note{usual}, 1030)
			for i := range notes {
				id++
				notes[i].ID = id
			}
			change(&notes[1023])
			insert(t, d, notes...)
			got, err := db.All[note](t.Context(), d, db.Select[note]("notes")+" WHERE id >= $1 ORDER BY id", notes[0].ID)
			require.NoError(t, err)
			require.Equal(t, notes, got)
		}
	})
}

func TestAFailedLastStatementUndoesItsTransaction(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		ctx, d := t.Context(), dbtest.Open(t, location, clock.Wall{}, schema(createNotes))
		insert(t, d, note{ID: 1})
		require.Error(t, d.Write(ctx, func(tx *db.Tx) error {
			require.NoError(t, db.Insert(ctx, tx, "notes", note{ID: 2}))
			return db.Insert(ctx, tx, "notes", note{ID: 1})
		}))
		insert(t, d, note{ID: 3})
		ids, err := db.All[int64](ctx, d, `SELECT id FROM notes ORDER BY id`)
		require.NoError(t, err)
		require.Equal(t, []int64{1, 3}, ids)
	})
}

func TestPostgresCommitsNothingAfterAnErrorThatWasPassedOver(t *testing.T) {
	ctx, d := t.Context(), dbtest.Open(t, dbtest.Postgres(t), clock.Wall{}, schema(createNotes))
	require.Error(t, d.Write(ctx, func(tx *db.Tx) error {
		require.NoError(t, db.Insert(ctx, tx, "notes", note{ID: 1}))
		_, err := db.One[int64](ctx, tx, `SELECT missing FROM notes`)
		require.Error(t, err)
		return db.Insert(ctx, tx, "notes", note{ID: 2})
	}))
	ids, err := db.All[int64](ctx, d, `SELECT id FROM notes`)
	require.NoError(t, err)
	require.Empty(t, ids)
}

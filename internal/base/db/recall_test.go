package db_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

func TestRecallReadsOnceUntilItsTableIsWritten(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		ctx := t.Context()
		d := dbtest.Open(t, location, clock.Wall{}, schema(createNotes, `CREATE TABLE others (id {{.Key}})`))
		insert(t, d, note{ID: 1, Body: "first"})
		var loads int
		expect := func(q db.Querier, want string, wantLoads int) {
			t.Helper()
			body, err := db.Recall(q, "notes", 1, func() (string, error) {
				loads++
				return db.One[string](ctx, q, `SELECT body FROM notes WHERE id = 1`)
			})
			require.NoError(t, err)
			require.Equal(t, want, body)
			require.Equal(t, wantLoads, loads)
		}

		require.NoError(t, d.Write(ctx, func(tx *db.Tx) error {
			expect(tx, "first", 1)
			require.Zero(t, tx.Writes())
			require.NoError(t, tx.Send(ctx, `INSERT INTO others VALUES ($1)`, 1))
			expect(tx, "first", 1)

			require.NoError(t, db.Update(ctx, tx, "notes", note{ID: 1, Body: "sent"}, "id"))
			expect(tx, "sent", 2)
			_, err := tx.Exec(ctx, `UPDATE notes SET body = $1`, "executed")
			require.NoError(t, err)
			expect(tx, "executed", 3)
			_, err = db.One[int64](ctx, tx, `UPDATE notes SET body = $1 RETURNING id`, "queried")
			require.NoError(t, err)
			expect(tx, "queried", 4)
			require.Equal(t, 4, tx.Writes())
			return nil
		}))
		expect(d, "queried", 5)
		expect(d, "queried", 6)
	})
}

func TestTriedRequestIsNotWrittenAgainAfterAFailure(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location, clock.Wall{}, schema(createNotes))
		errEmpty := errors.New("the note is empty")
		var applies atomic.Int64
		group := db.NewGroup(d, func(ctx context.Context, tx *db.Tx, notes []note) ([]int64, error) {
			applies.Add(1)
			if err := db.Insert(ctx, tx, "notes", notes...); err != nil {
				return nil, err
			}
			if notes[0].Body == "" {
				return nil, errEmpty
			}
			return []int64{notes[0].ID}, nil
		})

		_, err := group.Try(t.Context(), note{ID: 1})
		require.ErrorIs(t, err, errEmpty)
		id, err := group.Try(t.Context(), note{ID: 2, Body: "kept"})
		require.NoError(t, err)
		require.EqualValues(t, 2, id)

		stored, err := db.All[int64](t.Context(), d, `SELECT id FROM notes`)
		require.NoError(t, err)
		require.Equal(t, []int64{2}, stored)
		require.EqualValues(t, 2, applies.Load())
		require.Zero(t, group.Waiting())
	})
}

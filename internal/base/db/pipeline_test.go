package db_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

// A deadlock or a lock time-out on SELECT … FOR UPDATE fails in the same way.
func TestQueryThatFailsBeforeItsFirstRowIsAnError(t *testing.T) {
	d := dbtest.Open(t, dbtest.Postgres(t), clock.NewManual(time.Unix(0, 0)))
	for range 2 { // the second time it is prepared already
		err := d.Write(t.Context(), func(tx *db.Tx) error {
			if _, err := db.One[int64](t.Context(), tx, "SELECT 1 / $1::bigint", 1); err != nil {
				return err
			}
			_, err := db.One[int64](t.Context(), tx, "SELECT 1 / $1::bigint", 0)
			return err
		})
		require.ErrorContains(t, err, "division by zero")
	}
}

func TestErrorOfAHeldStatementNamesThatStatement(t *testing.T) {
	d := dbtest.Open(t, dbtest.Postgres(t), clock.NewManual(time.Unix(0, 0)))
	_, err := d.Pool().ExecContext(t.Context(), "CREATE TABLE tickets (id bigint PRIMARY KEY)")
	require.NoError(t, err)
	type ticket struct{ ID int64 }

	err = d.Write(t.Context(), func(tx *db.Tx) error {
		require.NoError(t, db.Insert(t.Context(), tx, "tickets", ticket{1}, ticket{1}), "it has not been sent yet")
		_, err := db.One[int64](t.Context(), tx, "SELECT 1::bigint")
		return err
	})

	require.ErrorContains(t, err, `run the earlier statement "INSERT INTO tickets"`)
	require.ErrorContains(t, err, "duplicate key")
}

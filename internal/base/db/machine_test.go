package db_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

type parcel struct {
	ID     int64
	Status string
	Note   string
}

func TestStatusMovesOnlyAlongItsTableAndFromWhereItIs(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location, clock.Wall{}, schema(`CREATE TABLE parcels (id {{.Key}}, status text NOT NULL, note text NOT NULL);
			INSERT INTO parcels VALUES (1, 'packed', '')`))
		states := db.Machine[string]{"packed": {"sent", "lost"}, "sent": {"delivered"}}
		move := func(from, to string) error {
			return d.Write(t.Context(), func(tx *db.Tx) error {
				return db.Advance(t.Context(), tx, "parcels", states, from, parcel{1, to, from})
			})
		}
		require.ErrorContains(t, move("packed", "delivered"), "cannot go from packed to delivered")
		require.NoError(t, move("packed", "sent"))
		require.ErrorContains(t, move("packed", "lost"), "no longer packed")
		require.ErrorContains(t, move("sent", "packed"), "cannot go from sent to packed")
		stored, err := db.One[parcel](t.Context(), d, db.Select[parcel]("parcels"))
		require.NoError(t, err)
		require.Equal(t, parcel{1, "sent", "packed"}, stored)
	})
}

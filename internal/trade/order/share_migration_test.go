package order

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

func TestTheSentencesThatTheRulesReadAreMigratedToCodes(t *testing.T) {
	stored := []struct {
		sentence string
		want     reason.Reason
	}{
		{"the channel holds nothing, but will not show this release", split.Unconfirmed.With()},
		{
			`the channel refused several shares together, so each is sent alone (last error: PARAM_ERROR: 接收方 "a\b" (request 7))`,
			split.GoesAlone.With(reason.Text(`PARAM_ERROR: 接收方 "a\b" (request 7)`)),
		},
		{"the deadline is near, and another share goes first (last error: NO_AUTH)", split.GivesWay.With(reason.Text("NO_AUTH"))},
		{"a refund goes first (last error: NO_AUTH)", reason.Text("a refund goes first (last error: NO_AUTH)")},
	}
	dbtest.Each(t, func(t *testing.T, location string) {
		if dbtest.OnCitus(t) {
			t.Skip("the database has been migrated in order to distribute it")
		}
		ctx := t.Context()
		d := dbtest.Open(t, location, clock.Wall{}, dbtest.BooksUpTo(t, firstRelease))
		require.NoError(t, d.Write(ctx, func(tx *db.Tx) error {
			for i, row := range stored {
				_, err := tx.Exec(ctx, `INSERT INTO instructions VALUES
					(1, $1, '', 1, 'shop', '', 'wechat', 'wechat', 'share', 'helper', 'cancelled', 100, '', 0, '', '', '', $2, false, 1, 0, 0, 0)`,
					i+1, row.sentence)
				if err != nil {
					return err
				}
			}
			return nil
		}))
		require.NoError(t, d.Migrate(ctx, db.Books))

		migrated, err := shareOrdersOf(ctx, d, Key{LeaderID: 1, ID: 1})
		require.NoError(t, err)
		require.Len(t, migrated, len(stored))
		for i, row := range stored {
			require.Equal(t, row.want, migrated[i].Reason)
		}
	})
}

package order

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

const firstRelease = 9 // the schema of v0.1.0

func TestCommissionsThatWereStoredAsPaidButBecameDebtsAreMigrated(t *testing.T) {
	const supplier, helper = 1, 2
	const unshared = "their share could not be paid out of the order: ACCOUNT_ABNORMAL"
	orders := []struct {
		status           CommissionStatus
		debtor, creditor int64
		cause            string
		remaining        int64
		want             string
	}{
		{Settled, supplier, helper, unshared, 1000, "owed 0"},
		{Settleable, supplier, helper, unshared, 400, "owed 600"},
		{Settled, supplier, helper, unshared, 0, "paid 1000"},
		{Settled, supplier, 0, unshared, 940, "paid 1000"},
		{Settled, helper, supplier, split.EarnerOverpaid.With().String(), 500, "paid 1000"},
	}
	dbtest.Each(t, func(t *testing.T, location string) {
		if dbtest.OnCitus(t) {
			t.Skip("the database has been migrated in order to distribute it")
		}
		ctx := t.Context()
		d := dbtest.Open(t, location, clock.Wall{}, dbtest.BooksUpTo(t, firstRelease))
		require.NoError(t, d.Write(ctx, func(tx *db.Tx) error {
			for i, o := range orders {
				id, number := int64(i+1), fmt.Sprint("OD", i)
				if _, err := tx.Exec(ctx, `INSERT INTO commissions VALUES
					($1, $2, '', '', 'shop', '', $3, $2, $4, 'helper', 'order', $4, '', 1000, '', '', $5, 1000, 1000, 0, 0, 0, '', 1000, 'paid', '', '', 0, '', 0)`,
					helper, id, supplier, number, o.status); err != nil {
					return err
				}
				if _, err := tx.Exec(ctx, `INSERT INTO debts VALUES ($1, '', 'shop', $2, '', $3, '', $4, $5, 'open', 1000, $6, 0, 0, 0, '', '')`,
					id, o.debtor, o.creditor, number, o.cause, o.remaining); err != nil {
					return err
				}
			}
			return nil
		}))
		require.NoError(t, d.Migrate(ctx, db.Books))

		commissions, err := db.All[Commission](ctx, d, selectCommissions+" ORDER BY id")
		require.NoError(t, err)
		require.NoError(t, applyReceivables(ctx, d, commissions))
		require.Len(t, commissions, len(orders))
		for i, o := range orders {
			require.Equal(t, o.want, fmt.Sprint(commissions[i].LineStatus, " ", commissions[i].Paid), "%+v", o)
		}
	})
}

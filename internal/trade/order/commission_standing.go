package order

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// Standing is where all of a leader's money is, at one instant.
type Standing struct {
	Earnings
	Unpaid     []UnpaidGroup
	Owed       []Commission // the shares that suppliers still owe them; only their amounts are loaded
	Shortfalls []Shortfall
}

// Standing adds up a leader's money, and says what the rest of it waits for.
func (s *Service) Standing(ctx context.Context, l leader.Leader) (Standing, error) {
	var st Standing
	err := s.DB.Snapshot(ctx, func(tx *db.Tx) (err error) {
		st.Earnings, err = earningsOf(ctx, tx, l)
		if err != nil {
			return err
		}
		if st.Frozen+st.Settleable+st.Paying > 0 {
			st.Unpaid, err = s.unpaidGroups(ctx, tx, l)
			if err != nil {
				return err
			}
		}
		owed, err := owedCommissionsOf(ctx, tx, l)
		if err != nil {
			return err
		}
		st.Owed = slices.DeleteFunc(owed, func(c Commission) bool { return c.Owed == 0 })
		st.Shortfalls, err = ShortfallsOf(ctx, tx, l)
		return err
	})
	return st, err
}

// KeptForDebts is the part of a commission that went to its earner's creditors, as far as refunds have left it.
// It takes a commission as callers see it.
func (c *Commission) KeptForDebts() money.Fen {
	return max(min(c.Netted+c.SetOff, c.collected()), 0)
}

// keptForDebts is [Commission.KeptForDebts] in SQL, for one that never became a debt.
const keptForDebts = `CASE WHEN line_status <> 'paid' OR net < 0 THEN 0 WHEN netted < net THEN netted ELSE net END`

// keptEarly is SQL for the part of a commission that has gone to its earner's creditors while the rest has yet to be paid.
const keptEarly = `CASE WHEN net <= 0 OR NOT (` + lineIsOpen + `) THEN 0 WHEN netted < net THEN netted ELSE net END`

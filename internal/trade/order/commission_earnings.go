package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// Earnings (收益) say where a leader's money is. All are net of refunds and coupons, in all their roles together.
type Earnings struct {
	Leader      string    `json:"leader" example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	Pending     money.Fen `json:"pending" doc:"On orders that have not been paid."`
	Frozen      money.Fen `json:"frozen"`
	Settleable  money.Fen `json:"settleable" doc:"Waiting for a sheet."`
	Paying      money.Fen `json:"paying" doc:"On a sheet, and not yet paid."`
	Paid        money.Fen `json:"paid" doc:"What has reached them or their creditors."`
	Netted      money.Fen `json:"-"` // of Paid, what went to their creditors
	NettedEarly money.Fen `json:"-"` // of what is not paid yet, what has gone to their creditors already
	WrittenOff  money.Fen `json:"written_off,omitempty" doc:"Shares that became debts to them, and that they gave up."`
	Overdrawn   money.Fen `json:"overdrawn,omitempty" doc:"What refunds and coupons took beyond the whole of commissions. It is collected as debts."`
	Coupons     money.Fen `json:"coupons,omitempty" doc:"The channels' coupons that they bore as a supplier. The other figures are already that much less."`
	Owes        money.Fen `json:"owes" doc:"What they owe. It is netted from their next sheets."`
	Receivables money.Fen `json:"claims" doc:"What others owe them, such as shares that could not be paid."`
}

const selectEarnings = `SELECT
	COALESCE(SUM(net) FILTER (WHERE net > 0 AND status = 'pending'), 0) AS pending,
	COALESCE(SUM(net) FILTER (WHERE net > 0 AND status = 'frozen'), 0) AS frozen,
	COALESCE(SUM(net) FILTER (WHERE net > 0 AND status = 'settleable' AND ` + lineIsOpen + `), 0) AS settleable,
	COALESCE(SUM(net) FILTER (WHERE net > 0 AND status = 'settled' AND ` + lineIsOpen + `), 0) AS paying,
	COALESCE(SUM(net) FILTER (WHERE net > 0 AND line_status = 'paid'), 0) AS paid,
	COALESCE(SUM(` + keptForDebts + `), 0) AS netted,
	COALESCE(SUM(` + keptEarly + `), 0) AS netted_early,
	COALESCE(-SUM(net) FILTER (WHERE net < 0), 0) AS overdrawn,
	COALESCE(SUM(coupon), 0) AS coupons
	FROM commissions WHERE leader_id = $1`

// Earnings adds up a leader's commissions and debts.
func (s *Service) Earnings(ctx context.Context, application, leaderNumber string) (Earnings, error) {
	var e Earnings
	err := s.DB.Snapshot(ctx, func(tx *db.Tx) error {
		l, err := leader.Find(ctx, tx, application, leaderNumber)
		if err != nil {
			return err
		}
		e, err = earningsOf(ctx, tx, l)
		return err
	})
	return e, err
}

func earningsOf(ctx context.Context, tx *db.Tx, l leader.Leader) (Earnings, error) {
	e, err := db.One[Earnings](ctx, tx, selectEarnings, l.ID)
	if err != nil {
		return e, fmt.Errorf("add up the commissions of leader %s: %w", l.Number, err)
	}
	e.Leader = l.Number
	if err := e.addOwedCommissions(ctx, tx, l); err != nil {
		return e, err
	}
	e.Owes, e.Receivables, err = debt.Totals(ctx, tx, l.ID)
	if err != nil {
		return e, fmt.Errorf("add up the debts of leader %s: %w", l.Number, err)
	}
	return e, nil
}

// addOwedCommissions adds what has been collected or given up of the shares that became debts. The rest is among the receivables.
func (e *Earnings) addOwedCommissions(ctx context.Context, q db.Querier, l leader.Leader) error {
	owed, err := owedCommissionsOf(ctx, q, l)
	if err != nil {
		return err
	}
	for _, c := range owed {
		e.Paid += c.collected()
		e.Netted += c.KeptForDebts()
		e.WrittenOff += c.WrittenOff
	}
	return nil
}

// owedCommissionsOf loads a leader's commissions that became debts, with what has become of those debts.
func owedCommissionsOf(ctx context.Context, q db.Querier, l leader.Leader) ([]Commission, error) {
	owed, err := db.All[Commission](ctx, q, `SELECT leader_id, supplier_id, order_number, role, net, netted, line_status, created_at FROM commissions
		WHERE line_status = 'owed' AND leader_id = $1`, l.ID)
	if err != nil {
		return nil, fmt.Errorf("load the owed commissions of leader %s: %w", l.Number, err)
	}
	return owed, applyReceivables(ctx, q, owed)
}

// collected is how much of the net of a commission that became a debt has reached its earner.
func (c *Commission) collected() money.Fen { return max(c.Net, 0) - c.Owed - c.WrittenOff }

package order

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// Earnings answer "where is my money?". All are net of refunds, as supplier and as helper together.
type Earnings struct {
	Leader     string    `json:"leader" example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	Pending    money.Fen `json:"pending" doc:"On orders that have not been paid."`
	Frozen     money.Fen `json:"frozen"`
	Settleable money.Fen `json:"settleable" doc:"Waiting for a sheet."`
	Paying     money.Fen `json:"paying" doc:"On a sheet, and not yet paid."`
	Paid       money.Fen `json:"paid" doc:"What has reached them or their creditors."`
	WrittenOff money.Fen `json:"written_off,omitempty" doc:"Shares that became debts to them, and that they gave up."`
	Owes       money.Fen `json:"owes" doc:"What they owe. It is netted from their next sheets."`
	Claims     money.Fen `json:"claims" doc:"What others owe them, such as shares that could not be paid."`
}

// Earnings adds up a leader's commissions and debts.
func (m *Service) Earnings(ctx context.Context, application, number string) (e Earnings, err error) {
	err = m.DB.Snapshot(ctx, func(tx *db.Tx) error {
		earner, err := leader.Find(ctx, tx, application, number)
		if err != nil {
			return err
		}
		sum := func(condition, name string) string {
			return "COALESCE(SUM(net) FILTER (WHERE " + condition + "), 0) AS " + name
		}
		if e, err = db.One[Earnings](ctx, tx, "SELECT "+sum("status = 'pending'", "pending")+", "+sum("status = 'frozen'", "frozen")+", "+
			sum("status = 'settleable' AND "+lineIsOpen, "settleable")+", "+sum("status = 'settled' AND "+lineIsOpen, "paying")+", "+
			sum("line_status = 'paid'", "paid")+" FROM commissions WHERE leader_id = $1", earner.ID); err != nil {
			return err
		}
		e.Leader = earner.Number
		if err := e.addOwedLines(ctx, tx, earner.ID); err != nil {
			return err
		}
		e.Owes, e.Claims, err = debt.Totals(ctx, tx, earner.ID)
		return err
	})
	return e, err
}

// addOwedLines adds what has been collected or given up of the shares that became debts. The rest is among the claims.
func (e *Earnings) addOwedLines(ctx context.Context, q db.Querier, leaderID int64) error {
	lines, err := db.All[Commission](ctx, q, `SELECT leader_id, supplier_id, order_number, net, line_status FROM commissions
		WHERE line_status = 'owed' AND leader_id = $1`, leaderID)
	if err != nil {
		return err
	}
	if err := applyClaims(ctx, q, lines); err != nil {
		return err
	}
	for _, c := range lines {
		e.Paid += c.Net - c.Owed - c.WrittenOff
		e.WrittenOff += c.WrittenOff
	}
	return nil
}

package order

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

// applyClaim turns a stored [LineOwed] line into what callers see. The stored line counts the whole debt as paid,
// since the order has nothing more to do with it; only the debt knows how much has arrived since.
func (c *Commission) applyClaim(claim debt.Receivable) {
	c.Owed = min(claim.Open, c.Net)
	c.WrittenOff = min(claim.WrittenOff, c.Net-c.Owed)
	c.Paid = max(c.Paid-c.Owed-c.WrittenOff, 0)
	switch {
	case c.Owed > 0:
		c.LineStatus, c.Waiting = LineOwed, "it could not be shared, and the supplier owes it"
	case c.WrittenOff > 0:
		c.LineStatus = LineWrittenOff
	default:
		c.LineStatus = LinePaid
	}
}

func (c *Commission) claimKey() debt.ReceivableKey {
	return debt.ReceivableKey{DebtorID: c.SupplierID, Source: c.OrderNumber}
}

// applyClaims applies their debts to those of the stored commissions that are [LineOwed].
func applyClaims(ctx context.Context, q db.Querier, stored []Commission) error {
	byEarner := map[int64][]*Commission{}
	for i, c := range stored {
		if c.LineStatus == LineOwed {
			byEarner[c.LeaderID] = append(byEarner[c.LeaderID], &stored[i])
		}
	}
	for earnerID, lines := range byEarner {
		orders := make([]string, len(lines))
		for i, c := range lines {
			orders[i] = c.OrderNumber
		}
		claims, err := debt.ReceivablesOf(ctx, q, earnerID, orders...)
		if err != nil {
			return err
		}
		for _, c := range lines {
			c.applyClaim(claims[c.claimKey()])
		}
	}
	return nil
}

// paidOnSheet reports whether a line is on a sheet, and any of its money has arrived.
func (p *orderFunds) paidOnSheet(ctx context.Context, l *line) (bool, error) {
	if l.Status != Settled || l.LineStatus.Open() {
		return false, nil
	}
	if l.LineStatus == LinePaid {
		return true, nil
	}
	claims, err := debt.ReceivablesOf(ctx, p.tx, l.LeaderID, l.OrderNumber)
	if err != nil {
		return false, err
	}
	claim := claims[l.claimKey()]
	return l.Paid > claim.Open+claim.WrittenOff, nil
}

package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// applyReceivables turns those of the stored commissions that are [LineOwed] into what callers see.
func applyReceivables(ctx context.Context, q db.Querier, stored []Commission) error {
	byEarner := map[int64][]*Commission{}
	for i, c := range stored {
		if c.LineStatus == LineOwed {
			byEarner[c.LeaderID] = append(byEarner[c.LeaderID], &stored[i])
		}
	}
	for earnerID, commissions := range byEarner {
		orderNumbers := make([]string, len(commissions))
		for i, c := range commissions {
			orderNumbers[i] = c.OrderNumber
		}
		receivables, err := debt.ReceivablesOf(ctx, q, earnerID, orderNumbers...)
		if err != nil {
			return fmt.Errorf("load what suppliers owe leader %d: %w", earnerID, err)
		}
		for _, c := range commissions {
			c.applyReceivable(receivables[c.receivableKey()])
		}
	}
	return nil
}

// applyReceivable turns a stored [LineOwed] commission into what callers see. The stored one counts the whole
// debt as paid, since the order has nothing more to do with it. Only the debt knows how much has arrived since.
func (c *Commission) applyReceivable(r debt.Receivable) {
	c.Paid, c.Owed, c.WrittenOff = c.withReceivable(r).Breakdown()
	c.SetOff = r.SetOff
	switch {
	case c.Owed > 0:
		c.LineStatus = LineOwed
		c.waitFor(wait{code: WaitsForSupplier})
		c.Waiting = c.WhyWaiting().String()
	case c.WrittenOff > 0:
		c.LineStatus = LineWrittenOff
	default:
		c.LineStatus = LinePaid
	}
}

func (c *Commission) withReceivable(r debt.Receivable) split.OwedCommission {
	return split.OwedCommission{Net: c.Net, BookedAsPaid: c.Paid, DebtOpen: r.Open, DebtWrittenOff: r.WrittenOff}
}

func (c *Commission) receivableKey() debt.ReceivableKey {
	return debt.ReceivableKey{DebtorID: c.SupplierID, Source: c.OrderNumber}
}

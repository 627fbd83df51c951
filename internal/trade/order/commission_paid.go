package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// PaidNotice is what the event commission.paid carries.
type PaidNotice struct {
	StatusChange
	Paid           money.Fen `json:"paid"`
	Netted         money.Fen `json:"netted,omitempty"`
	OrderReference string    `json:"order_reference,omitempty"`
	Receipt        string    `json:"receipt,omitempty"`
}

func emitPaid(ctx context.Context, tx *db.Tx, c *Commission, paid money.Fen, orderReference string) error {
	notice := PaidNotice{StatusChange: c.statusChange(), Paid: paid, Netted: c.Netted, OrderReference: orderReference, Receipt: c.Receipt}
	if err := event.Emit(ctx, tx, c.Application, "commission.paid", notice); err != nil {
		return fmt.Errorf("emit the payment of commission %s: %w", c.Number, err)
	}
	return nil
}

// notePaid dates a commission that has been paid since it was loaded, unless there was nothing to pay.
func (c *lockedCommission) notePaid(now time.Time) {
	if c.LineStatus == LinePaid && c.stored.LineStatus.Open() && c.Net > 0 {
		c.PaidAt = now
	}
}

// announceIfPaid emits the event of a commission that notePaid has dated.
func announceIfPaid(ctx context.Context, tx *db.Tx, f *orderFunds, c *lockedCommission) error {
	if c.PaidAt.Equal(c.stored.PaidAt) {
		return nil
	}
	if c.Source == FromOrder {
		return emitPaid(ctx, tx, &c.Commission, c.Net, f.Reference)
	}
	if c.OrderNumber == "" {
		return emitPaid(ctx, tx, &c.Commission, c.Net, "")
	}
	corrected, err := findOrder(ctx, tx, c.Application, c.OrderNumber)
	if err != nil {
		return err
	}
	return emitPaid(ctx, tx, &c.Commission, c.Net, corrected.Reference)
}

// addCollectionTimes sets PaidAt on those of the stored commissions that were owed and have been collected.
func addCollectionTimes(ctx context.Context, q db.Querier, stored []Commission) error {
	owed := map[int64]*Commission{}
	var ids []int64
	for i, c := range stored {
		if c.LineStatus == LineOwed {
			owed[c.ID] = &stored[i]
			ids = append(ids, c.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	type collection struct {
		ID     int64
		PaidAt time.Time
	}
	err := db.Each(ctx, q, func(row collection) error {
		owed[row.ID].PaidAt = row.PaidAt
		return nil
	}, `SELECT id, paid_at FROM collected_commissions WHERE id = ANY($1)`, ids)
	if err != nil {
		return fmt.Errorf("load when owed commissions were collected: %w", err)
	}
	return nil
}

package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

var selectCommissions = db.Select[Commission]("commissions")

// StatusChange is what a commission's event carries. It is small, since a million can come at once.
type StatusChange struct {
	Number      string           `json:"number"`
	Application string           `json:"-"`
	Leader      string           `json:"leader"`
	OrderNumber string           `json:"order,omitempty"`
	Amount      money.Fen        `json:"amount"`
	Net         money.Fen        `json:"net"`
	Status      CommissionStatus `json:"status"`
}

var returningStatusChanges = " RETURNING " + db.Columns[StatusChange]("commissions")

func (c *Commission) statusChange() StatusChange {
	return StatusChange{
		Number:      c.Number,
		Application: c.Application,
		Leader:      c.Leader,
		OrderNumber: c.OrderNumber,
		Amount:      c.Amount,
		Net:         c.Net,
		Status:      c.Status,
	}
}

func emitCommissions(ctx context.Context, tx *db.Tx, changes ...StatusChange) error {
	err := event.EmitAll(ctx, tx, changes, func(c StatusChange) (string, event.Type) {
		return c.Application, "commission." + event.Type(c.Status)
	})
	if err != nil {
		return fmt.Errorf("emit the commissions' events: %w", err)
	}
	return nil
}

// numberCommissions gives new commissions their ids and numbers. A number follows from the
// commission's order or refund and its role, so neither can make the same commission twice.
func (s *Service) numberCommissions(ctx context.Context, tx *db.Tx, commissions ...*Commission) error {
	causes := make([]idempotency.Cause, len(commissions))
	for i, c := range commissions {
		causes[i] = idempotency.Cause{Name: c.SourceReference + string(c.Role), ShardKey: c.LeaderID}
	}
	identities, err := s.Directory.DeriveAll(ctx, tx, idempotency.Commissions, causes...)
	if err != nil {
		return fmt.Errorf("number the commissions: %w", err)
	}
	for i, c := range commissions {
		c.ID = identities[i].ID
		c.Number = identities[i].Number
	}
	return nil
}

// insertCommissions saves new commissions that have their numbers, with their events.
func insertCommissions(ctx context.Context, tx *db.Tx, commissions ...*Commission) error {
	rows := make([]Commission, len(commissions))
	changes := make([]StatusChange, len(commissions))
	for i, c := range commissions {
		c.CreatedAt = tx.Now()
		rows[i] = *c
		changes[i] = c.statusChange()
	}
	if err := db.Insert(ctx, tx, "commissions", rows...); err != nil {
		return fmt.Errorf("insert the commissions: %w", err)
	}
	return emitCommissions(ctx, tx, changes...)
}

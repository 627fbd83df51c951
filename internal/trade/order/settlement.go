package order

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// SettlementStatus is where a settlement stands.
type SettlementStatus string

// The statuses of a settlement.
const (
	SettlementPending   SettlementStatus = "pending"
	SettlementPaying    SettlementStatus = "paying"
	SettlementCompleted SettlementStatus = "completed"
	SettlementFailed    SettlementStatus = "failed"
)

var settlementStates = db.Machine[SettlementStatus]{
	SettlementPending: {SettlementPaying, SettlementCompleted, SettlementFailed},
	SettlementPaying:  {SettlementCompleted, SettlementFailed},
	SettlementFailed:  {SettlementPaying, SettlementCompleted},
}

// Settlement (结算单) is what one leader is paid for one period. Its lines are commissions.
type Settlement struct {
	LeaderID    int64            `json:"-"`
	ID          int64            `json:"-"`
	Number      string           `json:"number" example:"ST1K8W4X0CM7H3Q9TA5VB2NR6E"`
	Application string           `json:"-"`
	Leader      string           `json:"leader" example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	Period      string           `json:"period" example:"2026W36"`
	Status      SettlementStatus `json:"status" enum:"pending,paying,completed,failed"`
	TotalAmount money.Fen        `json:"total_amount" doc:"Of its lines, before any debt is netted." example:"86400"`
	ItemCount   int64            `json:"item_count" example:"12"`
	Filling     bool             `json:"-"` // it has more lines than one transaction takes, and some are still to come
	Checked     bool             `json:"-"` // its sum and count have been found to agree with its lines
	Reason      reason.Reason    `json:"reason,omitzero" doc:"Why it failed."`
	CreatedAt   time.Time        `json:"created_at"`
	UpdatedAt   time.Time        `json:"updated_at"`
}

// Owner implements idempotency.Owned.
func (st Settlement) Owner() string { return st.Application }

func (st Settlement) key() Key { return Key{LeaderID: st.LeaderID, ID: st.ID} }

var selectSettlements = db.Select[Settlement]("sheets")

// onSettlement selects the commissions on the settlement whose key is $1 and $2.
const onSettlement = ` FROM commissions WHERE status = 'settled' AND leader_id = $1 AND sheet_id = $2`

// FindSettlement loads one of an application's settlements.
func (s *Service) FindSettlement(ctx context.Context, application, number string) (Settlement, error) {
	st, err := idempotency.FindSharded[Settlement](ctx, s.DB, selectSettlements+byKey, application, number, idempotency.Settlements)
	if errors.Is(err, db.ErrNoRows) {
		return Settlement{}, fault.Missing("settlement", number)
	}
	if err != nil {
		return Settlement{}, fmt.Errorf("load settlement %s: %w", number, err)
	}
	return st, nil
}

// SettlementFilter narrows a list of settlements.
type SettlementFilter struct {
	Leader string           `query:"leader"`
	Period string           `query:"period"`
	Status SettlementStatus `query:"status" enum:"pending,paying,completed,failed"`
	Stuck  bool             `query:"stuck" doc:"Only those that have failed, or have been under way for a day."`
}

// SettlementListing lists settlements by when they were made.
var SettlementListing = db.Listing[Settlement]{
	Select:   selectSettlements,
	Time:     "created_at",
	ID:       "id",
	Position: func(st Settlement) (time.Time, int64) { return st.CreatedAt, st.ID },
}

// ListSettlements lists an application's settlements.
func (s *Service) ListSettlements(ctx context.Context, application string, f SettlementFilter, paging db.Paging) (db.Page[Settlement], error) {
	filter := db.Filter{}.And("application = ?", application).
		If("period = ?", f.Period).
		If("status = ?", f.Status)
	filter, err := idempotency.OfLeader(ctx, s.DB, filter, "leader_id", f.Leader)
	if err != nil {
		return db.Page[Settlement]{}, fmt.Errorf("look up leader %s: %w", f.Leader, err)
	}
	if f.Stuck {
		filter = filter.AsOf("status <> 'completed' AND (status = 'failed' OR updated_at < ?)", s.DB.Clock().Now().Add(-BlockedAfter))
	}
	page, err := SettlementListing.Page(ctx, s.DB, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list settlements: %w", err)
	}
	return page, nil
}

// changeSettlement locks a settlement, lets fn change it, and saves it. A new status has an event, and a failure an alert too.
func changeSettlement(ctx context.Context, tx *db.Tx, key Key, fn func(*Settlement) error) (Settlement, error) {
	before, err := db.One[Settlement](ctx, tx, selectSettlements+byKey+" FOR UPDATE", key.LeaderID, key.ID)
	if err != nil {
		return Settlement{}, fmt.Errorf("lock settlement %d: %w", key.ID, err)
	}
	after := before
	if err := fn(&after); err != nil {
		return Settlement{}, err
	}
	if after == before {
		return after, nil
	}
	after.UpdatedAt = tx.Now()
	if err := db.Advance(ctx, tx, "sheets", settlementStates, before.Status, after); err != nil {
		return Settlement{}, fmt.Errorf("save settlement %s: %w", after.Number, err)
	}
	if after.Status == before.Status {
		return after, nil
	}
	if after.Status == SettlementFailed {
		if err := warnOfFailed(ctx, tx, after); err != nil {
			return Settlement{}, err
		}
	}
	return after, emitSettlements(ctx, tx, after)
}

func emitSettlements(ctx context.Context, tx *db.Tx, settlements ...Settlement) error {
	err := event.EmitAll(ctx, tx, settlements, func(st Settlement) (string, event.Type) {
		return st.Application, "settlement." + event.Type(st.Status)
	})
	if err != nil {
		return fmt.Errorf("emit the settlements' events: %w", err)
	}
	return nil
}

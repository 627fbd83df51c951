package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// SheetStatus is where a sheet stands.
type SheetStatus string

// The statuses of a sheet.
const (
	SettlementPending SheetStatus = "pending"
	SheetPaying       SheetStatus = "paying"
	SheetCompleted    SheetStatus = "completed"
	SettlementFailed  SheetStatus = "failed"
)

var sheetStates = db.Machine[SheetStatus]{
	SettlementPending: {SheetPaying, SheetCompleted, SettlementFailed},
	SheetPaying:       {SheetCompleted, SettlementFailed},
	SettlementFailed:  {SheetPaying, SheetCompleted},
}

// Settlement (结算单) is what one leader is paid for one period. Its lines are commissions.
type Settlement struct {
	LeaderID    int64       `json:"-"`
	ID          int64       `json:"-"`
	Number      string      `json:"number" example:"ST1K8W4X0CM7H3Q9TA5VB2NR6E"`
	Application string      `json:"-"`
	Leader      string      `json:"leader" example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	Period      string      `json:"period" example:"2026W36"`
	Status      SheetStatus `json:"status" enum:"pending,paying,completed,failed"`
	TotalAmount money.Fen   `json:"total_amount" doc:"Of its lines, before any debt is netted." example:"86400"`
	ItemCount   int64       `json:"item_count" example:"12"`
	Filling     bool        `json:"-"` // it has more lines than one transaction takes, and some are still to come
	Checked     bool        `json:"-"` // its sum and count have been found to agree with its lines
	Reason      string      `json:"reason,omitempty" doc:"Why it failed."`
	CreatedAt   time.Time   `json:"created_at"`
	UpdatedAt   time.Time   `json:"updated_at"`
}

// Owner implements idempotency.Owned.
func (s Settlement) Owner() string { return s.Application }

var selectSheets = db.Select[Settlement]("sheets")

const onSheet = ` FROM commissions WHERE status = 'settled' AND leader_id = $1 AND sheet_id = $2`

// changeSheet locks a sheet, lets fn alter it, and saves it with an event if its status is new.
func changeSheet(ctx context.Context, tx *db.Tx, key Key, fn func(*Settlement) error) (after Settlement, err error) {
	before, err := db.One[Settlement](ctx, tx, selectSheets+byKey+" FOR UPDATE", key.LeaderID, key.ID)
	if err != nil {
		return after, err
	}
	after = before
	if err := fn(&after); err != nil || after == before {
		return after, err
	}
	after.UpdatedAt = tx.Now()
	if err := db.Advance(ctx, tx, "sheets", sheetStates, before.Status, after); err != nil || after.Status == before.Status {
		return after, err
	}
	if after.Status == SettlementFailed {
		if err := alert.Raise(ctx, tx, alert.Alert{Application: after.Application, Kind: alert.SettlementFailed, Subject: after.Number, DedupKey: after.Reason, Message: after.Reason}); err != nil {
			return after, err
		}
	}
	return after, event.Emit(ctx, tx, after.Application, "settlement."+event.Type(after.Status), after)
}

// check compares a sheet with its lines. Nothing on it is paid until they agree.
func (s *Settlement) check(ctx context.Context, tx *db.Tx) error {
	lines, err := db.One[struct {
		Total money.Fen
		Items int64
	}](ctx, tx, `SELECT COALESCE(SUM(line_amount), 0) AS total, COUNT(*) AS items`+onSheet, s.LeaderID, s.ID)
	if err != nil {
		return err
	}
	if s.Checked = lines.Total == s.TotalAmount && lines.Items == s.ItemCount; !s.Checked {
		s.Status, s.Reason = SettlementFailed, fmt.Sprintf("the sheet says %d in %d items, and its lines add up to %d in %d", s.TotalAmount, s.ItemCount, lines.Total, lines.Items)
		return nil
	}
	return s.follow(ctx, tx)
}

// follow sets a checked sheet's status by its lines.
func (s *Settlement) follow(ctx context.Context, tx *db.Tx) error {
	if !s.Checked {
		return nil
	}
	lines, err := db.One[struct {
		Failure string
		Unpaid  bool
	}](ctx, tx, `SELECT COALESCE((SELECT number || ': ' || waiting`+onSheet+` AND line_status = 'failed' LIMIT 1), '') AS failure,
		EXISTS (SELECT 1`+onSheet+` AND line_status = 'unpaid') AS unpaid`, s.LeaderID, s.ID)
	switch s.Reason = lines.Failure; {
	case lines.Failure != "":
		s.Status = SettlementFailed
	case lines.Unpaid:
		s.Status = SheetPaying
	default:
		s.Status = SheetCompleted
	}
	return err
}

// followLine keeps a sheet in step with a change to one of its lines, in the same transaction.
func followLine(ctx context.Context, tx *db.Tx, before, after Commission) error {
	if after.SettlementID == 0 || before.LineAmount == after.LineAmount && before.LineStatus == after.LineStatus && before.Status == after.Status {
		return nil
	}
	_, err := changeSheet(ctx, tx, Key{after.LeaderID, after.SettlementID}, func(s *Settlement) error {
		if s.TotalAmount += after.LineAmount - before.LineAmount; after.Status != before.Status {
			s.ItemCount--
		}
		return s.follow(ctx, tx)
	})
	return err
}

// FindSettlement loads one of an application's sheets.
func (m *Service) FindSettlement(ctx context.Context, application, number string) (Settlement, error) {
	s, err := idempotency.FindSharded[Settlement](ctx, m.DB, selectSheets+byKey, application, number, idempotency.Sheets)
	return s, db.OrMissing(err, fault.Missing("settlement", number))
}

// RetrySettlement checks a failed sheet again, and has the next payout try its failed lines. Lines that were paid stay paid.
func (m *Service) RetrySettlement(ctx context.Context, caller idempotency.Caller, number, reason string) (Settlement, error) {
	before, err := m.FindSettlement(ctx, caller.Application, number)
	if err != nil || before.Status != SettlementFailed {
		return before, err
	}
	var after Settlement
	err = m.DB.Write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE commissions SET line_status = 'unpaid', retry_at = 0
			WHERE status = 'settled' AND leader_id = $1 AND sheet_id = $2 AND line_status = 'failed'`, before.LeaderID, before.ID); err != nil {
			return err
		}
		if after, err = changeSheet(ctx, tx, Key{before.LeaderID, before.ID}, func(s *Settlement) error { return s.check(ctx, tx) }); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "settlement.retried", Subject: number, Reason: reason}, &before, &after)
	})
	return after, err
}

// SettlementFilter narrows a list of sheets.
type SettlementFilter struct {
	Leader string      `query:"leader"`
	Period string      `query:"period"`
	Status SheetStatus `query:"status" enum:"pending,paying,completed,failed"`
	Stuck  bool        `query:"stuck" doc:"Only those that have failed, or have been under way for a day."`
}

// ListSettlements lists an application's sheets.
func (m *Service) ListSettlements(ctx context.Context, application string, f SettlementFilter, paging db.Paging) (db.Page[Settlement], error) {
	filter, err := idempotency.OfLeader(ctx, m.DB, db.Filter{}.And("application = ?", application).If("period = ?", f.Period).If("status = ?", f.Status), "leader_id", f.Leader)
	if err != nil {
		return db.Page[Settlement]{}, err
	}
	if f.Stuck {
		filter = filter.AsOf("status <> 'completed' AND (status = 'failed' OR updated_at < ?)", m.DB.Clock().Now().Add(-BlockedAfter))
	}
	return SettlementListing.Page(ctx, m.DB, filter, paging)
}

// SettlementListing lists sheets by when they were made.
var SettlementListing = db.Listing[Settlement]{
	Select: selectSheets, Time: "created_at", ID: "id",
	Position: func(s Settlement) (time.Time, int64) { return s.CreatedAt, s.ID },
}

// Package audit records who changed a setting or a status, and from what to what.
// Movements of money need no such record: the ledger records them.
package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Change is something that a person or a program did.
type Change struct {
	Actor   string        `json:"actor" example:"key:3fk9x2qa"`
	Action  string        `json:"action" example:"account.suspended"`
	Subject string        `json:"subject" doc:"The number or name of what was changed." example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Reason  reason.Reason `json:"reason,omitzero"`
}

// Record is one line of the audit log (操作日志).
type Record struct {
	ID int64 `json:"-" db:"-"`
	Change
	Before    json.RawMessage `json:"before" doc:"The subject before the change; null if it was created."`
	After     json.RawMessage `json:"after" doc:"The subject after the change; null if it was removed."`
	CreatedAt time.Time       `json:"created_at"`
}

// Write logs a change in the transaction that makes it. Before or after may be nil.
func Write[T any](ctx context.Context, tx *db.Tx, change Change, before, after *T) error {
	beforeJSON, err := json.Marshal(before)
	if err != nil {
		return fmt.Errorf("encode %s before %s: %w", change.Subject, change.Action, err)
	}
	afterJSON, err := json.Marshal(after)
	if err != nil {
		return fmt.Errorf("encode %s after %s: %w", change.Subject, change.Action, err)
	}
	if err := db.Insert(ctx, tx, "audit_log", Record{Change: change, Before: beforeJSON, After: afterJSON, CreatedAt: tx.Now()}); err != nil {
		return fmt.Errorf("log %s of %s: %w", change.Action, change.Subject, err)
	}
	return nil
}

// Filter narrows the audit log.
type Filter struct {
	Subject string `query:"subject"`
	Actor   string `query:"actor"`
	Action  string `query:"action"`
}

// List reads the audit log.
func List(ctx context.Context, q db.Querier, f Filter, paging db.Paging) (db.Page[Record], error) {
	filter := db.Filter{}.If("subject = ?", f.Subject).If("actor = ?", f.Actor).If("action = ?", f.Action)
	return db.Listing[Record]{
		Select: "SELECT id, " + db.Columns[Record]("audit_log") + " FROM audit_log", Time: "created_at", ID: "id",
		Position: func(r Record) (time.Time, int64) { return r.CreatedAt, r.ID },
	}.Page(ctx, q, filter, paging)
}

// Package audit records who changed a setting or a status, and from what to what.
// Movements of money need no such record: the ledger is theirs.
package audit

import (
	"context"
	"encoding/json"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Change is something that a person or a program did.
type Change struct {
	Actor   string `json:"actor" example:"key:3fk9x2qa"`
	Action  string `json:"action" example:"account.suspended"`
	Subject string `json:"subject" doc:"The number or name of what was changed." example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Reason  string `json:"reason,omitempty"`
}

// Record is a line of the audit log.
type Record struct {
	ID int64 `json:"-" db:"-"`
	Change
	Before    json.RawMessage `json:"before" doc:"The subject before the change; null if it was created."`
	After     json.RawMessage `json:"after" doc:"The subject after the change; null if it was removed."`
	CreatedAt time.Time       `json:"created_at"`
}

// Write logs a change in the transaction that makes it. Before or after may be nil.
func Write[T any](ctx context.Context, tx *db.Tx, change Change, before, after *T) error {
	was, err := json.Marshal(before)
	if err != nil {
		return err
	}
	is, err := json.Marshal(after)
	if err != nil {
		return err
	}
	return db.Insert(ctx, tx, "audit_log", Record{Change: change, Before: was, After: is, CreatedAt: tx.Now()})
}

// Filter narrows the audit log.
type Filter struct {
	Subject string `query:"subject"`
	Actor   string `query:"actor"`
	Action  string `query:"action"`
}

// List reads the audit log.
func List(ctx context.Context, q db.Querier, f Filter, paging db.Paging) (db.Page[Record], error) {
	return db.Listing[Record]{
		Select: "SELECT id, " + db.Columns[Record]("audit_log") + " FROM audit_log", Time: "created_at", ID: "id",
		Position: func(r Record) (time.Time, int64) { return r.CreatedAt, r.ID },
	}.Page(ctx, q, db.Filter{}.If("subject = ?", f.Subject).If("actor = ?", f.Actor).If("action = ?", f.Action), paging)
}

// Package event tells callers what has happened. An event is a row that commits
// with its change; delivery reads those rows afterwards, so no receiver can hold up money.
package event

import (
	"context"
	"encoding/json"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Type is a kind of record and what became of it, such as "payment.succeeded".
type Type string

// TransactionPosted is the type of the event that every ledger transaction yields.
const TransactionPosted Type = "transaction.posted"

type row struct {
	ID            int64 `db:"-"`
	CreatedAt     time.Time
	TransactionID int64
	Application   string
	Type          Type
	Data          string // JSON
}

// Emit records a change of state, with the record as the API shows it.
func Emit[T any](ctx context.Context, tx *db.Tx, application string, t Type, record T) error {
	return EmitAll(ctx, tx, []T{record}, func(T) (string, Type) { return application, t })
}

// EmitAll is Emit for many records, each with its application and type.
func EmitAll[T any](ctx context.Context, tx *db.Tx, records []T, about func(T) (string, Type)) error {
	rows := make([]row, len(records))
	for i, record := range records {
		rows[i].CreatedAt = tx.Now()
		rows[i].Application, rows[i].Type = about(record)
		data, err := json.Marshal(record)
		if rows[i].Data = string(data); err != nil {
			return err
		}
	}
	return db.Append(ctx, tx, "events", rows...)
}

// EmitPosted is the [ledger.Emitter]. Its rows point at the transactions, and hold no copy of them.
func EmitPosted(ctx context.Context, tx *db.Tx, posted []ledger.Transaction) error {
	rows := make([]row, len(posted))
	for i, t := range posted {
		rows[i] = row{CreatedAt: t.CreatedAt, TransactionID: t.ID, Application: t.Application, Type: TransactionPosted}
	}
	return db.Append(ctx, tx, "events", rows...)
}

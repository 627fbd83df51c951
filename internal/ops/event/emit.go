// Package event tells callers what has happened. An event is a row that is committed
// together with the change that it describes. The feed, webhooks and RabbitMQ read those rows
// afterwards, so no receiver can hold up money.
package event

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Type is a kind of record and what became of it, such as "payment.succeeded".
type Type string

// TransactionPosted is the type of the event that every ledger transaction yields.
const TransactionPosted Type = "transaction.posted"

// row is an event as it is stored.
type row struct {
	ID            int64 `db:"-"`
	CreatedAt     time.Time
	TransactionID int64 // set in place of Data for a transaction.posted event
	Application   string
	Type          Type
	Data          string // JSON
}

// Emit records a change of state, with the record as the API shows it.
func Emit[T any](ctx context.Context, tx *db.Tx, application string, t Type, record T) error {
	return EmitAll(ctx, tx, []T{record}, func(T) (string, Type) { return application, t })
}

// EmitAll is Emit for many records. The function describe gives each record's application and event type.
func EmitAll[T any](ctx context.Context, tx *db.Tx, records []T, describe func(T) (string, Type)) error {
	rows := make([]row, len(records))
	for i, record := range records {
		application, eventType := describe(record)
		data, err := json.Marshal(record)
		if err != nil {
			return fmt.Errorf("encode a %s event: %w", eventType, err)
		}
		rows[i] = row{CreatedAt: tx.Now(), Application: application, Type: eventType, Data: string(data)}
	}
	return insertRows(ctx, tx, rows)
}

// EmitPosted is the [ledger.Emitter]. Its rows point at the transactions, and hold no copy of them.
func EmitPosted(ctx context.Context, tx *db.Tx, posted []ledger.Transaction) error {
	rows := make([]row, len(posted))
	for i, t := range posted {
		rows[i] = row{CreatedAt: t.CreatedAt, TransactionID: t.ID, Application: t.Application, Type: TransactionPosted}
	}
	return insertRows(ctx, tx, rows)
}

func insertRows(ctx context.Context, tx *db.Tx, rows []row) error {
	if err := db.Append(ctx, tx, "events", rows...); err != nil {
		return fmt.Errorf("insert events: %w", err)
	}
	return nil
}

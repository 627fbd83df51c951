package event

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Event (事件) says that a record has changed. The feed, webhooks and RabbitMQ all carry it in this form.
type Event struct {
	ID        string          `json:"id" doc:"The same however and however often the event arrives." example:"EV0000000004H5T8B4NRD6VYE0"`
	Type      Type            `json:"type" example:"transaction.posted"`
	Timestamp time.Time       `json:"timestamp" doc:"When it happened."`
	Data      json.RawMessage `json:"data" doc:"The record as it was just then."`

	rowID       int64
	application string
}

var selectRows = "SELECT id, " + db.Columns[row]("events") + " FROM events"

// An event's public id is 6 bytes of its row id and 9 bytes of a digest of the row. The row id finds the row.
// The digest tells it from another row that gets the same row id after a backup is restored.
const (
	idPrefix   = "EV"
	rowIDBytes = 6
	idBytes    = 15
)

var alphabet = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ")

func (r row) publicID() string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%d %d %s %s %s", r.CreatedAt.UnixMicro(), r.TransactionID, r.Application, r.Type, r.Data))
	rowID := binary.BigEndian.AppendUint64(nil, uint64(r.ID))
	id := slices.Concat(rowID[len(rowID)-rowIDBytes:], digest[:])
	return idPrefix + alphabet.EncodeToString(id[:idBytes])
}

// rowIDOf returns the row id inside a public id, and false if the public id is malformed.
func rowIDOf(publicID string) (int64, bool) {
	text, ok := strings.CutPrefix(publicID, idPrefix)
	if !ok {
		return 0, false
	}
	raw, err := alphabet.DecodeString(text)
	if err != nil {
		return 0, false
	}
	if len(raw) != idBytes {
		return 0, false
	}
	var rowID [8]byte
	copy(rowID[len(rowID)-rowIDBytes:], raw)
	return int64(binary.BigEndian.Uint64(rowID[:])), true
}

// loadEvents reads the events that the SQL clauses select, beginning with WHERE.
func loadEvents(ctx context.Context, q db.Querier, clauses string, args ...any) ([]Event, error) {
	rows, err := db.All[row](ctx, q, selectRows+clauses, args...)
	if err != nil {
		return nil, fmt.Errorf("load events: %w", err)
	}
	posted, err := postedTransactions(ctx, q, rows)
	if err != nil {
		return nil, err
	}
	events := make([]Event, len(rows))
	for i, r := range rows {
		events[i] = Event{
			ID:          r.publicID(),
			Type:        r.Type,
			Timestamp:   r.CreatedAt,
			Data:        json.RawMessage(r.Data),
			rowID:       r.ID,
			application: r.Application,
		}
		if r.TransactionID != 0 {
			events[i].Data = posted[r.TransactionID]
		}
		if strings.HasPrefix(string(r.Type), "withdrawal.") {
			events[i].Data, err = maskPayee(events[i].Data)
			if err != nil {
				return nil, fmt.Errorf("mask the payee of event %d: %w", r.ID, err)
			}
		}
	}
	return events, nil
}

// maskPayee hides a withdrawal's card number and name. We mask when we read, so that
// older events are masked too and no id changes: an id is a digest of what is stored.
func maskPayee(withdrawal json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(withdrawal, &fields); err != nil {
		return nil, fmt.Errorf("decode the withdrawal: %w", err)
	}
	var payee channel.Payee
	if err := json.Unmarshal(fields["payee"], &payee); err != nil {
		return nil, fmt.Errorf("decode the payee: %w", err)
	}
	masked, err := json.Marshal(payee.Masked())
	if err != nil {
		return nil, fmt.Errorf("encode the payee: %w", err)
	}
	fields["payee"] = masked
	return json.Marshal(fields)
}

// postedTransactions renders the transactions that rows point at, as they were when posted.
func postedTransactions(ctx context.Context, q db.Querier, rows []row) (map[int64]json.RawMessage, error) {
	var ids []int64
	for _, r := range rows {
		if r.TransactionID != 0 {
			ids = append(ids, r.TransactionID)
		}
	}
	transactions, err := ledger.TransactionsByID(ctx, q, ids)
	if err != nil {
		return nil, fmt.Errorf("load the transactions of events: %w", err)
	}
	posted := make(map[int64]json.RawMessage, len(transactions))
	for _, t := range transactions {
		t.Refunded = 0 // any refund came later
		posted[t.ID], err = json.Marshal(t)
		if err != nil {
			return nil, fmt.Errorf("encode transaction %s: %w", t.Number, err)
		}
	}
	return posted, nil
}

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

// Event is what the feed, webhooks and the broker all carry.
type Event struct {
	ID        string          `json:"id" doc:"The same however and however often the event arrives." example:"EV0000000004H5T8B4NRD6VYE0"`
	Type      Type            `json:"type" example:"transaction.posted"`
	Timestamp time.Time       `json:"timestamp" doc:"When it happened."`
	Data      json.RawMessage `json:"data" doc:"The record as it was just then."`

	rowID       int64
	application string
}

var selectRows = "SELECT id, " + db.Columns[row]("events") + " FROM events"

// An id is 6 bytes of row id, which find the row, and 9 of its digest, which
// tell it from a row that gets the same row id after a backup is restored.
const (
	idPrefix = "EV"
	idBytes  = 15
)

var alphabet = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ")

func (r row) publicID() string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%d %d %s %s %s", r.CreatedAt.UnixMicro(), r.TransactionID, r.Application, r.Type, r.Data))
	id := slices.Concat(binary.BigEndian.AppendUint64(nil, uint64(r.ID))[2:], digest[:])
	return idPrefix + alphabet.EncodeToString(id[:idBytes])
}

func rowIDOf(publicID string) (id int64, ok bool) {
	text, ok := strings.CutPrefix(publicID, idPrefix)
	raw, err := alphabet.DecodeString(text)
	if !ok || err != nil || len(raw) != idBytes {
		return 0, false
	}
	return int64(binary.BigEndian.Uint64(raw) >> 16), true
}

// load reads the events that a query's ending selects.
func load(ctx context.Context, q db.Querier, ending string, args ...any) ([]Event, error) {
	rows, err := db.All[row](ctx, q, selectRows+ending, args...)
	if err != nil {
		return nil, err
	}
	posted, err := postedTransactions(ctx, q, rows)
	if err != nil {
		return nil, err
	}
	events := make([]Event, len(rows))
	for i, r := range rows {
		events[i] = Event{ID: r.publicID(), Type: r.Type, Timestamp: r.CreatedAt, Data: json.RawMessage(r.Data), rowID: r.ID, application: r.Application}
		if r.TransactionID != 0 {
			events[i].Data = posted[r.TransactionID]
		}
		if strings.HasPrefix(string(r.Type), "withdrawal.") {
			if events[i].Data, err = maskPayee(events[i].Data); err != nil {
				return nil, fmt.Errorf("mask the payee of event %d: %w", r.ID, err)
			}
		}
	}
	return events, nil
}

// maskPayee hides a withdrawal's card number and name. It is done on reading, so that
// it holds for every stored event and changes no id: an id is a digest of what is stored.
func maskPayee(withdrawal json.RawMessage) (masked json.RawMessage, err error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(withdrawal, &fields); err != nil {
		return nil, err
	}
	var payee channel.Payee
	if err := json.Unmarshal(fields["payee"], &payee); err != nil {
		return nil, err
	}
	if fields["payee"], err = json.Marshal(payee.Masked()); err != nil {
		return nil, err
	}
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
		return nil, err
	}
	posted := make(map[int64]json.RawMessage, len(transactions))
	for _, t := range transactions {
		t.Refunded = 0
		if posted[t.ID], err = json.Marshal(t); err != nil {
			return nil, err
		}
	}
	return posted, nil
}

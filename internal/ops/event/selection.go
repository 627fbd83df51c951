package event

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

const (
	maxTypes = 50
	// maxScan bounds the rows that one read looks through. Events have no index
	// but their id, because another index would slow down every payment.
	maxScan = 10_000
)

var typePattern = regexp.MustCompile(`^[a-z_]{1,30}\.([a-z_]{1,30}|\*)$`)

func checkTypes(field string, types []string) error {
	if len(types) > maxTypes {
		return fault.BadField(field, tooManyTypes.With(reason.Count(maxTypes)))
	}
	for _, t := range types {
		if !typePattern.MatchString(t) {
			return fault.BadField(field, badType.With(reason.Quoted(t)))
		}
	}
	return nil
}

// selection chooses one application's events by type. Without types, it chooses them all.
type selection struct {
	application string
	types       []string
}

// toLike turns a type pattern into a LIKE pattern whose escape character is "!".
var toLike = strings.NewReplacer("*", "%", "_", "!_")

// read returns up to limit of the events after one row id, and the last row that
// it has looked at, from which the next read continues. It stops at the horizon, the id up to which all events are committed.
func (s selection) read(ctx context.Context, q db.Querier, after, horizon int64, limit int) (events []Event, reached int64, err error) {
	if after >= horizon {
		return []Event{}, after, nil
	}
	reached, err = db.One[int64](ctx, q, `
		SELECT COALESCE(MAX(id), $1) FROM (SELECT id FROM events WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3) AS stretch`, after, horizon, maxScan)
	if err != nil {
		return nil, 0, fmt.Errorf("find the next events to scan: %w", err)
	}
	where := " WHERE id > $1 AND id <= $2 AND application = $3"
	args := []any{after, reached, s.application, limit}
	if len(s.types) > 0 {
		likes := make([]string, len(s.types))
		for i, t := range s.types {
			args = append(args, toLike.Replace(t))
			likes[i] = fmt.Sprintf("type LIKE $%d ESCAPE '!'", len(args))
		}
		where += " AND (" + strings.Join(likes, " OR ") + ")"
	}
	events, err = loadEvents(ctx, q, where+" ORDER BY id LIMIT $4", args...)
	if err != nil {
		return nil, 0, err
	}
	if len(events) == limit {
		reached = events[limit-1].rowID
	}
	return events, reached, nil
}

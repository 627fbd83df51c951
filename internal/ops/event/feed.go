package event

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// FeedRequest says where to read the feed, and what of it.
type FeedRequest struct {
	Cursor string   `query:"cursor" doc:"The last page's next_cursor, or the id of the last event that you dealt with. Without it, from the beginning."`
	Limit  int      `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Types  []string `query:"type,explode" doc:"Only events of this type, such as hold.created or hold.*. Repeat it for several."`
}

// Feed is one page of an application's events, oldest first.
type Feed struct {
	Items      []Event `json:"items"`
	NextCursor string  `json:"next_cursor" doc:"Where to go on. Never empty, and it can move on a page with no items."`
	More       bool    `json:"more" doc:"Whether to ask again at once. If not, pause first."`
}

// beginning is the cursor before the first event. Every other cursor is an event's id.
var beginning = idPrefix + alphabet.EncodeToString(make([]byte, idBytes))

// Feed reads an application's events after a cursor. No event ever appears behind the cursor that it returns.
func (s *Service) Feed(ctx context.Context, application string, r FeedRequest) (Feed, error) {
	if err := checkTypes("type", r.Types); err != nil {
		return Feed{}, err
	}
	after, err := s.rowIDOfCursor(ctx, cmp.Or(r.Cursor, beginning))
	if err != nil {
		return Feed{}, err
	}
	horizon, err := s.horizon.Read(ctx)
	if err != nil {
		return Feed{}, fmt.Errorf("find the last committed event: %w", err)
	}
	wanted := selection{application: application, types: r.Types}
	events, reached, err := wanted.read(ctx, s.db, after, horizon, cmp.Or(r.Limit, db.DefaultPageSize))
	if err != nil {
		return Feed{}, err
	}
	next, err := s.cursorAt(ctx, reached)
	if err != nil {
		return Feed{}, err
	}
	return Feed{Items: events, NextCursor: next, More: reached < horizon}, nil
}

func (s *Service) cursorAt(ctx context.Context, rowID int64) (string, error) {
	if rowID == 0 {
		return beginning, nil
	}
	r, err := db.One[row](ctx, s.db, selectRows+" WHERE id = $1", rowID)
	if err != nil {
		return "", fmt.Errorf("load event %d: %w", rowID, err)
	}
	return r.publicID(), nil
}

// rowIDOfCursor returns the row id that a cursor names. It refuses a cursor whose event a restore has undone,
// because going on from it would skip the events written since the restore.
func (s *Service) rowIDOfCursor(ctx context.Context, cursor string) (int64, error) {
	rowID, ok := rowIDOf(cursor)
	if !ok {
		return 0, fault.BadField("cursor", badCursor.With())
	}
	current, err := s.cursorAt(ctx, rowID)
	if err != nil {
		return 0, db.OrMissing(err, unknownCursor())
	}
	if current != cursor {
		return 0, unknownCursor()
	}
	return rowID, nil
}

func unknownCursor() error {
	return fault.Refuse("unknown_cursor", lostCursor.With()).On("cursor")
}

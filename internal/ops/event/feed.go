package event

import (
	"cmp"
	"context"
	"errors"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// FeedRequest says where to read the feed, and what of it.
type FeedRequest struct {
	Cursor string   `query:"cursor" doc:"The last page's next_cursor, or the id of the last event that you dealt with. Without it, from the beginning."`
	Limit  int      `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Types  []string `query:"type,explode" doc:"Only events of this type, such as hold.created or hold.*. Repeat it for several."`
}

// Feed is a stretch of an application's events, oldest first.
type Feed struct {
	Items      []Event `json:"items"`
	NextCursor string  `json:"next_cursor" doc:"Where to go on. Never empty, and it can move on a page with no items."`
	More       bool    `json:"more" doc:"Whether to ask again at once. If not, pause first."`
}

// beginning is the cursor before the first event. Every other is an event's id.
var beginning = idPrefix + alphabet.EncodeToString(make([]byte, idBytes))

// Feed reads an application's events after a cursor. No event ever appears behind the cursor that it returns.
func (s *Service) Feed(ctx context.Context, application string, r FeedRequest) (Feed, error) {
	if err := checkTypes("type", r.Types); err != nil {
		return Feed{}, err
	}
	after, err := s.locate(ctx, cmp.Or(r.Cursor, beginning))
	if err != nil {
		return Feed{}, err
	}
	horizon, err := s.horizon.Read(ctx)
	if err != nil {
		return Feed{}, err
	}
	events, reached, err := selection{application, r.Types}.read(ctx, s.db, after, horizon, cmp.Or(r.Limit, db.DefaultPageSize))
	if err != nil {
		return Feed{}, err
	}
	next, err := s.cursorAt(ctx, reached)
	return Feed{Items: events, NextCursor: next, More: reached < horizon}, err
}

func (s *Service) cursorAt(ctx context.Context, rowID int64) (string, error) {
	if rowID == 0 {
		return beginning, nil
	}
	r, err := db.One[row](ctx, s.db, selectRows+" WHERE id = $1", rowID)
	return r.publicID(), err
}

// locate refuses a cursor from a history that a restore has undone: going on from it would skip the new one.
func (s *Service) locate(ctx context.Context, cursor string) (rowID int64, err error) {
	rowID, ok := rowIDOf(cursor)
	if !ok {
		return 0, fault.BadField("cursor", "must be a next_cursor of this feed, or an event's id")
	}
	current, err := s.cursorAt(ctx, rowID)
	if errors.Is(err, db.ErrNoRows) || err == nil && current != cursor {
		return 0, fault.Refuse("unknown_cursor", "this database has no such event, perhaps because a backup was restored; go on from an earlier event's id, or without a cursor").On("cursor")
	}
	return rowID, err
}

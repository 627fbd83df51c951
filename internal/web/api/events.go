package api

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

func (s *Server) eventRoutes() {
	g := routeGroup{server: s, tag: "Events"}

	handle(g, route{
		id:      "listEvents",
		pattern: "GET /v1/events",
		scope:   auth.Read,
		summary: "Read the feed of events",
		about:   "Oldest first. Keep `next_cursor` and ask again with it: no event ever appears behind it.",
	}, s.readFeed)

	s.webhookRoutes()
}

// readFeed reads a page of the feed in parts, as lists are read, so that it stays within the memory for lists.
func (s *Server) readFeed(ctx context.Context, in *event.FeedRequest) (event.Feed, error) {
	var more bool // what the last part said
	page, err := readPage(ctx, in.Cursor, in.Limit, func(cursor string, limit int) (db.Page[event.Event], error) {
		part, err := s.Events.Feed(ctx, callerOf(ctx).Application, event.FeedRequest{Cursor: cursor, Limit: limit, Types: in.Types})
		if err != nil {
			return db.Page[event.Event]{}, err
		}
		more = part.More
		return db.Page[event.Event]{Items: part.Items, NextCursor: part.NextCursor}, nil
	})
	if err != nil {
		return event.Feed{}, fmt.Errorf("read the feed: %w", err)
	}
	return event.Feed{Items: page.Items, NextCursor: page.NextCursor, More: more}, nil
}

package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

func (s *Server) eventRoutes() {
	handle(routes{s, "Events"}, route{id: "listEvents", pattern: "GET /v1/events", scope: auth.Read, summary: "Read the feed of events",
		about: "Oldest first. Keep `next_cursor` and ask again with it: no event ever appears behind it."},
		func(ctx context.Context, in *event.FeedRequest) (event.Feed, error) {
			var more bool
			page, err := readPage(ctx, in.Cursor, in.Limit, func(cursor string, limit int) (db.Page[event.Event], error) {
				part, err := s.Events.Feed(ctx, callerOf(ctx).Application, event.FeedRequest{Cursor: cursor, Limit: limit, Types: in.Types})
				more = part.More
				return db.Page[event.Event]{Items: part.Items, NextCursor: part.NextCursor}, err
			})
			return event.Feed{Items: page.Items, NextCursor: page.NextCursor, More: more}, err
		})

	s.webhookRoutes()
}

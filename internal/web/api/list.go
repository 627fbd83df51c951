package api

import (
	"context"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// Position is where a page starts, and how long it is.
type Position struct {
	Cursor string `query:"cursor" doc:"The page before's next_cursor."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

// Span is a stretch of time, given in one of three ways.
type Span struct {
	Since string `query:"since" doc:"From this instant on." example:"2026-01-05T00:00:00+08:00"`
	Until string `query:"until" doc:"Before this instant." example:"2026-01-06T00:00:00+08:00"`
	Day   string `query:"day" doc:"One business day (Beijing time), instead of since and until." example:"2026-01-05"`
	Month string `query:"month" doc:"One month, likewise." example:"2026-01"`
}

// bounds returns the first instant of the span and the first one after it. An open end is the zero time.
func (s Span) bounds() (since, until time.Time, err error) {
	hasInstants := s.Since != "" || s.Until != ""
	switch {
	case s.Day != "" && (hasInstants || s.Month != ""):
		return since, until, fault.BadField("day", dayWithSpan.With())
	case s.Month != "" && hasInstants:
		return since, until, fault.BadField("month", monthWithSpan.With())
	case s.Day != "":
		since, err = web.ParseDay("day", s.Day)
		return since, since.AddDate(0, 0, 1), err
	case s.Month != "":
		since, err = web.ParseMonth(s.Month)
		return since, since.AddDate(0, 1, 0), err
	}
	since, err = parseInstant("since", s.Since)
	if err != nil {
		return since, until, err
	}
	until, err = parseInstant("until", s.Until)
	return since, until, err
}

// Window is the query parameters that every list of records takes.
type Window struct {
	Position
	Span
	Sort string `query:"sort" enum:"newest,oldest" default:"newest" doc:"Which come first."`
}

func (w Window) paging() (db.Paging, error) {
	since, until, err := w.bounds()
	if err != nil {
		return db.Paging{}, err
	}
	return db.Paging{Since: since, Until: until, Cursor: w.Cursor, Limit: w.Limit, OldestFirst: w.Sort == "oldest"}, nil
}

// parseInstant reads a time from a query, where an unescaped "+08:00" arrives as " 08:00".
func parseInstant(field, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "+", 1))
	if err != nil {
		return t, fault.BadField(field, notTime.With())
	}
	if !web.Storable(t) {
		return t, fault.BadField(field, yearOutOfRange.With())
	}
	return t, nil
}

// pagedQuery is the input of a list. It usually embeds a Window.
type pagedQuery interface {
	paging() (db.Paging, error)
}

// list adds a route that answers with one page of records.
func list[In pagedQuery, Out any](g routeGroup, r route, handler func(context.Context, In, db.Paging) (db.Page[Out], error)) {
	handle(g, r, func(ctx context.Context, in *In) (db.Page[Out], error) {
		paging, err := (*in).paging()
		if err != nil {
			return db.Page[Out]{}, err
		}
		return readPage(ctx, paging.Cursor, paging.Limit, func(cursor string, limit int) (db.Page[Out], error) {
			paging.Cursor = cursor
			paging.Limit = limit
			return handler(ctx, *in, paging)
		})
	})
}

// singlePage answers with a short list that needs no paging.
func singlePage[T any](items []T, err error) (db.Page[T], error) {
	return db.Page[T]{Items: items}, err
}

type referenceQuery struct {
	Reference string `query:"reference"`
	Window
}

// childQuery lists the records that belong to one record.
type childQuery struct {
	Number string `path:"number"`
	Window
}

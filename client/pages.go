package client

import (
	"context"
	"iter"
)

// Page is one page of a list.
type Page[T any] struct {
	Items []T `json:"items"`
	// NextCursor is the Cursor for the next page, and empty on the last.
	NextCursor string `json:"next_cursor"`
}

// all yields the items of every page from a cursor on. An error is the last thing that it yields.
func all[T any](first string, read func(cursor string) (Page[T], error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor := first; ; {
			page, err := read(cursor)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if cursor = page.NextCursor; cursor == "" {
				return
			}
		}
	}
}

// AllEvents yields the events that there are now, oldest first. To go on later, pass the last one's ID as the Cursor.
func (c *Client) AllEvents(ctx context.Context, query ListEventsQuery) iter.Seq2[Event, error] {
	return all(query.Cursor, func(cursor string) (Page[Event], error) {
		query := query
		query.Cursor = cursor
		feed, err := c.ListEvents(ctx, query)
		if !feed.More {
			feed.NextCursor = ""
		}
		return Page[Event]{feed.Items, feed.NextCursor}, err
	})
}

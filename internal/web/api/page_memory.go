package api

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// A row may take 200 bytes or 60,000, which is known only once it is read.
// So a long page is read in parts, and memory is reserved for each part before the next is read.
const (
	partSize = db.DefaultPageSize
	// A row is held as a value, and again in the encoder's buffer, which doubles as it grows.
	answerCost = 3
)

// readPage reads a page of up to limit rows from a cursor, within the memory for lists.
func readPage[T any](ctx context.Context, cursor string, limit int, read func(cursor string, limit int) (db.Page[T], error)) (db.Page[T], error) {
	page := db.Page[T]{Items: []T{}, NextCursor: cursor}
	for {
		wanted := min(limit-len(page.Items), partSize)
		part, err := read(page.NextCursor, wanted)
		if err != nil {
			return db.Page[T]{}, err
		}
		var size byteCounter
		if err := json.NewEncoder(&size).Encode(part.Items); err != nil {
			return db.Page[T]{}, fmt.Errorf("measure a page: %w", err)
		}
		if err := requestOf(ctx).listMemory.takeUpToAll(int64(size) * answerCost); err != nil {
			return db.Page[T]{}, err
		}
		page.Items = append(page.Items, part.Items...)
		page.NextCursor = part.NextCursor
		noMoreRows := len(part.Items) < wanted || part.NextCursor == ""
		if noMoreRows || len(page.Items) >= limit {
			return page, nil
		}
	}
}

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

package order

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Key identifies a row in a table that is sharded by leader. An order's leader is its supplier.
type Key struct{ LeaderID, ID int64 }

// Conditions that take the two parts of a Key as $1 and $2.
const (
	byKey   = " WHERE leader_id = $1 AND id = $2"
	ofOrder = " WHERE leader_id = $1 AND order_id = $2"
)

func (k Key) id() int64 { return k.ID }

// compare gives the sequence in which rows are locked.
func (k Key) compare(other Key) int {
	return cmp.Or(cmp.Compare(k.LeaderID, other.LeaderID), cmp.Compare(k.ID, other.ID))
}

// byShard groups keys by their leader.
func byShard(keys []Key) db.ByShard {
	ids := db.ByShard{}
	for _, key := range keys {
		ids.Add(key.LeaderID, key.ID)
	}
	return ids
}

// pageSize is how many rows a job reads at once.
const pageSize = 500

// eachInPages calls fn with each row of a query, reading one page at a time.
// The query takes the last id seen and a limit as its last two parameters.
func eachInPages[T any](ctx context.Context, q db.Querier, id func(T) int64, fn func(T) error, query string, args ...any) error {
	var after int64
	for {
		rows, err := db.All[T](ctx, q, query, append(slices.Clip(args), after, pageSize)...)
		if err != nil {
			return fmt.Errorf("read the page after id %d: %w", after, err)
		}
		for _, row := range rows {
			if err := fn(row); err != nil {
				return err
			}
			after = id(row)
		}
		if len(rows) < pageSize {
			return nil
		}
	}
}

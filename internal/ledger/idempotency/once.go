package idempotency

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Written is the record that a keyed request made.
type Written[T any] struct {
	Record T
	Replay bool // an earlier copy of the request made it
}

// Once runs create in a database transaction, if the key is free. If the same request has used the key
// before, Once loads the record that it made, and no rule is applied again. An error from create undoes
// everything and leaves the key free.
func Once[T any](ctx context.Context, d *db.DB, key Key,
	load func(ctx context.Context, q db.Querier, id int64) (T, error),
	create func(tx *db.Tx, id int64) (T, error),
) (written Written[T], err error) {
	err = d.Write(ctx, func(tx *db.Tx) error {
		acquired, err := Acquire(ctx, tx, key)
		if err != nil {
			return err
		}
		id, free, err := acquired.Check(key)
		if err != nil {
			return err
		}
		written.Replay = !free
		if free {
			written.Record, err = create(tx, id)
		} else {
			written.Record, err = load(ctx, tx, id)
		}
		return err
	})
	return written, err
}

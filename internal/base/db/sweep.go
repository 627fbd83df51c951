package db

import (
	"cmp"
	"context"
	"iter"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// postgresSweepers leaves most of the writing pool to callers.
const postgresSweepers = 3

// Sweep writes independent pieces of a job, side by side where the database has more than one writer,
// and adds up their counts. A piece that fails stops no other, unless the database is unavailable.
func Sweep[T any](ctx context.Context, d *DB, pieces iter.Seq[T], write func(T) (int, error)) (int, error) {
	var workers errgroup.Group
	workers.SetLimit(1)
	if d.dialect == Postgres {
		workers.SetLimit(postgresSweepers)
	}
	var total atomic.Int64
	var unavailable atomic.Bool
	for piece := range pieces {
		if unavailable.Load() || ctx.Err() != nil {
			break
		}
		workers.Go(func() error {
			count, err := write(piece)
			total.Add(int64(count))
			if Unavailable(err) {
				unavailable.Store(true)
			}
			return err
		})
	}
	err := cmp.Or(workers.Wait(), ctx.Err())
	return int(total.Load()), err
}

package db

import (
	"context"
	"iter"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// postgresSweepers leaves most of the writing pool to callers.
const postgresSweepers = 3

// Sweep writes independent pieces of a job, side by side where the database has more than one writer,
// and adds up what they count. After an error it starts no more.
func Sweep[T any](ctx context.Context, d *DB, pieces iter.Seq[T], write func(T) (int, error)) (int, error) {
	workers, failed := errgroup.WithContext(ctx)
	if workers.SetLimit(1); d.dialect == Postgres {
		workers.SetLimit(postgresSweepers)
	}
	var total atomic.Int64
	for piece := range pieces {
		workers.Go(func() error {
			if err := failed.Err(); err != nil {
				return err
			}
			count, err := write(piece)
			total.Add(int64(count))
			return err
		})
	}
	err := workers.Wait()
	return int(total.Load()), err
}

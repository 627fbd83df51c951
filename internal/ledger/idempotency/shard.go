package idempotency

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Location is the shard key and id of a record that is sharded by leader. The zero Place matches no record.
//
// It is looked up in a query of its own, because Citus asks every shard unless the shard key is given as a value.
type Location struct{ LeaderID, ID int64 }

// Locate looks up those of the numbers that exist.
func Locate(ctx context.Context, q db.Querier, numbers ...string) (map[string]Location, error) {
	type row struct {
		LeaderID, ID int64
		Number       string
	}
	places := make(map[string]Location, len(numbers))
	err := db.Each(ctx, q, func(r row) error {
		places[r.Number] = Location{LeaderID: r.LeaderID, ID: r.ID}
		return nil
	}, `SELECT number, shard_key AS leader_id, id FROM directory WHERE number = ANY($1)`, numbers)
	if err != nil {
		return nil, fmt.Errorf("look up numbers in the directory: %w", err)
	}
	return places, nil
}

// Owned is a record that belongs to an application.
type Owned interface{ Owner() string }

// FindSharded loads an application's record by a query whose $1 is the leader's id and $2 the record's id.
// It returns db.ErrNoRows if the number is unknown, is in none of the collections, or is another application's.
func FindSharded[T Owned](ctx context.Context, q db.Querier, query, application, number string, among ...Collection) (T, error) {
	var zero T
	places, err := Locate(ctx, q, number)
	if err != nil {
		return zero, err
	}
	place, found := places[number]
	inCollection := slices.ContainsFunc(among, func(c Collection) bool { return c.Has(number) })
	if !found || !inCollection {
		return zero, db.ErrNoRows
	}
	record, err := db.One[T](ctx, q, query, place.LeaderID, place.ID)
	if errors.Is(err, db.ErrNoRows) {
		// The key is committed on the coordinator, but the record is not yet on its worker.
		return zero, db.ErrInDoubt
	}
	if err != nil {
		return zero, fmt.Errorf("load %s: %w", number, err)
	}
	if record.Owner() != application {
		return zero, db.ErrNoRows
	}
	return record, nil
}

// OfLeader narrows a list to one leader's shard, unless the leader's number is empty.
func OfLeader(ctx context.Context, q db.Querier, f db.Filter, column, leader string) (db.Filter, error) {
	if leader == "" {
		return f, nil
	}
	places, err := Locate(ctx, q, leader)
	if err != nil {
		return db.Filter{}, err
	}
	return f.And(column+" = ?", places[leader].ID), nil
}

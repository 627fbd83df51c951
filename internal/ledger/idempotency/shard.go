package idempotency

import (
	"cmp"
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Place is where a record that is sharded by leader lies. The zero Place is nowhere.
//
// It is looked up apart from the record, because Citus asks every shard unless it is given the key as a value.
type Place struct{ LeaderID, ID int64 }

// Locate finds the places of those of the numbers that exist.
func Locate(ctx context.Context, q db.Querier, numbers ...string) (map[string]Place, error) {
	type row struct {
		Place
		Number string
	}
	places := make(map[string]Place, len(numbers))
	return places, db.Each(ctx, q, func(r row) error {
		places[r.Number] = r.Place
		return nil
	}, `SELECT number, shard_key AS leader_id, id FROM directory WHERE number = ANY($1)`, numbers)
}

// Owned is a record that belongs to an application.
type Owned interface{ Owner() string }

// FindSharded loads an application's record of one of some collections, by a query whose $1 is its leader and $2 its id.
func FindSharded[T Owned](ctx context.Context, q db.Querier, query, application, number string, among ...Collection) (none T, err error) {
	places, err := Locate(ctx, q, number)
	place, found := places[number]
	if err != nil || !found || !slices.ContainsFunc(among, func(c Collection) bool { return c.Has(number) }) {
		return none, cmp.Or(err, db.ErrNoRows)
	}
	record, err := db.One[T](ctx, q, query, place.LeaderID, place.ID)
	if err == nil && record.Owner() != application {
		return none, db.ErrNoRows
	}
	return record, db.OrMissing(err, db.ErrInDoubt)
}

// OfLeader narrows a list to one leader's shard, unless the leader's number is empty.
func OfLeader(ctx context.Context, q db.Querier, f db.Filter, column, leader string) (db.Filter, error) {
	if leader == "" {
		return f, nil
	}
	places, err := Locate(ctx, q, leader)
	return f.And(column+" = ?", places[leader].ID), err
}

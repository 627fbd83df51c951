package idempotency

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Identity is a new record's id and number.
type Identity struct {
	ID     int64
	Number string
}

// Derive claims the key of a record that another record causes, such as the
// posting of a payment. The cause is that record's number and, if it has
// several such, a word for which. The cause's lock and state machine already
// make the step happen once; this key is the database's own guarantee of it.
func (d *Directory) Derive(ctx context.Context, tx *db.Tx, c Collection, cause string) (Identity, error) {
	return d.DeriveOn(ctx, tx, c, cause, 0)
}

// DeriveOn is Derive for a record that is sharded by a leader.
func (d *Directory) DeriveOn(ctx context.Context, tx *db.Tx, c Collection, cause string, shardKey int64) (Identity, error) {
	identities, err := d.DeriveAll(ctx, tx, c, Cause{cause, shardKey})
	return identities[0], err
}

// Cause is what a record is made once for.
type Cause struct {
	Name     string
	ShardKey int64
}

// DeriveAll is Derive for several records, whose ids rise in the order given.
func (d *Directory) DeriveAll(ctx context.Context, tx *db.Tx, c Collection, causes ...Cause) ([]Identity, error) {
	wanted, identities, at := make([]entry, len(causes)), make([]Identity, len(causes)), make(map[string]int, len(causes))
	for i, cause := range causes {
		wanted[i] = entry{ShardKey: cause.ShardKey, Number: d.Number(c, "", cause.Name)}
		at[wanted[i].Number] = i
	}
	inserted, err := db.AllSet[Identity](ctx, tx, insertKeys, wanted)
	for _, identity := range inserted {
		identities[at[identity.Number]] = identity
	}
	if i := slices.Index(identities, Identity{}); i >= 0 && err == nil {
		err = fmt.Errorf("%s has already been written, as %s", causes[i].Name, wanted[i].Number)
	}
	return identities, err
}

// First is Derive for a cause that may come up again, and reports whether this is its first time.
func (d *Directory) First(ctx context.Context, tx *db.Tx, c Collection, cause string) (_ Identity, first bool, err error) {
	return d.firstOn(ctx, tx, c, cause, 0)
}

// firstOn is First for a record that is sharded by a leader.
func (d *Directory) firstOn(ctx context.Context, tx *db.Tx, c Collection, cause string, shardKey int64) (_ Identity, first bool, err error) {
	key := Key{Number: d.Number(c, "", cause), ShardKey: shardKey}
	claims, err := Acquire(ctx, tx, key)
	if err != nil {
		return Identity{}, false, err
	}
	id, first, err := claims.Check(key)
	return Identity{id, key.Number}, first, err
}

// maxAttempts is far beyond what any cause has.
const maxAttempts = 1000

// Next is Derive for a cause that has several records in turn, such as attempts at one payout.
func (d *Directory) Next(ctx context.Context, tx *db.Tx, c Collection, cause string) (Identity, error) {
	return d.NextOn(ctx, tx, c, cause, 0)
}

// NextOn is Next for a record that is sharded by a leader.
func (d *Directory) NextOn(ctx context.Context, tx *db.Tx, c Collection, cause string, shardKey int64) (Identity, error) {
	for attempt := range maxAttempts {
		if identity, first, err := d.firstOn(ctx, tx, c, fmt.Sprint(cause, " ", attempt), shardKey); first || err != nil {
			return identity, err
		}
	}
	return Identity{}, fmt.Errorf("%s has had %d records", cause, maxAttempts)
}

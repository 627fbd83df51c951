package idempotency

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// MaxReference is the most characters that a caller's reference may have.
const MaxReference = 64

// Key is a write's unique key, with what is needed to recognise the same request again.
type Key struct {
	Number    string
	ShardKey  int64
	reference string
	fields    fields
}

// Key returns the key of a caller's request, which is a struct with JSON tags.
func (d *Directory) Key(c Collection, caller Caller, reference string, request any) (Key, error) {
	if err := fault.CheckName("reference", reference, MaxReference); err != nil {
		return Key{}, err
	}
	return Key{Number: d.Number(c, caller.Application, reference), reference: reference, fields: fieldsOf(request)}, nil
}

// KeyOf is [Directory.Key] for a number that is already known, such as one that another system gave out.
func KeyOf(number, reference string, request any) Key {
	return Key{Number: number, reference: reference, fields: fieldsOf(request)}
}

type entry struct {
	ID          int64 `db:"-"`
	ShardKey    int64
	Number      string
	Fingerprint []byte

	used bool // a record has this number, in this transaction or an earlier one
}

const insertKeys = `INSERT INTO directory (shard_key, number, fingerprint) SELECT shard_key, number, fingerprint FROM {set} WHERE true
	ON CONFLICT DO NOTHING RETURNING id, number`

// Acquired are the keys that a transaction holds. Another transaction that wants
// one of them waits for this one to end.
type Acquired struct {
	entries   map[string]*entry
	rewritten []entry
}

// Acquire inserts the keys, and loads those that were there already. It comes
// before every other lock. If a key could be left unused at the commit, [Acquired.Save] must follow.
func Acquire(ctx context.Context, tx *db.Tx, keys ...Key) (*Acquired, error) {
	wanted := make([]entry, len(keys))
	for i, key := range keys {
		wanted[i] = entry{ShardKey: key.ShardKey, Number: key.Number, Fingerprint: key.fields.fingerprint, used: true}
	}
	// In order, so that two transactions cannot each wait for a key of the other's. Of equal keys, the first stays.
	slices.SortStableFunc(wanted, func(a, b entry) int { return strings.Compare(a.Number, b.Number) })
	wanted = slices.CompactFunc(wanted, func(a, b entry) bool { return a.Number == b.Number })
	c := &Acquired{entries: make(map[string]*entry, len(wanted))}
	for i := range wanted {
		c.entries[wanted[i].Number] = &wanted[i]
	}
	inserted, err := db.AllSet[entry](ctx, tx, insertKeys, wanted)
	if err != nil {
		return nil, err
	}
	for _, row := range inserted {
		c.entries[row.Number].ID, c.entries[row.Number].used = row.ID, false
	}
	if len(inserted) == len(wanted) {
		return c, nil
	}
	return c, db.Each(ctx, tx, func(row entry) error {
		e := c.entries[row.Number]
		e.ID, e.Fingerprint = row.ID, row.Fingerprint
		return nil
	}, `SELECT id, number, fingerprint FROM directory WHERE number = ANY($1)`, c.numbers(true))
}

func (c *Acquired) numbers(used bool) (numbers []string) {
	for number, e := range c.entries {
		if e.used == used {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// Check returns the id that goes with a key, and whether the key is still free.
// If it was used by a different request, the error is a reference_conflict.
func (c *Acquired) Check(key Key) (id int64, free bool, err error) {
	e := c.entries[key.Number]
	if !e.used {
		return e.ID, true, nil
	}
	if name := changedField(key.fields, e.Fingerprint); name != "" {
		conflict := fault.New(fault.Conflict, "reference_conflict", "reference %q was already used with a different %s", key.reference, name).On(name)
		if !Rules.Has(key.Number) {
			conflict = conflict.About(key.Number)
		}
		return 0, false, conflict
	}
	return e.ID, false, nil
}

// Use marks a free key as having its record.
func (c *Acquired) Use(key Key) {
	e := c.entries[key.Number]
	e.used = true
	// The key was claimed for an earlier request of the batch, which was refused.
	if fingerprint := key.fields.fingerprint; !slices.Equal(fingerprint, e.Fingerprint) {
		e.ShardKey, e.Fingerprint = key.ShardKey, fingerprint
		c.rewritten = append(c.rewritten, *e)
	}
}

// Take marks a claimed number as used, and says whether it was free. Unlike [Acquired.Check], it compares no requests.
func (c *Acquired) Take(number string) (id int64, free bool) {
	e := c.entries[number]
	free, e.used = !e.used, true
	return e.ID, free
}

// Save gives back the keys that were not used, so that a refusal leaves its reference free.
func (c *Acquired) Save(ctx context.Context, tx *db.Tx) error {
	if unused := c.numbers(false); len(unused) > 0 {
		if _, err := tx.Exec(ctx, `DELETE FROM directory WHERE number = ANY($1)`, unused); err != nil {
			return err
		}
	}
	return db.ExecSet(ctx, tx, `UPDATE directory SET shard_key = given.shard_key, fingerprint = given.fingerprint FROM {set} WHERE directory.number = given.number`, c.rewritten)
}

// AcquireNew claims keys that must all be free, and returns their ids in the same order.
func AcquireNew(ctx context.Context, tx *db.Tx, keys ...Key) ([]int64, error) {
	claims, err := Acquire(ctx, tx, keys...)
	if err != nil {
		return nil, err
	}
	ids := make([]int64, len(keys))
	for i, key := range keys {
		var free bool
		if ids[i], free = claims.Take(key.Number); !free {
			return nil, fmt.Errorf("the number %s is already taken", key.Number)
		}
	}
	return ids, nil
}

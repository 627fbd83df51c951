package idempotency

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// keyRow is a row of the table directory.
type keyRow struct {
	ID          int64 `db:"-"`
	ShardKey    int64
	Number      string
	Fingerprint []byte

	used bool // a record has this number, in this transaction or an earlier one
}

const insertKeys = `INSERT INTO directory (shard_key, number, fingerprint) SELECT shard_key, number, fingerprint FROM {set} WHERE true
	ON CONFLICT DO NOTHING RETURNING id, number`

// Acquired are the keys that a database transaction holds. Another transaction
// that wants one of them waits for this one to end.
type Acquired struct {
	rows      map[string]*keyRow // by number
	rewritten []keyRow           // used by another request than the one for which they were inserted
}

// Acquire inserts the keys, and loads those that were there already. Call it before taking any other lock.
// If a key could still be unused at the commit, [Acquired.Save] must follow.
func Acquire(ctx context.Context, tx *db.Tx, keys ...Key) (*Acquired, error) {
	wanted := sortedRows(keys)
	a := &Acquired{rows: make(map[string]*keyRow, len(wanted))}
	for i := range wanted {
		a.rows[wanted[i].Number] = &wanted[i]
	}
	inserted, err := db.AllSet[keyRow](ctx, tx, insertKeys, wanted)
	if err != nil {
		return nil, fmt.Errorf("insert keys: %w", err)
	}
	for _, stored := range inserted {
		row := a.rows[stored.Number]
		row.ID = stored.ID
		row.used = false
	}
	if len(inserted) < len(wanted) {
		if err := a.loadUsed(ctx, tx); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// sortedRows returns a row for each distinct key. Each counts as used until its insert succeeds.
// The rows are sorted so that two transactions cannot deadlock. Of equal keys, the first stays.
func sortedRows(keys []Key) []keyRow {
	rows := make([]keyRow, len(keys))
	for i, key := range keys {
		rows[i] = keyRow{ShardKey: key.ShardKey, Number: key.Number, Fingerprint: key.fields.fingerprint, used: true}
	}
	slices.SortStableFunc(rows, func(a, b keyRow) int { return strings.Compare(a.Number, b.Number) })
	return slices.CompactFunc(rows, func(a, b keyRow) bool { return a.Number == b.Number })
}

// loadUsed reads the id and fingerprint of the keys that earlier transactions have used.
func (a *Acquired) loadUsed(ctx context.Context, tx *db.Tx) error {
	err := db.Each(ctx, tx, func(stored keyRow) error {
		row := a.rows[stored.Number]
		row.ID = stored.ID
		row.Fingerprint = stored.Fingerprint
		return nil
	}, `SELECT id, number, fingerprint FROM directory WHERE number = ANY($1)`, a.numbers(true))
	if err != nil {
		return fmt.Errorf("load used keys: %w", err)
	}
	return nil
}

// numbers lists either the used keys or the free ones.
func (a *Acquired) numbers(used bool) []string {
	var numbers []string
	for number, row := range a.rows {
		if row.used == used {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// Check returns the id that goes with a key, and whether the key is still free.
// If a different request has used the key, the error is a reference_conflict.
func (a *Acquired) Check(key Key) (id int64, free bool, err error) {
	row := a.rows[key.Number]
	if !row.used {
		return row.ID, true, nil
	}
	field := changedField(key.fields, row.Fingerprint)
	if field == "" {
		return row.ID, false, nil
	}
	conflict := fault.New(fault.Conflict, "reference_conflict", referenceUsed.With(reason.Quoted(key.reference), reason.Field(field))).On(field)
	if !Rules.Has(key.Number) { // callers never see a rule's number
		conflict = conflict.About(key.Number)
	}
	return 0, false, conflict
}

// Use marks a free key as having its record.
func (a *Acquired) Use(key Key) {
	row := a.rows[key.Number]
	row.used = true
	if slices.Equal(key.fields.fingerprint, row.Fingerprint) {
		return
	}
	// The key was inserted for an earlier request of the same batch, which was refused.
	row.ShardKey = key.ShardKey
	row.Fingerprint = key.fields.fingerprint
	a.rewritten = append(a.rewritten, *row)
}

// Take marks an acquired number as used, and reports whether it was free. Unlike [Acquired.Check], it compares no requests.
func (a *Acquired) Take(number string) (id int64, free bool) {
	row := a.rows[number]
	free = !row.used
	row.used = true
	return row.ID, free
}

// Save deletes the keys that were not used, so that a refused request leaves its reference free.
func (a *Acquired) Save(ctx context.Context, tx *db.Tx) error {
	unused := a.numbers(false)
	if len(unused) > 0 {
		if _, err := tx.Exec(ctx, `DELETE FROM directory WHERE number = ANY($1)`, unused); err != nil {
			return fmt.Errorf("delete unused keys: %w", err)
		}
	}
	err := db.ExecSet(ctx, tx, `UPDATE directory SET shard_key = given.shard_key, fingerprint = given.fingerprint
		FROM {set} WHERE directory.number = given.number`, a.rewritten)
	if err != nil {
		return fmt.Errorf("update the keys' fingerprints: %w", err)
	}
	return nil
}

// AcquireNew acquires keys that must all be free, and returns their ids in the same order.
func AcquireNew(ctx context.Context, tx *db.Tx, keys ...Key) ([]int64, error) {
	acquired, err := Acquire(ctx, tx, keys...)
	if err != nil {
		return nil, err
	}
	ids := make([]int64, len(keys))
	for i, key := range keys {
		id, free := acquired.Take(key.Number)
		if !free {
			return nil, fmt.Errorf("the number %s is already taken", key.Number)
		}
		ids[i] = id
	}
	return ids, nil
}

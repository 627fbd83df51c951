package idempotency

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Taken holds the numbers that were in the directory when it was read. It
// is for reports; only [Acquire] can say that a number is free.
type Taken map[string][]byte

// Recall finds which of the numbers are taken.
func Recall(ctx context.Context, q db.Querier, numbers []string) (Taken, error) {
	taken := Taken{}
	return taken, db.Each(ctx, q, func(e entry) error {
		taken[e.Number] = e.Fingerprint
		return nil
	}, `SELECT number, fingerprint FROM directory WHERE number = ANY($1)`, numbers)
}

// Has reports whether a number is taken.
func (t Taken) Has(number string) bool {
	_, ok := t[number]
	return ok
}

// Changed names a field in which a request differs from the one that took its number, or returns "".
func (t Taken) Changed(key Key) string { return changedField(key.fields, t[key.Number]) }

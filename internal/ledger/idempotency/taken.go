package idempotency

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Taken holds the fingerprints of the numbers that were in the directory when it was read.
// It takes no lock, so it is only for reports. Only [Acquire] can say that a number is free.
type Taken map[string][]byte

// FindTaken finds which of the numbers are taken.
func FindTaken(ctx context.Context, q db.Querier, numbers []string) (Taken, error) {
	taken := Taken{}
	err := db.Each(ctx, q, func(row keyRow) error {
		taken[row.Number] = row.Fingerprint
		return nil
	}, `SELECT number, fingerprint FROM directory WHERE number = ANY($1)`, numbers)
	if err != nil {
		return nil, fmt.Errorf("find which numbers are taken: %w", err)
	}
	return taken, nil
}

// Has reports whether a number is taken.
func (t Taken) Has(number string) bool {
	_, ok := t[number]
	return ok
}

// Changed names a field in which a request differs from the one that took its number, or returns "".
func (t Taken) Changed(key Key) string { return changedField(key.fields, t[key.Number]) }

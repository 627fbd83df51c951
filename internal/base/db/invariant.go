package db

import (
	"context"
	"fmt"
)

// MaxBreaches is how many breaches of one invariant are reported.
const MaxBreaches = 20

// Invariant is something that must be true of the stored data.
type Invariant struct {
	Name     string
	Breaches string // a query for one sentence about each place where it is not true
}

// Finding is the result of checking an invariant.
type Finding struct {
	Invariant string
	Breaches  []string
}

// Verify checks invariants on one snapshot, so the service can go on writing meanwhile.
func (d *DB) Verify(ctx context.Context, invariants []Invariant) (findings []Finding, err error) {
	err = d.WholeSnapshot(ctx, func(tx *Tx) error {
		for _, invariant := range invariants {
			breaches, err := All[string](ctx, tx, fmt.Sprintf("%s LIMIT %d", invariant.Breaches, MaxBreaches))
			if err != nil {
				return fmt.Errorf("check that %s: %w", invariant.Name, err)
			}
			findings = append(findings, Finding{invariant.Name, breaches})
		}
		return nil
	})
	return findings, err
}

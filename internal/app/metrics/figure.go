// Package metrics serves the Prometheus page. Most of what is on it is read from
// the database, so it is the same on every instance, survives a restart, and costs a write nothing.
package metrics

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Figure is a metric with at most one label. It has either a Query or Read.
type Figure struct {
	Name   string // a counter if it ends in _total, and otherwise a gauge
	Help   string
	Label  string
	Values []string // of the label, served as 0 until there is something to count

	// Query answers with the column "value", and "label" if there is a Label.
	// It must keep to an index. $1, if it is there, is the business time.
	Query string
	// Log, if set, names a table with a serial id whose rows never change, and Query then counts
	// those with id > $1 AND id <= $2. Old rows are read once: see [Tallies].
	Log string

	Read func(context.Context) ([]Sample, error)
}

// Sample is a figure's value under one value of its label.
type Sample struct {
	Label string `json:"label"`
	Value int64  `json:"value"`
}

func (f Figure) read(ctx context.Context, d *db.DB) ([]Sample, error) {
	samples, err := f.measure(ctx, d)
	if err != nil {
		return nil, err
	}
	// A counter that appeared only with its first event would hide that event from rate().
	for _, label := range f.Values {
		samples = add(samples, Sample{Label: label})
	}
	return samples, nil
}

func (f Figure) measure(ctx context.Context, d *db.DB) ([]Sample, error) {
	switch {
	case f.Read != nil:
		return f.Read(ctx)
	case f.Log != "":
		stored, err := f.stored(ctx, d)
		if err != nil {
			return nil, err
		}
		return f.countOn(ctx, d, stored, math.MaxInt64)
	case strings.Contains(f.Query, "$1"):
		return db.All[Sample](ctx, d, f.Query, d.Clock().Now())
	default:
		return db.All[Sample](ctx, d, f.Query)
	}
}

func add(samples []Sample, s Sample) []Sample {
	i := slices.IndexFunc(samples, func(other Sample) bool { return other.Label == s.Label })
	if i < 0 {
		return append(samples, s)
	}
	samples[i].Value += s.Value
	return samples
}

// ago is SQL for the time that long before a query's $1.
func ago(d time.Duration) string { return fmt.Sprintf("(CAST($1 AS bigint) - %d)", d.Microseconds()) }

func values[S ~string](all ...S) []string {
	labels := make([]string, len(all))
	for i, s := range all {
		labels[i] = string(s)
	}
	return labels
}

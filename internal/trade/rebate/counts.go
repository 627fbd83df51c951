package rebate

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// Outcome is something that is counted for the metrics.
type Outcome string

// What became of a row or a claim.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Duplicate Outcome = "duplicate"
	Stale     Outcome = "stale"
	Compared  Outcome = "compared"
)

// BeforeSettledFrom counts, besides its outcome, a row that is kept and not credited.
const BeforeSettledFrom Outcome = "before_settled_from"

// How the books were made good. An attempt is the booking of something missing, or the retry of a failed rebate.
const (
	Missing     Outcome = "missing"
	Attempted   Outcome = "attempted"
	Compensated Outcome = "compensated"
)

// Count is how often something has happened. It commits with what it counts.
type Count struct {
	Application string
	Network     network.Name
	Source      Source
	Outcome     Outcome
	Total       int64
}

func (b *batch) count(ctx context.Context) error {
	for _, l := range b.lines {
		if l.sighted && l.BeforeSettledFrom {
			b.counts[BeforeSettledFrom]++
		}
		b.counts[Attempted] += l.overdue
		if l.estimated().Status != Failed && l.settled().Status != Failed && l.State != network.Unknown {
			b.counts[Compensated] += l.overdue
		}
	}
	var counts []Count
	for outcome, n := range b.counts {
		if n > 0 {
			counts = append(counts, Count{b.origin.Application, b.network, b.source, outcome, int64(n)})
		}
	}
	return db.ExecSet(ctx, b.tx, `
		INSERT INTO rebate_counts (application, network, source, outcome, total) SELECT application, network, source, outcome, total FROM {set} WHERE true
		ON CONFLICT (outcome, network, source, application) DO UPDATE SET total = rebate_counts.total + excluded.total`, counts)
}

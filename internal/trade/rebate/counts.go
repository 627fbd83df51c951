package rebate

import (
	"context"
	"fmt"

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

// The rows that are kept and not credited. Each of them is also counted under its own outcome.
const (
	BeforeSettledFrom Outcome = "before_settled_from"
	WithoutRule       Outcome = "without_rule"
)

// The outcomes of compensation (补偿). An attempt books something that was missing, or retries a failed rebate.
const (
	Missing     Outcome = "missing"
	Attempted   Outcome = "attempted"
	Compensated Outcome = "compensated"
)

// Count is how often something has happened. It is saved in the same transaction as what it counts.
type Count struct {
	Application string
	Network     network.Name
	Source      Source
	Outcome     Outcome
	Total       int64
}

// countMissing counts a change to a sub-order if only the audit brought it.
func (b *batch) countMissing(sub *workingOrder) {
	if b.source == Audit {
		b.counts[Missing]++
		sub.compensations++
	}
}

// saveCounts adds the batch's outcomes to the stored totals.
func (b *batch) saveCounts(ctx context.Context) error {
	for _, sub := range b.subOrders {
		if sub.reported && sub.BeforeSettledFrom {
			b.counts[BeforeSettledFrom]++
		}
		if sub.reported && sub.RuleVersion == 0 && sub.State != network.Void {
			b.counts[WithoutRule]++
		}
		b.counts[Attempted] += sub.compensations
		failed := sub.estimated.Status == Failed || sub.settled.Status == Failed
		if !failed && sub.State != network.Unknown {
			b.counts[Compensated] += sub.compensations
		}
	}
	var counts []Count
	for outcome, n := range b.counts {
		if n > 0 {
			counts = append(counts, Count{
				Application: b.origin.Application,
				Network:     b.network,
				Source:      b.source,
				Outcome:     outcome,
				Total:       int64(n),
			})
		}
	}
	err := db.ExecSet(ctx, b.tx, `
		INSERT INTO rebate_counts (application, network, source, outcome, total)
		SELECT application, network, source, outcome, total FROM {set} WHERE true
		ON CONFLICT (outcome, network, source, application) DO UPDATE SET total = rebate_counts.total + excluded.total`, counts)
	if err != nil {
		return fmt.Errorf("save the rebate counts: %w", err)
	}
	return nil
}

package leader

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// with returns the details with a collector added, or put in the place of the one for the same merchant account.
func (p PayoutDetails) with(c Collector) PayoutDetails {
	p.Collects = slices.Clone(p.Collects)
	at := slices.IndexFunc(p.Collects, func(other Collector) bool { return other.MerchantAccount == c.MerchantAccount })
	if at < 0 {
		p.Collects = append(p.Collects, c)
	} else {
		p.Collects[at] = c
	}
	return p
}

// SetCollector is [Service.Change] for one entry of a leader's collects. Their other details stay as they are.
func (s *Service) SetCollector(ctx context.Context, caller idempotency.Caller, number string, c Collector, why string) (Leader, error) {
	answers, err := s.askAboutChange(ctx, caller, number, &PayoutDetails{Collects: []Collector{c}})
	if err != nil {
		return Leader{}, err
	}
	return s.update(ctx, caller, number, "leader.changed", why, func(tx *db.Tx, l *Leader) error {
		return s.applyChange(ctx, tx, caller, l, LeaderChange{Payout: new(l.Payout.with(c))}, answers)
	})
}

// Enrolled is a sub-merchant that the channel has just opened for a leader.
type Enrolled struct {
	Collector
	Enrolment string // its number
	Replaces  string // the sub-merchant that the leader had at that merchant account when they applied, if any
}

// AdoptEnrolled lets a leader collect as the sub-merchant that they have enrolled as. It
// reports false, and changes nothing, if they have been given yet another since they applied.
func AdoptEnrolled(ctx context.Context, tx *db.Tx, caller idempotency.Caller, number string, e Enrolled) (adopted bool, err error) {
	_, err = updateIn(ctx, tx, caller, number, "leader.enrolled", e.Enrolment, func(tx *db.Tx, l *Leader) error {
		current, _ := l.Collector(e.MerchantAccount)
		adopted = slices.Contains([]string{"", e.Replaces, e.SubMerchant}, current.SubMerchant)
		if !adopted {
			return nil
		}
		l.Payout = l.Payout.with(e.Collector)
		// This comes first, so that it replaces a check that was made before the seller had signed.
		confirmed := SubMerchantCheck{Collector: e.Collector, Status: Confirmed, SavedAt: tx.Now()}
		l.SubMerchants = append([]SubMerchantCheck{confirmed}, l.SubMerchants...)
		l.updateChecks(nil, nil, tx.Now())
		if current == e.Collector {
			return nil
		}
		return alertOfPayoutChange(ctx, tx, *l, byEnrolment.With(reason.Record(e.Enrolment), reason.Text(caller.Actor)))
	})
	return adopted, err
}

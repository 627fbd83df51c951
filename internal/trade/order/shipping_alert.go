package order

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// lateOrders are the orders of one campaign, or a supplier's with priced lines, that should have been shipped by now.
type lateOrders struct {
	Application, Leader, Campaign string
	Orders                        int
	FirstPaidAt                   time.Time
	Example                       string // the number of one of them
}

// WarnOfUnshipped raises an alert for each campaign that has orders past their time to ship, at most once a day.
// That time is an order's ShipBy, or without one shipWithin after its payment. It says how many such orders there are.
func (s *Service) WarnOfUnshipped(ctx context.Context, shipWithin time.Duration) (int, error) {
	now := s.DB.Clock().Now()
	groups, err := db.All[lateOrders](ctx, s.DB, `
		SELECT application, leader, campaign, COUNT(*) AS orders, MIN(paid_at) AS first_paid_at, MIN(number) AS example
		FROM orders o WHERE `+isUnshipped+` AND (ship_by > 0 AND ship_by <= $1 OR ship_by = 0 AND paid_at <= $2)
		GROUP BY application, leader, campaign ORDER BY first_paid_at`, now, now.Add(-shipWithin))
	if err != nil {
		return 0, fmt.Errorf("find the orders that are late to ship: %w", err)
	}
	total := 0
	for _, late := range groups {
		err := s.DB.Write(ctx, func(tx *db.Tx) error {
			return alert.Raise(ctx, tx, alert.Alert{
				Application: late.Application,
				Kind:        alert.Unshipped,
				Subject:     cmp.Or(late.Campaign, late.Leader),
				DedupKey:    clock.Date(now),
				Message:     lateToShip.With(reason.Count(late.Orders), reason.Record(late.Example), reason.Text(clock.Date(late.FirstPaidAt))),
			})
		})
		if err != nil {
			return total, err
		}
		total += late.Orders
	}
	return total, nil
}

// warnOfShippingReport raises the alerts that an order's report calls for. The failure is that of its last call, or nil.
// An error seldom stays with one order, so a mini-program gets one alert a day for each kind.
func warnOfShippingReport(ctx context.Context, tx *db.Tx, o Order, failure error) error {
	r := o.ShippingReport
	if failure == nil && r.InComplaint {
		return alert.Raise(ctx, tx, alert.Alert{
			Application: o.Application,
			Kind:        alert.BuyerComplaint,
			Subject:     o.Number,
			Message:     buyerComplained.With(),
		})
	}
	if failure == nil || !r.needsAttention(failure, tx.Now()) {
		return nil
	}
	consequence := reportIsRetried
	switch {
	case r.Status == ReportDropped:
		consequence = reportIsDropped
	case o.ReportDueAt.IsZero():
		consequence = presaleUndeclared
	}
	return alert.Raise(ctx, tx, alert.Alert{
		Application: o.Application,
		Kind:        alert.ShippingReport,
		Subject:     o.Funding.MiniProgram,
		DedupKey:    fmt.Sprintln(o.Application, clock.Date(tx.Now()), r.Status, channel.OutcomeOf(failure)),
		Message:     reportFailing.With(reason.Record(o.Number), reason.Of(failure), consequence.With()),
	})
}

// raiseDeadlineAlert raises an alert about an order's deadline at its channel. All the
// orders of a late pre-sale reach theirs together, so unshipped ones get one a day for their campaign.
func raiseDeadlineAlert(ctx context.Context, tx *db.Tx, f *orderFunds, a alert.Alert) error {
	o, err := orderByKey(ctx, tx, f.Key)
	if err != nil {
		return err
	}
	if !o.AwaitsShipment() {
		return raiseAlert(ctx, tx, f, a)
	}
	a.Application = o.Application
	a.Subject = cmp.Or(o.Campaign, o.Leader)
	a.DedupKey = clock.Date(tx.Now())
	a.Message = deadlineOfUnshipped.With(reason.Record(o.Number), a.Message)
	return alert.Raise(ctx, tx, a)
}

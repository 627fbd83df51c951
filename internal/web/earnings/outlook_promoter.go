package earnings

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// OfPromoter works out a promoter's outlook.
func OfPromoter(ctx context.Context, s web.Services, p rebate.Promoter) (Outlook, error) {
	sums, err := s.Rebates.SumByStage(ctx, p)
	if err != nil {
		return Outlook{}, err
	}
	o := promoterOutlook(sums, s.DB.Clock().Now())
	o.Owes, _, err = debt.Totals(ctx, s.DB, p.ID)
	return o, err
}

func promoterOutlook(sums []rebate.StageSum, now time.Time) Outlook {
	var o Outlook
	for _, sum := range sums {
		o.Received += sum.Received()
		o.Netted += sum.Netted
		o.Unearned += sum.Estimated
		wait, by := whyFrozen(sum.Stage, now)
		o.expect(sum.Frozen, sum.FrozenOrders, by, wait, order.Commission{})
		o.expect(sum.Failed, sum.FailedOrders, time.Time{}, held(notCredited), order.Commission{})
	}
	o.sort()
	return o
}

// whyFrozen says what a frozen rebate waits for, and by which day that should be over, if anybody can know.
func whyFrozen(stage rebate.Stage, now time.Time) (Wait, time.Time) {
	network := reason.Term(stage.Network)
	due := stage.PayoutDue()
	switch {
	case stage.Penalty == rebate.PenaltyFrozen:
		return Wait{Why: underPenalty.With(network), Held: true}, time.Time{}
	case due.IsZero():
		return Wait{Why: nextNetworkPayout.With(network)}, time.Time{}
	case due.Before(clock.StartOfDay(now)):
		return Wait{Why: networkPayoutLate.With(network, reason.Text(stage.Month)), Held: true}, time.Time{}
	default:
		return Wait{Why: networkPayout.With(network, reason.Text(stage.Month))}, due
	}
}

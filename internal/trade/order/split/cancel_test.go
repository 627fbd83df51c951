package split

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

func TestWhenAShareOrderThatWasNeverAcceptedIsCancelled(t *testing.T) {
	var (
		anHourAgo  = today.Add(-time.Hour)
		toHelper   = ShareOrder{Kind: Share, Role: Helper, CreatedAt: anHourAgo}
		justMade   = ShareOrder{Kind: Share, Role: Helper, CreatedAt: today.Add(-59 * time.Minute)}
		toPlatform = ShareOrder{Kind: Share, Role: Platform, CreatedAt: anHourAgo}
		toCreditor = ShareOrder{Kind: Share, Role: Helper, DebtID: 7, CreatedAt: anHourAgo}
		release    = ShareOrder{Kind: Release, Role: Supplier, CreatedAt: anHourAgo}
		forRefund  = ShareOrder{Kind: Return, Role: Helper, Refund: "R1", CreatedAt: anHourAgo}

		none      reason.Reason
		lastError = reason.Text("NO_AUTH")

		near        = deadlineIn(day)
		passed      = deadlineIn(0)
		returnsOver = func(f *Funds) { f.Rules.ReturnsFor = 10 * day }
	)
	for _, tc := range []struct {
		name       string
		given      given
		shareOrder ShareOrder
		refundOpen bool
		want       reason.Reason
	}{
		{"nothing stands in its way", nil, toHelper, false, none},
		{"a refund is waiting for a share", nil, toHelper, true, RefundGoesFirst.With(lastError)},
		{"a refund is waiting for the release", nil, release, true, RefundGoesFirst.With(lastError)},
		{"the refund itself needs it", nil, forRefund, true, none},
		{"the channel takes no more returns", given{returnsOver}, forRefund, true, DeadlinePassed.With(lastError)},
		{"a share after the deadline", given{passed}, toHelper, false, DeadlinePassed.With(lastError)},
		{"the release after the deadline", given{passed}, release, false, none},
		{"the helper has kept the platform waiting for an hour", given{near}, toHelper, false, GivesWay.With(lastError)},
		{"not yet for an hour", given{near}, justMade, false, none},
		{"the platform has been paid", given{near, platformPaid}, toHelper, false, none},
		{"the platform has kept the helper waiting", given{near}, toPlatform, false, GivesWay.With(lastError)},
		{"the helper has been paid", given{near, helperPaid}, toPlatform, false, none},
		{"a creditor always gives way", given{near, platformPaid}, toCreditor, false, GivesWay.With(lastError)},
	} {
		tc.shareOrder.Reason = lastError
		assert.Equal(t, tc.want, tc.given.funds().ReasonToCancel(tc.shareOrder, tc.refundOpen), tc.name)
	}

	assert.False(t, given{}.funds().MustGoAhead(release), "a dispute stops the release")
	assert.True(t, given{passed}.funds().MustGoAhead(release), "but not after the deadline")
	assert.True(t, given{}.funds().MustGoAhead(forRefund), "and never a refund's return")
}

func TestWhatARefundWaitsFor(t *testing.T) {
	for _, tc := range []struct {
		name  string
		held  money.Fen
		order ShareOrder
		want  bool
	}{
		{"a share", 9940, ShareOrder{Kind: Share, Amount: 1000}, true},
		{"a subsidy", 9940, ShareOrder{Kind: Subsidy, Amount: 551}, true},
		{"its return out of what is held", 9940, ShareOrder{Kind: SubsidyReturn, Amount: 275}, true},
		{"not its cancellation", 9940, ShareOrder{Kind: Subsidy}, false},
		{"nor its return out of the supplier's balance", 0, ShareOrder{Kind: SubsidyReturn, Amount: 275}, false},
	} {
		tc.order.Status = Processing
		assert.Equal(t, tc.want, Funds{Held: tc.held}.HoldsUp(tc.order, true), tc.name)
		assert.True(t, Funds{Held: tc.held}.HoldsUp(tc.order, false), "a payout waits for %s", tc.name)
	}
}

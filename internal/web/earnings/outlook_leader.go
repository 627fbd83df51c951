package earnings

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// OfLeader works out a leader's outlook.
func OfLeader(ctx context.Context, s web.Services, l leader.Leader) (Outlook, error) {
	standing, err := s.Orders.Standing(ctx, l)
	if err != nil {
		return Outlook{}, err
	}
	return leaderOutlook(standing), nil
}

// leaderOutlook takes out of the API's "paid" what has not arrived: what repaid debts, and what others have not paid.
func leaderOutlook(st order.Standing) Outlook {
	o := Outlook{
		Received: st.Paid - st.Netted, Netted: st.Netted + st.NettedEarly, WrittenOff: st.WrittenOff,
		Overdrawn: st.Overdrawn, Unearned: st.Pending, Owes: st.Owes,
	}
	for _, group := range st.Unpaid {
		o.expect(group.Net, group.Count, group.Example.ExpectedAt, waitOf(group.Example.WaitingCode), group.Example)
	}
	for _, c := range st.Owed {
		o.expect(c.Owed, 1, time.Time{}, waitOf(order.WaitsForSupplier), order.Commission{})
	}
	for _, shortfall := range st.Shortfalls {
		o.Received -= shortfall.Total()
		o.Netted += shortfall.SetOff
		o.WrittenOff += shortfall.WrittenOff
		o.Fronted += shortfall.FromEarners
		o.expect(shortfall.Open-shortfall.FromEarners, 1, time.Time{}, held(platformOwes), order.Commission{})
		o.expect(shortfall.FromEarners, 1, time.Time{}, held(earnerOwes), order.Commission{})
	}
	o.sort()
	return o
}

// waitOf words a commission's code for its earner. The code's detail is for staff alone.
func waitOf(code order.WaitingCode) Wait {
	switch code {
	case order.WaitsForPayment:
		return usual(orderUnpaid)
	case order.WaitsForShipping:
		return usual(notShipped)
	case order.WaitsForCompletion:
		return usual(notComplete)
	case order.WaitsForFreeze:
		return usual(inFreeze)
	case order.WaitsForSettlement:
		return usual(nextSettlement)
	case order.WaitsForPayout, order.WaitsForSubsidy, order.WaitsForOutsideApproval, order.WaitsForChannel:
		return usual(beingPaid)
	case order.WaitsForChannelSettlement:
		return usual(channelSettlement)
	case order.WaitsForEarners:
		return usual(sharesFirst)
	case order.WaitsForRefund:
		return held(refundOpen)
	case order.WaitsForCancellation:
		return held(orderCancelling)
	case order.WaitsForOrderDispute:
		return held(orderDisputed)
	case order.WaitsForLeaderDispute, order.WaitsForBlockList:
		return held(payoutsStopped)
	case order.WaitsForWallet:
		return held(walletInactive)
	case order.WaitsForRetry, order.WaitsForPlatformShare:
		return held(willRetry)
	case order.WaitsForSupplier:
		return held(supplierOwes)
	default:
		return held(platformChecking)
	}
}

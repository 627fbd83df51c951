package order

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

func TestACancelledOrderFollowsItsRefunds(t *testing.T) {
	refund := func(cancellation string, amount money.Fen, status Progress) OrderRefund {
		return OrderRefund{Cancellation: cancellation, Amount: amount, Parts: split.Parts{Supplier: amount}, Status: status}
	}
	ours := func(amount money.Fen, status Progress) OrderRefund { return refund("CN1", amount, status) }
	other := func(amount money.Fen, status Progress) OrderRefund { return refund("", amount, status) }

	for name, c := range map[string]struct {
		order   Status
		was     CancelledStatus
		retried int
		refunds []OrderRefund
		want    string // status, amount, refunded
	}{
		"unpaid":                    {Unpaid, CancelClosing, 0, nil, "closing 0 0"},
		"expired meanwhile":         {Expired, CancelClosing, 0, nil, "ended 0 0"},
		"paid meanwhile":            {Paid, CancelClosing, 0, nil, "waiting 100 0"},
		"refunded in part before":   {Completed, CancelWaiting, 0, []OrderRefund{other(30, Succeeded)}, "waiting 70 0"},
		"under way":                 {Paid, CancelWaiting, 0, []OrderRefund{ours(100, Created)}, "refunding 100 0"},
		"another refund may fail":   {Paid, CancelRefunding, 0, []OrderRefund{other(30, Processing), ours(70, Succeeded)}, "refunding 70 70"},
		"another refund has failed": {Paid, CancelRefunding, 0, []OrderRefund{other(30, Failed), ours(70, Created)}, "waiting 100 0"},
		"done":                      {Refunded, CancelRefunding, 0, []OrderRefund{ours(100, Succeeded)}, "refunded 100 100"},
		"failed":                    {Paid, CancelRefunding, 0, []OrderRefund{ours(100, Failed)}, "failed 100 0"},
		"the first of two failed":   {Paid, CancelRefunding, 0, []OrderRefund{ours(70, Failed), ours(30, Created)}, "failed 100 0"},
		"retried":                   {Paid, CancelWaiting, 1, []OrderRefund{ours(100, Failed)}, "waiting 100 0"},
		"failed again":              {Paid, CancelRefunding, 1, []OrderRefund{ours(100, Failed), ours(100, Failed)}, "failed 100 0"},
		"refused, and not retried":  {Paid, CancelFailed, 0, nil, "failed 100 0"},
		"failed, and paid by hand":  {Refunded, CancelFailed, 0, []OrderRefund{ours(100, Failed), other(100, Succeeded)}, "refunded 0 0"},
		"waived, and so left as is": {Paid, CancelWaived, 0, []OrderRefund{ours(100, Failed)}, "waived 0 0"},
	} {
		t.Run(name, func(t *testing.T) {
			before := CancelledOrder{Cancellation: "CN1", Status: c.was, Retried: c.retried}
			row := before.reviewed(Order{Status: c.order, Parts: split.Parts{Supplier: 100}}, c.refunds, time.Now())
			require.Equal(t, c.want, fmt.Sprintf("%s %d %d", row.Status, row.Amount, row.Refunded))
			require.True(t, row.Status == c.was || cancelledStates.Allows(c.was, row.Status))
		})
	}
}

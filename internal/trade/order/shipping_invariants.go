package order

import "github.com/zhangfang-ledger/zhangfang/internal/base/db"

var shippingInvariants = []db.Invariant{
	{Name: "an order that waits for shipping completes only after it is shipped", Breaches: `
		SELECT 'order ' || number || ' is complete, or due to be, and was never shipped' FROM orders
		WHERE completes = 'after_shipping' AND shipped_at = 0 AND (completed_at > 0 OR status = 'paid' AND due_at > 0)`},

	{Name: "each shipped order that waits for WeChat to settle it is being followed", Breaches: `
		SELECT 'order ' || o.number || ' is unsettled, and no call about it is due'
		FROM payouts p JOIN orders o ON o.leader_id = p.leader_id AND o.id = p.id
		WHERE p.unsettled AND p.refunded < p.total AND o.shipped_at > 0 AND o.report_due_at = 0`},
}

package order

import "github.com/zhangfang-ledger/zhangfang/internal/base/db"

var cancellationInvariants = []db.Invariant{
	{Name: "each order of a cancelled campaign or group has ended, is being cancelled or was waived", Breaches: `
		WITH whole AS MATERIALIZED (SELECT id, number, application, campaign, group_id FROM cancellations WHERE listed AND sku = ''),
		standing AS MATERIALIZED (
			SELECT c.id AS cancellation_id, c.number AS cancellation, o.id, o.number, o.status
			FROM whole c JOIN orders o ON o.application = c.application AND o.campaign = c.campaign AND o.group_id = c.group_id
			WHERE o.status IN ('unpaid', 'paid', 'completed'))
		SELECT 'order ' || o.number || ' is still ' || o.status || ' after cancellation ' || o.cancellation FROM standing o
		WHERE NOT EXISTS (SELECT 1 FROM cancelled_orders r
			WHERE r.order_id = o.id AND r.cancellation_id = o.cancellation_id AND r.status NOT IN ('ended', 'refunded'))`},

	{Name: "an order is held exactly while a cancellation has yet to finish with it", Breaches: `
		WITH held AS MATERIALIZED (SELECT order_number FROM payouts WHERE cancelling <> '')
		SELECT 'order ' || order_number || ' is held, or is being cancelled, but not both' FROM (
			SELECT order_number FROM held UNION ALL
			SELECT DISTINCT order_number FROM cancelled_orders WHERE status IN ('waiting', 'closing', 'refunding', 'failed')) sides
		GROUP BY order_number HAVING COUNT(*) <> 2`},

	{Name: "what each cancellation has refunded equals its refunds", Breaches: `
		WITH made AS MATERIALIZED (
			SELECT cancellation, SUM(amount) AS total FROM order_refunds WHERE cancellation <> '' AND status = 'succeeded' GROUP BY cancellation)
		SELECT 'cancellation ' || c.number || ' says ' || COALESCE(r.total, 0) || ', and has refunds of ' || COALESCE(made.total, 0)
		FROM cancellations c LEFT JOIN made ON made.cancellation = c.number
		LEFT JOIN (SELECT cancellation_id, SUM(refunded) AS total FROM cancelled_orders GROUP BY cancellation_id) r ON r.cancellation_id = c.id
		WHERE COALESCE(r.total, 0) <> COALESCE(made.total, 0)`},
}

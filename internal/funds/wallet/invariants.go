package wallet

import "github.com/zhangfang-ledger/zhangfang/internal/base/db"

// Invariants are what must be true of holds.
var Invariants = []db.Invariant{
	{Name: "each account's frozen money equals its open holds", Breaches: `
		SELECT 'account ' || a.number || ' has ' || a.frozen || ' frozen, and open holds of ' || COALESCE(h.total, 0)
		FROM accounts a LEFT JOIN (SELECT account_id, SUM(remaining) AS total FROM holds WHERE status = 'open' GROUP BY account_id) h ON h.account_id = a.id
		WHERE a.frozen <> COALESCE(h.total, 0)`},

	{Name: "each hold agrees with its captures and releases", Breaches: `
		SELECT h.status || ' hold ' || h.number || ' of ' || h.amount || ' has ' || h.remaining || ' remaining after steps of ' || COALESCE(s.total, 0)
		FROM holds h LEFT JOIN (SELECT hold_id, SUM(amount) AS total FROM hold_steps GROUP BY hold_id) s ON s.hold_id = h.id
		WHERE h.remaining <> h.amount - COALESCE(s.total, 0) OR (h.status = 'open') <> (h.remaining > 0)`},

	{Name: "each capture has its transaction", Breaches: `
		SELECT 'capture ' || s.number || ' of ' || s.amount || ' was not posted'
		FROM hold_steps s JOIN holds h ON h.id = s.hold_id LEFT JOIN transactions t ON t.id = s.id AND t.amount = s.amount
		WHERE s.kind = 'capture' AND h.source = '' AND t.id IS NULL`},
}

package debt

import "github.com/zhangfang-ledger/zhangfang/internal/base/db"

// Invariants are what must be true of debts.
var Invariants = []db.Invariant{
	{Name: "each debt agrees with its steps", Breaches: `
		SELECT d.status || ' debt ' || d.number || ' of ' || d.amount || ' has ' || d.remaining || ' remaining after steps of ' || COALESCE(s.total, 0)
		FROM debts d LEFT JOIN (SELECT debt_id, SUM(amount) AS total FROM debt_steps GROUP BY debt_id) s ON s.debt_id = d.id
		WHERE d.remaining <> d.amount - COALESCE(s.total, 0) OR (d.status = 'open') <> (d.remaining > 0)`},
}

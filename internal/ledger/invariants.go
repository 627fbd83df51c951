package ledger

import "github.com/zhangfang-ledger/zhangfang/internal/base/db"

// notArchived is the condition for a transaction t whose entries have not been archived.
const notArchived = `t.created_at >= (SELECT archived_until FROM installation)`

// Invariants are what must be true of the books.
var Invariants = []db.Invariant{
	{Name: "each transaction's entries are all there, in one unit, and sum to zero", Breaches: `
		SELECT 'transaction ' || t.number || ' has ' || COALESCE(e.entries, 0) || ' entries summing to ' || COALESCE(e.total, 0)
		FROM transactions t LEFT JOIN (
			SELECT transaction_id, COUNT(*) AS entries, SUM(amount) AS total, MIN(a.unit) AS unit, MAX(a.unit) AS other_unit
			FROM entries JOIN accounts a ON a.id = account_id GROUP BY transaction_id) e ON e.transaction_id = t.id
		WHERE ` + notArchived + ` AND (e.total IS NULL OR e.total <> 0 OR e.unit <> e.other_unit
			OR e.entries <> LENGTH(t.legs) - LENGTH(REPLACE(t.legs, '[', '')) - 1)`},

	{Name: "each transaction's payer, payee and amount are those of its entries", Breaches: `
		SELECT 'transaction ' || number || ' of ' || amount || ' takes ' || paid || ' from its payer and brings ' || received || ' to its payee' FROM (
			SELECT t.number, t.kind, t.amount, t.fee,
				-SUM(CASE WHEN e.account_id = t.from_id THEN e.amount ELSE 0 END) AS paid,
				SUM(CASE WHEN e.account_id = t.to_id THEN e.amount ELSE 0 END) AS received
			FROM transactions t JOIN entries e ON e.transaction_id = t.id AND e.kind = t.kind GROUP BY t.id, t.number, t.kind, t.amount, t.fee) s
		WHERE CASE kind WHEN 'order' THEN paid <> amount WHEN 'order_refund' THEN received <> amount
			ELSE paid <> received OR paid <> amount - CASE kind WHEN 'withdrawal' THEN fee ELSE 0 END END`},

	{Name: "each entry has its account and its transaction, and that transaction's time", Breaches: `
		SELECT 'entry ' || e.sequence || ' of account ' || COALESCE(a.number, 'id ' || e.account_id) || ' names transaction id ' || e.transaction_id
		FROM entries e LEFT JOIN transactions t ON t.id = e.transaction_id LEFT JOIN accounts a ON a.id = e.account_id
		WHERE t.id IS NULL OR a.id IS NULL OR t.created_at <> e.created_at`},

	{Name: "each account's entries follow one another, with no gap in sequence or balance", Breaches: `
		SELECT 'account ' || a.number || ': entry ' || e.sequence || ' of ' || e.amount || ' ends at ' || e.balance_after
			|| ', after entry ' || COALESCE(e.last_sequence, b.sequence, 0) || ' ended at ' || COALESCE(e.last_balance, b.balance, 0)
		FROM (SELECT * FROM (
			SELECT account_id, sequence, amount, balance_after, LAG(sequence) OVER history AS last_sequence, LAG(balance_after) OVER history AS last_balance
			FROM entries WINDOW history AS (PARTITION BY account_id ORDER BY created_at, sequence)) steps
			WHERE last_sequence IS NULL OR sequence <> last_sequence + 1 OR balance_after <> last_balance + amount) e
		JOIN accounts a ON a.id = e.account_id LEFT JOIN archived_balances b ON b.account_id = a.id
		WHERE e.sequence <> COALESCE(e.last_sequence, b.sequence, 0) + 1 OR e.balance_after <> COALESCE(e.last_balance, b.balance, 0) + e.amount`},

	{Name: "each balance equals its entries", Breaches: `
		SELECT 'account ' || number || ' shows ' || shown || ' at entry ' || sequence || ', but its ' || counted || ' entries sum to ' || total FROM (
			SELECT a.number, a.available + a.frozen AS shown, a.sequence,
				COALESCE(b.sequence, 0) + COALESCE(e.entries, 0) AS counted, COALESCE(b.balance, 0) + COALESCE(e.total, 0) AS total
			FROM accounts a LEFT JOIN archived_balances b ON b.account_id = a.id
			LEFT JOIN (SELECT account_id, COUNT(*) AS entries, SUM(amount) AS total FROM entries GROUP BY account_id) e ON e.account_id = a.id) s
		WHERE shown <> total OR sequence <> counted`},

	{Name: "no customer is overdrawn, and closed accounts are empty", Breaches: `
		SELECT status || ' account ' || number || ' has ' || available || ' available and ' || frozen || ' frozen' FROM accounts
		WHERE frozen < 0 OR available < 0 AND application <> '' OR status = 'closed' AND (available <> 0 OR frozen <> 0)`},

	{Name: "no transaction is given back beyond its amount", Breaches: `
		SELECT 'transaction ' || t.number || ' of ' || t.amount || ' has ' || r.total || ' given back'
		FROM (SELECT original_id, SUM(amount) AS total FROM transactions WHERE original_id > 0 AND kind <> 'gift' GROUP BY original_id) r
		JOIN transactions t ON t.id = r.original_id WHERE r.total > t.amount`},

	{Name: "each fee has its entries, and none is returned beyond its amount", Breaches: `
		SELECT 'transaction ' || t.number || ' has a fee of ' || t.fee
			|| ', with ' || COALESCE(e.total, 0) || ' posted and ' || COALESCE(r.total, 0) || ' returned'
		FROM transactions t
		LEFT JOIN (SELECT transaction_id, SUM(amount) AS total FROM entries WHERE kind = 'fee' AND amount > 0 GROUP BY transaction_id) e
			ON e.transaction_id = t.id
		LEFT JOIN (SELECT original_id, SUM(fee) AS total FROM transactions WHERE original_id > 0 GROUP BY original_id) r ON r.original_id = t.id
		WHERE t.fee <> COALESCE(e.total, 0) AND ` + notArchived + ` OR t.fee < COALESCE(r.total, 0)`},

	{Name: "each transaction has its unique key", Breaches: `
		SELECT 'transaction ' || t.number || ' is not in the directory'
		FROM transactions t LEFT JOIN directory d ON d.number = t.number AND d.id = t.id WHERE d.id IS NULL`},
}

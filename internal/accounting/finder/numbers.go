package finder

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// byOurNumber finds the record whose number the text holds, whole or shortened.
func (f Finder) byOurNumber(ctx context.Context, q Query, text pasted) ([]Hit, error) {
	whole := len(text.start) == idempotency.NumberLength
	if !whole && text.end == "" {
		return nil, nil
	}
	// The directory sorts by bytes, and "~" comes after every letter.
	numbers, err := db.All[string](ctx, f.DB, `SELECT number FROM directory WHERE number >= $1 AND number < $2 AND number LIKE $3 LIMIT $4`,
		text.start, text.start+"~", "%"+text.end, q.Limit)
	if err != nil {
		return nil, fmt.Errorf("look up one of our numbers: %w", err)
	}
	hits, err := f.hitsOf(ctx, q, numbers)
	if err != nil {
		return nil, err
	}
	for i, h := range hits {
		// Somebody who has typed another name over a suggestion may not mean its number any more.
		contradicted := text.name != "" && h.Name != "" && !Same(text.name, h.Name)
		hits[i].Exact = !contradicted
	}
	return hits, nil
}

// MoneyTypes are the collections in which a caller's reference names a piece of money.
var MoneyTypes = []Type{
	idempotency.Orders, idempotency.OrderRefunds, idempotency.Payments, idempotency.PaymentRefunds, idempotency.Redirections,
	idempotency.Withdrawals, idempotency.Consents, idempotency.SupplierWithdrawals,
	idempotency.Transactions, idempotency.Refunds, idempotency.Reversals, idempotency.Captures, idempotency.Holds, idempotency.Releases,
	idempotency.Adjustments, idempotency.Repayments, idempotency.WriteOffs, idempotency.Corrections,
}

// referenced are all the collections whose numbers derive from a caller's reference.
var referenced = append([]Type{
	idempotency.Leaders, idempotency.Promoters, idempotency.Campaigns, idempotency.Accounts,
	idempotency.Enrolments, idempotency.Cancellations, idempotency.PaymentLists, idempotency.NetworkPayouts,
}, MoneyTypes...)

func (f Finder) byIdentifier(ctx context.Context, q Query) ([]Hit, error) {
	among := slices.DeleteFunc(slices.Clone(referenced), func(t Type) bool { return !q.wants(t) && !q.forAccounts() })
	numbers, err := f.Identify(ctx, q, among)
	if err != nil {
		return nil, err
	}
	if q.forAccounts() {
		q.Types = accountHolders
	}
	return f.hitsOf(ctx, q, numbers)
}

// match is a record, and the spelling by which it was found.
type match struct{ Number, Spelling string }

// Identify returns the numbers of the records that have the text as their own number, as a channel's or a network's,
// or as their reference in one of some collections. Only the likeliest spelling that finds anything counts.
func (f Finder) Identify(ctx context.Context, q Query, among []Type) ([]string, error) {
	spellings := Spellings(q.Text)
	inDirectory, err := f.inDirectory(ctx, spellings, q.Applications, among)
	if err != nil {
		return nil, err
	}
	elsewhere, err := db.All[match](ctx, f.DB, foreignNumbers(f.DB.Dialect()), spellings, q.Applications, q.Limit)
	if err != nil {
		return nil, fmt.Errorf("look up a channel's number: %w", err)
	}
	matches := slices.Concat(inDirectory, elsewhere)
	var numbers []string
	for _, spelling := range spellings {
		for _, m := range matches {
			if m.Spelling == spelling && !slices.Contains(numbers, m.Number) {
				numbers = append(numbers, m.Number)
			}
		}
		if len(numbers) > 0 {
			break
		}
	}
	return numbers, nil
}

// inDirectory needs no index of references: it derives the number that each would have, and sees which exist.
func (f Finder) inDirectory(ctx context.Context, spellings, applications []string, among []Type) ([]match, error) {
	var candidates []match
	for _, spelling := range spellings {
		candidates = append(candidates, match{spelling, spelling})
		for _, application := range applications {
			for _, collection := range among {
				candidates = append(candidates, match{f.Directory.Number(collection, application, spelling), spelling})
			}
		}
	}
	numbers := make([]string, len(candidates))
	for i, c := range candidates {
		numbers[i] = c.Number
	}
	taken, err := idempotency.FindTaken(ctx, f.DB, numbers)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(candidates, func(c match) bool { return !taken.Has(c.Number) }), nil
}

// theirNumber is the number that a channel gave a discrepancy's money. It must be written as its index has it.
var theirNumber = map[db.Dialect]string{
	db.SQLite:   `json_extract(NULLIF(theirs, ''), '$.number')`,
	db.Postgres: `substring(theirs FROM '"number":"([^"]*)"')`,
}

// foreignNumbers is the query for the records to which another system gave one of the numbers in $1.
// Money that was never booked has its channel's number only in a discrepancy.
func foreignNumbers(dialect db.Dialect) string {
	query := `SELECT number, reference AS spelling FROM payments WHERE imported AND application = ANY($2) AND reference = ANY($1)`
	add := func(table, column, indexed string) {
		query += fmt.Sprintf(` UNION ALL SELECT * FROM (SELECT number, %[2]s FROM %[1]s WHERE %[3]s AND %[2]s = ANY($1) LIMIT $3) AS found`,
			table, column, indexed)
	}
	for _, table := range []string{"payments", "refunds", "withdrawals", "supplier_withdrawals", "consents", "enrolments"} {
		add(table, "channel_number", "channel_number <> ''")
	}
	add("instructions", "receipt", "receipt <> ''")
	add("refund_advances", "recovery_receipt", "recovery_receipt <> ''")
	add("sub_orders", "order_no", "true")
	add("sub_orders", "row_id", "row_id <> ''")
	add("discrepancies", "record", "true")
	add("discrepancies", theirNumber[dialect], "true")
	return query
}

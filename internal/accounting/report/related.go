package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/finder"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// maxRelated bounds a timeline. An order with everything that belongs to it has a few dozen records.
const maxRelated = 500

// link is a query for the numbers of the records that are directly related to those in $1.
// It is given only numbers of the collections in from, or all numbers if from is nil.
type link struct {
	from  []idempotency.Collection
	query string
}

func collections(all ...idempotency.Collection) []idempotency.Collection { return all }

// These find the records whose numbers are in $1: by id, by shard key and id, or as what belongs to those orders.
const (
	idsOfNumbers         = `(SELECT id FROM directory WHERE number = ANY($1))`
	keysOfNumbers        = `(SELECT shard_key, id FROM directory WHERE number = ANY($1))`
	whereNumbered        = ` WHERE id IN ` + idsOfNumbers
	whereNumberedSharded = ` WHERE (leader_id, id) IN ` + keysOfNumbers
	whereOfOrders        = ` WHERE (leader_id, order_id) IN ` + keysOfNumbers
)

var (
	orders   = collections(idempotency.Orders)
	postings = collections(idempotency.Transactions, idempotency.Refunds, idempotency.Reversals, idempotency.Captures,
		idempotency.Postings, idempotency.Repayments, idempotency.WriteOffs)
)

// links lead both ways, but never through what many pieces of money share: an account, a settlement or a run.
// An imported payment keeps its old number, so any number may be a payment's.
var links = []link{
	{nil, `SELECT order_number FROM payments` + whereNumbered + `
		UNION ALL SELECT number FROM refunds WHERE payment_id IN ` + idsOfNumbers + `
		UNION ALL SELECT number FROM transactions WHERE source <> '' AND source = ANY($1)
		UNION ALL SELECT number FROM holds WHERE source <> '' AND source = ANY($1)
		UNION ALL SELECT number FROM discrepancies WHERE record = ANY($1) UNION ALL SELECT number FROM debts WHERE source = ANY($1)`},
	// This leads one way only, so that an order's timeline does not take in the other orders of its cart.
	{collections(idempotency.Payments), `SELECT number FROM payments WHERE cart <> '' AND cart = ANY($1)`},
	{collections(idempotency.PaymentRefunds, idempotency.SystemRefunds),
		`SELECT (SELECT number FROM payments WHERE id = refunds.payment_id) FROM refunds` + whereNumbered},
	{collections(idempotency.PaymentRefunds, idempotency.SystemRefunds),
		`SELECT number FROM redirections WHERE refund = ANY($1) UNION ALL SELECT number FROM approvals WHERE subject = ANY($1)`},
	{collections(idempotency.Redirections), `SELECT refund FROM redirections` + whereNumbered},
	{postings, `SELECT source FROM transactions` + whereNumbered + ` AND kind <> 'channel_flow' AND kind <> 'opening'
		UNION ALL SELECT number FROM transactions WHERE id IN (SELECT original_id FROM transactions` + whereNumbered + `)
		UNION ALL SELECT number FROM transactions WHERE original_id > 0 AND original_id IN ` + idsOfNumbers},
	{collections(idempotency.Releases, idempotency.SystemSteps),
		`SELECT (SELECT number FROM holds WHERE id = hold_steps.hold_id) FROM hold_steps` + whereNumbered},
	{collections(idempotency.SystemHolds), `SELECT source FROM holds` + whereNumbered},
	{orders, `SELECT number FROM payments WHERE order_number <> '' AND order_number = ANY($1)
		UNION ALL SELECT number FROM instructions` + whereOfOrders + ` UNION ALL SELECT number FROM order_refunds` + whereOfOrders + `
		UNION ALL SELECT number FROM commissions` + whereOfOrders + `
		UNION ALL SELECT number FROM commissions WHERE (leader_id, order_id) IN (SELECT helper_id, id FROM payouts` + whereNumberedSharded + `)
		UNION ALL SELECT number FROM commissions WHERE (leader_id, order_id) IN (SELECT inviter_id, id FROM payouts` + whereNumberedSharded + `)`},
	{collections(idempotency.Commissions, idempotency.Adjustments), `SELECT order_number FROM commissions` + whereNumberedSharded},
	{collections(idempotency.OrderRefunds), `SELECT order_number FROM order_refunds` + whereNumberedSharded + `
		UNION ALL SELECT advance FROM order_refunds` + whereNumberedSharded},
	{collections(idempotency.Advances), `SELECT refund FROM refund_advances` + whereNumbered + `
		UNION ALL SELECT recovery_number FROM refund_advances` + whereNumbered},
	{collections(idempotency.AdvanceRecoveries), `SELECT number FROM refund_advances WHERE recovery_number <> '' AND recovery_number = ANY($1)`},
	{collections(idempotency.ShareOrders),
		`SELECT order_number FROM payouts WHERE (leader_id, id) IN (SELECT leader_id, order_id FROM instructions` + whereNumberedSharded + `)`},
	{collections(idempotency.Rebates), `SELECT sub_order FROM rebates` + whereNumbered},
	{collections(idempotency.SubOrders), `SELECT number FROM rebates WHERE sub_order_id IN ` + idsOfNumbers},
	{collections(idempotency.Debts), `SELECT source FROM debts` + whereNumbered},
	{collections(idempotency.Discrepancies), `SELECT record FROM discrepancies` + whereNumbered + ` AND record_type NOT IN ('balance', 'other')
		UNION ALL SELECT number FROM corrections WHERE discrepancy = ANY($1)`},
	{collections(idempotency.Corrections), `SELECT discrepancy FROM corrections` + whereNumbered},
	{collections(idempotency.Debts, idempotency.Commissions, idempotency.Adjustments),
		`SELECT number FROM approvals WHERE subject = ANY($1)
		UNION ALL SELECT number FROM approvals WHERE posting = ANY($1)`},
	{collections(idempotency.Approvals),
		`SELECT CASE WHEN kind IN ('adjustment', 'recharge', 'gift', 'points_gift') THEN posting ELSE subject END
		FROM approvals` + whereNumbered + ` AND kind <> 'payout_details'`},
}

// identify finds the records that a text may name: as our number, any application's reference, or a channel's number.
func (r *Reporter) identify(ctx context.Context, name string) ([]string, error) {
	applications, err := db.All[string](ctx, r.DB, `SELECT DISTINCT application FROM api_keys`)
	if err != nil {
		return nil, fmt.Errorf("list the applications: %w", err)
	}
	query := finder.Query{Text: name, Applications: applications, Limit: maxRelated}
	return finder.Finder{DB: r.DB, Directory: r.Directory}.Identify(ctx, query, finder.MoneyTypes)
}

// relatedRecords follows the links from some records until they lead to nothing new, and returns the numbers of all.
func (r *Reporter) relatedRecords(ctx context.Context, start []string) ([]string, error) {
	all := slices.Clone(start)
	fresh := start
	for len(fresh) > 0 && len(all) < maxRelated {
		linked, err := r.followLinks(ctx, fresh)
		if err != nil {
			return nil, err
		}
		fresh = slices.DeleteFunc(linked, func(number string) bool { return number == "" || slices.Contains(all, number) })
		all = append(all, fresh...)
	}
	return all[:min(len(all), maxRelated)], nil
}

// followLinks returns the numbers that are one link away from some others, sorted and without repeats.
func (r *Reporter) followLinks(ctx context.Context, from []string) ([]string, error) {
	var linked []string
	for _, l := range links {
		numbers := inCollections(from, l.from)
		if len(numbers) == 0 {
			continue
		}
		found, err := db.All[string](ctx, r.DB, l.query, numbers)
		if err != nil {
			return nil, fmt.Errorf("look for related records: %w", err)
		}
		linked = append(linked, found...)
	}
	slices.Sort(linked)
	return slices.Compact(linked), nil
}

// inCollections keeps the numbers that belong to one of some collections. With nil, it keeps all.
func inCollections(numbers []string, among []idempotency.Collection) []string {
	if among == nil {
		return numbers
	}
	var kept []string
	for _, number := range numbers {
		if slices.ContainsFunc(among, func(c idempotency.Collection) bool { return c.Has(number) }) {
			kept = append(kept, number)
		}
	}
	return kept
}

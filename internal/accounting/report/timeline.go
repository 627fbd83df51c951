package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// TimelineItem is one thing that happened to a piece of money.
type TimelineItem struct {
	At       time.Time             `json:"at"`
	Event    string                `json:"event" doc:"The type of record, a dot, and what happened to it." example:"payment.succeeded"`
	Number   string                `json:"number" doc:"The record's."`
	Amount   money.Fen             `json:"amount,omitempty"`
	Unit     ledger.Unit           `json:"unit,omitempty" doc:"A transaction's: CNY or points."`
	Detail   reason.Reason         `json:"detail,omitzero" doc:"For people: a reference, a channel's number or a reason."`
	Actor    string                `json:"actor,omitempty"`
	Routing  []payment.Candidate   `json:"routing,omitempty" doc:"Why a payment took its merchant account."`
	Fee      money.Fen             `json:"fee,omitempty" doc:"The platform's; on a bill's line, the channel's."`
	FeeBasis *ledger.FeeBasis      `json:"fee_basis,omitempty"`
	Role     split.Role            `json:"-"` // whose commission Basis explains
	Basis    *order.Basis          `json:"basis,omitempty" doc:"A commission's rates."`
	Entries  []ledger.JournalEntry `json:"entries,omitempty"`
}

// timelineQuery is a query for some of the timeline's items about the records whose numbers are in $1.
type timelineQuery link

// createdQuery tells of the creation of the records in one of package payment's tables. The noun begins the event's name.
func createdQuery(noun, table string) timelineQuery {
	return timelineQuery{nil, `SELECT created_at AS at, '` + noun + `.created' AS event, number, amount, reference AS text, actor,
		fee, fee_basis FROM ` + table + whereNumbered}
}

// endedQuery tells of the status that those records have since reached.
func endedQuery(noun, table string) timelineQuery {
	return timelineQuery{nil, `SELECT updated_at AS at, '` + noun + `.' || status AS event, number, amount,
		channel_number AS text, reason AS why FROM ` + table + whereNumbered + ` AND status <> 'created'`}
}

var (
	commissions = collections(idempotency.Commissions, idempotency.Adjustments)
	holds       = collections(idempotency.Holds, idempotency.SystemHolds)
)

// timelineQueries are in the order in which things of one instant happen, which the timeline keeps.
var timelineQueries = []timelineQuery{
	{orders, `
		SELECT created_at AS at, 'order.placed' AS event, number, total AS amount, reference AS text, actor
		FROM orders` + whereNumberedSharded},
	// A cancellation is shared by many orders, so only its own line shows.
	{orders, `
		SELECT c.created_at AS at, 'cancellation.created' AS event, c.number, TRIM(c.sku || ' ' || c.reason) AS text, c.actor
		FROM cancelled_orders r JOIN cancellations c ON c.id = r.cancellation_id WHERE r.order_id IN ` + idsOfNumbers},
	{collections(idempotency.OrderRefunds), `
		SELECT created_at AS at, 'order_refund.created' AS event, number, amount, reference AS text, actor
		FROM order_refunds` + whereNumberedSharded},
	{nil, `
		SELECT created_at AS at, 'payment.created' AS event, number, amount, reference AS text, actor, fee, fee_basis, routing
		FROM payments` + whereNumbered},
	createdQuery("refund", "refunds"),
	createdQuery("withdrawal", "withdrawals"),
	{holds, `
		SELECT created_at AS at, 'hold.created' AS event, number, amount, reference AS text, actor FROM holds` + whereNumbered},
	{collections(idempotency.SupplierWithdrawals), `
		SELECT created_at AS at, 'supplier_withdrawal.created' AS event, number, amount, leader AS record, reference AS text, '' AS term, actor
		FROM supplier_withdrawals` + whereNumbered + `
		UNION ALL SELECT sent_at, 'supplier_withdrawal.sent', number, amount, '', sub_merchant, '', '' FROM supplier_withdrawals` + whereNumbered + `
		UNION ALL SELECT paid_at, 'supplier_withdrawal.succeeded', number, amount, '', channel_number, '', '' FROM supplier_withdrawals` + whereNumbered + `
		UNION ALL SELECT CASE status WHEN 'unknown' THEN updated_at ELSE ended_at END, 'supplier_withdrawal.' || status, number, amount,
		'', '', reason_code, ''
		FROM supplier_withdrawals` + whereNumbered},
	{nil, `
		SELECT created_at AS at, 'callback.' || state AS event, subject AS number, amount,
		CASE WHEN applied THEN 'applied' ELSE '' END AS term,
		'channel:' || merchant_account AS actor FROM callbacks WHERE subject = ANY($1) ORDER BY id`},
	// The audit log tells who asked for a redirection, or abandoned it.
	{collections(idempotency.Redirections), `
		SELECT updated_at AS at, 'redirection.' || status AS event, number, amount, failure AS term, channel_message AS why
		FROM redirections` + whereNumbered + ` AND status <> 'sending'`},
	endedQuery("payment", "payments"),
	endedQuery("refund", "refunds"),
	endedQuery("withdrawal", "withdrawals"),
	// A consent serves many withdrawals, so each shows only its giving.
	{collections(idempotency.Withdrawals), `
		SELECT given_at AS at, 'consent.given' AS event, number FROM consents
		WHERE id IN (SELECT id FROM directory WHERE number IN (SELECT consent FROM withdrawals` + whereNumbered + `))
		UNION ALL SELECT requested_at, 'withdrawal_receipt.requested', withdrawal FROM withdrawal_receipts` + whereNumbered + `
		UNION ALL SELECT ended_at, 'withdrawal_receipt.' || status, withdrawal FROM withdrawal_receipts` + whereNumbered},
	{collections(idempotency.Consents), `
		SELECT created_at AS at, 'consent.created' AS event, number, reference AS text, '' AS why, actor FROM consents` + whereNumbered + `
		UNION ALL SELECT given_at, 'consent.given', number, channel_number, '', '' FROM consents` + whereNumbered + `
		UNION ALL SELECT updated_at, 'consent.' || status, number, '', reason, ''
		FROM consents` + whereNumbered + ` AND status IN ('closed', 'failed')`},
	{orders, `
		SELECT paid_at AS at, 'order.paid' AS event, number, total AS amount FROM orders` + whereNumberedSharded + `
		UNION ALL SELECT completed_at, 'order.completed', number, total FROM orders` + whereNumberedSharded},
	{commissions, `
		SELECT created_at AS at, 'commission.' || CASE source WHEN 'order' THEN 'promised' ELSE source END AS event, number, amount,
		role, role AS term, leader AS record, actor, basis FROM commissions` + whereNumberedSharded},
	{commissions, `
		SELECT frozen_until AS at, 'commission.unfrozen' AS event, number, net AS amount
		FROM commissions` + whereNumberedSharded + ` AND status IN ('settleable', 'settled')`},
	{commissions, `
		SELECT s.created_at AS at, 'sheet.listed' AS event, s.number, c.line_amount AS amount,
		s.period AS text, c.number AS record, c.line_status AS term
		FROM commissions c JOIN sheets s ON s.leader_id = c.leader_id AND s.id = c.sheet_id WHERE (c.leader_id, c.id) IN ` + keysOfNumbers},
	{collections(idempotency.Settlements), `
		SELECT created_at AS at, 'sheet.created' AS event, number, total_amount AS amount, period AS text, '' AS why
		FROM sheets` + whereNumberedSharded + `
		UNION ALL SELECT updated_at, 'sheet.' || status, number, total_amount, '', reason
		FROM sheets` + whereNumberedSharded + ` AND status <> 'pending'`},
	{collections(idempotency.ShareOrders), `
		SELECT created_at AS at, kind || '.sent' AS event, number, amount, role AS term, '' AS text, '' AS why FROM instructions` + whereNumberedSharded + `
		UNION ALL SELECT updated_at, kind || '.' || status, number, amount, '', receipt, reason
		FROM instructions` + whereNumberedSharded + ` AND status <> 'processing'`},
	{commissions, `
		SELECT paid_at AS at, 'commission.paid' AS event, number, CASE line_amount WHEN 0 THEN net ELSE line_amount END AS amount,
		receipt AS text FROM commissions` + whereNumberedSharded},
	{commissions, `
		SELECT paid_at AS at, 'commission.paid' AS event, number, amount FROM collected_commissions` + whereNumbered},
	{collections(idempotency.OrderRefunds), `
		SELECT updated_at AS at, 'order_refund.' || status AS event, number, amount, reason AS why
		FROM order_refunds` + whereNumberedSharded + ` AND status <> 'created'`},
	{holds, `
		SELECT created_at AS at, 'hold.' || kind AS event, number, amount, reference AS text, actor
		FROM hold_steps WHERE hold_id IN ` + idsOfNumbers},
	{collections(idempotency.SubOrders), `
		SELECT s.created_at AS at, 'sub_order.' || s.kind AS event, o.number, s.amount, s.state AS term, s.source AS text, s.actor
		FROM sub_orders o JOIN sub_order_steps s ON s.sub_order_id = o.id WHERE o.id IN ` + idsOfNumbers + ` ORDER BY s.id`},
	// The audit log tells when an advance was allowed.
	{collections(idempotency.Advances), `
		SELECT advanced_at AS at, 'advance.owed' AS event, number, amount, '' AS text, '' AS why FROM refund_advances` + whereNumbered + `
		UNION ALL SELECT updated_at, 'advance.' || status, number, recovered_amount, recovery_receipt, last_error
		FROM refund_advances` + whereNumbered + ` AND status NOT IN ('allowed', 'owed')`},
	{collections(idempotency.Debts), `
		SELECT created_at AS at, 'debt.created' AS event, number, amount, debtor AS record, creditor AS text, cause AS why
		FROM debts` + whereNumbered + `
		UNION ALL SELECT s.created_at, 'debt.' || s.kind, d.number, s.amount, s.source, '', ''
		FROM debts d JOIN debt_steps s ON s.debt_id = d.id WHERE d.id IN ` + idsOfNumbers},
	{collections(idempotency.Discrepancies), `
		SELECT s.created_at AS at, 'discrepancy.' || s.action AS event, d.number, d.gap AS amount, d.kind AS term, s.note AS why, s.actor
		FROM discrepancies d JOIN discrepancy_steps s ON s.discrepancy_id = d.id WHERE d.id IN ` + idsOfNumbers + ` ORDER BY s.id`},
	{nil, `
		SELECT created_at AS at, action AS event, subject AS number, reason AS why, actor FROM audit_log
		WHERE subject = ANY($1) AND action NOT LIKE 'correction.%' AND action NOT LIKE 'discrepancy.%' ORDER BY id`},
}

// Timeline returns, oldest first, everything that happened to the money that a text names:
// one of our numbers, a caller's reference or a channel's number.
func (r *Reporter) Timeline(ctx context.Context, name string) ([]TimelineItem, error) {
	named, err := r.identify(ctx, name)
	if err != nil {
		return nil, err
	}
	numbers, err := r.relatedRecords(ctx, named)
	if err != nil {
		return nil, err
	}
	recorded, err := r.recordItems(ctx, numbers)
	if err != nil {
		return nil, err
	}
	posted, err := r.transactionItems(ctx, numbers)
	if err != nil {
		return nil, err
	}
	billed, err := r.billItems(ctx, numbers)
	if err != nil {
		return nil, err
	}
	shipping, err := r.shippingItems(ctx, numbers)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(shipping, recorded, posted, billed)
	if len(all) == 0 {
		return nil, fault.New(fault.NotFound, "not_found", noSuchMoney.With(reason.Quoted(name)))
	}
	slices.SortStableFunc(all, func(a, b TimelineItem) int { return a.At.Compare(b.At) })
	return all, nil
}

// recordItems returns what the records themselves say has happened to them.
func (r *Reporter) recordItems(ctx context.Context, numbers []string) ([]TimelineItem, error) {
	var all []TimelineItem
	for _, q := range timelineQueries {
		among := inCollections(numbers, q.from)
		if len(among) == 0 {
			continue
		}
		rows, err := db.All[timelineRow](ctx, r.DB, q.query, among)
		if err != nil {
			return nil, fmt.Errorf("load the records' histories: %w", err)
		}
		for _, row := range rows {
			if !row.At.IsZero() { // otherwise it has not happened yet
				all = append(all, row.item())
			}
		}
	}
	return all, nil
}

func (r *Reporter) transactionItems(ctx context.Context, numbers []string) (all []TimelineItem, err error) {
	items, err := ledger.CausedBy(ctx, r.DB, numbers...)
	if err != nil {
		return nil, fmt.Errorf("load the records' transactions: %w", err)
	}
	for _, t := range items {
		all = append(all, TimelineItem{
			At:     t.CreatedAt,
			Event:  "transaction." + string(t.Kind),
			Number: t.Number,
			Amount: t.Amount,
			Unit:   t.Unit,
			Detail: reason.Text(t.Reference),
			Actor:  t.Actor,
			Fee:    t.Fee, FeeBasis: t.FeeBasis, Entries: t.Entries,
		})
	}
	return all, nil
}

func (r *Reporter) billItems(ctx context.Context, numbers []string) (all []TimelineItem, err error) {
	type line struct {
		recon.Bill
		Record string
		Line   int
		Fee    bill.Fee
	}
	err = db.Each(ctx, r.DB, func(l line) error {
		all = append(all, TimelineItem{
			At:     l.CheckedAt,
			Event:  "bill.listed",
			Number: l.Record,
			Fee:    l.Fee.Fen(),
			Actor:  l.Actor,
			Detail: billLine(l.Bill, l.Line),
		})
		return nil
	}, `SELECT d.number AS record, l.line, l.fee, b.kind, b.merchant_account, b.day, b.actor, b.checked_at
		FROM directory d JOIN bill_lines l ON l.record_id = d.id JOIN bills b ON b.id = l.bill_id
		WHERE d.number = ANY($1) AND b.checked_at > 0
		UNION ALL SELECT d.number, l.line, 0, b.kind, b.merchant_account, b.day, b.actor, b.checked_at
		FROM directory d JOIN sharing_lines l ON l.record_id = d.id JOIN bills b ON b.id = l.bill_id
		WHERE d.number = ANY($1) AND b.checked_at > 0`, numbers)
	if err != nil {
		return nil, fmt.Errorf("load the records' bill lines: %w", err)
	}
	return all, nil
}

package rebate

import (
	"context"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// payable selects what a month's first payout should bring: its sub-orders, and changes to those that earlier months' payouts covered.
const payable = ` WHERE month <> '' AND (payout_id = 0 OR earned <> covered) AND network = $2 AND network || application = $1
	AND (payout_id = 0 AND month = $3 OR payout_id > 0 AND month < $3) AND NOT ` + isOffBooks

// monthPayouts are a month's payouts, oldest first. The first stands for the month: the
// sub-orders are tied to it, it expects all that they earned, and the discrepancy is about it.
type monthPayouts []NetworkPayout

func payoutsFor(ctx context.Context, q db.Querier, application string, via network.Name, month string) (monthPayouts, error) {
	all, err := db.All[NetworkPayout](ctx, q, selectPayouts+` WHERE application = $1 AND network = $2 AND month = $3 ORDER BY instalment`, application, via, month)
	if err != nil {
		return nil, fmt.Errorf("load the payouts for %s: %w", month, err)
	}
	return all, nil
}

func (m monthPayouts) paid() (total money.Fen) {
	for _, p := range m {
		total += p.Amount
	}
	return total
}

// gap is how much more the network has paid than the month earned, before any correction.
func (m monthPayouts) gap() money.Fen { return m.paid() - m[0].Expected }

// expectedPayout is negative if the network has paid too much.
func expectedPayout(ctx context.Context, q db.Querier, application string, via network.Name, month string) (money.Fen, error) {
	payouts, err := payoutsFor(ctx, q, application, via, month)
	if err != nil {
		return 0, err
	}
	if len(payouts) == 0 {
		return db.One[money.Fen](ctx, q, `SELECT COALESCE(SUM(earned - covered), 0) FROM sub_orders`+payable, string(via)+application, via, month)
	}
	corrected, err := db.One[money.Fen](ctx, q, `SELECT COALESCE(SUM(cleared), 0) FROM corrections
		WHERE status = 'applied' AND discrepancy IN (SELECT number FROM discrepancies WHERE record = $1)`, payouts[0].Number)
	if err != nil {
		return 0, fmt.Errorf("sum the corrections for %s: %w", month, err)
	}
	return corrected - payouts.gap(), nil
}

// ExpectedPayout is what a network should still pay for a month.
func (d *Service) ExpectedPayout(ctx context.Context, application string, via network.Name, month string) (money.Fen, error) {
	if _, err := parseMonth("month", month); err != nil {
		return 0, err
	}
	return expectedPayout(ctx, d.DB, application, via, month)
}

// checkAmount refuses an unexpected amount unless the request shows that its sender has seen the difference, and says why.
// A payout releases rebates for good, so a slip of the finger must not be enough.
func (r NetworkPayoutRequest) checkAmount(expected money.Fen) error {
	if r.Amount == expected {
		return nil
	}
	seen := r.Expected != nil && *r.Expected == expected
	if seen && strings.TrimSpace(r.Reason) != "" {
		return nil
	}
	return fault.Refuse("amount_changed", `amount: %s should still pay %d for %s; if %d is what arrived, send "expected": %[2]d and a reason`,
		r.Network, expected, r.Month, r.Amount).On("amount").Short(r.Amount, expected)
}

// comparePayouts brings a month's discrepancy up to date. The resolution is for the case that nothing is left of it.
func (d *Service) comparePayouts(ctx context.Context, tx *db.Tx, payouts monthPayouts, resolution string) error {
	p := payouts[0]
	platform, err := d.accountsFor(ctx, tx, p.Network)
	if err != nil {
		return err
	}
	found := discrepancy.Discrepancy{
		Kind: discrepancy.AmountMismatch, Record: p.Number, Gap: payouts.gap(), Clearing: platform.receivable,
		Ours:   &discrepancy.Side{Status: "expected", Amount: p.Expected},
		Theirs: &discrepancy.Side{Status: "paid", Amount: payouts.paid(), Number: p.Reference},
		Cause: "The payout for " + p.Month + " is not what its orders earned. Import that month's export to find orders, claims or penalties that are missing here. " +
			"If more arrives, record a further payout. If the difference is final, book it with a correction.",
		CauseZh: "联盟 " + p.Month + " 的结算款与该月订单的应得佣金不一致。请导入该月报表，查找本地缺少的订单、维权或处罚。如有后续回款，请再登记一笔；如差额已确定，请调账补记。",
	}
	return d.Discrepancies.Restate(ctx, tx, about(p.Network, found), resolution)
}

// joinPayouts compares a month's payouts again when its sub-orders arrive late, or change in a way that explains its gap.
func (b *batch) joinPayouts(ctx context.Context) error {
	uncovered := map[string][]*line{}
	for _, l := range b.lines {
		if l.Month == "" || l.offBooks() {
			continue
		}
		if l.PayoutID == 0 || l.due() != l.Covered {
			uncovered[l.Month] = append(uncovered[l.Month], l)
		}
	}
	for month, lines := range uncovered {
		if err := b.joinPayout(ctx, month, lines); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) joinPayout(ctx context.Context, month string, lines []*line) error {
	payouts, err := payoutsFor(ctx, b.tx, b.origin.Application, b.network, month)
	if err != nil {
		return err
	}
	if len(payouts) == 0 {
		return nil
	}
	unpaid, err := expectedPayout(ctx, b.tx, b.origin.Application, b.network, month)
	if err != nil {
		return err
	}
	p := &payouts[0]
	var added money.Fen
	for _, l := range lines {
		change := l.due() - l.Covered
		arrivedLate := l.PayoutID == 0
		if arrivedLate || l.PayoutID == p.ID && explains(change, unpaid+added) {
			l.PayoutID, l.Covered = p.ID, l.due()
			added += change
		}
	}
	if added == 0 {
		return nil
	}
	p.Expected += added
	if err := db.Update(ctx, b.tx, "network_payouts", *p, "id"); err != nil {
		return fmt.Errorf("change what %s expects: %w", p.Number, err)
	}
	return b.comparePayouts(ctx, b.tx, payouts, "orders or claims that arrived late account for the difference")
}

// explains reports whether the network may have known of a change in earnings when it paid: that is so if
// the change makes up some or all of what is unpaid, or overpaid. Any other change is left to a later month's payout.
func explains(change, unpaid money.Fen) bool {
	opposite := change < 0 && unpaid > 0 || change > 0 && unpaid < 0
	return opposite && change.Abs() <= unpaid.Abs()
}

package rebate

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// wherePayable selects the sub-orders that a month's first payout pays for: those settled in that month, and those of
// earlier months that have changed since their payout. $1 is network and application concatenated, $2 the network, and $3 the month.
const wherePayable = ` WHERE month <> '' AND (payout_id = 0 OR earned <> covered) AND network = $2 AND network || application = $1
	AND (payout_id = 0 AND month = $3 OR payout_id > 0 AND month < $3) AND NOT ` + isOffBooks

// payable is SubOrder.payableCommission in SQL.
const payable = `CASE WHEN penalty = 'frozen' AND earned > covered THEN covered ELSE earned END`

func payoutsFor(ctx context.Context, q db.Querier, application string, via network.Name, month string) (monthPayouts, error) {
	all, err := db.All[NetworkPayout](ctx, q, selectPayouts+`
		WHERE application = $1 AND network = $2 AND month = $3 ORDER BY instalment`, application, via, month)
	if err != nil {
		return nil, fmt.Errorf("load the payouts for %s: %w", month, err)
	}
	return all, nil
}

// expectedPayout returns what a network should still pay for a month. It is negative if the network has paid too much.
func expectedPayout(ctx context.Context, q db.Querier, application string, via network.Name, month string) (money.Fen, error) {
	payouts, err := payoutsFor(ctx, q, application, via, month)
	if err != nil {
		return 0, err
	}
	if len(payouts) == 0 {
		earned, err := db.One[money.Fen](ctx, q, `SELECT COALESCE(SUM(`+payable+` - covered), 0) FROM sub_orders`+wherePayable,
			string(via)+application, via, month)
		if err != nil {
			return 0, fmt.Errorf("sum the commission of %s: %w", month, err)
		}
		return earned, nil
	}
	corrected, err := db.One[money.Fen](ctx, q, `SELECT COALESCE(SUM(cleared), 0) FROM corrections
		WHERE status = 'applied' AND discrepancy IN (SELECT number FROM discrepancies WHERE record = $1)`, payouts[0].Number)
	if err != nil {
		return 0, fmt.Errorf("sum the corrections for %s: %w", month, err)
	}
	return payouts.unpaid(corrected), nil
}

// ExpectedPayout is what a network should still pay for a month.
func (s *Service) ExpectedPayout(ctx context.Context, application string, via network.Name, month string) (money.Fen, error) {
	if _, err := parseMonth("month", month); err != nil {
		return 0, err
	}
	return expectedPayout(ctx, s.DB, application, via, month)
}

// FrozenCommission is what a network's payouts leave out because of penalties, on the sub-orders settled up to the end of a month.
func (s *Service) FrozenCommission(ctx context.Context, application string, via network.Name, month string) (money.Fen, error) {
	frozen, err := db.One[money.Fen](ctx, s.DB, `SELECT COALESCE(SUM(earned - covered), 0) FROM sub_orders
		WHERE penalty = 'frozen' AND network = $2 AND network || application = $1 AND month <= $3 AND earned > covered`,
		string(via)+application, via, month)
	if err != nil {
		return 0, fmt.Errorf("sum the frozen commission up to %s: %w", month, err)
	}
	return frozen, nil
}

// comparePayouts brings a month's discrepancy up to date. If no gap is left, the discrepancy closes with the given resolution.
func (s *Service) comparePayouts(ctx context.Context, tx *db.Tx, payouts monthPayouts, resolution reason.Reason) error {
	p := payouts[0]
	platform, err := s.accountsFor(ctx, tx, p.Network)
	if err != nil {
		return err
	}
	found := discrepancy.Discrepancy{
		Kind: discrepancy.AmountMismatch, Record: p.Number, Gap: payouts.gap(), Clearing: platform.receivable,
		Ours:   &discrepancy.Side{Status: "expected", Amount: p.Expected},
		Theirs: &discrepancy.Side{Status: "paid", Amount: payouts.paid(), Number: p.Reference},
		Cause:  causePayoutDiffers.With(reason.Text(p.Month)),
	}
	if err := s.Discrepancies.Restate(ctx, tx, forNetwork(p.Network, found), resolution); err != nil {
		return fmt.Errorf("update the discrepancy of payout %s: %w", p.Number, err)
	}
	return nil
}

// updatePayouts compares a month's payouts again when its sub-orders arrive late, or change in a way that explains its gap.
func (b *batch) updatePayouts(ctx context.Context) error {
	uncovered := map[string][]*SubOrder{} // by month
	for _, sub := range b.subOrders {
		if sub.Month == "" || sub.offBooks() {
			continue
		}
		if sub.PayoutID == 0 || sub.earnedCommission() != sub.Covered || sub.Penalty == PenaltyFrozen {
			uncovered[sub.Month] = append(uncovered[sub.Month], &sub.SubOrder)
		}
	}
	for month, subs := range uncovered {
		if err := b.updatePayout(ctx, month, subs); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) updatePayout(ctx context.Context, month string, subs []*SubOrder) error {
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
	added := coverLateChanges(p.ID, unpaid, subs)
	if added == 0 {
		return nil
	}
	p.Expected += added
	if err := db.Update(ctx, b.tx, "network_payouts", *p, "id"); err != nil {
		return fmt.Errorf("change what %s expects: %w", p.Number, err)
	}
	return b.comparePayouts(ctx, b.tx, payouts, lateRowsExplain.With())
}

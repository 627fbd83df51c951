package order

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// MonthlyEarnings (月度收益) say what has become of the commissions of the orders that were placed in one Beijing month.
// A refund or a payout counts in its order's month, whenever it came.
type MonthlyEarnings struct {
	Month string `json:"month" example:"2026-01"`
	EarningsFigures
	Roles []RoleEarnings `json:"roles" doc:"The same figures for each role in which they earned."`
}

// RoleEarnings are a month's figures for one role.
type RoleEarnings struct {
	Role split.Role `json:"role" example:"helper"`
	EarningsFigures
}

// EarningsFigures add up some commissions. The fields from Frozen to Overdrawn divide Net by where the money is.
type EarningsFigures struct {
	Orders      int64     `json:"orders" doc:"How many commissions are of paid orders."`
	Earned      money.Fen `json:"earned" doc:"On paid orders, before refunds."`
	Refunded    money.Fen `json:"refunded" doc:"What refunds have taken back of that."`
	Coupons     money.Fen `json:"coupons,omitempty" doc:"The channels' coupons that they bore as a supplier."`
	Adjusted    money.Fen `json:"adjusted" doc:"Added by adjustments."`
	Net         money.Fen `json:"net" doc:"earned - refunded - coupons + adjusted. It is the sum of frozen, settleable, paying, paid, owed and written_off, less overdrawn."`
	Frozen      money.Fen `json:"frozen"`
	Settleable  money.Fen `json:"settleable"`
	Paying      money.Fen `json:"paying"`
	Paid        money.Fen `json:"paid"`
	Netted      money.Fen `json:"-"` // of Paid, what went to their creditors
	NettedEarly money.Fen `json:"-"` // of what is not paid yet, what has gone to their creditors already
	Owed        money.Fen `json:"owed" doc:"Shares that could not be paid, and that suppliers still owe."`
	WrittenOff  money.Fen `json:"written_off"`
	Overdrawn   money.Fen `json:"overdrawn" doc:"What refunds and coupons took beyond the whole of commissions. It is collected as debts."`
	Pending     money.Fen `json:"pending" doc:"On orders that have not been paid. It is not earned yet."`
	Deducted    money.Fen `json:"deducted" doc:"Negative adjustments. They are collected as debts, and do not lower net."`
}

// ToCome is the part of Net that has yet to arrive.
func (e EarningsFigures) ToCome() money.Fen {
	return e.Frozen + e.Settleable + e.Paying + e.Owed - e.NettedEarly
}

// commissionSum is some commissions of one role, source and stage, added up.
type commissionSum struct {
	Hour        time.Time // in which they were made
	Role        split.Role
	Source      Source
	Status      CommissionStatus
	LineStatus  LineStatus
	Commissions int64
	Amount, Net money.Fen
	Coupon      money.Fen
	Netted      money.Fen
	NettedEarly money.Fen
}

// add counts a sum. What has become of owed commissions is left to addOwed.
func (e *EarningsFigures) add(sum commissionSum) {
	switch {
	case sum.Status == Pending:
		e.Pending += sum.Net
		return
	case sum.Source == FromOrder:
		e.Orders += sum.Commissions
		e.Earned += sum.Amount
		e.Refunded += sum.Amount - sum.Coupon - sum.Net
		e.Coupons += sum.Coupon
	case sum.Status == RolledBack:
		e.Deducted -= sum.Amount
	default:
		e.Adjusted += sum.Amount
	}
	e.Net += sum.Net
	e.NettedEarly += sum.NettedEarly

	switch {
	case sum.Net < 0:
		e.Overdrawn -= sum.Net
	case sum.LineStatus == LinePaid:
		e.Paid += sum.Net
		e.Netted += sum.Netted
	case sum.LineStatus == LineOwed:
	case sum.Status == Frozen:
		e.Frozen += sum.Net
	case sum.Status == Settleable:
		e.Settleable += sum.Net
	case sum.Status == Settled:
		e.Paying += sum.Net
	}
}

// addOwed counts where the money of a commission is that became a debt.
func (e *EarningsFigures) addOwed(c Commission) {
	e.Paid += c.collected()
	e.Netted += c.KeptForDebts()
	e.Owed += c.Owed
	e.WrittenOff += c.WrittenOff
}

// selectCommissionSums adds up a leader's commissions by the hour, which never spans two Beijing months.
// An order that ended unpaid has a commission that is rolled back without a reversal, and it was never earned.
const selectCommissionSums = `SELECT created_at - created_at % 3600000000 AS hour, role, source, status, line_status,
		COUNT(*) AS commissions, SUM(amount) AS amount, SUM(net) AS net, SUM(coupon) AS coupon, SUM(` + keptForDebts + `) AS netted,
		SUM(` + keptEarly + `) AS netted_early
	FROM commissions c WHERE leader_id = $1 AND created_at >= $2 AND created_at < $3 AND source <> 'reversal'
		AND (status <> 'rolled_back' OR source = 'adjustment' OR EXISTS (
			SELECT 1 FROM commissions r WHERE r.leader_id = $1 AND r.order_id = c.order_id AND r.role = c.role AND r.source = 'reversal'))
	GROUP BY 1, 2, 3, 4, 5, net < 0`

// EarningsByMonth adds up the commissions that a leader got between two times, either of which may be zero. The newest month is first.
func (s *Service) EarningsByMonth(ctx context.Context, application, leaderNumber string, since, until time.Time) ([]MonthlyEarnings, error) {
	if until.IsZero() {
		until = Monthly.Next(s.DB.Clock().Now())
	}
	months := monthlyTotals{}
	err := s.DB.Snapshot(ctx, func(tx *db.Tx) error {
		l, err := leader.Find(ctx, tx, application, leaderNumber)
		if err != nil {
			return err
		}
		err = db.Each(ctx, tx, func(sum commissionSum) error {
			months.count(sum.Hour, sum.Role, func(e *EarningsFigures) { e.add(sum) })
			return nil
		}, selectCommissionSums, l.ID, since, until)
		if err != nil {
			return fmt.Errorf("add up the commissions of leader %s by month: %w", l.Number, err)
		}
		owed, err := owedCommissionsOf(ctx, tx, l)
		if err != nil {
			return err
		}
		for _, c := range owed {
			if !c.CreatedAt.Before(since) && c.CreatedAt.Before(until) {
				months.count(c.CreatedAt, c.Role, func(e *EarningsFigures) { e.addOwed(c) })
			}
		}
		return nil
	})
	return months.newestFirst(), err
}

// monthlyTotals are a leader's earnings, by the month's name.
type monthlyTotals map[string]*MonthlyEarnings

// count applies add to the figures of a time's month, and to those of a role in it.
func (t monthlyTotals) count(at time.Time, role split.Role, add func(*EarningsFigures)) {
	name := Monthly.Of(at)
	if t[name] == nil {
		t[name] = &MonthlyEarnings{Month: name}
	}
	month := t[name]
	isRole := func(r RoleEarnings) bool { return r.Role == role }
	if !slices.ContainsFunc(month.Roles, isRole) {
		month.Roles = append(month.Roles, RoleEarnings{Role: role})
	}
	add(&month.EarningsFigures)
	add(&first(month.Roles, isRole).EarningsFigures)
}

func (t monthlyTotals) newestFirst() []MonthlyEarnings {
	months := make([]MonthlyEarnings, 0, len(t))
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(t))) {
		slices.SortFunc(t[name].Roles, func(a, b RoleEarnings) int { return split.ComparePayoutOrder(a.Role, b.Role) })
		months = append(months, *t[name])
	}
	return months
}

package rebate

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// Figures say what has become of a promoter's rebates on one sub-order, or on several.
type Figures struct {
	Estimated  money.Fen // while the network has not settled it
	Booked     money.Fen // credited, less clawed back
	ClawedBack money.Fen
	Frozen     money.Fen // of Booked
	Netted     money.Fen // of Booked, what has repaid their debts
	Failed     money.Fen // settled, and not credited yet
}

// Add adds other figures to these.
func (f *Figures) Add(other Figures) {
	f.Estimated += other.Estimated
	f.Booked += other.Booked
	f.ClawedBack += other.ClawedBack
	f.Frozen += other.Frozen
	f.Netted += other.Netted
	f.Failed += other.Failed
}

// Received is what has become the promoter's to spend.
func (f Figures) Received() money.Fen { return f.Booked - f.Frozen - f.Netted }

// Stage is what decides when a sub-order's rebate can be spent.
type Stage struct {
	Network network.Name
	Month   string // of its settlement
	Penalty Penalty
	PaidOut bool // the network's payout for that month has been recorded
}

// PayoutDue is the last day of the month in which the network should pay for the stage's month. It is zero if there is no such payout to come.
func (st Stage) PayoutDue() time.Time {
	start, err := parseMonth("month", st.Month)
	if err != nil {
		return time.Time{}
	}
	if st.PaidOut {
		return time.Time{}
	}
	if st.Network == network.Taobao { // JD pays within the same month
		start = start.AddDate(0, 1, 0)
	}
	return start.AddDate(0, 1, -1)
}

// PromoterOrder is one sub-order as its promoter sees it.
type PromoterOrder struct {
	ID                int64
	OrderNo, Title    string
	State             network.State
	BeforeSettledFrom bool
	OrderedAt         time.Time
	CreatedAt         time.Time
	Stage
	Figures
}

// fromEarned reads holds and steps only of a sub-order that can have them.
// Its first two postings are the commission and the credit, so one that was netted or clawed back has more.
const fromEarned = ` FROM (SELECT o.id, o.promoter_id, o.order_no, o.title, o.state, o.before_settled_from, o.ordered_at, o.created_at,
		o.network, o.month, o.penalty, o.payout_id > 0 AS paid_out,
		CASE WHEN o.state IN ('paid', 'completed')
			THEN COALESCE((SELECT amount FROM rebates WHERE sub_order_id = o.id AND type = 'estimated'), 0) ELSE 0 END AS estimated,
		COALESCE(r.booked, 0) AS booked,
		COALESCE(r.amount - r.booked, 0) AS failed,
		CASE WHEN o.withheld
			THEN (SELECT COALESCE(SUM(remaining), 0) FROM holds WHERE source = r.number AND source <> '' AND status = 'open') ELSE 0 END AS frozen,
		CASE WHEN o.postings > 2
			THEN (SELECT COALESCE(SUM(amount), 0) FROM sub_order_steps WHERE sub_order_id = o.id AND kind = 'clawed_back') ELSE 0 END AS clawed_back,
		CASE WHEN o.postings > 2
			THEN (SELECT COALESCE(SUM(amount), 0) FROM sub_order_steps WHERE sub_order_id = o.id AND kind = 'netted') ELSE 0 END AS netted
	FROM sub_orders o LEFT JOIN rebates r ON r.sub_order_id = o.id AND r.type = 'settled') earned`

// figureColumns are the [Figures] of a row of fromEarned. A later clawback may have left less of a rebate than was netted from it.
const figureColumns = `estimated, booked, failed, frozen, clawed_back, CASE WHEN netted < booked - frozen THEN netted ELSE booked - frozen END AS netted`

const earnedColumns = `SELECT id, order_no, title, state, before_settled_from, ordered_at, created_at, network, month, penalty, paid_out, ` + figureColumns

// ListPromoterOrders lists a promoter's sub-orders, by when they were first seen. The month, if any, is that of their settlement.
func (s *Service) ListPromoterOrders(ctx context.Context, p Promoter, month string, paging db.Paging) (db.Page[PromoterOrder], error) {
	page, err := db.Listing[PromoterOrder]{
		Select: earnedColumns + fromEarned, Time: "created_at", ID: "id",
		Position: func(e PromoterOrder) (time.Time, int64) { return e.CreatedAt, e.ID },
	}.Page(ctx, s.DB, db.Filter{}.And("promoter_id = ?", p.ID).If("month = ?", month), paging)
	if err != nil {
		return page, fmt.Errorf("list the sub-orders of promoter %s: %w", p.Number, err)
	}
	return page, nil
}

// StageSum adds up a promoter's sub-orders of one stage.
type StageSum struct {
	Stage
	Figures
	Orders, FrozenOrders, FailedOrders int64
}

// SumByStage adds up all of a promoter's rebates. The newest month is first, and the sub-orders that are not settled are last.
func (s *Service) SumByStage(ctx context.Context, p Promoter) ([]StageSum, error) {
	sums, err := db.All[StageSum](ctx, s.DB, `WITH mine AS MATERIALIZED (
			SELECT network, month, penalty, paid_out, `+figureColumns+fromEarned+` WHERE promoter_id = $1)
		SELECT network, month, penalty, paid_out, COUNT(*) AS orders,
			COUNT(*) FILTER (WHERE frozen > 0) AS frozen_orders, COUNT(*) FILTER (WHERE failed > 0) AS failed_orders,
			SUM(estimated) AS estimated, SUM(booked) AS booked, SUM(clawed_back) AS clawed_back,
			SUM(frozen) AS frozen, SUM(netted) AS netted, SUM(failed) AS failed
		FROM mine GROUP BY month, network, penalty, paid_out ORDER BY month DESC, network, penalty, paid_out`, p.ID)
	if err != nil {
		return nil, fmt.Errorf("add up the rebates of promoter %s: %w", p.Number, err)
	}
	return sums, nil
}

package report

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/finder"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// Workload counts what waits for a person. Discrepancies, corrections and bills are the whole installation's.
type Workload struct {
	Discrepancies    int
	Corrections      int
	LateBills        int
	Reviews          int // withdrawals that wait for approval
	StuckSettlements int
	Debts            int
	Approvals        int
	Owed             money.Fen // on those debts
}

// WorkloadOf counts an application's queues.
func WorkloadOf(ctx context.Context, q db.Querier, application string, now time.Time) (Workload, error) {
	const debts = ` FROM debts WHERE status = 'open' AND application = $1)`
	workload, err := db.One[Workload](ctx, q, `SELECT
		(SELECT COUNT(*) FROM discrepancies WHERE status IN ('open', 'review') AND status = 'open') AS discrepancies,
		(SELECT COUNT(*) FROM corrections WHERE status = 'proposed') AS corrections,
		(SELECT COUNT(*) FROM approvals WHERE status IN ('proposed', 'posting') AND application = $1) AS approvals,
		(SELECT COUNT(*) FROM bills WHERE status = 'waiting' AND day < $2 AND NOT kind = ANY($4)) AS late_bills,
		(SELECT COUNT(*) FROM withdrawals WHERE status IN ('review', 'created') AND status = 'review' AND application = $1) AS reviews,
		(SELECT COUNT(*) FROM sheets WHERE status <> 'completed' AND (status = 'failed' OR updated_at < $3) AND application = $1) AS stuck_settlements,
		(SELECT COUNT(*)`+debts+` AS debts, (SELECT COALESCE(SUM(remaining), 0)`+debts+` AS owed`,
		application, clock.Date(now.Add(-recon.LateAfter)), now.Add(-order.BlockedAfter), channel.OptionalBills)
	if err != nil {
		return workload, fmt.Errorf("count what waits for a person: %w", err)
	}
	return workload, nil
}

// TradingDay is a day's business, by its bills and its close.
type TradingDay struct {
	Day                  string
	Paid                 map[channel.Name]money.Fen
	Income               money.Fen // the platform's fees and commission
	ChannelFees          money.Fen // what the channels charged
	Matched, Differences int
}

// Trend is some days, oldest first, and their sum.
type Trend struct {
	Days  []TradingDay
	Total TradingDay
}

// Volume is what all channels collected.
func (d TradingDay) Volume() (sum money.Fen) {
	for _, paid := range d.Paid {
		sum += paid
	}
	return sum
}

// VolumeFraction is a channel's part of the volume, rounded half up.
func (d TradingDay) VolumeFraction(via channel.Name) money.Rate {
	return rateOf(int64(d.Paid[via]), int64(d.Volume()), money.HalfUp)
}

// MatchRate is the part of the lines that matched. It is rounded down,
// so that it is 100% only if nothing differed. A day with no lines has none.
func (d TradingDay) MatchRate() (rate money.Rate, ok bool) {
	lines := int64(d.Matched + d.Differences)
	return rateOf(int64(d.Matched), lines, money.Down), lines > 0
}

// rateOf returns part / whole in basis points. A whole of 0 counts as 1.
func rateOf(part, whole int64, rounding money.Rounding) money.Rate {
	return money.Rate(money.Fraction(money.Fen(money.Whole), part, max(whole, 1), rounding))
}

// Trend returns the business of the given number of days before today. It reads only roll-ups.
func (r *Reporter) Trend(ctx context.Context, days int) (Trend, error) {
	until := clock.StartOfDay(r.Clock.Now())
	since := until.AddDate(0, 0, -days)
	t := Trend{Days: make([]TradingDay, days), Total: TradingDay{Paid: map[channel.Name]money.Fen{}}}
	for i := range t.Days {
		t.Days[i] = TradingDay{Day: clock.Date(since.AddDate(0, 0, i)), Paid: map[channel.Name]money.Fen{}}
	}
	dayAndTotal := func(startsAt time.Time) []*TradingDay {
		return []*TradingDay{&t.Days[startsAt.Sub(since)/(24*time.Hour)], &t.Total}
	}
	list := func(p db.Paging) (db.Page[recon.Reconciliation], error) {
		return recon.List(ctx, r.DB, recon.Filter{}, p)
	}
	err := eachPage(since, until, list, func(runs []recon.Reconciliation) error {
		for _, run := range runs {
			for _, d := range dayAndTotal(run.StartsAt) {
				d.Paid[run.Channel] += run.Summary.Payments.Amount
				d.ChannelFees += run.Summary.Fee
				d.Matched += run.Summary.Matched
				d.Differences += run.Summary.Differences
			}
		}
		return nil
	})
	if err != nil {
		return t, fmt.Errorf("add up the days' bills: %w", err)
	}
	type earned struct {
		StartsAt time.Time
		Amount   money.Fen
	}
	err = db.Each(ctx, r.DB, func(e earned) error {
		for _, d := range dayAndTotal(e.StartsAt) {
			d.Income += e.Amount
		}
		return nil
	}, `SELECT starts_at, credit - debit AS amount FROM daily_entries WHERE starts_at >= $1 AND starts_at < $2
		AND account_id IN (SELECT id FROM accounts WHERE application = '' AND reference IN ('fee_income', 'commission_income'))`, since, until)
	if err != nil {
		return t, fmt.Errorf("add up the days' income: %w", err)
	}
	return t, nil
}

// Names returns what people call the accounts, leaders, promoters, campaigns and runs that have these numbers.
func Names(ctx context.Context, q db.Querier, numbers []string) (map[string]string, error) {
	described, err := finder.Describe(ctx, q, numbers)
	if err != nil {
		return nil, err
	}
	names := make(map[string]string, len(described))
	for number, record := range described {
		names[number] = record.Name
	}
	return names, nil
}

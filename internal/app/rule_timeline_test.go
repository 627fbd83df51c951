package app_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// onDay is the start of a day, counted from the epoch, as JSON.
func onDay(n int) string { return `"` + epoch.AddDate(0, 0, n).Format(time.RFC3339) + `"` }

// priceAt adds a fee rule for consumes. Its further fields each end in a comma.
func (s *service) priceAt(rateBP int, fields string) {
	s.t.Helper()
	s.addRule("fee", fmt.Sprintf(`{%s"kind":"consume","tiers":[{"from":0,"rate_bp":%d}]}`, fields, rateBP))
}

// dailyFees returns the fee of ¥100 on each of some days from now, and lets them pass.
func (s *service) dailyFees(days int) (fees []money.Fen) {
	s.t.Helper()
	buyer, seller := s.funded("buyer", 1_000_000), s.funded("seller", 0)
	for range days {
		fees = append(fees, s.move(ledger.Consume, buyer, seller, 10000).Fee)
		s.clock.Advance(day)
	}
	return fees
}

func TestEditedPriceGoesOnWhenTheScheduledOneIsEnded(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.priceAt(100, "")
		s.priceAt(200, `"replaces":1,"starts_at":`+onDay(2)+`,`)
		s.priceAt(150, `"replaces":1,"ends_at":`+onDay(2)+`,`)
		s.do("/v1/fee-rules/2/end", nil)
		require.Equal(t, []money.Fen{150, 150, 150, 150}, s.dailyFees(4))
		require.Zero(t, get[fee.FeeRule](s, "/v1/fee-rules/3").EndsAt)
	})
}

func TestEarlierPriceGoesOnAfterAPromotion(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		inForce := func() int64 {
			rules := items[rule.Header](s, "/v1/fee-rules?in_force=true")
			require.Len(t, rules, 1)
			return rules[0].Version
		}
		s.priceAt(100, "")
		s.priceAt(10, `"replaces":1,"starts_at":`+onDay(1)+`,"ends_at":`+onDay(2)+`,`)
		require.Equal(t, []money.Fen{100, 10, 100}, s.dailyFees(3))
		require.EqualValues(t, 1, inForce())

		s.priceAt(20, `"replaces":1,"ends_at":`+onDay(30)+`,`)
		require.EqualValues(t, 3, inForce())
		require.Equal(t, []money.Fen{20}, s.dailyFees(1))
		s.do("/v1/fee-rules/3/end", nil)
		require.Equal(t, []money.Fen{100}, s.dailyFees(1))

		s.priceAt(30, `"replaces":1,"ends_at":`+onDay(6)+`,`)
		s.do("/v1/fee-rules/1/end", nil)
		require.Equal(t, []money.Fen{30, 0}, s.dailyFees(2))
	})
}

func TestEveryTypeOfRuleGoesOnAfterATemporaryOne(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		m := s.market(mode{}, s.addLeader(mode{}))
		bodies := map[string][2]string{
			"limit":      {`"kind":"order","window":"single","max_amount":10000`, `"kind":"order","window":"single","max_amount":90000`},
			"frequency":  {`"kind":"gift","seconds":60,"max_count":1`, `"kind":"gift","seconds":60,"max_count":9`},
			"risk":       {`"name":"a","action":"deny","expression":"amount == 7"`, `"name":"a","action":"deny","expression":"false"`},
			"commission": {`"freeze_days":15`, `"freeze_days":8`},
			"rebate":     {`"share_bp":5000`, `"share_bp":9000`},
		}
		for kind, body := range bodies {
			s.addRule(kind, `{`+body[0]+`}`)
			s.addRule(kind, `{"replaces":1,"ends_at":`+onDay(1)+`,`+body[1]+`}`)
		}
		require.Equal(t, 8, create[order.Order](s, orders, m.ordering(2)).Basis.FreezeDays)

		s.clock.Advance(day)
		for kind := range bodies {
			rules := items[rule.Header](s, "/v1/"+kind+"-rules?in_force=true")
			require.Len(t, rules, 1, kind)
			require.EqualValues(t, 1, rules[0].Version, kind)
		}
		s.refused("limit_exceeded", orders, m.ordering(2))
		require.Equal(t, 15, create[order.Order](s, orders, m.ordering(1)).Basis.FreezeDays)
	})
}

func TestRulesThatTheFirstReleaseCutShortGoOnFromTheUpgrade(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		scheduled, promoted, ended, endedEarly := s.as("scheduled"), s.as("promoted"), s.as("ended"), s.as("early")
		for _, shop := range []*service{scheduled, promoted, ended, endedEarly} {
			shop.priceAt(100, "")
		}
		s.clock.Advance(day)
		scheduled.priceAt(200, `"replaces":1,"starts_at":`+onDay(5)+`,`)
		scheduled.priceAt(150, `"replaces":1,"ends_at":`+onDay(5)+`,`)
		promoted.priceAt(10, `"replaces":1,"ends_at":`+onDay(2)+`,`)
		ended.priceAt(150, `"replaces":1,`)
		endedEarly.priceAt(150, `"replaces":1,"ends_at":`+onDay(9)+`,`)
		s.clock.Advance(day)
		endedEarly.do("/v1/fee-rules/2/end", nil)
		scheduled.do("/v1/fee-rules/2/end", nil)
		ended.do("/v1/fee-rules/2/end", nil)
		s.clock.Advance(day)

		// The rows as that release left them, with the migration's defaults.
		const setEnd = `UPDATE rules SET ends_at = %d WHERE application = '%s' AND version = %d`
		require.NoError(t, s.exec(`UPDATE rules SET layer = -1, replaces = 0, own_end = 0, ended_at = 0, pauses = ''`))
		require.NoError(t, s.exec(fmt.Sprintf(setEnd, epoch.Add(5*day).UnixMicro(), "scheduled", 3)))
		require.NoError(t, s.exec(fmt.Sprintf(setEnd, epoch.Add(day).UnixMicro(), "promoted", 1)))
		require.NoError(t, s.exec(fmt.Sprintf(setEnd, epoch.Add(day).UnixMicro(), "early", 1)))
		s.restart()
		s.restart()

		gap := rule.Pause{StartsAt: epoch.Add(day).UTC(), EndsAt: epoch.Add(3 * day).UTC()}
		require.Equal(t, []rule.Pause{gap}, get[rule.Header](promoted, "/v1/fee-rules/1").Pauses, "nothing reaches back")
		require.Len(t, items[audit.Record](s, "/v1/audit-log?action=rule.resumed"), 2)
		require.Equal(t, []money.Fen{100}, promoted.dailyFees(1))
		require.Equal(t, []money.Fen{150, 150, 150}, scheduled.dailyFees(3))
		require.Equal(t, []money.Fen{0}, ended.dailyFees(1))
		require.Equal(t, []money.Fen{0}, endedEarly.dailyFees(1))
	})
}

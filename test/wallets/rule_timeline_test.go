package wallets_test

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
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// onDay is the start of a day, counted from the epoch, as JSON.
func onDay(n int) string { return `"` + harness.Epoch.AddDate(0, 0, n).Format(time.RFC3339) + `"` }

// priceAt adds a fee rule for consumes. Its further fields each end in a comma.
func priceAt(s *harness.Service, rateBP int, fields string) {
	s.T.Helper()
	s.AddRule("fee", fmt.Sprintf(`{%s"kind":"consume","tiers":[{"from":0,"rate_bp":%d}]}`, fields, rateBP))
}

// dailyFees returns the fee of ¥100 on each of some days from now, and lets them pass.
func dailyFees(s *harness.Service, days int) (fees []money.Fen) {
	s.T.Helper()
	buyer := s.FundedAccount("buyer", 1_000_000)
	seller := s.FundedAccount("seller", 0)
	for range days {
		fees = append(fees, s.Transact(ledger.Consume, buyer, seller, 10000).Fee)
		s.Clock.Advance(harness.Day)
	}
	return fees
}

func TestEditedPriceGoesOnWhenTheScheduledOneIsEnded(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		priceAt(s, 100, "")
		priceAt(s, 200, `"replaces":1,"starts_at":`+onDay(2)+`,`)
		priceAt(s, 150, `"replaces":1,"ends_at":`+onDay(2)+`,`)
		s.PostOK("/v1/fee-rules/2/end", nil)
		require.Equal(t, []money.Fen{150, 150, 150, 150}, dailyFees(s, 4))
		require.Zero(t, harness.Get[fee.FeeRule](s, "/v1/fee-rules/3").EndsAt)
	})
}

func TestEarlierPriceGoesOnAfterAPromotion(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		inForce := func() int64 {
			rules := harness.Items[rule.Header](s, "/v1/fee-rules?in_force=true")
			require.Len(t, rules, 1)
			return rules[0].Version
		}
		priceAt(s, 100, "")
		priceAt(s, 10, `"replaces":1,"starts_at":`+onDay(1)+`,"ends_at":`+onDay(2)+`,`)
		require.Equal(t, []money.Fen{100, 10, 100}, dailyFees(s, 3))
		require.EqualValues(t, 1, inForce())

		priceAt(s, 20, `"replaces":1,"ends_at":`+onDay(30)+`,`)
		require.EqualValues(t, 3, inForce())
		require.Equal(t, []money.Fen{20}, dailyFees(s, 1))
		s.PostOK("/v1/fee-rules/3/end", nil)
		require.Equal(t, []money.Fen{100}, dailyFees(s, 1))

		priceAt(s, 30, `"replaces":1,"ends_at":`+onDay(6)+`,`)
		s.PostOK("/v1/fee-rules/1/end", nil)
		require.Equal(t, []money.Fen{30, 0}, dailyFees(s, 2))
	})
}

func TestEveryTypeOfRuleGoesOnAfterATemporaryOne(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		bodies := map[string][2]string{
			"limit":      {`"kind":"order","window":"single","max_amount":10000`, `"kind":"order","window":"single","max_amount":90000`},
			"frequency":  {`"kind":"gift","seconds":60,"max_count":1`, `"kind":"gift","seconds":60,"max_count":9`},
			"risk":       {`"name":"a","action":"deny","expression":"amount == 7"`, `"name":"a","action":"deny","expression":"false"`},
			"commission": {`"freeze_days":15`, `"freeze_days":8`},
			"rebate":     {`"share_bp":5000`, `"share_bp":9000`},
		}
		for kind, body := range bodies {
			s.AddRule(kind, `{`+body[0]+`}`)
			s.AddRule(kind, `{"replaces":1,"ends_at":`+onDay(1)+`,`+body[1]+`}`)
		}
		require.Equal(t, 8, harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(2)).Basis.FreezeDays)

		s.Clock.Advance(harness.Day)
		for kind := range bodies {
			rules := harness.Items[rule.Header](s, "/v1/"+kind+"-rules?in_force=true")
			require.Len(t, rules, 1, kind)
			require.EqualValues(t, 1, rules[0].Version, kind)
		}
		s.Refused("limit_exceeded", "/v1/orders", m.OrderRequest(2))
		require.Equal(t, 15, harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(1)).Basis.FreezeDays)
	})
}

func TestRulesThatTheFirstReleaseCutShortGoOnFromTheUpgrade(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		scheduled := s.As("scheduled")
		promoted := s.As("promoted")
		ended := s.As("ended")
		endedEarly := s.As("early")
		for _, shop := range []*harness.Service{scheduled, promoted, ended, endedEarly} {
			priceAt(shop, 100, "")
		}
		s.Clock.Advance(harness.Day)
		priceAt(scheduled, 200, `"replaces":1,"starts_at":`+onDay(5)+`,`)
		priceAt(scheduled, 150, `"replaces":1,"ends_at":`+onDay(5)+`,`)
		priceAt(promoted, 10, `"replaces":1,"ends_at":`+onDay(2)+`,`)
		priceAt(ended, 150, `"replaces":1,`)
		priceAt(endedEarly, 150, `"replaces":1,"ends_at":`+onDay(9)+`,`)
		s.Clock.Advance(harness.Day)
		endedEarly.PostOK("/v1/fee-rules/2/end", nil)
		scheduled.PostOK("/v1/fee-rules/2/end", nil)
		ended.PostOK("/v1/fee-rules/2/end", nil)
		s.Clock.Advance(harness.Day)

		// The rows as that release left them, with the migration's defaults.
		const setEnd = `UPDATE rules SET ends_at = %d WHERE application = '%s' AND version = %d`
		require.NoError(t, s.Exec(`UPDATE rules SET layer = -1, replaces = 0, own_end = 0, ended_at = 0, pauses = ''`))
		require.NoError(t, s.Exec(fmt.Sprintf(setEnd, harness.Epoch.Add(5*harness.Day).UnixMicro(), "scheduled", 3)))
		require.NoError(t, s.Exec(fmt.Sprintf(setEnd, harness.Epoch.Add(harness.Day).UnixMicro(), "promoted", 1)))
		require.NoError(t, s.Exec(fmt.Sprintf(setEnd, harness.Epoch.Add(harness.Day).UnixMicro(), "early", 1)))
		s.Restart()
		s.Restart()

		gap := rule.Pause{StartsAt: harness.Epoch.Add(harness.Day).UTC(), EndsAt: harness.Epoch.Add(3 * harness.Day).UTC()}
		require.Equal(t, []rule.Pause{gap}, harness.Get[rule.Header](promoted, "/v1/fee-rules/1").Pauses, "nothing reaches back")
		require.Len(t, harness.Items[audit.Record](s, "/v1/audit-log?action=rule.resumed"), 2)
		require.Equal(t, []money.Fen{100}, dailyFees(promoted, 1))
		require.Equal(t, []money.Fen{150, 150, 150}, dailyFees(scheduled, 3))
		require.Equal(t, []money.Fen{0}, dailyFees(ended, 1))
		require.Equal(t, []money.Fen{0}, dailyFees(endedEarly, 1))
	})
}

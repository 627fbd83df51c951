package risk

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// january is a time in January 2026, in Beijing. Day 32 is 1 February.
func january(day, hour, minute int) time.Time {
	return time.Date(2026, time.January, day, hour, minute, 0, 0, clock.Beijing)
}

// attempt is a withdrawal by the one owner of these tests.
type attempt struct {
	at     time.Time
	amount money.Fen
	via    channel.Name
}

func tallyOf(rules *kindPolicy, earlier []attempt) *tally {
	done := &tally{}
	for _, a := range earlier {
		done.add(a.via, a.amount, a.at, rules.timesToKeep)
	}
	return done
}

func (a attempt) intent(level string) Intent {
	return Intent{Kind: ledger.Withdrawal, Channel: a.via, Amount: a.amount, Subject: rule.Profile{Level: level, Unit: ledger.Yuan}}
}

func withdrawalRules(t *testing.T, limits []LimitRule, frequencies []FrequencyRule, customs []RiskRule) *kindPolicy {
	t.Helper()
	policy, err := newPolicy(limits, frequencies, customs)
	require.NoError(t, err)
	return policy.byKind[ledger.Withdrawal]
}

func limit(version int64, window Window, maxAmount money.Fen) LimitRule {
	return LimitRule{Header: rule.Header{Version: version}, Kind: ledger.Withdrawal, Window: window, MaxAmount: &maxAmount}
}

func TestLimitsOnAmounts(t *testing.T) {
	single := limit(1, Single, 800_00)
	single.MinAmount = 1_00
	daily := limit(2, Day, 1000_00)
	monthly := limit(3, Month, 3000_00)
	vipDaily := limit(4, Day, 2000_00)
	vipDaily.Level = "vip"
	alipayDaily := limit(5, Day, 300_00)
	alipayDaily.Channel = "alipay"
	ended := limit(6, Day, 0)
	ended.Channel = "wechat"
	ended.EndsAt = january(1, 0, 0)
	rules := withdrawalRules(t, []LimitRule{single, daily, monthly, vipDaily, alipayDaily, ended}, nil, nil)

	noon := january(20, 12, 0)
	today600 := []attempt{{january(20, 9, 0), 600_00, "wechat"}}
	today1400 := []attempt{{january(20, 9, 0), 700_00, "wechat"}, {january(20, 10, 0), 700_00, "wechat"}}
	month2900 := []attempt{{january(1, 0, 0), 2300_00, "wechat"}, {january(20, 9, 0), 600_00, "wechat"}}
	for _, c := range []struct {
		name      string
		earlier   []attempt
		level     string
		next      attempt
		refusedBy string
		remaining money.Fen
	}{
		{name: "exactly the minimum", next: attempt{noon, 1_00, "wechat"}},
		{name: "exactly the most for one", next: attempt{noon, 800_00, "wechat"}},
		{name: "one fen more for one", next: attempt{noon, 800_01, "wechat"}, refusedBy: "limit-rule/1", remaining: 800_00},
		{name: "exactly the rest of the day's", earlier: today600, next: attempt{noon, 400_00, "wechat"}},
		{name: "one fen more in the day", earlier: today600, next: attempt{noon, 400_01, "wechat"}, refusedBy: "limit-rule/2", remaining: 400_00},
		{
			name: "the day's last minute", earlier: today600,
			next: attempt{january(20, 23, 59), 500_00, "wechat"}, refusedBy: "limit-rule/2", remaining: 400_00,
		},
		{name: "a new day at Beijing's midnight", earlier: today600, next: attempt{january(21, 0, 0), 500_00, "wechat"}},
		{
			name: "a clock that lags does not start the day again", earlier: today600,
			next: attempt{january(19, 23, 59), 500_00, "wechat"}, refusedBy: "limit-rule/2", remaining: 400_00,
		},
		{name: "already over a new limit", earlier: today1400, next: attempt{noon, 1_00, "wechat"}, refusedBy: "limit-rule/2", remaining: 0},
		{name: "of three exceeded, the tightest", earlier: month2900, next: attempt{noon, 900_00, "wechat"}, refusedBy: "limit-rule/3", remaining: 100_00},
		{
			name: "the month's last minute", earlier: month2900,
			next: attempt{january(31, 23, 59), 100_01, "wechat"}, refusedBy: "limit-rule/3", remaining: 100_00,
		},
		{name: "a new month", earlier: month2900, next: attempt{january(32, 0, 0), 800_00, "wechat"}},
		{name: "a level's limit replaces everybody's", earlier: today1400, level: "vip", next: attempt{noon, 600_00, "wechat"}},
		{
			name: "and holds in its place", earlier: today1400, level: "vip",
			next: attempt{noon, 600_01, "wechat"}, refusedBy: "limit-rule/4", remaining: 600_00,
		},
		{
			name: "a level with no limit of its own", earlier: today600, level: "gold",
			next: attempt{noon, 400_01, "wechat"}, refusedBy: "limit-rule/2", remaining: 400_00,
		},
		{name: "a channel's limit counts only that channel", earlier: today600, next: attempt{noon, 300_00, "alipay"}},
		{name: "one fen more at that channel", earlier: today600, next: attempt{noon, 300_01, "alipay"}, refusedBy: "limit-rule/5", remaining: 300_00},
		{name: "the limit for all channels holds too", earlier: today1400, next: attempt{noon, 1_00, "alipay"}, refusedBy: "limit-rule/2", remaining: 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			const allowListed = true // the allow list does not lift limits on amounts
			_, refusal := rules.check(c.next.intent(c.level), tallyOf(rules, c.earlier), allowListed, c.next.at)
			if c.refusedBy == "" {
				require.Nil(t, refusal)
				return
			}
			require.NotNil(t, refusal)
			require.Equal(t, "limit_exceeded", refusal.Code)
			require.Equal(t, c.refusedBy, refusal.Figures.Rule)
			require.Equal(t, c.remaining, *refusal.Figures.Remaining)
		})
	}
	t.Run("one fen under the minimum", func(t *testing.T) {
		_, refusal := rules.check(attempt{amount: 99}.intent(""), &tally{}, false, noon)
		require.Equal(t, "below_minimum", fault.Code(refusal))
	})
}

func TestFrequencyWindowsSlide(t *testing.T) {
	const hour = 60 * 60
	rules := withdrawalRules(t, nil, []FrequencyRule{
		{Kind: ledger.Withdrawal, MaxCount: 3, Seconds: hour},
		{Kind: ledger.Withdrawal, MaxCount: 4, Seconds: hour, Level: "vip"},
		{Kind: ledger.Withdrawal, MaxCount: 5, Seconds: 24 * hour},
	}, nil)
	// minute counts from 23:00, so that the windows cross midnight.
	minute := func(n int) time.Time { return january(20, 23, n) }

	for _, c := range []struct {
		name        string
		earlier     []int
		level       string
		allowListed bool
		now         int
		retryAt     int // 0 if it passes
	}{
		{name: "the third in an hour", earlier: []int{10, 20}, now: 30},
		{name: "the fourth in an hour", earlier: []int{10, 20, 30}, now: 40, retryAt: 70},
		{name: "midnight does not start the window again", earlier: []int{10, 20, 30}, now: 69, retryAt: 70},
		{name: "just as the oldest leaves the window", earlier: []int{10, 20, 30}, now: 70},
		{name: "then the next oldest counts", earlier: []int{10, 20, 30, 70}, now: 75, retryAt: 80},
		{name: "a level's rule replaces that with the same window", earlier: []int{10, 20, 30}, level: "vip", now: 40},
		{name: "and holds in its place", earlier: []int{10, 20, 30, 40}, level: "vip", now: 50, retryAt: 70},
		{name: "but not that with another window", earlier: []int{10, 100, 200, 300, 400}, level: "vip", now: 500, retryAt: 10 + 24*60},
		{name: "the allow list lifts it", earlier: []int{10, 20, 30}, allowListed: true, now: 40},
	} {
		t.Run(c.name, func(t *testing.T) {
			var earlier []attempt
			for _, n := range c.earlier {
				earlier = append(earlier, attempt{at: minute(n), amount: 1_00})
			}
			_, refusal := rules.check(attempt{amount: 1_00}.intent(c.level), tallyOf(rules, earlier), c.allowListed, minute(c.now))
			if c.retryAt == 0 {
				require.Nil(t, refusal)
				return
			}
			require.NotNil(t, refusal)
			require.Equal(t, "too_frequent", refusal.Code)
			require.Equal(t, minute(c.retryAt).UTC(), refusal.Figures.RetryAt)
		})
	}
}

// Every row is a withdrawal of ¥500 at 02:30, after ¥600 earlier that day and ¥100 the day before.
func TestCustomRules(t *testing.T) {
	earlier := []attempt{{at: january(19, 12, 0), amount: 100_00}, {at: january(20, 1, 0), amount: 600_00}}
	for _, c := range []struct {
		name, expression string
		metadata         ledger.Metadata
		action           Action // Deny unless given
		matches          bool
	}{
		{name: "totals leave this one out", expression: "day_amount == 60000 && month_amount == 70000 && month_count == 2", matches: true},
		{name: "the hour is Beijing's", expression: "hour == 2", matches: true},
		{name: "a rule that is false", expression: "amount > 50000"},
		{name: "a label that was not sent is empty", expression: `metadata.score == ""`, matches: true},
		{name: "has says whether it was sent", expression: "has(metadata.score)"},
		{name: "a rule that fails has matched", expression: "int(metadata.score) > 80", metadata: ledger.Metadata{"score": "9.5"}, matches: true},
		{name: "a review refuses nothing", expression: "amount == 50000", action: Review, matches: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			action := cmp.Or(c.action, Deny)
			rules := withdrawalRules(t, nil, nil, []RiskRule{{Name: c.name, Expression: c.expression, Action: action}})
			in := attempt{amount: 500_00}.intent("")
			in.Metadata = c.metadata

			hits, refusal := rules.check(in, tallyOf(rules, earlier), false, january(20, 2, 30))

			require.Equal(t, c.matches, len(hits) == 1)
			require.Equal(t, c.matches && action == Deny, refusal != nil)
		})
	}
}

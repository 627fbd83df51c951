package rebate

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

const firstRelease = 9 // the schema of v0.1.0

func TestUpgradeGivesRulesTheirMonthAndShortfallsTheirGap(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		ctx := t.Context()
		d := dbtest.Open(t, location, &clock.Wall{}, dbtest.BooksUpTo(t, firstRelease))
		february := time.Date(2026, 2, 1, 0, 30, 0, 0, clock.Beijing) // still January in UTC
		for _, statement := range []string{
			fmt.Sprintf(`INSERT INTO rules VALUES
				(1, 'shop', 'rebate-rule', 1, 1, ' ', '{"version":1,"remark":"七成","share_bp":7000}', 0, 0, %[1]d),
				(2, 'shop', 'rebate-rule', 2, 2, 'jd ', '{"version":2,"share_bp":6000}', 0, 0, %[2]d),
				(3, 'mall', 'rebate-rule', 1, 1, ' ', '{"version":1,"share_bp":5000}', 0, 0, %[2]d)`,
				february.UnixMicro(), february.AddDate(0, 3, 0).UnixMicro()),
			`INSERT INTO accounts VALUES (1, 'AC1', '', 'receivable:taobao', '', 'receivable', 'CNY', 'active', -300, 0, 2, '', 0, 0)`,
			`INSERT INTO network_payouts VALUES (1, 'NP1', 'shop', 'a', 'taobao', '2026-02', 600, 900, 'a', 'a', 0)`,
			`INSERT INTO discrepancies (id, number, kind, status, channel, merchant_account, record_type, record, ours, theirs, cause, resolution, created_at, updated_at)
				VALUES (1, 'DS1', 'amount_mismatch', 'open', 'taobao', 'taobao', 'rebate', 'NP1', '{}', '{}', '', '', 0, 0)`,
		} {
			_, err := d.Pool().ExecContext(ctx, statement)
			require.NoError(t, err)
		}
		require.NoError(t, d.Migrate(ctx, db.Books))

		var rules []string
		for _, application := range []string{"shop", "mall"} {
			standing, err := rule.NotEnded[Rule](ctx, d, application, february)
			require.NoError(t, err)
			for _, r := range standing {
				rules = append(rules, fmt.Sprintf("%d %s", int(r.RateBP), r.SettledFrom))
			}
		}
		require.Equal(t, []string{"7000 2026-02", "6000 2026-02", "5000 2026-05"}, rules)

		shortfall, err := db.One[discrepancy.Discrepancy](ctx, d, `SELECT gap, clearing FROM discrepancies`)
		require.NoError(t, err)
		require.Equal(t, discrepancy.Discrepancy{Gap: -300, Clearing: "AC1"}, shortfall)
		expected, err := expectedPayout(ctx, d, "shop", network.Taobao, "2026-02")
		require.NoError(t, err)
		require.EqualValues(t, 300, expected)
	})
}

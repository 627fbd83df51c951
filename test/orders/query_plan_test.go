package orders_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// A payout that read all of a leader's rows for each order would slow down as the leader sells.
func TestPayoutOnSQLiteNeverReadsAllOfALeadersRows(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		if m.DB.Dialect() != db.SQLite {
			t.Skip("PostgreSQL chooses by statistics of its own")
		}
		o := m.Sell()
		m.Settle(o)
		stored, err := m.Orders.FindOrder(t.Context(), "shop", o.Number)
		require.NoError(t, err)
		var mu sync.Mutex
		queries := map[string][]any{}
		watched := db.Watch(t.Context(), func(query string, args []any) {
			mu.Lock()
			defer mu.Unlock()
			queries[query] = args
		})
		_, err = m.Orders.QueuePayouts(watched)
		require.NoError(t, err)
		// The queue's shared commits have a context of their own, so the order's steps are watched out of its turn.
		require.NoError(t, m.Orders.AdvancePayout(watched, stored.Key, "test"))
		_, err = m.Orders.PayOut(watched)
		require.NoError(t, err)

		type step struct {
			ID, Parent, Notused int
			Detail              string
		}
		var steps []string
		for query, args := range queries {
			plan, err := db.All[step](t.Context(), m.DB, "EXPLAIN QUERY PLAN "+query, args...)
			require.NoError(t, err)
			for _, s := range plan {
				assert.NotRegexp(t, `\(leader_id=\?( AND id>\?)?\)|SCAN (commissions|instructions|payouts|order_refunds)`, s.Detail, query)
				steps = append(steps, s.Detail)
			}
		}
		require.Contains(t, strings.Join(steps, "\n"), "sqlite_autoindex_commissions_2 (leader_id=? AND order_id=?)")
	})
}

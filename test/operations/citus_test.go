package operations_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func onCitus(t *testing.T) (s *harness.Service, coordinator *pgx.Conn) {
	t.Parallel()
	location := dbtest.Citus(t)
	dbtest.Distribute(t, location)
	coordinator, err := pgx.Connect(t.Context(), location)
	require.NoError(t, err)
	t.Cleanup(func() { _ = coordinator.Close(context.WithoutCancel(t.Context())) })
	return harness.Start(t, app.Options{Database: location, Clock: clock.NewManual(harness.Epoch), NoTimetable: true}), coordinator
}

var taskCount = regexp.MustCompile(`Task Count: (\d+)`)

func TestLeadersStatementDashboardAndSettlementEachTouchOneShard(t *testing.T) {
	s, coordinator := onCitus(t)
	m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
	o := m.Sell()
	s.PostOK("/v1/orders/"+o.Number+"/complete", nil)
	s.Clock.Advance(8 * harness.Day)
	s.RunJob("unfreeze")

	// shards says how many shards each query of fn goes to. Those that stay on the coordinator are left out.
	shards := func(fn func(context.Context) error) (counts []string) {
		require.NoError(t, fn(db.Watch(t.Context(), func(query string, args []any) {
			rows, _ := coordinator.Query(t.Context(), "EXPLAIN "+query, args...)
			plan, err := pgx.CollectRows(rows, pgx.RowTo[string])
			require.NoError(t, err, query)
			for _, found := range taskCount.FindAllStringSubmatch(strings.Join(plan, "\n"), -1) {
				counts = append(counts, found[1])
			}
		})))
		return counts
	}
	one := "1"
	every := fmt.Sprint(dbtest.Shards)
	helper := m.Helper.Number

	require.Equal(t, []string{every, every, one, one}, shards(func(ctx context.Context) error {
		_, err := s.Orders.Settle(ctx)
		return err
	}), "finding unfinished settlements and the leaders, and then each one's settlement")

	helperRecord, err := leader.Find(t.Context(), s.DB, "shop", helper)
	require.NoError(t, err)
	account, err := ledger.FindAccount(t.Context(), s.DB, "", helperRecord.Account)
	require.NoError(t, err)
	settlement := harness.Items[order.Settlement](s, "/v1/settlements?leader="+helper)[0].Number
	for name, read := range map[string]func(context.Context) error{
		"statement": func(ctx context.Context) error {
			return harness.ErrorOf(s.Ledger.Statement(ctx, account, ledger.EntryFilter{}, db.Paging{}))
		},
		"balance": func(ctx context.Context) error {
			return harness.ErrorOf(s.Wallets.BalanceAt(ctx, account, harness.Epoch.Add(harness.Day)))
		},
		"earnings": func(ctx context.Context) error { return harness.ErrorOf(s.Orders.Earnings(ctx, "shop", helper)) },
		"commissions": func(ctx context.Context) error {
			return harness.ErrorOf(s.Orders.ListCommissions(ctx, "shop", order.CommissionFilter{Leader: helper}, db.Paging{}))
		},
		"sheets": func(ctx context.Context) error {
			return harness.ErrorOf(s.Orders.ListSettlements(ctx, "shop", order.SettlementFilter{Leader: helper}, db.Paging{}))
		},
		"sheet": func(ctx context.Context) error {
			return harness.ErrorOf(s.Orders.FindSettlement(ctx, "shop", settlement))
		},
		"its lines": func(ctx context.Context) error {
			return harness.ErrorOf(s.Orders.ListCommissions(ctx, "shop", order.CommissionFilter{Settlement: settlement}, db.Paging{}))
		},
		"orders": func(ctx context.Context) error {
			return harness.ErrorOf(s.Orders.ListOrders(ctx, "shop", order.Filter{Leader: m.Supplier.Number}, db.Paging{}))
		},
		"order": func(ctx context.Context) error { return harness.ErrorOf(s.Orders.FindOrder(ctx, "shop", o.Number)) },
	} {
		require.Equal(t, []string{one}, shards(read), name)
	}
}

func TestUpdateOfOneShardCommitsInTwoPhasesWithTheCoordinator(t *testing.T) {
	s, coordinator := onCitus(t)
	o := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet)).Sell()
	_, err := coordinator.Exec(t.Context(), `SELECT recover_prepared_transactions()`) // which forgets those that have ended
	require.NoError(t, err)
	s.PostOK("/v1/orders/"+o.Number+"/dispute", api.Reason{Reason: "投诉"})
	var prepared int
	require.NoError(t, coordinator.QueryRow(t.Context(), `SELECT COUNT(*) FROM pg_dist_transaction`).Scan(&prepared))
	require.Equal(t, 1, prepared)
}

func TestOrderThatAWorkerHasYetToCommitIsUnavailableAndNotMissing(t *testing.T) {
	s, coordinator := onCitus(t)
	m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
	request := m.OrderRequest(1)
	o := harness.Create[order.Order](s, "/v1/orders", request)
	_, err := coordinator.Exec(t.Context(), `DELETE FROM orders`)
	require.NoError(t, err)
	turnedAway(s.Call(http.MethodGet, "/v1/orders/"+o.Number, nil), http.StatusServiceUnavailable, "unavailable")
	turnedAway(s.Call(http.MethodGet, "/v1/orders?reference="+o.Reference, nil), http.StatusServiceUnavailable, "unavailable")
	turnedAway(s.Post("/v1/orders", request), http.StatusServiceUnavailable, "unavailable")
}

func TestVerifyUnderLoadSeesOneInstantOnEveryNode(t *testing.T) {
	s, _ := onCitus(t)
	m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
	wallet := s.FundedAccount("buyer", 1_000_000)
	done := make(chan map[int]int)
	go func() {
		var turn sync.Mutex // so that they do not all share a commit
		done <- harness.Race(100, func(int) harness.Response {
			turn.Lock()
			defer turn.Unlock()
			r := m.OrderRequest(1)
			r.Account = wallet
			return s.Post("/v1/orders", r)
		})
	}()
	for {
		require.Empty(t, s.Breaches())
		select {
		case statuses := <-done:
			require.Equal(t, map[int]int{201: 100}, statuses)
			return
		default:
		}
	}
}

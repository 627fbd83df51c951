package process_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

// inbox is a webhook's receiver.
type inbox struct {
	mu  sync.Mutex
	ids map[string]bool
}

func (in *inbox) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.ids[r.Header.Get("Webhook-Id")] = true
}

func (in *inbox) has(id string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.ids[id]
}

// runOnAll has every instance run a job at the same moment, and returns what waits for them. One that is killed does not answer.
func runOnAll(servers []*server, job string) (wait func()) {
	var all sync.WaitGroup
	for _, s := range servers {
		all.Go(func() {
			if run, err := s.try("POST", "/v1/jobs/"+job+"/run", ""); err == nil {
				assert.JSONEq(s.t, `"succeeded"`, string(run.Status), job)
			}
		})
	}
	return all.Wait
}

// killMidJob kills the instance that is in the middle of a job, as soon as a call of it hangs, and starts another.
func killMidJob(p program, servers []*server, job, fault string) {
	servers[0].call(200, "POST", "/sandbox/faults", fault)
	wait, busy := runOnAll(servers, job), -1
	eventually(p.t, func() bool {
		busy = slices.IndexFunc(servers, (*server).hasHangingCall)
		return busy >= 0
	})
	servers[busy].kill()
	wait()
	servers[busy] = p.serve(servers[busy].key, "--sandbox")
}

func TestThreeInstancesDoEachThingOnceThoughOneIsKilledMidJob(t *testing.T) {
	t.Parallel()
	const leaders, orders = 4, 12
	p := program{t, dbtest.Postgres(t)}
	in := &inbox{ids: map[string]bool{}}
	key := p.fullKey()
	receiver := httptest.NewServer(in)
	defer receiver.Close()
	servers := []*server{p.serve(key, "--sandbox"), p.serve(key, "--sandbox"), p.serve(key, "--sandbox")}
	post := func(code int, path, format string, args ...any) string {
		return servers[rand.IntN(len(servers))].call(code, "POST", path, fmt.Sprintf(format, args...)).Number
	}
	post(201, "/v1/webhooks", `{"url":%q}`, receiver.URL)
	var traders, paid []string
	for i := range leaders {
		traders = append(traders, post(201, "/v1/leaders", `{"reference":"l%d","name":"团长"}`, i))
	}
	for i := range orders {
		o := post(
			201,
			"/v1/orders",
			`{"reference":"o%d","buyer":"b","helper":%q,"priced":{"leader":%q,"items":[{"sku":"a","quantity":1,"price":10000,"supply_price":8000,"rate_bp":1000}]}}`,
			i,
			traders[(i+1)%leaders],
			traders[i%leaders],
		)
		paid = append(
			paid,
			post(201, "/v1/payments", `{"reference":"o%d","order":%q,"amount":10000,"description":"a","channel":%q}`, i, o, []string{"wechat", "alipay"}[i%2]),
		)
		post(200, "/sandbox/payments/"+paid[i]+"/pay", `{}`)
		post(200, "/v1/orders/"+o+"/complete", "")
	}
	// A payment for the wrong amount is a discrepancy from its callback, and its fee at another rate is one from the bill.
	rules := servers[0].text("/sandbox/rules")
	servers[0].call(200, "PUT", "/sandbox/rules", strings.Replace(rules, `"fee_rate_bp":60`, `"fee_rate_bp":90`, 1))
	odd := post(201, "/v1/payments", `{"reference":"odd","account":%q,"amount":10000,"description":"a","channel":"wechat"}`, servers[0].fundedAccount())
	post(200, "/sandbox/payments/"+odd+"/pay", `{"amount":20000}`)

	post(200, "/sandbox/clock", `{"advance":"170h"}`)
	runOnAll(servers, "unfreeze")()
	runOnAll(servers, "settle")()
	killMidJob(p, servers, "payout", `{"operation":"share","effect":"execute_then_hang"}`)
	eventually(t, func() bool {
		post(200, "/sandbox/clock", `{"advance":"2m"}`)
		runOnAll(servers, "payout")()
		return len(servers[0].call(200, "GET", "/v1/settlements?status=completed", "").Items) == leaders
	})
	post(200, "/sandbox/clock", `{"advance":"48h"}`)
	killMidJob(p, servers, "reconcile", `{"operation":"request_bill","effect":"execute_then_hang","channel":"alipay"}`)
	runOnAll(servers, "reconcile")()

	books := dbtest.Open(t, p.database, clock.Wall{})
	for query, want := range map[string]int{
		`COUNT(*) FROM sheets`:                                                                 leaders,
		`COUNT(*) FROM instructions`:                                                           3 * orders,
		`COUNT(*) FROM sandbox_shares WHERE status = 'succeeded'`:                              3 * orders,
		`COUNT(*) FROM transactions WHERE kind = 'payout'`:                                     3 * orders,
		`COUNT(*) - COUNT(DISTINCT (merchant_account, day)) FROM reconciliations`:              0,
		`COUNT(*) FROM discrepancies WHERE status <> 'repaired'`:                               2,
		`COUNT(*) - COUNT(DISTINCT (record, kind)) FROM discrepancies`:                         0,
		`COUNT(*) FROM events WHERE type = 'settlement.completed'`:                             leaders,
		`COUNT(*) - (SELECT COUNT(*) FROM events WHERE transaction_id <> 0) FROM transactions`: 0,
		`LEAST(COUNT(*), 24) FROM reconciliations WHERE status = 'done' AND balances <> ''`:    24,
	} {
		got, err := db.One[int](t.Context(), books, "SELECT "+query)
		require.NoError(t, err)
		assert.Equal(t, want, got, query)
	}
	feed := servers[0].call(200, "GET", "/v1/events?limit=1000", "")
	require.False(t, feed.More)
	require.Greater(t, len(feed.Items), 10*orders)
	for _, e := range feed.Items {
		eventually(t, func() bool { return in.has(e.ID) })
	}
	p.run(0, "verify")
}

package app_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// granted are the routes on which a scope reaches beyond the key's own application: what they are about belongs to the installation.
var granted = regexp.MustCompile(`^/v1/(jobs|bills|merchant-accounts|reconciliations|discrepancies|daily-closes|recoveries|alerts/)`)

// everything gives the application a record of every kind, and returns the paths that lead to them, by pattern.
func everything(t *testing.T, s *service) (paths map[string]string, keyed []keyedCall) {
	hook, p, m := s.receiver(http.StatusOK), s.addPromoter("7"), s.market(alipayPage, s.addLeader(alipayPage))
	sold := m.sell()
	s.paidOut(sold)
	s.run("close")
	refund := s.refundOrder(sold, returning(100))
	s.pushRows(s.orderRow("1", network.Settled, 1000))
	create[identity](s, "/v1/rebates/imports?network=jd", raw("订单号,商品ID,订单状态,预估佣金,实际佣金,结算时间\n300100200300,1001,已付款,5.00,0,\n"))
	require.Equal(t, http.StatusOK, s.call(http.MethodPut, "/v1/campaigns/"+m.campaign+"/helpers/"+m.helper.Number, raw(`{"rate_bp":1}`)).status)
	require.Less(t, s.post("/v1/list-entries", raw(`{"list":"block","subject":"owner","value":"thief","reason":"a"}`)).status, 300)
	keyed = keyedCalls(s)
	for _, c := range keyed {
		body, _ := c.fields(t)
		create[identity](s, c.path, body)
	}
	paths = map[string]string{
		"/v1/order-refunds/{number}": refund.Number, "/v1/campaigns/{number}": m.campaign, "/v1/promoters/{number}": p.Number,
		"{leader}": m.helper.Number, "{code}": "box", "{event}": hook.await(1)[0].ID,
	}
	return paths, keyed
}

var recordPattern = regexp.MustCompile(`^(.*?)/\{(number|version|id)\}`)

// ownPath fills a pattern in with one of the application's records.
func (s *service) ownPath(pattern string, known map[string]string) string {
	path := recordPattern.ReplaceAllStringFunc(pattern, func(start string) string {
		parts := recordPattern.FindStringSubmatch(start)
		if known[start] == "" {
			records := items[map[string]any](s, parts[1])
			require.NotEmpty(s.t, records, "everything must make one of %s", parts[1])
			known[start] = fmt.Sprint(records[len(records)-1][parts[2]])
		}
		return parts[1] + "/" + known[start]
	})
	return pathParameter.ReplaceAllStringFunc(path, func(name string) string { return known[name] })
}

// acceptable is a body for each route that needs one and takes no reference, by the end of its pattern.
var acceptable = map[string]string{
	"PATCH {number}": `{}`, "POST cancel": `{}`, "POST complete": `{}`, "PUT {leader}": `{"rate_bp":2}`, "PATCH {code}": `{"stock":0}`, "POST pay": `{"account":"AC0"}`,
	"POST outside-payout": `{"amount":1,"evidence":"a"}`, "POST result": `{"status":"failed","evidence":"a"}`, "POST assign": `{"promoter":"PM0","reason":"a"}`,
	"POST resend": `{"since":"2020-01-01T00:00:00Z"}`,
}

func bodyFor(t *testing.T, op operation, keyed []keyedCall) any {
	if i := slices.IndexFunc(keyed, func(c keyedCall) bool { return c.route == op.path }); i >= 0 && op.method == http.MethodPost {
		body, _ := keyed[i].fields(t)
		return body
	}
	if op.RequestBody == nil {
		return nil
	}
	return raw(cmp.Or(acceptable[op.method+" "+path.Base(op.path)], `{"reason":"a"}`))
}

var publicNumber = regexp.MustCompile(`\b[A-Z]{2}[0-9A-Z]{24}\b`)

func TestNoRouteShowsOrMovesAnotherApplicationsRecords(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, firstDay string) {
		known, keyed := everything(t, s)
		other := s.as("other", slices.DeleteFunc(slices.Clone(auth.Scopes), func(scope auth.Scope) bool { return scope == auth.All || scope == auth.Audit })...)
		tables := func() []string {
			return slices.Concat(s.dump(), s.dumpTable("leaders"), s.dumpTable("campaigns"), s.dumpTable("promoters"), s.dumpTable("sub_orders"), s.dumpTable("list_entries"))
		}
		before, walked := tables(), 0
		for _, op := range s.operations() {
			name := op.method + " " + op.path
			switch needsAudit := len(op.Security) > 0 && op.Security[0]["key"][0] == string(auth.Audit); {
			case needsAudit || granted.MatchString(op.path) || !strings.HasPrefix(op.path, "/v1/"):
				continue
			case recordPattern.MatchString(op.path):
				path := s.ownPath(op.path, known)
				if op.method == http.MethodGet {
					assert.Equal(t, http.StatusOK, s.call(op.method, path, nil).status, "its owner's %s", name)
				}
				answer := other.call(op.method, path, bodyFor(t, op, keyed))
				assert.Equal(t, http.StatusNotFound, answer.status, "%s: %s", name, answer.body)
			case op.method == http.MethodGet:
				for _, query := range s.probes(op, known) {
					answer := other.call(op.method, strings.NewReplacer("{day}", firstDay, "{owner}", "buyer").Replace(op.path)+query, nil)
					if answer.status == http.StatusOK {
						assert.Empty(t, publicNumber.FindAllString(strings.ReplaceAll(string(answer.body), `"next_cursor":"EV`, "x"), 3), "%s%s", name, query)
						assert.NotContains(t, string(answer.body), `"items":[{`, "%s%s", name, query)
					} else {
						assert.Contains(t, []int{http.StatusNotFound, http.StatusUnprocessableEntity}, answer.status, "%s%s", name, query)
					}
				}
			default:
				// A new record that names none of ours is the other's to make.
				body, _ := json.Marshal(bodyFor(t, op, keyed))
				if !publicNumber.Match(body) {
					continue
				}
				assert.Regexp(t, `^unknown_`, decode[api.Problem](other.post(op.path, raw(body)), http.StatusUnprocessableEntity).Code, name)
			}
			walked++
		}
		require.Equal(t, before, tables())
		require.Greater(t, walked, 130)
	})
}

// probes are queries for a list: none, and each filter that can name one of the application's records.
func (s *service) probes(op operation, known map[string]string) []string {
	queries := []string{""}
	for _, p := range op.Parameters {
		collection := map[string]string{"sheet": "settlements", "helper": "leaders", "debtor": "leaders", "original": "transactions", "payment_list": "payment-lists"}[p.Name]
		switch p.Name {
		case "account", "order", "leader", "payment", "campaign", "promoter":
			collection = p.Name + "s"
		case "reference":
			queries = append(queries, "?reference=same")
		case "owner":
			queries = append(queries, "?owner=buyer")
		}
		if collection != "" {
			queries = append(queries, "?"+p.Name+"="+path.Base(s.ownPath("/v1/"+collection+"/{number}", known)))
		}
	}
	return queries
}

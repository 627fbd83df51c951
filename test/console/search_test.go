package console_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/finder"
	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
)

func withQuery(path, name, value string) string {
	return path + "?" + url.Values{name: {value}}.Encode()
}

func searchPath(text string) string { return withQuery("/search", "q", text) }

func addPromoter(t *testing.T, d demo.Demo, reference, name string) string {
	added, err := d.Rebates.AddPromoter(t.Context(), shop, rebate.PromoterRequest{Reference: reference, Name: name})
	require.NoError(t, err)
	return added.Record.Number
}

func testSearch(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Viewer)
	leader := queryOne[string](t, d, `SELECT number FROM leaders WHERE name = '一号楼邻里团'`)
	for _, text := range []string{"一号楼邻里团", "号楼 邻里", strings.ToLower(leader), finder.Shorten(leader), "一号楼邻里团 (" + leader + ")"} {
		assert.Equal(t, "/leaders/"+leader, p.get(searchPath(text)).location(), text)
	}
	for _, text := range []string{"%", "_", "没有这个人"} {
		assert.Equal(t, http.StatusNotFound, p.get(searchPath(text)).status, text)
	}

	// An owner's id is also the reference of somebody else's transaction.
	_, err := d.Wallets.OpenAccount(t.Context(), shop, wallet.AccountRequest{Reference: "10023", Owner: "10023", Type: ledger.Balance})
	require.NoError(t, err)
	require.Equal(t, "/accounts?owner=10023", p.get(searchPath("１００２３")).location())
	other := queryOne[string](t, d, `SELECT number FROM accounts WHERE owner = 'buyer-101' AND type = 'balance'`)
	recharge, err := d.Wallets.Transact(t.Context(), shop, wallet.TransactionRequest{Reference: "10023", Kind: ledger.Recharge, To: other, Amount: 100})
	require.NoError(t, err)
	both := p.open(searchPath("10023"))
	require.Contains(t, both.text("main"), "Owner 10023")
	require.Contains(t, both.body, "/transactions/"+recharge.Record.Number)

	channelNumber := queryOne[string](t, d, `SELECT channel_number FROM payments WHERE channel_number <> '' AND order_number <> '' AND cart = '' ORDER BY id LIMIT 1`)
	payment := queryOne[string](t, d, `SELECT number FROM payments WHERE channel_number = $1`, channelNumber)
	for _, text := range []string{"`" + channelNumber, width.Widen.String(channelNumber), channelNumber[:4] + " " + channelNumber[4:] + "\t"} {
		assert.Contains(t, p.open(searchPath(text)).text("ol"), payment, text)
	}

	findsEveryIdentifier(t, d)
	if d.DB.Dialect() == db.SQLite {
		searchReadsNoWholeTable(t, d)
	}
}

// findsEveryIdentifier takes the newest record that has each kind of reference or foreign number.
func findsEveryIdentifier(t *testing.T, d demo.Demo) {
	type row struct{ Number, Text string }
	find := func(source, text, number string) {
		hits, err := finder.Finder{DB: d.DB, Directory: d.Directory}.Find(t.Context(), finder.Query{Text: text, Applications: []string{"shop"}, Limit: 20})
		require.NoError(t, err)
		var keys []string
		for _, h := range hits {
			keys = append(keys, h.Key)
		}
		assert.Contains(t, keys, number, "%s %q", source, text)
	}
	for _, source := range strings.Fields(`leaders.reference promoters.reference promoters.name campaigns.reference campaigns.title orders.reference
		payments.reference withdrawals.reference withdrawals.channel_number refunds.channel_number instructions.receipt
		sub_orders.order_no sub_orders.row_id discrepancies.record`) {
		table, column, _ := strings.Cut(source, ".")
		// A discrepancy about one of our own records is on that record's timeline.
		r := queryOne[row](t, d, `SELECT number, `+column+` AS text FROM `+table+` WHERE `+column+` <> ''
			AND `+column+` NOT IN (SELECT number FROM directory) AND `+column+` NOT LIKE 'console-%' ORDER BY id LIMIT 1`)
		find(source, r.Text, r.Number)
	}

	unbooked := queryOne[row](t, d, `SELECT number, theirs AS text FROM discrepancies WHERE kind = 'channel_only' AND theirs LIKE '%"number"%' ORDER BY id LIMIT 1`)
	var theirs struct{ Number string }
	require.NoError(t, json.Unmarshal([]byte(unbooked.Text), &theirs))
	find("a bill's line that was never booked", "`"+theirs.Number, unbooked.Number)
}

func searchReadsNoWholeTable(t *testing.T, d demo.Demo) {
	var mu sync.Mutex
	queries := map[string][]any{}
	watched := db.Watch(t.Context(), func(query string, args []any) {
		mu.Lock()
		defer mu.Unlock()
		queries[query] = args
	})
	for _, text := range []string{"团", "buyer-1", "OD0123…ABCD"} {
		query := finder.Query{Text: text, Applications: []string{"shop"}, Limit: 5, Unfinished: true}
		_, err := finder.Finder{DB: d.DB, Directory: d.Directory}.Find(watched, query)
		require.NoError(t, err)
	}
	_, err := d.Rebates.ListSubOrders(watched, "shop", rebate.SubOrderFilter{ByOrdering: true}, db.Paging{})
	require.NoError(t, err)

	type step struct {
		ID, Parent, Notused int
		Detail              string
	}
	var steps string
	for query, args := range queries {
		plan, err := db.All[step](t.Context(), d.DB, "EXPLAIN QUERY PLAN "+query, args...)
		require.NoError(t, err)
		for _, s := range plan {
			steps += s.Detail + "\n"
			if strings.HasPrefix(s.Detail, "SCAN") {
				assert.Regexp(t, `^SCAN (json_each|found|sub_orders USING INDEX sub_orders_by_ordering)`, s.Detail, query)
			}
		}
	}
	for _, index := range []string{"COVERING INDEX leaders_by_name", "COVERING INDEX promoters_by_name", "COVERING INDEX campaigns_by_title",
		"orders_by_buyer", "payments_imported", "discrepancies_by_their_number", "sub_orders_by_ordering"} {
		assert.Contains(t, steps, index)
	}
}

func testFiltersTakeWhatColumnsShow(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Finance)
	rows := func(path, name, value string) string { return p.open(withQuery(path, name, value)).text("tbody") }
	type named struct{ Number, Name string }

	helper := queryOne[named](t, d, `SELECT number, name FROM leaders WHERE number IN (SELECT helper FROM orders) ORDER BY id LIMIT 1`)
	require.Equal(t, rows("/orders", "helper", helper.Number), rows("/orders", "helper", helper.Name))
	require.Contains(t, rows("/commissions", "leader", helper.Name), helper.Name)
	require.Contains(t, rows("/leaders", "name", string([]rune(helper.Name)[1:])), helper.Name)
	require.Contains(t, p.open(withQuery("/orders", "helper", helper.Number)).body, helper.Name+" ("+finder.Shorten(helper.Number)+")")
	require.Equal(t, p.open(withQuery("/orders.csv", "helper", helper.Number)).body, p.open(withQuery("/orders.csv", "helper", helper.Name)).body)
	require.Contains(t, p.open(withQuery("/orders", "helper", "没有这个人")).text("main"), "Nothing matches")

	payee := queryOne[named](t, d, `SELECT number, owner AS name FROM accounts WHERE number IN (SELECT account FROM withdrawals) ORDER BY id LIMIT 1`)
	_, err := d.Wallets.OpenAccount(t.Context(), shop, wallet.AccountRequest{Reference: "payee's points", Owner: payee.Name, Type: ledger.Points})
	require.NoError(t, err)
	require.Equal(t, rows("/withdrawals", "account", payee.Number), rows("/withdrawals", "account", payee.Name))
	require.Contains(t, rows("/withdrawals", "account", payee.Name), payee.Name)

	feeIncome := queryOne[string](t, d, `SELECT number FROM accounts WHERE application = '' AND reference = 'fee_income'`)
	require.Equal(t, rows("/statement", "account", feeIncome), rows("/statement", "account", "手续费收入"))
	clearing := queryOne[string](t, d, `SELECT number FROM accounts WHERE application = '' AND reference = 'clearing:wechat'`)
	require.Equal(t, rows("/statement", "account", clearing), rows("/statement", "account", "清算 · wechat"))

	for _, actor := range []string{"user:finance", "finance", " ＦＩＮＡＮＣＥ"} {
		require.Contains(t, rows("/audit-log", "actor", actor), "finance", actor)
	}
	require.Equal(t, http.StatusNotFound, logInAs(t, d, user.Viewer).get("/suggestions/actor?q=fin").status)
	require.Contains(t, rows("/debts", "creditor", "平台"), "Platform")
	order := queryOne[named](t, d, `SELECT number, reference AS name FROM orders ORDER BY id LIMIT 1`)
	require.Contains(t, rows("/orders", "reference", "`"+width.Widen.String(order.Name)), finder.Shorten(order.Number))

	billDay := queryOne[string](t, d, `SELECT r.day FROM discrepancies d JOIN reconciliations r ON r.number = d.reconciliation ORDER BY d.id LIMIT 1`)
	requireRowsOfDay(t, p, "/discrepancies", billDay)
	orderedDay := queryOne[time.Time](t, d, `SELECT MIN(ordered_at) FROM sub_orders WHERE ordered_at > 0`)
	requireRowsOfDay(t, p, "/sub-orders", clock.Date(orderedDay))
}

// requireRowsOfDay checks that filtering a list by a day gives rows, and that each shows that day.
func requireRowsOfDay(t *testing.T, p *visitor, path, day string) {
	list := p.open(path + "?from=" + day + "&to=" + day).all("tbody")
	require.Len(t, list, 1, path)
	for row := range list[0].ChildNodes() {
		assert.Contains(t, textOf(row), day, path)
	}
}

func testFormsNeverGuess(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Finance)
	first, second := addPromoter(t, d, "namesake-1", "欧阳同名"), addPromoter(t, d, "namesake-2", "欧阳同名")
	only := addPromoter(t, d, "namesake-3", "司徒独一")
	rulesOf := func(promoter string) int {
		return queryOne[int](t, d, `SELECT COUNT(*) FROM rules WHERE body LIKE $1`, "%"+promoter+"%")
	}
	add := actionPath("rebate-rules", "add")

	for text, candidates := range map[string][]string{
		"欧阳同名": {first, second},
		"司徒":   {only},
		"欧阳同名 (" + finder.Shorten(only) + ")": {only},
		"没有这个人": nil,
	} {
		refused := p.submit(add, formValues{"promoter": text, "share_bp": "50"})
		require.Equal(t, http.StatusUnprocessableEntity, refused.status, text)
		var offered []string
		for _, input := range refused.all("input") {
			if attribute(input, "name") == "promoter_picked" {
				offered = append(offered, attribute(input, "value"))
			}
		}
		require.ElementsMatch(t, candidates, offered, text)
	}
	require.Zero(t, rulesOf(first)+rulesOf(second)+rulesOf(only))

	p.do(add, formValues{"promoter": "欧阳同名", "promoter_picked": second, "share_bp": "50"})
	p.do(add, formValues{"promoter": "司徒独一", "promoter_picked": first, "share_bp": "50"}) // typed after a pick
	require.Equal(t, []int{0, 1, 1}, []int{rulesOf(first), rulesOf(second), rulesOf(only)})

	ambiguous := p.get(withQuery("/rebates", "promoter", "欧阳同名"))
	require.Contains(t, ambiguous.alert(), "several matches")
	require.Contains(t, ambiguous.text("fieldset"), "namesake-2")
	require.Contains(t, p.get(withQuery("/reports/commissions", "leader", "没有这个人")).alert(), "finds nothing")
}

// testTimelineTitles opens the timeline of everything that a person has acted on, and of some of each other kind of money.
func testTimelineTitles(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Viewer)
	p.header.Set("Accept-Language", "zh-CN")
	numbers, err := db.All[string](t.Context(), d.DB, `SELECT MIN(subject) FROM audit_log WHERE subject IN (SELECT number FROM directory) GROUP BY action
		UNION SELECT MIN(number) FROM debts GROUP BY status UNION SELECT MIN(number) FROM discrepancies GROUP BY kind, status
		UNION SELECT MIN(number) FROM instructions GROUP BY kind, status UNION SELECT MIN(number) FROM sub_orders GROUP BY state
		UNION SELECT MIN(number) FROM supplier_withdrawals GROUP BY status UNION SELECT MIN(number) FROM withdrawals GROUP BY status
		UNION SELECT MIN(number) FROM refund_advances UNION SELECT MIN(number) FROM consents`)
	require.NoError(t, err)
	titles := map[string]bool{}
	for _, number := range numbers {
		shown := p.get(searchPath(number))
		require.Contains(t, []int{http.StatusOK, http.StatusSeeOther}, shown.status, number)
		require.NotContains(t, shown.text("ol"), `{"code"`, number)
		for _, title := range shown.all("strong") {
			titles[textOf(title)] = true
		}
	}
	require.Greater(t, len(titles), 30)
	for title := range titles {
		assert.Regexp(t, `^\p{Han}[^a-z]*\p{Han}$`, strings.TrimSpace(title))
	}
}

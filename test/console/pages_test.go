package console_test

import (
	"encoding/csv"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

var shop = idempotency.Caller{Application: "shop", Actor: "test"}

const markup = `"><marquee onstart=alert(1)>`

func testDemo(t *testing.T, d demo.Demo) {
	require.WithinDuration(t, time.Now(), d.Sandbox.Now(), time.Hour)
	for rows, least := range map[string]int{
		`close_signatures`: 25, `reconciliations WHERE status = 'done'`: 3 * 29, `discrepancies WHERE status = 'open'`: 4, `discrepancies WHERE status = 'repaired'`: 1,
		`corrections WHERE status = 'applied'`: 1, `sheets WHERE status = 'completed'`: 10, `order_refunds WHERE status = 'succeeded'`: 4, `debts`: 1,
		`withdrawals WHERE status = 'review'`: 3, `rebates WHERE booked > 0`: 20, `sub_orders WHERE promoter = ''`: 2,
		`commissions WHERE role = 'inviter' AND line_status = 'paid'`: 5, `payouts WHERE wallet_amount > 0`: 5,
		`instructions WHERE kind = 'subsidy' AND status = 'succeeded'`: 2, `instructions WHERE kind = 'subsidy_return' AND status = 'succeeded'`: 1,
	} {
		assert.GreaterOrEqual(t, queryOne[int](t, d, `SELECT COUNT(*) FROM `+rows), least, rows)
	}
	require.Zero(t, queryOne[int](t, d, `SELECT COUNT(*) FROM discrepancies WHERE record_type IN ('balance', 'rebate')`), "nothing but what was planted differs")
}

func testBadInput(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Finance)
	spent := queryOne[string](t, d, `SELECT number FROM transactions WHERE kind = 'consume' ORDER BY id`)
	before := queryOne[int](t, d, `SELECT COUNT(*) FROM transactions WHERE kind = 'refund'`)
	for amount, message := range map[string]string{
		"12,5": "must be yuan", "1.005": "must be yuan", "1e2": "must be yuan", "": "is required", "0": "“Amount (¥)” must not be zero", "-1": "“Amount (¥)” must be", "99,999.00": "is left to give back", "1\x00": "UTF-8",
	} {
		answer := p.submit(actionPath("transactions", "refund", spent), formValues{"amount": amount, "reason": "所填内容"})
		require.Equal(t, http.StatusUnprocessableEntity, answer.status, amount)
		require.Contains(t, answer.alert(), message, amount)
		if _, kept := answer.dialog(nil); !strings.Contains(amount, "\x00") {
			require.Equal(t, "所填内容", kept["reason"])
		}
	}
	require.Equal(t, before, queryOne[int](t, d, `SELECT COUNT(*) FROM transactions WHERE kind = 'refund'`))
	p.do(actionPath("transactions", "refund", spent), formValues{"amount": " ￥１．５ ", "reason": "全角"})
	require.Equal(t, 150, queryOne[int](t, d, `SELECT amount FROM transactions WHERE remark = '全角'`))

	require.Contains(t, p.submit("/reconciliations/do/upload", formValues{"file": "a,b\n1,2\n"}).alert(), "no WeChat Pay or Alipay trade bill was found")
	require.Contains(t, p.submit("/fee-rules/do/add", formValues{"level": strings.Repeat("x", 33)}).alert(), "level” is longer than 32 characters")
	for _, path := range []string{"/payments?status=x", "/payments?from=2026-13-01", "/payments?from=2026-02-01&to=2026-01-01", "/payments?cursor=x", "/calendar?month=x", "/payments?reference=%00"} {
		require.Equal(t, http.StatusUnprocessableEntity, p.get(path).status, path)
	}
	for _, path := range []string{"/payments/x", "/nowhere", "/search?q=x", "/daily-closes/x", "/fee-rules/x", "/statement?account=x"} {
		require.Equal(t, http.StatusNotFound, p.get(path).status, path)
	}
}

func testLists(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Viewer)
	rows := map[string]bool{}
	for path := "/payments?channel=wechat&status=succeeded"; path != ""; {
		shown := p.open(path)
		for _, row := range shown.all("tr")[1:] {
			require.Contains(t, textOf(row), "WeChat Pay")
			rows[textOf(row)] = true
		}
		path = ""
		for _, a := range shown.all("a") {
			if attribute(a, "rel") == "next" {
				path = attribute(a, "href")
			}
		}
	}
	want := queryOne[int](t, d, `SELECT COUNT(*) FROM payments WHERE channel = 'wechat' AND status = 'succeeded'`)
	require.Greater(t, want, 50)
	require.Len(t, rows, want)

	p.header.Set("Accept-Language", "fr, zh-TW;q=0.9, en;q=0.8")
	lines, err := csv.NewReader(strings.NewReader(p.open("/payments.csv?channel=wechat&status=succeeded").body)).ReadAll()
	require.NoError(t, err)
	require.Len(t, lines, 1+want+1)
	total := queryOne[money.Fen](t, d, `SELECT SUM(amount) FROM payments WHERE channel = 'wechat' AND status = 'succeeded'`)
	require.Equal(t, []string{"合计（元）", "", total.Yuan()}, lines[1+want][:3])
	require.Equal(t, []string{"状态", "金额"}, lines[0][1:3])
	require.Regexp(t, `^PY\w{24} 成功 \d+\.\d\d$`, strings.Join(lines[1][:3], " "))
	require.Contains(t, p.open("/?lang=en").text("h1"), "What needs a person")
	require.Contains(t, p.open("/").text("h1"), "What needs a person", "the switch outweighs the browser")

	require.Regexp(t, `Fee ¥16\.00 They get ¥3,184\.00`, p.open("/calculator?try=fee&kind=consume&amount=3200").text("dl"))
	require.Regexp(t, `Caught [1-9]`, p.open("/calculator?try=risk&name=x&action=deny&expression="+url.QueryEscape("amount > 100")).text("dl"))
	require.Contains(t, p.open("/calculator?try=risk&name=x&action=deny&expression=amount").alert(), "“Condition” must be true or false")
	require.Regexp(t, `Caught [1-9]`, p.open("/calculator?try=limit&kind=consume&window=single&max_amount=1").text("dl"))
	require.Regexp(t, `Examined [1-9]`, p.open("/calculator?try=frequency&kind=consume&max_count=1&seconds=60").text("dl"))

	order := queryOne[string](t, d, `SELECT channel_number FROM payments WHERE order_number IN (SELECT source FROM debts)`)
	require.Regexp(t, `(?s)Order · Placed.*Callback.*Bill · Listed.*Sheet.*Share · Succeeded.*Debt · Created`, p.open("/search?q="+order).text("ol"))
	affiliate := queryOne[string](t, d, `SELECT order_no FROM rebates WHERE booked > 0`)
	require.Regexp(t, `(?s)Seen.*Credited`, p.open("/search?q="+affiliate).text("ol"))
	require.Contains(t, p.open("/search?q="+affiliate).text("ol"), "Transaction · Rebate")
	require.Regexp(t, `(?s)Accounts.*buyer-101.*Orders`, p.open("/search?q=buyer-101").text("main"), "an owner's accounts, and what they have bought")
}

// testEveryPage follows one link of every shape, from the overview on.
func testEveryPage(t *testing.T, d demo.Demo) {
	account, err := d.Wallets.OpenAccount(t.Context(), shop, wallet.AccountRequest{Reference: markup, Owner: markup, Type: ledger.Balance})
	require.NoError(t, err)
	_, err = d.Wallets.Transact(t.Context(), shop, wallet.TransactionRequest{
		Reference: markup, Kind: ledger.Recharge, To: account.Record.Number, Amount: 1, Remark: "=" + markup, Metadata: ledger.Metadata{"note": markup},
	})
	require.NoError(t, err)
	_, err = d.Leaders.Add(t.Context(), shop, leader.LeaderRequest{Reference: "marked", Name: markup})
	require.NoError(t, err)

	p := logInAs(t, d, user.Administrator)
	p.header.Set("Accept-Language", "zh-CN")
	marked := 0
	for path, shown := range p.crawl("/?application=shop", "/search?q="+url.QueryEscape(markup)) {
		assert.Empty(t, shown.all("marquee"), path)
		assert.NotRegexp(t, ` style=|<style|<script>|%!\w?\(`, shown.body, path)
		if strings.Contains(shown.text("main"), markup) {
			marked++
		}
		for _, n := range append(shown.all("span"), shown.all("th")...) {
			sameInChinese := textOf(n) == "SKU" || strings.HasPrefix(textOf(n), "SHA")
			isHeading := n.Data == "th" && !sameInChinese
			isBadge := strings.HasPrefix(attribute(n, "class"), "badge")
			if isHeading || isBadge {
				assert.NotRegexp(t, `^[A-Za-z ]+$`, textOf(n), "untranslated on %s", path)
			}
		}
	}
	require.Greater(t, marked, 5)
	require.Contains(t, p.open("/transactions.csv?application=shop").body, `"'=""><marquee`, "in a spreadsheet it is no formula")
	for _, form := range p.open("/reports").all("form") {
		if path := attribute(form, "action"); strings.HasPrefix(path, "/reports/") {
			require.Contains(t, p.open(path+"?format=csv").header.Get("Content-Disposition"), "attachment")
		}
	}
}

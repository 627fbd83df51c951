package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// step does an action on the records that a query finds, and says what a second query must then give.
type step struct {
	action  string // "register/action"
	records string
	entered formValues
	then    string // a query about the first record, $1; and after " => " its value
}

// wait is the action of a step that moves the sandbox's clock two minutes on.
const wait = "wait"

// needApproval are the actions whose steps a second person finishes.
var needApproval = []string{"commissions/pay-outside", "debts/repay", "debts/write-off"}

var withReason = formValues{"reason": "已核实"}

func statusOf(table, status string) string {
	return "SELECT status FROM " + table + " WHERE number = $1 => " + status
}

func moneySteps() []step {
	const (
		idle    = `SELECT number FROM accounts WHERE owner = 'idle'`
		unpaid  = `SELECT number FROM payments WHERE reference = 'unpaid'`
		byCard  = `SELECT number FROM withdrawals WHERE channel = 'manual' AND status <> 'succeeded'`
		stalled = ` WHERE reference = 'stalled'`
	)
	return []step{
		{"instructions/end", `SELECT number FROM instructions WHERE status = 'processing' AND kind = 'return' ORDER BY id LIMIT 1`, withReason, statusOf("instructions", "failed")},
		{"accounts/suspend", idle, withReason, statusOf("accounts", "suspended")},
		{"accounts/resume", idle, withReason, statusOf("accounts", "active")},
		{"accounts/close", idle, withReason, statusOf("accounts", "closed")},
		{"holds/release", `SELECT number FROM holds WHERE reference = 'held'`, withReason, statusOf("holds", "released")},
		{"transactions/reverse", `SELECT number FROM transactions WHERE kind = 'gift' ORDER BY id DESC LIMIT 1`, withReason, `SELECT available FROM accounts WHERE type = 'points' AND application <> '' AND $1 <> '' => 0`},
		{"payments/query", unpaid, nil, statusOf("payments", "processing")},
		{"payments/close", unpaid, nil, statusOf("payments", "closed")},
		{"payments/refund", `SELECT number FROM payments WHERE surplus = 'wrong_amount'`, nil, `SELECT SUM(r.amount) FROM refunds r JOIN payments p ON p.id = r.payment_id WHERE p.number = $1 => 9900`},
		{"refunds/query", `SELECT number FROM refunds` + stalled, nil, ""},
		{"withdrawals/query", `SELECT number FROM withdrawals` + stalled, nil, ""},
		{action: wait},
		{"refunds/abandon", `SELECT number FROM refunds` + stalled, withReason, statusOf("refunds", "failed")},
		{"withdrawals/abandon", `SELECT number FROM withdrawals` + stalled, withReason, statusOf("withdrawals", "failed")},
		{"withdrawals/reject", `SELECT number FROM withdrawals WHERE status = 'review' AND channel = 'alipay'`, withReason, statusOf("withdrawals", "closed")},
		{"withdrawals/approve", byCard, nil, statusOf("withdrawals", "created")},
		{"payment-lists/create", "", nil, `SELECT COUNT(*) FROM payment_lists WHERE $1 = '' => 2`},
		{"withdrawals/result", byCard, formValues{"status": "succeeded", "evidence": "回单 1"}, statusOf("withdrawals", "succeeded")},
	}
}

func marketSteps() []step {
	const (
		campaign = `SELECT number FROM campaigns ORDER BY id LIMIT 1`
		order    = `SELECT number FROM orders WHERE status = 'completed' AND total >= 1000 ORDER BY id DESC LIMIT 1`
		doomed   = `SELECT number FROM cancellations WHERE group_id = 'doomed'`
		disputed = `SELECT number FROM leaders WHERE name = '校友好物团'`
		owed     = `SELECT number FROM debts WHERE status = 'open' ORDER BY id LIMIT 1`
	)
	return []step{
		{"orders/cancel", `SELECT number FROM orders WHERE reference = 'unpaid'`, nil, statusOf("orders", "cancelled")},
		{"orders/ship", `SELECT number FROM orders WHERE status = 'paid' AND ship_by > 0`, formValues{"method": "pickup"},
			`SELECT COUNT(*) FROM orders WHERE number = $1 AND shipment LIKE '%pickup%' => 1`},
		{"orders/correct-shipment", `SELECT number FROM orders WHERE shipment LIKE '%"SF"%'`, formValues{"method": "courier", "courier": "ZTO", "tracking_no": "7531"},
			`SELECT COUNT(*) FROM orders WHERE number = $1 AND shipment LIKE '%7531%' => 1`},
		{"orders/complete", `SELECT number FROM orders WHERE status = 'paid' AND completes = 'after_payment'`, nil, statusOf("orders", "completed")},
		{"orders/dispute", order, withReason, `SELECT dispute FROM payouts WHERE order_number = $1 => 已核实`},
		{"orders/end-dispute", order, withReason, `SELECT dispute FROM payouts WHERE order_number = $1 => `},
		{"orders/refund", order, formValues{"amount": "1.50", "borne_by": "supplier"}, `SELECT amount FROM order_refunds WHERE order_number = $1 => 150`},
		{"campaigns/pause", campaign, nil, statusOf("campaigns", "paused")},
		{"campaigns/resume", campaign, nil, statusOf("campaigns", "open")},
		{"campaigns/close", campaign, nil, statusOf("campaigns", "closed")},
		{"campaigns/cancel", `SELECT number FROM campaigns WHERE reference = 'doomed'`, formValues{"sku": "5公斤", "reason": "缺货"},
			`SELECT status FROM orders WHERE campaign = $1 => cancelled`},
		{"cancellations/cancel-group", "", formValues{"group": "doomed", "reason": "未成团"}, `SELECT status FROM cancellations WHERE group_id = 'doomed' AND $1 = '' => failed`},
		{"cancellations/retry", doomed, withReason, statusOf("cancellations", "failed")},
		{"cancellations/waive", doomed, withReason, statusOf("cancellations", "completed")},
		{"commissions/pay-outside", `SELECT number FROM commissions WHERE leader = (` + disputed + `) AND status = 'settled' AND line_status <> 'paid' ORDER BY id LIMIT 1`,
			formValues{"evidence": "回单 2"}, `SELECT receipt FROM commissions WHERE number = $1 => 回单 2`},
		{"leaders/end-dispute", disputed, withReason, `SELECT dispute FROM leaders WHERE number = $1 => `},
		{"leaders/dispute", disputed, withReason, `SELECT dispute FROM leaders WHERE number = $1 => 已核实`},
		{"leaders/reveal", disputed, withReason, ""},
		{"debts/repay", owed, formValues{"amount": "1", "evidence": "转账"}, `SELECT s.amount FROM debt_steps s JOIN debts d ON d.id = s.debt_id WHERE d.number = $1 ORDER BY s.id DESC LIMIT 1 => 100`},
		{"debts/write-off", owed, formValues{"evidence": "小额"}, statusOf("debts", "written_off")},
		{"sub-orders/assign", `SELECT number FROM sub_orders WHERE promoter = '' AND state <> 'void'`, formValues{"promoter": "promoter-9001", "reason": "申诉"},
			`SELECT p.reference FROM sub_orders o JOIN promoters p ON p.id = o.promoter_id WHERE o.number = $1 => promoter-9001`},
		{"sub-orders/penalty", `SELECT number FROM sub_orders WHERE network = 'taobao' AND withheld`, formValues{"penalty": "frozen", "reason": "联盟通知"},
			`SELECT waiting_code FROM rebates WHERE sub_order = $1 AND type = 'settled' => penalty`},
		{"rebate-imports/import", "", formValues{"network": "jd", "file": jdExport}, `SELECT estimate FROM sub_orders WHERE order_no = '300100200300' AND $1 = '' => 500`},
		{"network-payouts/record", "", formValues{"month": "2020-01", "amount": "12.34", "evidence": "回单 3", "expected": "0", "reason": "补发"}, `SELECT amount FROM network_payouts WHERE $1 = '' => 1234`},
	}
}

const jdExport = "订单号,商品ID,订单状态,预估佣金,实际佣金,结算时间\n300100200300,1001,已付款,5.00,0,\n"

func ruleSteps() (all []step) {
	for kind, entered := range map[string][2]formValues{
		"fee":        {{"kind": "transfer"}, {"tiers": "0 1%\n1,000 0.55"}},
		"limit":      {{"kind": "gift", "max_amount": "0"}, {"max_amount": "5"}},
		"frequency":  {{"kind": "gift"}, {"max_count": "9"}},
		"risk":       {{"name": "夜间", "expression": "hour < 5", "action": "observe"}, {"expression": "hour < 6"}},
		"commission": {{"category": "图书"}, {"freeze_days": "15"}},
		"rebate":     {{"network": "jd", "share_bp": "65.5"}, {"spendable": "at_once"}},
	} {
		rules := `FROM rules WHERE type = '` + kind + `-rule'`
		newest := `SELECT CAST(MAX(version) AS text) ` + rules
		added := `SELECT COUNT(*) ` + rules + ` AND body LIKE '%user:administrator%' AND $1 <> 'x' AND ends_at `
		all = append(all, step{kind + "-rules/add", "", entered[0], added + "= 0 => 1"}, step{kind + "-rules/change", newest, entered[1], added + "> 0 => 1"},
			step{kind + "-rules/end", newest, withReason, added + "> 0 => 2"})
	}
	return append(all,
		step{"lists/add", "", formValues{"value": "buyer-999", "reason": "盗刷"}, `SELECT COUNT(*) FROM list_entries WHERE $1 = '' => 2`},
		step{"lists/remove", `SELECT CAST(id AS text) FROM list_entries`, nil, `SELECT COUNT(*) FROM list_entries WHERE $1 <> '' => 0`})
}

func bookSteps(bill, longAgo string) []step {
	const (
		stray   = `SELECT number FROM discrepancies WHERE kind = 'channel_only' AND status = 'open' AND record_type = 'payment' AND record LIKE 'POS%'`
		waiting = `SELECT number FROM reconciliations WHERE status = 'waiting' ORDER BY day LIMIT 1`
	)
	return []step{
		{"discrepancies/query", stray, nil, statusOf("discrepancies", "open")},
		{"discrepancies/dismiss", `SELECT number FROM discrepancies WHERE kind = 'fee_mismatch'`, withReason, statusOf("discrepancies", "dismissed")},
		{"corrections/approve", `SELECT number FROM corrections WHERE status = 'proposed'`, nil, statusOf("corrections", "applied")},
		{"discrepancies/correct", stray, withReason, statusOf("discrepancies", "review")},
		{"reconciliations/rerun", `SELECT number FROM reconciliations ORDER BY id LIMIT 3`, nil, statusOf("reconciliations", "done")},
		{"reconciliations/upload", "", formValues{"day": longAgo, "file": bill}, `SELECT COUNT(*) FROM discrepancies WHERE record LIKE '%marquee%2' AND $1 = '' => 1`},
		{"reconciliations/upload", "", formValues{"day": longAgo, "file": strings.ReplaceAll(bill, "\r\n", "\n")}, `SELECT COUNT(*) FROM replaced_bills WHERE $1 = '' => 1`},
		{"reconciliations/restore", `SELECT number FROM reconciliations WHERE day = '` + longAgo + `'`, withReason, `SELECT COUNT(*) FROM audit_log WHERE action = 'bill.restored' AND subject = $1 => 1`},
		{"reconciliations/waive", waiting, formValues{"kind": "funds", "reason": "已过期"}, `SELECT b.status FROM bills b JOIN reconciliations r ON r.id = b.reconciliation_id WHERE r.number = $1 AND kind = 'funds' => empty`},
		{"daily-closes/sign", `SELECT day FROM closes WHERE day NOT IN (SELECT day FROM close_signatures) ORDER BY day LIMIT 2`, withReason, `SELECT actor FROM close_signatures WHERE day = $1 => user:administrator`},
	}
}

func systemSteps(listener string) []step {
	const webhook = `SELECT number FROM webhooks`
	return []step{
		{"channels/route", `SELECT 'alipay'`, formValues{"rate_bp": "0.38", "reason": "新合同"}, `SELECT rate_bp FROM merchant_accounts WHERE name = $1 AND enabled => 38`},
		{"jobs/run", `SELECT 'tally'`, nil, ""},
		{"webhooks/change", webhook, formValues{"url": listener + "/new", "types": "order.*, payment.succeeded"}, `SELECT url FROM webhooks WHERE number = $1 => ` + listener + "/new"},
		{"webhooks/resend", webhook, formValues{"since": "2020-01-01T00:00"}, `SELECT COUNT(*) FROM audit_log WHERE action = 'deliveries.resent' AND subject = $1 => 1`},
		{"webhooks/rotate", webhook, nil, ""},
		{"webhooks/delete", webhook, nil, ""},
		{"keys/revoke", `SELECT id FROM api_keys WHERE maker = 'user:administrator'`, nil, `SELECT COUNT(*) FROM api_keys WHERE id = $1 AND revoked_at > 0 => 1`},
		{"users/access", `SELECT 'newcomer'`, formValues{"role": "viewer"}, `SELECT role FROM users WHERE name = $1 => viewer`},
		{"users/reset", `SELECT 'newcomer'`, nil, `SELECT COUNT(*) FROM users WHERE name = $1 AND temporary => 1`},
	}
}

// wechatBill has one payment of ¥12.00 that nobody here made.
func wechatBill(day, number string) string {
	return "交易时间,公众账号ID,商户号,特约商户号,设备号,微信订单号,商户订单号,用户标识,交易类型,交易状态,付款银行,货币种类,应结订单金额,代金券金额," +
		"微信退款单号,商户退款单号,退款金额,充值券退款金额,退款类型,退款状态,商品名称,商户数据包,手续费,费率,订单金额,申请退款金额,费率备注\r\n" +
		"`" + day + " 12:00:00,`wx1,`1900000001,`0,`,`4200000001,`" + number + ",`o1,`NATIVE,`SUCCESS,`OTHERS,`CNY,`12.00,`0.00,`0,`0,`0.00,`0.00,`,`,`米,`,`0.07000,`0.60%,`12.00,`0.00,`\r\n" +
		"总交易单数,应结订单总金额,退款总金额,充值券退款总金额,手续费总金额,订单总金额,申请退款总金额\r\n`1,`12.00,`0.00,`0.00,`0.07000,`12.00,`0.00\r\n"
}

// prepareCancellations adds a group whose order cannot be refunded, since its wallet has been closed, and a campaign to cancel.
func prepareCancellations(t *testing.T, d demo.Demo) {
	ctx := t.Context()
	must := func(_ any, err error) { require.NoError(t, err) }
	opened, err := d.Wallets.OpenAccount(ctx, shop, wallet.AccountRequest{Reference: "gone", Owner: "gone", Type: ledger.Balance})
	require.NoError(t, err)
	account := opened.Record.Number
	must(d.Wallets.Transact(ctx, shop, wallet.TransactionRequest{Reference: "gone", Kind: ledger.Recharge, To: account, Amount: 100}))
	must(d.Orders.Place(ctx, shop, order.OrderRequest{Reference: "doomed", Buyer: "gone", Account: account, Priced: &order.PricedLines{
		Leader: queryOne[string](t, d, `SELECT leader FROM campaigns ORDER BY id`),
		Group:  "doomed",
		Items:  []order.PricedItem{{Item: split.Item{SKU: "米", Quantity: 1}, Price: 100, SupplyPrice: 80}},
	}}))
	must(d.Wallets.SetStatus(ctx, shop, account, ledger.Closed, ""))

	campaign, err := d.Orders.AddCampaign(ctx, shop, order.CampaignRequest{
		Reference: "doomed", Leader: queryOne[string](t, d, `SELECT leader FROM campaigns ORDER BY id`), Title: "新米", EndsAt: d.Sandbox.Now().Add(time.Hour),
		SKUs: []order.SKU{{Code: "5公斤", Offer: order.Offer{Price: 100, SupplyPrice: 80, Stock: 1}}},
	})
	require.NoError(t, err)
	must(d.Orders.Place(ctx, shop, order.OrderRequest{
		Reference: "out of stock", Campaign: campaign.Record.Number, Buyer: "x", Items: []split.Item{{SKU: "5公斤", Quantity: 1}},
	}))
}

// prepareActions adds the records in states that the demo's month does not end with.
func prepareActions(t *testing.T, d demo.Demo) {
	ctx := t.Context()
	must := func(_ any, err error) { require.NoError(t, err) }
	buyer := queryOne[string](t, d, `SELECT number FROM accounts WHERE owner = 'buyer-105'`)
	must(d.Wallets.OpenAccount(ctx, shop, wallet.AccountRequest{Reference: "idle", Owner: "idle", Type: ledger.Balance}))
	must(d.Wallets.Hold(ctx, shop, wallet.HoldRequest{Reference: "held", Account: buyer, Amount: 100}))
	must(d.Payments.Pay(ctx, shop, payment.PaymentRequest{Reference: "unpaid", Account: buyer, Channel: channel.WeChat, Amount: 100, Description: "x"}))
	must(d.Orders.Place(ctx, shop, order.OrderRequest{
		Reference: "unpaid", Campaign: queryOne[string](t, d, `SELECT number FROM campaigns ORDER BY id`), Buyer: "x", Items: []split.Item{{SKU: "5斤装", Quantity: 1}},
	}))
	for _, call := range []sandbox.Operation{sandbox.OpRefund, sandbox.OpTransfer} {
		must(d.Sandbox.AddFault(ctx, sandbox.Fault{Operation: call, Effect: sandbox.Drop, Times: 100}))
	}
	must(d.Sandbox.AddFault(ctx, sandbox.Fault{Operation: sandbox.OpReturnShare, Effect: sandbox.Error, Code: "FREQUENCY_LIMITED", Times: 100}))
	shared := queryOne[string](t, d, `SELECT order_number FROM payouts WHERE released AND refunded = 0 AND lane = 'wechat-partner' ORDER BY id`)
	must(d.Orders.Refund(ctx, shop, order.OrderRefundRequest{Order: shared, Reference: "with a stalled return", Amount: 1000}))
	paid := queryOne[string](t, d, `SELECT number FROM payments WHERE account = $1 AND status = 'succeeded' ORDER BY id DESC`, buyer)
	must(d.Payments.Refund(ctx, shop, payment.PaymentRefundRequest{Payment: paid, Reference: "stalled", Amount: 100}))
	must(d.Payments.Withdraw(ctx, shop, payment.WithdrawalRequest{Reference: "stalled", Account: buyer, Channel: channel.Alipay, Amount: 100, Payee: channel.Payee{Account: "2088000000000042"}}))
}

func testActions(t *testing.T, d demo.Demo) {
	listener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer listener.Close()
	p := logInAs(t, d, user.Administrator)
	p.do("/webhooks/do/create", formValues{"url": listener.URL})
	testPayees(t, d, p)
	testAdvances(t, d, p)
	prepareActions(t, d)
	prepareCancellations(t, d)
	longAgo := d.Sandbox.Now().In(clock.Beijing).AddDate(0, 0, -70)
	for _, steps := range [][]step{moneySteps(), marketSteps(), ruleSteps(), bookSteps(wechatBill(clock.Date(longAgo), markup+"2"), clock.Date(longAgo))} {
		for _, s := range steps {
			s.take(t, d, p)
		}
	}
	sent := p.open("/deliveries?webhook=" + queryOne[string](t, d, `SELECT number FROM webhooks`))
	p.do(actionPath("deliveries", "resend", attribute(sent.all("tbody")[0].FirstChild.FirstChild.FirstChild, "value")), nil)
	for _, s := range systemSteps(listener.URL) {
		s.take(t, d, p)
	}
	testSupplierWithdrawals(t, d)
	testUpkeep(t, d)
	testRecovery(t, d, p)
	testCodes(t, d)

	for _, route := range d.Console.Routes() {
		// No settlement has failed. What retrying one does is tested with the payouts.
		path, posts := strings.CutPrefix(route.Pattern, "POST /")
		if posts && strings.Contains(path, "/do/") && path != "sheets/do/retry" {
			assert.Positive(t, queryOne[int](t, d, `SELECT COUNT(*) FROM audit_log WHERE action = $1 AND actor LIKE 'user:%'`, "console."+strings.Replace(path, "/do/", ".", 1)), path)
		}
	}
	require.Zero(t, queryOne[int](t, d, `SELECT COUNT(*) FROM audit_log WHERE after LIKE $1`, "%"+d.Password+"%"))
}

func (s step) take(t *testing.T, d demo.Demo, p *visitor) {
	if s.action == wait {
		_, err := d.Sandbox.Advance(t.Context(), 2*time.Minute)
		require.NoError(t, err)
		return
	}
	var keys []string
	if s.records != "" {
		var err error
		keys, err = db.All[string](t.Context(), d.DB, s.records)
		require.NoError(t, err, s.action)
		require.NotEmpty(t, keys, s.action)
	}
	register, action, _ := strings.Cut(s.action, "/")
	after := p.do(actionPath(register, action, keys...), s.entered)
	assert.NotRegexp(t, `: waiting$`, after.banner(), "%s does not say what it waits for", s.action)
	if len(keys) > 1 {
		outcome := "(done|waiting)"
		if s.action == "discrepancies/query" { // these stay open, which is no success
			outcome = "refused"
		}
		assert.Regexp(t, fmt.Sprintf(`%d %s, of %[1]d`, len(keys), outcome), after.banner(), s.action)
	}
	if slices.Contains(needApproval, s.action) {
		logInAs(t, d, user.Finance).do(actionPath("approvals", "approve", queryOne[string](t, d, openApproval)), nil)
	}
	if query, want, checked := strings.Cut(s.then, " => "); checked {
		assert.Equal(t, want, queryOne[string](t, d, "SELECT CAST(("+query+") AS text)", append(keys, "")[0]), s.action)
	}
}

func testRecovery(t *testing.T, d demo.Demo, p *visitor) {
	r, err := recovery.Begin(t.Context(), d.DB, d.Directory, "test", "the disk was rolled back")
	require.NoError(t, err)
	require.Contains(t, textOf(p.open("/").all("main")[0]), "Payouts paused")
	require.Contains(t, textOf(p.open("/recoveries/" + r.Number).all("main")[0]), "Still to be done")
	require.Contains(t, p.submit(actionPath("recoveries", "end", r.Number), withReason).alert(), "have not been checked")
	byCard, err := d.Payments.Withdraw(t.Context(), shop, payment.WithdrawalRequest{
		Reference: "paid unlisted", Account: queryOne[string](t, d, `SELECT number FROM accounts WHERE owner = 'buyer-105'`), Amount: 500,
		Channel: channel.Manual, Payee: channel.Payee{Account: "6222020200112233445", Name: "收款人", Bank: "工商银行"},
	})
	require.NoError(t, err)
	step{"recoveries/paid", `SELECT number FROM recoveries`, formValues{"withdrawal": byCard.Record.Number, "evidence": "流水"},
		`SELECT status FROM withdrawals WHERE reference = 'paid unlisted' AND $1 <> '' => succeeded`}.take(t, d, p)
	step{"recoveries/end", `SELECT number FROM recoveries`, formValues{"reason": "停机迁移", "nothing_lost": "on"}, statusOf("recoveries", "ended")}.take(t, d, p)
}

func testCodes(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Operator)
	form := p.open("/profile/do/start-codes")
	require.Regexp(t, `^data:image/png;base64,.{100}`, attribute(form.all("img")[1], "src"))
	code := func(ahead time.Duration) string {
		code, err := totp.GenerateCode(form.marked("class", "secret"), time.Now().Add(ahead))
		require.NoError(t, err)
		return code
	}
	require.Equal(t, http.StatusSeeOther, p.post(form.dialog(formValues{"code": code(0), "password": d.Password})).status)
	require.Equal(t, http.StatusUnauthorized, p.post("/login", formValues{"name": "operator", "password": d.Password}).status)
	require.Equal(t, "/", p.post("/login", formValues{"name": "operator", "password": d.Password, "code": code(30 * time.Second)}).location())
	p.do("/profile/do/stop-codes", formValues{"password": d.Password})
	logInAs(t, d, user.Operator)
}

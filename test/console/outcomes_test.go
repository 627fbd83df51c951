package console_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

func logInInChinese(t *testing.T, d demo.Demo, role user.Role) *visitor {
	p := logInAs(t, d, role)
	p.header.Set("Accept-Language", "zh-CN")
	return p
}

func (p page) banner() string { return p.marked("role", "status") }

// preview opens an action's form, fills it in and presses Preview.
func (p *visitor) preview(path string, entered formValues) page {
	p.t.Helper()
	address, values := p.open(path).dialog(entered)
	values["step"] = "preview"
	return p.post(address, values)
}

func addFault(t *testing.T, d demo.Demo, f sandbox.Fault) {
	t.Helper()
	_, err := d.Sandbox.AddFault(t.Context(), f)
	require.NoError(t, err)
}

// fundedWallet opens a wallet with ¥50.00, and returns it and its recharge.
func fundedWallet(t *testing.T, d demo.Demo, owner string) (account, recharge string) {
	opened, err := d.Wallets.OpenAccount(t.Context(), shop, wallet.AccountRequest{Reference: owner, Owner: owner, Type: ledger.Balance})
	require.NoError(t, err)
	made, err := d.Wallets.Transact(t.Context(), shop, wallet.TransactionRequest{Reference: owner, Kind: ledger.Recharge, To: opened.Record.Number, Amount: 5000})
	require.NoError(t, err)
	return opened.Record.Number, made.Record.Number
}

func audited(t *testing.T, d demo.Demo, action, subject string) int {
	return queryOne[int](t, d, `SELECT COUNT(*) FROM audit_log WHERE action = $1 AND subject = $2`, action, subject)
}

func testOutcomes(t *testing.T, d demo.Demo) {
	ctx := t.Context()
	require.NoError(t, d.Sandbox.ClearFaults(ctx))
	p := logInInChinese(t, d, user.Administrator)
	account, _ := fundedWallet(t, d, "outcomes")

	unpaid, err := d.Payments.Pay(ctx, shop, payment.PaymentRequest{Reference: "to close", Account: account, Channel: channel.WeChat, Amount: 100, Description: "x"})
	require.NoError(t, err)
	addFault(t, d, sandbox.Fault{Operation: sandbox.OpQueryPayment, Number: unpaid.Record.Number, Effect: sandbox.Drop, Times: 100})
	require.Contains(t, p.do(actionPath("payments", "query", unpaid.Record.Number), nil).banner(), "查询渠道：等待结果 渠道未给出结果")
	require.NoError(t, d.Sandbox.ClearFaults(ctx))
	addFault(t, d, sandbox.Fault{Operation: sandbox.OpClosePayment, Number: unpaid.Record.Number, Effect: sandbox.Error, Times: 100})
	notClosed := p.do(actionPath("payments", "close", unpaid.Record.Number), nil)
	require.Contains(t, notClosed.banner(), "关单：等待结果 渠道尚未关单")
	require.NoError(t, d.Sandbox.ClearFaults(ctx))
	require.Regexp(t, `支付单 · 关单 等待结果`, p.open("/audit-log?subject="+unpaid.Record.Number).text("tbody"))
	require.Contains(t, p.open(notClosed.linkTo("English")).banner(), "Close: waiting The channel has not closed it", "the banner follows the language")
	p.open("/?lang=zh")

	// Of three withdrawals in review, one is paid, the channel refuses one, and a colleague rejects one while the form is open.
	p.do("/risk-rules/do/add", formValues{"name": "全部送审", "kind": "withdrawal", "expression": "amount > 0", "action": "review"})
	var held []string
	for _, amount := range []money.Fen{1000, 1100, 1200} {
		made, err := d.Payments.Withdraw(ctx, shop, payment.WithdrawalRequest{
			Reference: "held " + amount.Yuan(), Account: account, Channel: channel.Alipay, Amount: amount, Payee: channel.Payee{Account: "2088000000000042"},
		})
		require.NoError(t, err)
		require.Equal(t, payment.Review, made.Record.Status)
		held = append(held, made.Record.Number)
	}
	p.do(actionPath("risk-rules", "end", queryOne[string](t, d, `SELECT CAST(MAX(version) AS text) FROM rules WHERE type = 'risk-rule'`)), withReason)
	addFault(t, d, sandbox.Fault{Operation: sandbox.OpTransfer, Number: held[1], Effect: sandbox.Error, Code: "PAYEE_NOT_EXIST"})
	form := p.open(actionPath("withdrawals", "approve", held...))
	require.Contains(t, form.text("h2"), "共 3 条 · 金额合计 ¥33.00")
	logInAs(t, d, user.Finance).do(actionPath("withdrawals", "reject", held[2]), withReason)
	counted := p.open(p.post(form.dialog(nil)).location()).banner()
	require.Contains(t, counted, "批准：已完成 1 条，未成功 1 条，此前已被处理 1 条，共 3 条")
	require.Regexp(t, held[1]+` 未成功：未付款，金额已退回钱包。.*`+held[2]+` 此前已被处理：finance 已于 .* 执行“提现单 · 驳回”`, counted)
	require.Zero(t, audited(t, d, "console.withdrawals.approve", held[2]))

	listener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer listener.Close()
	created := p.do("/webhooks/do/create", formValues{"url": listener.URL})
	testSecretSurvivesLanguage(t, p, created)
	webhook := queryOne[string](t, d, `SELECT number FROM webhooks WHERE url = $1`, listener.URL)
	fundedWallet(t, d, "an event")
	const newestDelivery = `SELECT d.event FROM webhook_deliveries d JOIN webhooks w ON w.id = d.webhook_id WHERE w.number = $1`
	require.Eventually(t, func() bool {
		_, err := db.One[string](ctx, d.DB, newestDelivery, webhook)
		return err == nil
	}, time.Minute, 20*time.Millisecond)
	resend := actionPath("deliveries", "resend", webhook+"."+queryOne[string](t, d, newestDelivery, webhook))
	require.Contains(t, p.do(resend, nil).banner(), "重新推送：等待结果")
	p.do(actionPath("webhooks", "change", webhook), formValues{"enabled": ""})
	require.Contains(t, p.submit(resend, nil).alert(), "已停用")
	p.do(actionPath("webhooks", "delete", webhook), nil)

	actions, err := db.All[string](ctx, d.DB, `SELECT DISTINCT action FROM audit_log`)
	require.NoError(t, err)
	for _, action := range actions {
		rows := p.open("/audit-log?action=" + action).all("td")
		require.NotEmpty(t, rows, action)
		assert.Regexp(t, `\p{Han}`, textOf(rows[2]), "the audit log shows %s in Chinese", action)
	}
}

// linkTo returns where the link with a text leads.
func (p page) linkTo(text string) string {
	for _, a := range p.all("a") {
		if textOf(a) == text {
			return attribute(a, "href")
		}
	}
	return ""
}

func testSecretSurvivesLanguage(t *testing.T, p *visitor, shown page) {
	secret := shown.marked("class", "secret")
	require.NotEmpty(t, secret)
	for _, want := range []string{"Copy this now", "请立即复制"} {
		i := slices.IndexFunc(shown.all("input"), func(n *html.Node) bool { return attribute(n, "name") == "shown" })
		require.GreaterOrEqual(t, i, 0)
		sealed := shown.all("input")[i]
		require.NotContains(t, attribute(sealed, "value"), secret)
		address := attribute(sealed.Parent, "action")
		require.Equal(t, http.StatusUnprocessableEntity, p.post(address, formValues{"shown": "x"}).status)
		shown = p.post(address, formValues{"shown": attribute(sealed, "value")})
		require.Contains(t, shown.text("main"), want)
		require.Equal(t, secret, shown.marked("class", "secret"))
	}
}

func testStaleForms(t *testing.T, d demo.Demo) {
	ctx := t.Context()
	finance := logInInChinese(t, d, user.Finance)
	admin := logInInChinese(t, d, user.Administrator)

	// Two people sign one day at the same moment.
	day := queryOne[string](t, d, `SELECT day FROM closes WHERE day NOT IN (SELECT day FROM close_signatures) ORDER BY day LIMIT 1`)
	signers := []*visitor{finance, admin}
	forms := []page{finance.open(actionPath("daily-closes", "sign", day)), admin.open(actionPath("daily-closes", "sign", day))}
	answers := make([]page, len(signers))
	var signing sync.WaitGroup
	for i, signer := range signers {
		signing.Go(func() { answers[i] = signer.post(forms[i].dialog(withReason)) })
	}
	signing.Wait()
	require.ElementsMatch(t, []int{http.StatusSeeOther, http.StatusConflict}, []int{answers[0].status, answers[1].status})
	signer := strings.TrimPrefix(queryOne[string](t, d, `SELECT actor FROM close_signatures WHERE day = $1`, day), "user:")
	require.Contains(t, answers[0].alert()+answers[1].alert(), "签字：此前已被处理 "+signer+" 已于")
	require.Equal(t, 1, audited(t, d, "console.daily-closes.sign", day))
	require.Contains(t, finance.get(actionPath("daily-closes", "sign", day)).alert(), signer+" 已于", "a button on an old page")

	// A program starts maintenance while the routing form is open. Neither sending it nor sending it again undoes that.
	const routing = `SELECT CAST(rate_bp AS text) FROM merchant_accounts WHERE name = 'wechat' AND maintenance`
	opened := admin.open(actionPath("channels", "route", "wechat"))
	before, err := d.Payments.ChangeMerchantAccount(ctx, "key:deploy", "wechat", payment.MerchantAccountChange{Priority: new(7)})
	require.NoError(t, err)
	_, err = d.Payments.ChangeMerchantAccount(ctx, "key:deploy", "wechat", payment.MerchantAccountChange{Maintenance: new(true)})
	require.NoError(t, err)
	_, err = d.Payments.ChangeMerchantAccount(ctx, "user:late", "wechat", payment.MerchantAccountChange{Maintenance: new(false), Seen: &before})
	require.ErrorContains(t, err, "has just been changed")
	mistyped := admin.post(opened.dialog(formValues{"rate_bp": "0.38"}))
	require.Equal(t, http.StatusUnprocessableEntity, mistyped.status, "the reason is missing")
	stale := admin.post(mistyped.dialog(withReason))
	require.Regexp(t, `记录已变化，未执行 key:deploy 已于 .* 执行“修改路由”`, stale.alert())
	require.NotEqual(t, "38", queryOne[string](t, d, routing))
	require.Equal(t, http.StatusSeeOther, admin.post(stale.dialog(nil)).status)
	require.Equal(t, "38", queryOne[string](t, d, routing))
	_, err = d.Payments.ChangeMerchantAccount(ctx, "test", "wechat", payment.MerchantAccountChange{Maintenance: new(false), RateBP: &before.RateBP})
	require.NoError(t, err)

	// A write-off of all that remains is never proposed for another amount than its preview showed.
	leader := queryOne[string](t, d, `SELECT number FROM leaders WHERE name = '校友好物团'`)
	finance.do(actionPath("leaders", "adjust", leader), formValues{"amount": "-6", "reason": "罚款"})
	approval := actionPath("approvals", "approve", queryOne[string](t, d, openApproval))
	ownForm := finance.open(approval)
	admin.do(approval, nil)
	require.Contains(t, finance.post(ownForm.dialog(nil)).alert(), "此前已被处理 administrator 已于")
	owed := queryOne[string](t, d, `SELECT number FROM debts WHERE debtor = $1 AND remaining = 600`, leader)
	require.Contains(t, finance.preview(actionPath("debts", "repay", owed), formValues{"amount": "9", "evidence": "转账"}).alert(), "只剩 ¥6.00 未还")
	previewed := finance.preview(actionPath("debts", "write-off", owed), formValues{"evidence": "小额"})
	_, err = d.Debts.Repay(ctx, shop, debt.DebtStepRequest{Debt: owed, Reference: "while previewed", Amount: 250, Evidence: "转账"})
	require.NoError(t, err)
	stale = finance.post(previewed.dialog(nil))
	require.Equal(t, http.StatusConflict, stale.status)
	require.Regexp(t, `预览 .*核销 .*¥3\.50`, stale.text("main"))
	require.Zero(t, queryOne[int](t, d, `SELECT COUNT(*) FROM approvals WHERE subject = $1`, owed))
	require.Equal(t, http.StatusSeeOther, finance.post(stale.dialog(nil)).status)
	require.Equal(t, 350, queryOne[int](t, d, `SELECT amount FROM approvals WHERE subject = $1 AND reason = '小额'`, owed))
	admin.do(actionPath("approvals", "approve", queryOne[string](t, d, openApproval)), nil)

	// Money that moves in an account does not make its form stale.
	account, _ := fundedWallet(t, d, "busy")
	opened = admin.open(actionPath("accounts", "suspend", account))
	_, err = d.Wallets.Transact(ctx, shop, wallet.TransactionRequest{Reference: "busy again", Kind: ledger.Recharge, To: account, Amount: 1})
	require.NoError(t, err)
	require.Equal(t, http.StatusSeeOther, admin.post(opened.dialog(withReason)).status)
}

func testPreviews(t *testing.T, d demo.Demo) {
	ctx := t.Context()
	require.NoError(t, d.Sandbox.ClearFaults(ctx))
	p := logInInChinese(t, d, user.Finance)

	account, recharge := fundedWallet(t, d, "reversed")
	p.do(actionPath("transactions", "refund", recharge), formValues{"amount": "10", "reason": "多充"})
	reverse := actionPath("transactions", "reverse", recharge)
	require.Contains(t, p.open(reverse).text("main"), "本次冲回 ¥40.00")
	hold, err := d.Wallets.Hold(ctx, shop, wallet.HoldRequest{Reference: "in the way", Account: account, Amount: 1})
	require.NoError(t, err)
	require.Equal(t, http.StatusUnprocessableEntity, p.preview(reverse, withReason).status, "the wallet lacks one fen")
	p.do(actionPath("holds", "release", hold.Record.Number), withReason)
	previewed := p.preview(reverse, withReason)
	require.Regexp(t, `冲回金额 .*退回账户 ¥40\.00`, previewed.text("main"))
	const available = `SELECT available FROM accounts WHERE number = $1`
	require.Equal(t, 4000, queryOne[int](t, d, available, account))
	require.Equal(t, http.StatusSeeOther, p.post(previewed.dialog(nil)).status)
	require.Zero(t, queryOne[int](t, d, available, account))

	unpenalised := queryOne[string](t, d, `SELECT number FROM sub_orders WHERE penalty = '' AND state <> 'void' ORDER BY id`)
	penalty := actionPath("sub-orders", "penalty", unpenalised)
	require.Equal(t, http.StatusUnprocessableEntity, p.preview(penalty, formValues{"penalty": "lifted", "reason": "x"}).status)
	require.Equal(t, http.StatusOK, p.preview(penalty, formValues{"penalty": "frozen", "reason": "x"}).status)
	require.Empty(t, queryOne[string](t, d, `SELECT penalty FROM sub_orders WHERE number = $1`, unpenalised))
	notOver := formValues{"network": "taobao", "month": clock.Date(d.Sandbox.Now())[:7], "amount": "1", "evidence": "回单", "expected": "0", "reason": "x"}
	require.Equal(t, http.StatusUnprocessableEntity, p.preview("/network-payouts/do/record", notOver).status)

	// A refund in flight is shown, and makes a colleague's open form stale.
	sold := queryOne[string](t, d, `SELECT order_number FROM payouts WHERE lane = 'wechat-partner' AND held > 0 AND refunded = 0 AND wallet_amount = 0
		AND order_number NOT IN (SELECT order_number FROM order_refunds) ORDER BY id DESC LIMIT 1`)
	refund := actionPath("orders", "refund", sold)
	colleague := logInInChinese(t, d, user.Administrator)
	opened := colleague.open(refund)
	require.NotContains(t, opened.text("main"), "在途退款")
	addFault(t, d, sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.Error, Code: "NOT_ENOUGH"})
	require.Regexp(t, `^退款：等待结果 渠道未给出结果.*NOT_ENOUGH`, p.do(refund, formValues{"amount": "1.23"}).banner())
	stale := colleague.post(opened.dialog(formValues{"amount": "1.23"}))
	require.Contains(t, stale.alert(), "finance 已于")
	require.Regexp(t, `在途退款.*¥1\.23`, stale.text("main"))
	require.Equal(t, 1, queryOne[int](t, d, `SELECT COUNT(*) FROM order_refunds WHERE order_number = $1`, sold))

	// Let it end, so that no later part meets a refund in flight.
	require.Eventually(t, func() bool {
		_, err := d.Sandbox.Advance(ctx, 2*time.Minute)
		return err == nil && queryOne[string](t, d, `SELECT status FROM order_refunds WHERE order_number = $1`, sold) == "succeeded"
	}, time.Minute, 50*time.Millisecond)
}

package console_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func testOutcomesInBrowser(t *testing.T, d demo.Demo) {
	if d.DB.Dialect() != db.SQLite {
		t.Skip("the browser sees the same on either database")
	}
	require.NoError(t, d.Sandbox.ClearFaults(t.Context()))
	w := openBrowser(t, d)
	w.logIn(user.Administrator)
	w.press("中文")
	w.refusedRefund()
	w.staleForm()
}

// confirm presses the main button of a form.
func (w window) confirm() { w.lead(chromedp.Click(chromedp.CSS("form.dialog button.primary"))) }

func (w window) refusedRefund() {
	t := w.t
	paid := queryOne[string](t, w.demo, `SELECT p.number FROM payments p JOIN accounts a ON a.number = p.account
		WHERE p.status = 'succeeded' AND p.channel = 'alipay' AND a.available >= 500 AND a.status = 'active'
		AND p.id NOT IN (SELECT payment_id FROM refunds) ORDER BY p.id DESC`)
	addFault(t, w.demo, sandbox.Fault{Operation: sandbox.OpRefund, Number: paid, Effect: sandbox.Error, Code: "ACQ.TRADE_NOT_ALLOW_REFUND"})
	w.run(chromedp.Navigate(w.demo.URL() + actionPath("payments", "refund", paid)))
	w.set("amount", "1.00")
	w.run(chromedp.Click(chromedp.CSS("[name=forgive_spent_gifts]")))
	w.confirm()

	said := w.read(".notice.bad[role=status]")
	require.Regexp(t, `(?s)^退款：未成功.*退款失败，付款人未收到退款。原因：.*TRADE_NOT_ALLOW_REFUND`, said)
	require.NotContains(t, said, "已完成")
	require.Equal(t, "failed", queryOne[string](t, w.demo, `SELECT r.status FROM refunds r JOIN payments p ON p.id = r.payment_id WHERE p.number = $1`, paid))
	w.press("English")
	require.Contains(t, w.read("[role=status]"), "Refund: refused")
	w.press("中文")
	w.run(chromedp.Navigate(w.demo.URL() + "/audit-log?subject=" + paid))
	require.Regexp(t, `支付单 · 退款\s+未成功`, w.read("tbody"))
}

func (w window) staleForm() {
	t := w.t
	route := actionPath("channels", "route", "alipay")
	const priorityInMaintenance = `SELECT priority FROM merchant_accounts WHERE name = 'alipay' AND maintenance`
	w.run(chromedp.Navigate(w.demo.URL() + route))
	w.set("priority", "42")
	w.set("reason", "调整优先级")
	colleague := logInAs(t, w.demo, user.Administrator)
	colleague.do(route, formValues{"maintenance": "yes", "reason": "渠道维护"})
	w.confirm()

	require.Regexp(t, `(?s)^修改路由：记录已变化，未执行.*administrator 已于 .* 执行“商户账户 · 修改路由”`, w.read(".notice.wanting[role=alert]"))
	require.Contains(t, w.read("tbody"), "维护中")
	require.NotEqual(t, 42, queryOne[int](t, w.demo, priorityInMaintenance))

	w.confirm()
	require.Contains(t, w.read(".notice.good[role=status]"), "修改路由：已完成")
	require.Equal(t, 42, queryOne[int](t, w.demo, priorityInMaintenance), "what was typed is kept, and so is the colleague's maintenance")
	colleague.do(route, formValues{"maintenance": "", "reason": "维护结束"})
}

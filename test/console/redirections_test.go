package console_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func testRedirection(t *testing.T, d demo.Demo) {
	ctx := t.Context()
	must := func(_ any, err error) { require.NoError(t, err) }
	proposer := logInAs(t, d, user.Finance)
	approver := logInAs(t, d, user.Administrator)
	card := formValues{"to": "CMB", "card.number": "6225 8801 2345 0403", "card.name": "欧阳小明", "reason": "工单 8812"}
	approve := func(shown string) string {
		path := actionPath("approvals", "approve-redirection", queryOne[string](t, d, openApproval))
		require.Contains(t, proposer.submit(path, nil).alert(), "someone else must approve")
		require.Contains(t, textOf(approver.open(path).all("main")[0]), shown)
		return approver.do(path, nil).marked("role", "status")
	}

	sold := queryOne[string](t, d, `SELECT order_number FROM payouts WHERE released AND refunded = 0 AND lane = 'wechat-partner' ORDER BY id DESC`)
	must(d.Sandbox.AddFault(ctx, sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.MakeAbnormal, Channel: channel.WeChat}))
	refund, err := d.Orders.Refund(ctx, shop, order.OrderRefundRequest{Order: sold, Reference: "abnormal", Amount: 100, BorneBy: "supplier"})
	require.NoError(t, err)
	must(d.Sandbox.Advance(ctx, time.Minute))
	atChannel, err := d.Orders.ChannelRefundOf(ctx, "shop", refund.Record.Number)
	require.NoError(t, err)
	require.Equal(t, payment.Abnormal, atChannel.Status)
	fromRefund := actionPath("refunds", "redirect", atChannel.Number)

	require.Contains(t, proposer.submit(fromRefund, formValues{"to": "CMB", "card.number": "6225", "reason": "x"}).alert(), "12 to 19 digits")
	require.Contains(t, proposer.do(fromRefund, card).marked("role", "status"), "Nothing is sent until")
	require.Zero(t, queryOne[int](t, d, `SELECT COUNT(*) FROM redirections WHERE refund = $1`, atChannel.Number))
	for _, query := range []string{`SELECT destination || sealed_destination FROM approvals`, `SELECT after FROM audit_log`} {
		stored, err := db.All[string](ctx, d.DB, query)
		require.NoError(t, err)
		for _, text := range stored {
			require.NotRegexp(t, `6225 ?8801|欧阳小明`, text)
		}
	}
	must(d.Sandbox.AddFault(ctx, sandbox.Fault{Operation: sandbox.OpRedirectRefund, Effect: sandbox.Error, Code: "INVALID_REQUEST"}))
	require.Contains(t, approve("China Merchants Bank ****0403"), "WeChat refused it")

	must(d.Sandbox.AddFault(ctx, sandbox.Fault{Operation: sandbox.OpRedirectRefund, Effect: sandbox.Drop, Times: 100}))
	proposer.do(fromRefund, formValues{"to": "merchant_bank", "reason": "联系不上买家"})
	require.Contains(t, approve("Merchant bank"), "WeChat has not confirmed it")
	inDoubt := queryOne[string](t, d, `SELECT number FROM redirections WHERE status = 'sending'`)
	require.Contains(t, proposer.submit(fromRefund, card).alert(), "redirection "+inDoubt+" of this refund is still open")
	require.Contains(t, proposer.do(actionPath("redirections", "query", inDoubt), nil).marked("role", "status"), "WeChat has not confirmed it")
	must(d.Sandbox.Advance(ctx, 2*time.Minute))
	require.Contains(t, proposer.do(actionPath("redirections", "abandon", inDoubt), withReason).marked("role", "status"), "It was abandoned")
	require.NoError(t, d.Sandbox.ClearFaults(ctx))

	require.NoError(t, d.Orders.FollowPayment(ctx, atChannel.Payment, "test"))
	proposer.do(actionPath("order-refunds", "redirect", refund.Record.Number), card)
	require.Contains(t, approve("China Merchants Bank ****0403"), "the money has yet to arrive")
	must(d.Sandbox.Advance(ctx, time.Minute))
	require.Contains(t, textOf(proposer.open("/order-refunds/" + refund.Record.Number).all("main")[0]), "The money has reached the buyer's card")
	theirs, err := d.Sandbox.Refund(ctx, atChannel.Number)
	require.NoError(t, err)
	require.Equal(t, "6225880123450403", theirs.Redirection.CardNumber)
	require.Zero(t, queryOne[int](t, d, `SELECT COUNT(*) FROM approvals WHERE sealed_destination <> ''`))

	// Nobody can declare alone that a buyer has been paid what the merchant got.
	must(d.Sandbox.AddFault(ctx, sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.MakeAbnormal, Channel: channel.WeChat}))
	refund, err = d.Orders.Refund(ctx, shop, order.OrderRefundRequest{Order: sold, Reference: "held", Amount: 100, BorneBy: "supplier"})
	require.NoError(t, err)
	must(d.Sandbox.Advance(ctx, time.Minute))
	proposer.do(actionPath("refunds", "redirect", refund.Record.ChannelRefund), formValues{"to": "merchant_bank", "reason": "联系不上买家"})
	approver.do(actionPath("approvals", "approve-redirection", queryOne[string](t, d, openApproval)), nil)
	must(d.Sandbox.Advance(ctx, time.Minute))
	owed := queryOne[string](t, d, `SELECT number FROM discrepancies WHERE record = $1 AND owed = 100`, refund.Record.ChannelRefund)
	proposer.do(actionPath("discrepancies", "dismiss", owed), formValues{"reason": "团长已转账，回单 7"})
	approver.do(actionPath("corrections", "approve", queryOne[string](t, d, `SELECT number FROM corrections WHERE discrepancy = $1`, owed)), nil)
	require.Equal(t, "dismissed", queryOne[string](t, d, `SELECT status FROM discrepancies WHERE number = $1`, owed))
}

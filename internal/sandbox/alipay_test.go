package sandbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func TestAlipayTradeExistsOnlyOnceItIsScanned(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		for i, app := range []sandbox.AlipayApp{r.keys.Alipay, r.keys.AlipayKeyMode} {
			a, number := alipay{app, r}, fmt.Sprint("A", i)
			a.create(number, "10.00")
			r.has(a.query(number), "code", "40004", "sub_code", "ACQ.TRADE_NOT_EXIST")
			r.has(a.call("trade.close", `{"out_trade_no":%q}`, number), "sub_code", "ACQ.TRADE_NOT_EXIST")
			_, err := r.Scan(r.ctx, number)
			require.NoError(t, err)
			r.has(a.query(number), "trade_status", "WAIT_BUYER_PAY")

			require.True(t, r.pay(number, sandbox.Paying{Coupon: 100})[0].Accepted)
			notice := a.notice()
			require.Equal(t, app.SellerID, notice.Get("seller_id"))
			require.JSONEq(t, `[{"amount":"9.00","fundChannel":"ALIPAYACCOUNT"},{"amount":"1.00","fundChannel":"DISCOUNT"}]`, notice.Get("fund_bill_list"))
			r.has(a.query(number), "trade_status", "TRADE_SUCCESS", "total_amount", "10.00", "receipt_amount", "10.00")
			r.has(a.call("trade.close", `{"out_trade_no":%q}`, number), "sub_code", "ACQ.TRADE_STATUS_ERROR")
			require.EqualValues(t, 994, r.gain(app.SellerID, sandbox.BasicPurse))
		}
	})
}

func TestAlipayRefusesWrongCredentials(t *testing.T) {
	each(t, func(_ *testing.T, r *rig) {
		wrongKey, noCertificate, oneRoot := r.alipay(), r.alipay(), r.alipay()
		wrongKey.PrivateKey, noCertificate.AppCertificate, oneRoot.RootCertificates = r.keys.AlipayKeyMode.PrivateKey, "", oneRoot.AlipayCertificate
		r.has(wrongKey.query("A1"), "code", "40002", "sub_code", "isv.invalid-signature")
		r.has(noCertificate.query("A1"), "code", "40001")
		r.has(oneRoot.query("A1"), "sub_code", "isv.invalid-alipay-root-cert-sn")
		r.has(alipay{r.keys.AlipayKeyMode, r}.transfer("T1", "1.00"), "code", "40001")
	})
}

func TestAlipayHearsOfACheckoutWhenTheBuyerOpensIt(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		a := r.alipay()
		order := func(method, number, product string) string {
			return a.form(method, fmt.Sprintf(`{"out_trade_no":%q,"total_amount":"1.00","subject":"何?","product_code":%q,"timeout_express":"5m"}`, number, product))
		}
		r.checkout["PAGE"] = "https://gateway.example/gateway.do?" + order("trade.page.pay", "PAGE", "FAST_INSTANT_TRADE_PAY")
		r.checkout["APP"] = order("trade.app.pay", "APP", "QUICK_MSECURITY_PAY")
		r.checkout["FORGED"] = strings.Replace(order("trade.app.pay", "FORGED", "QUICK_MSECURITY_PAY"), "1.00", "0.01", 1)
		for _, number := range []string{"PAGE", "APP"} {
			r.has(a.query(number), "sub_code", "ACQ.TRADE_NOT_EXIST")
			r.pay(number, sandbox.Paying{})
			require.Equal(t, "1.00", a.notice().Get("total_amount"))
		}
		_, err := r.Pay(r.ctx, "FORGED", sandbox.Paying{})
		require.Equal(t, "checkout_refused", fault.Code(err))
		_, err = r.Pay(r.ctx, "UNKNOWN", sandbox.Paying{})
		require.Equal(t, "not_found", fault.Code(err))

		visit, err := http.NewRequestWithContext(r.ctx, http.MethodGet, r.wire+sandbox.AlipayGateway+"?"+order("trade.wap.pay", "WAP", "QUICK_WAP_WAY"), nil)
		require.NoError(t, err)
		page, err := send(visit)
		require.NoError(t, err)
		require.Contains(t, string(page.body), "¥1.00")
		r.has(a.query("WAP"), "trade_status", "WAIT_BUYER_PAY")
		r.advance(5 * time.Minute)
		r.has(a.query("WAP"), "trade_status", "TRADE_CLOSED", "send_pay_date", "")
	})
}

func TestAlipayRefundsCarryARunningTotal(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		a := r.alipay()
		a.create("A1", "10.00")
		r.pay("A1", quietly)
		r.has(a.refund("R1", "3"), "fund_change", "Y", "refund_fee", "3.00")
		r.has(a.refund("R1", "3.00"), "fund_change", "N")
		r.has(a.refund("R1", "4"), "sub_code", "ACQ.DISCORDANT_REPEAT_REQUEST")
		r.has(a.refund("R2", "7.01"), "sub_code", "ACQ.REASON_TRADE_REFUND_FEE_ERR")
		r.has(a.refund("R2", "0.001"), "sub_code", "ACQ.INVALID_PARAMETER")
		r.has(a.queryRefund("A1", "R2"), "code", "10000", "refund_status", "")
		r.advance(time.Minute)
		notice := a.notice()
		require.Equal(t, []string{"TRADE_SUCCESS", "R1", "3.00"}, []string{notice.Get("trade_status"), notice.Get("out_biz_no"), notice.Get("refund_fee")})

		r.script(sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.Fail})
		for range 2 {
			r.has(a.refund("R2", "7"), "sub_code", "ACQ.TRADE_NOT_ALLOW_REFUND")
		}
		r.has(a.refund("R3", "7"), "fund_change", "Y", "refund_fee", "10.00")
		r.has(a.queryRefund("A1", "R3"), "refund_status", "REFUND_SUCCESS", "refund_amount", "7.00")
		r.has(a.query("A1"), "trade_status", "TRADE_CLOSED")
		require.EqualValues(t, -6, r.gain(a.SellerID, sandbox.BasicPurse), "Alipay keeps the fee")

		r.advance(time.Hour)
		require.Empty(t, r.inbox.take(), "a full refund is notified only on request")
		callbacks, err := r.Callbacks(r.ctx, "R3")
		require.NoError(t, err)
		_, err = r.Resend(r.ctx, callbacks[0].ID, sandbox.Sending{})
		require.NoError(t, err)
		require.Equal(t, "TRADE_CLOSED", a.notice().Get("trade_status"))
	})
}

func TestStaleAlipayNoticesLeaveTheTradePaid(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		a := r.alipay()
		a.create("A1", "10.00")
		_, err := r.Notify(r.ctx, "A1", sandbox.Notice{Says: sandbox.Finished})
		require.Equal(t, "not_paid", fault.Code(err))

		r.pay("A1", sandbox.Paying{Sending: sandbox.Sending{Effect: sandbox.GBK}})
		notice := a.notice()
		require.Equal(t, "GBK", notice.Get("charset"))
		require.Equal(t, "\xc6\xbb\xb9\xfb,\xd2\xbb\xcf\xe4", notice.Get("subject"))

		for says, word := range map[sandbox.Status]string{sandbox.Waiting: "WAIT_BUYER_PAY", sandbox.Closed: "TRADE_CLOSED", sandbox.Finished: "TRADE_FINISHED"} {
			_, err := r.Notify(r.ctx, "A1", sandbox.Notice{Says: says})
			require.NoError(t, err)
			notice := a.notice()
			require.Equal(t, word, notice.Get("trade_status"))
			require.Equal(t, says == sandbox.Finished, notice.Has("gmt_payment"))
		}
		r.has(a.query("A1"), "trade_status", "TRADE_SUCCESS")
		r.advance(365 * 24 * time.Hour)
		r.has(a.query("A1"), "trade_status", "TRADE_FINISHED")
		r.has(a.refund("R1", "1"), "sub_code", "ACQ.TRADE_HAS_FINISHED")
	})
}

func TestAlipayTransferPaysOnce(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		a := r.alipay()
		r.has(a.queryTransfer("T1"), "sub_code", "ORDER_NOT_EXIST")
		r.script(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.ExecuteThenError})
		r.has(a.transfer("T1", "5.00"), "code", "20000")
		r.has(a.queryTransfer("T1"), "status", "SUCCESS", "trans_amount", "5.00")
		r.has(a.transfer("T1", "5.00"), "status", "SUCCESS")
		r.has(a.transfer("T1", "6.00"), "sub_code", "PAYMENT_INFO_INCONSISTENCY")
		r.has(a.transfer("T2", "50000.01"), "sub_code", "EXCEED_LIMIT_SM_AMOUNT")

		r.script(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.Hold})
		r.has(a.transfer("T2", "1.00"), "status", "DEALING")
		_, err := r.ResolveTransfer(r.ctx, "T2", sandbox.TransferEnding{Status: sandbox.Failed, Reason: "PAYEE_ACC_OCUPIED"})
		require.NoError(t, err)
		r.has(a.queryTransfer("T2"), "status", "FAIL", "error_code", "PAYEE_ACC_OCUPIED")
		require.EqualValues(t, -500, r.gain(a.SellerID, sandbox.BasicPurse))
	})
}

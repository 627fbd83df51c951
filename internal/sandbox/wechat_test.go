package sandbox_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func TestWeChatPaymentIsSignedByTheKeyThatWasAskedFor(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w := r.weChat()
		require.Equal(t, w.PlatformCertificate, w.decrypt(w.call("/v3/certificates", "").Get("data.0.encrypt_certificate")))

		for i, serial := range []string{w.PlatformSerial, w.PublicKeyID} {
			w.serial = serial
			number := fmt.Sprint("ORDER", i)
			r.has(w.query(number), "code", "ORDER_NOT_EXIST")
			w.create(number, 1250, "")
			r.has(w.query(number), "trade_state", "NOTPAY", "transaction_id", "", "amount", "")
			require.Equal(t, serial, w.send("/v3/certificates", "").header.Get("Wechatpay-Serial"))

			r.pay(number, sandbox.Paying{})
			require.Equal(t, serial, r.callback().header.Get("Wechatpay-Serial"))
			r.pay(number, sandbox.Paying{})
			event, content := w.notice()
			require.Equal(t, "TRANSACTION.SUCCESS", event)
			r.has(content, "trade_state", "SUCCESS", "amount.total", "1250", "mchid", w.MerchantID, "appid", w.AppID)
			require.Equal(t, 1, r.moved(number))
		}
		require.EqualValues(t, 2*(1250-8), r.gain(w.MerchantID, sandbox.BasicPurse), "a fee of 7.5 fen rounds up")
	})
}

func TestWeChatRefusesWhatBreaksItsRules(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w := r.weChat()
		w.create("TAKEN1", 100, "")
		w.create("TAKEN1", 100, "")
		const native = "/v3/pay/transactions/native"
		for _, c := range []struct{ path, body, code string }{
			{native, w.order("TAKEN1", 101, ""), "OUT_TRADE_NO_USED"},
			{"/v3/pay/transactions/app", w.order("TAKEN1", 100, ""), "OUT_TRADE_NO_USED"},
			{native, w.order("SHORT", 100, ""), "PARAM_ERROR"},
			{native, w.order("ORDER1", 0, ""), "PARAM_ERROR"},
			{native, w.order("ORDER1", 100, `,"goods_tag":null`), "PARAM_ERROR"},
			{native, w.order("ORDER1", 100, `,"description":"\ud83c\udf4e"`), "PARAM_ERROR"},
			{native, w.order("ORDER1", 100, `,"notify_url":"https://shop.example/n?a=1"`), "PARAM_ERROR"},
			{native, w.order("ORDER1", 100, `,"time_expire":"2040-01-01T00:00:00.5+08:00"`), "PARAM_ERROR"},
			{native, w.order("ORDER1", 100, `,"appid":"wx0"`), "APPID_MCHID_NOT_MATCH"},
			{"/v3/pay/transactions/jsapi", w.order("ORDER1", 100, ""), "PARAM_ERROR"},
			{"/v3/pay/transactions/h5", w.order("ORDER1", 100, ""), "PARAM_ERROR"},
			{"/v3/pay/partner/transactions/native", w.order("ORDER1", 100, ""), "NO_AUTH"},
			{refundsPath, refundBody("TAKEN1", "R1", 100, 100, ""), "INVALID_REQUEST"},
			{refundsPath, refundBody("TAKEN1", "R1", -1, 100, ""), "PARAM_ERROR"},
			{refundsPath, refundBody("NOSUCH", "R1", 1, 100, ""), "RESOURCE_NOT_EXISTS"},
			{transfersPath, w.transferBody("T_1", 100, ""), "PARAM_ERROR"},
			{transfersPath, w.transferBody("T1", 9, ""), "PARAM_ERROR"},
			{transfersPath, w.transferBody("T1", 200_01, ""), "INVALID_REQUEST"},
			{transfersPath, w.transferBody("T1", 100, `,"transfer_scene_id":"1005"`), "PARAM_ERROR"},
			{transfersPath, w.transferBody("T1", 100, `,"user_name":"张三"`), "PARAM_ERROR"},
		} {
			require.Equal(t, c.code, w.call(c.path, c.body).Get("code").Str, c.body)
		}

		stale, wrongKey, wrongSerial := w, w, w
		stale.skew, wrongKey.PrivateKey, wrongSerial.Serial = -6*time.Minute, r.keys.WeChatPlatform.PrivateKey, w.PlatformSerial
		for _, caller := range []weChat{stale, wrongKey, wrongSerial} {
			require.Equal(t, http.StatusUnauthorized, caller.send("/v3/certificates", "").status)
		}
	})
}

func TestWeChatOrderExpiresLongBeforeItCloses(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w := r.weChat()
		w.create("ORDER1", 100, `,"time_expire":"2020-01-01T00:00:00+08:00"`) // raised to a minute from now
		w.create("ORDER2", 100, "")
		closing := fmt.Sprintf(`{"mchid":%q}`, w.MerchantID)
		closed := w.send("/v3/pay/transactions/out-trade-no/ORDER2/close", closing)
		require.Equal(t, http.StatusNoContent, closed.status)
		require.True(t, w.signed(closed))
		r.has(w.query("ORDER2"), "trade_state", "CLOSED")

		r.advance(time.Minute)
		_, err := r.Pay(r.ctx, "ORDER1", sandbox.Paying{})
		require.Equal(t, "payment_closed", fault.Code(err))
		r.has(w.query("ORDER1"), "trade_state", "NOTPAY")
		r.advance(7 * 24 * time.Hour)
		r.has(w.query("ORDER1"), "trade_state", "CLOSED")

		r.pay("ORDER1", sandbox.Paying{Late: true, Amount: 90})
		r.has(w.query("ORDER1"), "trade_state", "SUCCESS", "amount.total", "90")
		r.has(w.call("/v3/pay/transactions/out-trade-no/ORDER1/close", closing), "code", "ORDERPAID")
	})
}

func TestWeChatRefundsInPartsReturnAllOfFeeAndCoupon(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w := r.weChat()
		w.create("ORDER1", 1000, "")
		r.pay("ORDER1", sandbox.Paying{Sending: quietly.Sending, Coupon: 100, MerchantCoupon: true})
		r.has(w.query("ORDER1"), "amount.total", "1000", "amount.payer_total", "900", "promotion_detail.0.type", "NOCASH")
		require.EqualValues(t, 900-5, r.gain(w.MerchantID, sandbox.BasicPurse))

		r.has(w.refund("R1", 600), "status", "PROCESSING", "amount.payer_refund", "540", "amount.refund_fee", "3")
		r.has(w.refund("R1", 600), "status", "PROCESSING")
		r.has(w.refund("R1", 100), "code", "INVALID_REQUEST")
		r.has(w.refund("R2", 600), "code", "INVALID_REQUEST")
		r.has(w.refund("R2", 400), "code", "FREQUENCY_LIMITED")
		r.has(w.call(refundsPath+"/R2", ""), "code", "RESOURCE_NOT_EXISTS")
		r.has(w.call(refundsPath+"/R1", ""), "status", "SUCCESS")
		r.has(w.query("ORDER1"), "trade_state", "REFUND")
		require.Empty(t, r.inbox.take())

		r.advance(time.Minute)
		event, content := w.notice()
		require.Equal(t, "REFUND.SUCCESS", event)
		r.has(content, "refund_status", "SUCCESS", "status", "", "amount.refund", "600", "out_trade_no", "ORDER1")

		r.has(w.refund("R2", 400), "status", "PROCESSING")
		require.Zero(t, r.gain(w.MerchantID, sandbox.BasicPurse))
		require.Equal(t, 1, r.moved("R1"))
	})
}

func TestWeChatRefundEndsAsScripted(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w := r.weChat()
		w.create("ORDER1", 1000, "")
		r.pay("ORDER1", quietly)
		refund := func(number string, effect sandbox.Effect) {
			r.script(sandbox.Fault{Operation: sandbox.OpRefund, Number: "ORDER1", Effect: effect})
			r.has(w.refund(number, 500), "status", "PROCESSING")
			r.advance(time.Minute)
		}

		refund("R1", sandbox.Fail)
		event, _ := w.notice()
		require.Equal(t, "REFUND.CLOSED", event)
		require.EqualValues(t, 994, r.gain(w.MerchantID, sandbox.BasicPurse))

		refund("R2", sandbox.MakeAbnormal)
		event, _ = w.notice()
		require.Equal(t, "REFUND.ABNORMAL", event)
		_, err := r.ResolveRefund(r.ctx, "R2", sandbox.RefundEnding{Status: sandbox.Succeeded, ToMerchant: true})
		require.NoError(t, err)
		_, content := w.notice()
		r.has(content, "refund_status", "SUCCESS", "user_received_account", "商户结算银行账户")
		_, err = r.ResolveRefund(r.ctx, "R2", sandbox.RefundEnding{Status: sandbox.Failed})
		require.Equal(t, "already_resolved", fault.Code(err))

		refund("R3", sandbox.Hold)
		r.has(w.call(refundsPath+"/R3", ""), "status", "PROCESSING")
		require.Empty(t, r.inbox.take())
		require.Zero(t, r.gain(w.MerchantID, sandbox.BasicPurse))
	})
}

func TestSharedOrderIsFrozenAtItsSubMerchant(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w := weChat{WeChatMerchant: r.keys.WeChatPlatform, r: r}
		const sub = "1900000777"
		parties := fmt.Sprintf(`,"sp_appid":%q,"sp_mchid":%q,"sub_mchid":%q`, w.AppID, w.MerchantID, sub)
		create := func() string {
			order := w.order("ORDER1", 1000, parties+`,"settle_info":{"profit_sharing":true}`)
			return w.call("/v3/pay/partner/transactions/native", order).Get("code").Str
		}
		frozen := func() int {
			account, err := r.Account(r.ctx, sub, sandbox.BasicPurse)
			require.NoError(t, err)
			return int(account.Frozen)
		}
		require.Equal(t, "MCH_NOT_EXISTS", create())
		_, err := r.EnrolSubMerchant(r.ctx, sub)
		require.NoError(t, err)
		require.Empty(t, create())
		r.pay("ORDER1", sandbox.Paying{})
		_, content := w.notice()
		r.has(content, "sp_mchid", w.MerchantID, "sub_mchid", sub, "mchid", "")
		require.Equal(t, 994, frozen())

		_, err = r.Withdraw(r.ctx, sub, sandbox.BasicPurse, sandbox.OpeningBalance+1)
		require.Equal(t, "insufficient_funds", fault.Code(err))
		_, err = r.Withdraw(r.ctx, sub, sandbox.BasicPurse, sandbox.OpeningBalance)
		require.NoError(t, err)
		r.has(w.call("/v3/ecommerce/refunds/apply", refundBody("ORDER1", "R1", 500, 1000, parties)), "out_refund_no", "R1", "status", "")
		r.has(w.call("/v3/ecommerce/refunds/out-refund-no/R1?sub_mchid="+sub, ""), "status", "SUCCESS")
		r.advance(179 * 24 * time.Hour)
		require.Equal(t, 497, frozen())
		r.advance(24 * time.Hour)
		require.Zero(t, frozen())
	})
}

func TestWeChatTransferWaitsForItsPayee(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w := r.weChat()
		for _, number := range []string{"T1", "T1", "T2", "T3"} {
			reply := w.transfer(number, 100)
			r.has(reply, "state", "WAIT_USER_CONFIRM")
			require.NotEmpty(t, reply.Get("package_info").Str)
		}
		r.has(w.transfer("T1", 101), "code", "ALREADY_EXISTS")
		require.EqualValues(t, -300, r.gain(w.MerchantID, sandbox.OperationPurse))

		_, err := r.ResolveTransfer(r.ctx, "T1", sandbox.TransferEnding{})
		require.NoError(t, err)
		event, content := w.notice()
		require.Equal(t, "MCHTRANSFER.BILL.FINISHED", event)
		r.has(content, "state", "SUCCESS", "mch_id", w.MerchantID, "transfer_amount", "100", "fail_reason", "")

		r.has(w.call(transfersPath+"/out-bill-no/T3/cancel", "{}"), "state", "CANCELING")
		r.advance(24 * time.Hour)
		r.has(w.queryTransfer("T2"), "state", "FAIL", "fail_reason", "OVERDUE_CLOSE")
		r.has(w.queryTransfer("T3"), "state", "CANCELLED")
		require.EqualValues(t, -100, r.gain(w.MerchantID, sandbox.OperationPurse))

		r.advance(30 * 24 * time.Hour)
		r.has(w.queryTransfer("T1"), "code", "NOT_FOUND")
		r.has(w.transfer("T1", 100), "code", "ALREADY_EXISTS")
	})
}

func TestLargeWeChatTransferNeedsFundsAndAnEncryptedName(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w := r.weChat()
		rules, err := r.Rules(r.ctx)
		require.NoError(t, err)
		rules.WechatTransferMax = 2_000_00
		require.NoError(t, r.SetRules(r.ctx, rules))
		r.has(w.transfer("T1", 2_000_00), "code", "PARAM_ERROR")

		sealed, err := rsa.EncryptOAEP(sha1.New(), rand.Reader, publicKey(t, w.PublicKey), []byte("张三"), nil)
		require.NoError(t, err)
		body := w.transferBody("T1", 2_000_00, fmt.Sprintf(`,"user_name":%q`, base64.StdEncoding.EncodeToString(sealed)))
		w.serial = w.PlatformSerial
		r.has(w.call(transfersPath, body), "code", "PARAM_ERROR")

		w.serial = w.PublicKeyID
		_, err = r.Withdraw(r.ctx, w.MerchantID, sandbox.OperationPurse, sandbox.OpeningBalance)
		require.NoError(t, err)
		r.has(w.call(transfersPath, body), "code", "NOT_ENOUGH")
		_, err = r.TopUp(r.ctx, w.MerchantID, sandbox.OperationPurse, 3_000_00)
		require.NoError(t, err)
		r.has(w.call(transfersPath, body), "state", "WAIT_USER_CONFIRM")
		transfer, err := r.Transfer(r.ctx, "T1")
		require.NoError(t, err)
		require.Equal(t, "张三", transfer.PayeeName)

		r.has(w.transfer("T2", 10), "code", "INVALID_REQUEST") // the payee's day is full
	})
}

package alipay

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// paidText is a callback as Alipay signs it. The subject is 草莓 in GBK.
const paidText = `app_id=2021000000000001&charset=GBK&fund_bill_list=[{"amount":"9.00","fundChannel":"ALIPAYACCOUNT"}]` +
	"&gmt_payment=2026-01-01 08:00:00&notify_type=trade_status_sync&out_trade_no=P1&receipt_amount=9.00&seller_id=2088000000000001" +
	"&subject=\xb2\xdd\xdd\xae+1%&total_amount=10.00&trade_no=42&trade_status=TRADE_SUCCESS"

// callback signs the pairs of text, and sends them with a tail that is not signed.
func callback(text, tail string) *http.Request {
	pairs := strings.Split(text, "&")
	slices.Sort(pairs)
	form := url.Values{"sign": {gatewayKey.Signature(strings.Join(pairs, "&"))}, "sign_type": {"RSA2"}}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		form.Set(name, value)
	}
	return httptest.NewRequest(http.MethodPost, "/notices/alipay?shop=1&total_amount=99", strings.NewReader(form.Encode()+tail))
}

func edited(replacements ...string) *http.Request {
	return callback(strings.NewReplacer(replacements...).Replace(paidText), "")
}

func TestCallbackVerifiesOverTheBytesThatCame(t *testing.T) {
	client := scripted(t, http.NotFound)
	for name, request := range map[string]*http.Request{
		"plain":                callback(paidText, ""),
		"nothing refunded":     callback(paidText+"&refund_fee=0.00&out_biz_no=B1", ""),
		"empty field signed":   callback(paidText+"&body=", ""),
		"empty field unsigned": callback(paidText, "&body="),
		"serial signed":        callback(paidText+"&alipay_cert_sn=abc", ""),
		"serial unsigned":      callback(paidText, "&alipay_cert_sn=abc"),
	} {
		got, err := client.ReadCallback(request)
		require.NoError(t, err, name)
		require.Equal(t, channel.Succeeded, got.Payment.State, name)
		require.EqualValues(t, 1000, got.Payment.Amount, name)
	}
}

func TestClosedTradeWasPaidOnlyIfTheCallbackShowsIt(t *testing.T) {
	client := scripted(t, http.NotFound)
	for request, want := range map[*http.Request]channel.State{
		edited("TRADE_SUCCESS", "TRADE_FINISHED"):                              channel.Succeeded,
		edited("TRADE_SUCCESS", "TRADE_CLOSED"):                                channel.Succeeded,
		edited("TRADE_SUCCESS", "TRADE_CLOSED", "gmt_payment", "gmt_close"):    channel.Closed,
		edited("TRADE_SUCCESS", "WAIT_BUYER_PAY", "gmt_payment", "gmt_create"): channel.Pending,
	} {
		got, err := client.ReadCallback(request)
		require.NoError(t, err)
		require.Equal(t, want, got.Payment.State)
	}
}

func TestCallbackOfARefundHasNothingToBook(t *testing.T) {
	client := scripted(t, http.NotFound)
	for _, field := range []string{"&refund_fee=3.00", "&out_biz_no=R1", "&gmt_refund=2026-01-02 08:00:00.123"} {
		got, err := client.ReadCallback(callback(paidText+field, ""))
		require.NoError(t, err)
		require.Zero(t, got, field)
	}
}

func TestBadCallbackIsRefused(t *testing.T) {
	client := scripted(t, http.NotFound)
	for request, want := range map[*http.Request]string{
		callback(paidText, "&refund_fee=1.00"):         "BAD_SIGNATURE",
		callback(paidText, "&total_amount=99.00"):      "twice",
		callback(paidText, "&a=%zz"):                   "invalid URL escape",
		edited("2021000000000001", "2021000000000002"): "app_id",
		edited("2088000000000001", "2088000000000002"): "seller_id",
		edited("10.00", "-10.00"):                      "MALFORMED",
		callback(paidText+"&trans_currency=USD", ""):   "trans_currency",
		httptest.NewRequest(http.MethodPost, "/", nil): "BAD_SIGNATURE",
	} {
		got, err := client.ReadCallback(request)
		require.ErrorContains(t, err, want)
		require.Zero(t, got)
	}
}

func TestOnlyATakenCallbackIsAnsweredWithSuccess(t *testing.T) {
	for status, want := range map[int]string{200: "success", 400: "fail", 503: "fail"} {
		w := httptest.NewRecorder()
		scripted(t, http.NotFound).AnswerCallback(w, status)
		require.Equal(t, status, w.Code)
		require.Equal(t, want, w.Body.String())
	}
}

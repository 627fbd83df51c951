package wechat

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/keytest"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

func paidCallback(t *testing.T) string {
	return envelope("TRANSACTION.SUCCESS", encrypt(t, "transaction", paid))
}

func TestCallbackVerifiesUnderEitherKindOfKey(t *testing.T) {
	client := scripted(t, http.NotFound, func(c *Config) { c.PlatformCertificates = otherKey.Certificate("w", 0x0C, keytest.Year) })
	for _, request := range []*http.Request{callback(paidCallback(t)), callbackBy(otherKey, "0C", time.Now(), paidCallback(t))} {
		got, err := client.ReadCallback(request)
		require.NoError(t, err)
		require.Equal(t, channel.Succeeded, got.Payment.State)
	}
}

func TestBadCallbackIsRefused(t *testing.T) {
	good := paidCallback(t)
	probe := callback(good)
	probe.Header.Set("Wechatpay-Signature", "WECHATPAY/SIGNTEST/abc==")
	foreign := func(event, kind, plain string) *http.Request {
		return callback(envelope(event, encrypt(t, kind, plain)))
	}
	client := scripted(t, http.NotFound)
	for name, c := range map[string]struct {
		request *http.Request
		code    string
	}{
		"probe":            {probe, "BAD_SIGNATURE"},
		"another key":      {callbackBy(otherKey, testKeyID, time.Now(), good), "BAD_SIGNATURE"},
		"replayed":         {callbackBy(wechatKey, testKeyID, time.Now().Add(-6*time.Minute), good), "BAD_SIGNATURE"},
		"v2 XML":           {httptest.NewRequest(http.MethodPost, "/", strings.NewReader("<xml/>")), "BAD_SIGNATURE"},
		"too long":         {callback(good + strings.Repeat(" ", wire.MaxMessage)), "too large"},
		"no resource":      {callback(`{}`), "MALFORMED"},
		"short nonce":      {callback(strings.Replace(good, "123456789012", "123", 1)), "MALFORMED"},
		"wrong APIv3 key":  {callback(strings.Replace(good, "123456789012", "123456789013", 1)), "api_v3_key"},
		"another app":      {foreign("TRANSACTION.SUCCESS", "transaction", strings.Replace(paid, "wx01", "wx02", 1)), "MISMATCH"},
		"another's refund": {foreign("REFUND.CLOSED", "refund", `{"mchid":"2","out_refund_no":"R1","refund_status":"CLOSED"}`), "MISMATCH"},
		"another's payout": {foreign("MCHTRANSFER.BILL.FINISHED", "mch_payment", `{"mch_id":"2","out_bill_no":"T1","state":"FAIL"}`), "MISMATCH"},
		"reply's field":    {foreign("REFUND.CLOSED", "refund", `{"mchid":"1900000001","out_refund_no":"R1","status":"CLOSED"}`), "MALFORMED"},
	} {
		got, err := client.ReadCallback(c.request)
		require.ErrorContains(t, err, c.code, name)
		require.Zero(t, got, name)
	}
}

func TestShareReceivedIsNoPayment(t *testing.T) {
	got, err := scripted(t, http.NotFound).ReadCallback(callback(envelope("TRANSACTION.SUCCESS", encrypt(t, "profitsharing", paid))))
	require.NoError(t, err)
	require.Zero(t, got)
}

func TestOnlyATakenCallbackIsAnsweredWithSuccess(t *testing.T) {
	client := scripted(t, http.NotFound)
	for status, want := range map[int]int{200: 200, 202: 500, 401: 401, 503: 503} {
		w := httptest.NewRecorder()
		client.AnswerCallback(w, status)
		require.Equal(t, want, w.Code)
		require.Equal(t, status != 200, strings.Contains(w.Body.String(), `"FAIL"`))
	}
}

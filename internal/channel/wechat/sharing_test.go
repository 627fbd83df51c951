package wechat

import (
	"cmp"
	"crypto/rsa"
	"crypto/sha1"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

var testShare = channel.Share{
	Number: "S1", From: channel.SharedPayment{Number: "P00001", ChannelNumber: "42"},
	Lines: []channel.ShareLine{{Receiver: channel.Receiver{Type: channel.Person, Account: "o1", Name: "张三"}, Amount: 100}},
}

const sharedOrder = `{"transaction_id":"42","out_order_no":"S1","order_id":"7","state":"FINISHED","receivers":[
	{"type":"MERCHANT_ID","account":"1900000001","amount":100,"result":"SUCCESS","detail_id":"8"},
	{"type":"PERSONAL_OPENID","account":"o1","amount":100,"result":"CLOSED","fail_reason":"NO_RELATION","detail_id":"9"}]}`

func TestReceiverNamesAreEncryptedUnderTheNamedKey(t *testing.T) {
	for _, subMerchant := range []string{"", "1900000009"} {
		var names, serials []string
		client := scripted(t, func(w http.ResponseWriter, r *http.Request) {
			var sent struct {
				receiverRequest
				Lines []shareLine `json:"receivers"`
			}
			_ = json.NewDecoder(r.Body).Decode(&sent)
			name, reply := sent.Name, `{"type":"PERSONAL_OPENID","account":"o1"}`
			for _, line := range sent.Lines {
				name, reply = cmp.Or(line.Name, line.ReceiverName), sharedOrder
			}
			names, serials = append(names, name), append(serials, r.Header.Get("Wechatpay-Serial"))
			signed(200, reply)(w, r)
		}, func(c *Config) { c.Partner = subMerchant != "" })

		share := testShare
		share.From.SubMerchant = subMerchant
		require.NoError(t, client.AddReceiver(t.Context(), share.From, share.Lines[0].Receiver))
		_, err := client.Share(t.Context(), share)
		require.NoError(t, err)
		require.Equal(t, []string{testKeyID, testKeyID}, serials)
		if subMerchant != "" {
			require.Empty(t, names[0], "收付通 takes a person's name only with the share")
			names = names[1:]
		}
		for _, encrypted := range names {
			ciphertext, err := base64.StdEncoding.DecodeString(encrypted)
			require.NoError(t, err)
			name, err := rsa.DecryptOAEP(sha1.New(), nil, wechatKey.PrivateKey, ciphertext, nil)
			require.NoError(t, err)
			require.Equal(t, "张三", string(name))
		}
	}
}

func TestShareIsJudgedByItsOwnReceiversLine(t *testing.T) {
	got, err := scripted(t, signed(200, sharedOrder)).QueryShare(t.Context(), testShare)
	require.NoError(t, err)
	require.Equal(t, testShare.ReportAll(channel.ShareResult{State: channel.Failed, ChannelNumber: "9", Reason: wire.Failure("NO_RELATION", "")}).Results, got.Results)
	require.Empty(t, got.Others)

	for from, to := range map[string]string{
		"PERSONAL_OPENID": "MERCHANT_ID", `"o1"`: `"o2"`, `"amount":100`: `"amount":99`, "S1": "S2", `"42"`: `"43"`, "CLOSED": "MAYBE",
	} {
		_, err := scripted(t, signed(200, strings.ReplaceAll(sharedOrder, from, to))).QueryShare(t.Context(), testShare)
		require.Error(t, err, to)
		require.Equal(t, channel.Unknown, channel.OutcomeOf(err), to)
	}
}

func TestShareRefusalIsClassified(t *testing.T) {
	for _, c := range []struct {
		reply         func(int, string) http.HandlerFunc
		status        int
		code, message string
		want          channel.Outcome
	}{
		{signed, 429, "FREQUENCY_LIMITED", "", channel.Throttled},
		{signed, 400, "INVALID_REQUEST", "订单处理中，请稍后重试", channel.Throttled},
		{signed, 400, "INVALID_REQUEST", "订单未结算", channel.Throttled},
		{signed, 400, "INVALID_REQUEST", "非分账订单不支持分账", channel.Rejected},
		{signed, 403, "NOT_ENOUGH", "分账金额不足", channel.Rejected},
		{signed, 403, "NO_AUTH", "", channel.Misconfigured},
		{signed, 500, "SYSTEM_ERROR", "请稍后重试", channel.Unknown},
		{unsigned, 403, "NOT_ENOUGH", "", channel.Unknown},
	} {
		client := scripted(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				signed(200, `{"transaction_id":"42","unsplit_amount":1}`)(w, r)
				return
			}
			c.reply(c.status, fmt.Sprintf(`{"code":%q,"message":%q}`, c.code, c.message))(w, r)
		})
		_, err := client.Share(t.Context(), testShare)
		require.ErrorContains(t, err, c.code)
		require.Equal(t, c.want, channel.OutcomeOf(err), err)
	}
}

func TestOnlyASignedRefusalRejectsAReceiver(t *testing.T) {
	const refusal = `{"code":"PARAM_ERROR"}`
	for want, reply := range map[channel.Outcome]http.HandlerFunc{channel.Rejected: signed(400, refusal), channel.Unknown: unsigned(400, refusal)} {
		err := scripted(t, reply).AddReceiver(t.Context(), testShare.From, testShare.Lines[0].Receiver)
		require.ErrorContains(t, err, "PARAM_ERROR")
		require.Equal(t, want, channel.OutcomeOf(err))
	}
}

func TestRefusedRepeatDoesNotHideTheFirstShare(t *testing.T) {
	got, err := scripted(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			signed(403, `{"code":"NOT_ENOUGH"}`)(w, r)
		case strings.HasSuffix(r.URL.Path, "/amounts"):
			signed(200, `{"transaction_id":"42","unsplit_amount":0}`)(w, r)
		default:
			signed(200, strings.Replace(sharedOrder, "CLOSED", "SUCCESS", 1))(w, r)
		}
	}).Share(t.Context(), testShare)
	require.NoError(t, err)
	require.Equal(t, channel.Succeeded, got.Results[0].State)
}

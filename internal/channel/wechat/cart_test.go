package wechat

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

var testCart = channel.Cart{Number: "C00001", Payments: []channel.Payment{
	{Number: "P00001", SubMerchant: "101", Method: channel.QR, Amount: 100, Description: "橙", Shared: true},
	{Number: "P00002", SubMerchant: "102", Method: channel.QR, Amount: 200, Description: "米", Shared: true, Subsidy: 30},
}}

func asPlatform(config *Config) { config.Partner = true }

func TestEachSubOrderDeclaresItsOwnSharingAndSubsidy(t *testing.T) {
	var sent struct {
		SubOrders json.RawMessage `json:"sub_orders"`
	}
	client := scripted(t, func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewDecoder(r.Body).Decode(&sent)
		signed(200, `{"code_url":"weixin://x"}`)(w, r)
	}, asPlatform)
	_, err := client.CreateCart(t.Context(), testCart)
	require.NoError(t, err)
	require.JSONEq(t, `[
		{"mchid":"1900000001","sub_mchid":"101","out_trade_no":"P00001","description":"橙","attach":"C00001",
			"amount":{"total_amount":100,"currency":"CNY"},"settle_info":{"profit_sharing":true}},
		{"mchid":"1900000001","sub_mchid":"102","out_trade_no":"P00002","description":"米","attach":"C00001",
			"amount":{"total_amount":200,"currency":"CNY"},"settle_info":{"profit_sharing":true,"subsidy_amount":30}}]`, string(sent.SubOrders))
}

func TestCartIsBelievedOnlyIfAllOfItIsOursAndInOneState(t *testing.T) {
	const good = `{"combine_appid":"wx01","combine_mchid":"1900000001","combine_out_trade_no":"C00001","sub_orders":[
		{"mchid":"1900000001","sub_mchid":"101","out_trade_no":"P00001","trade_state":"SUCCESS","transaction_id":"41","amount":{"total_amount":100}},
		{"mchid":"1900000001","sub_mchid":"102","out_trade_no":"P00002","trade_state":"REFUND","transaction_id":"42",
			"amount":{"total_amount":200,"payer_amount":150,"currency":"CNY"}}]}`
	read := func(record string) (queried channel.CartResult, queryErr, callbackErr error) {
		client := scripted(t, signed(200, record), asPlatform)
		queried, queryErr = client.QueryCart(t.Context(), testCart)
		notice, callbackErr := client.ReadCallback(callback(envelope("TRANSACTION.SUCCESS", encrypt(t, "transaction", record))))
		if callbackErr == nil {
			require.Equal(t, channel.Callback{Cart: &queried}, notice)
		}
		return queried, queryErr, callbackErr
	}
	result, queryErr, callbackErr := read(good)
	require.NoError(t, queryErr)
	require.NoError(t, callbackErr)
	require.Equal(t, channel.CartResult{Number: "C00001", State: channel.Succeeded, Payments: []channel.PaymentResult{
		{Number: "P00001", SubMerchant: "101", State: channel.Succeeded, ChannelNumber: "41", Amount: 100},
		{Number: "P00002", SubMerchant: "102", State: channel.Succeeded, ChannelNumber: "42", Amount: 200},
	}}, result)

	for right, wrong := range map[string]string{
		`"wx01"`:                         `"wx02"`,
		`"combine_mchid":"1900000001"`:   `"combine_mchid":"1900000009"`,
		`"1900000001","sub_mchid":"102"`: `"1900000009","sub_mchid":"102"`,
		`"REFUND"`:                       `"NOTPAY"`,
		`"CNY"`:                          `"USD"`,
		`"42"`:                           `""`,
		`"total_amount":200`:             `"total":200`,
	} {
		_, queryErr, callbackErr := read(strings.Replace(good, right, wrong, 1))
		require.Error(t, queryErr, wrong)
		require.Error(t, callbackErr, wrong)
		require.Equal(t, channel.Unknown, channel.OutcomeOf(queryErr), wrong)
	}
}

func TestEveryDocumentedCodeOfACartIsListed(t *testing.T) {
	var code string
	client := scripted(t, func(w http.ResponseWriter, r *http.Request) {
		unsigned(400, fmt.Sprintf(`{"code":%q,"message":"no"}`, code))(w, r)
	}, asPlatform, func(config *Config) {
		config.OnUnlistedCode = func(_ context.Context, got channel.UnlistedCode) { t.Errorf("unlisted: %+v", got) }
	})
	for _, code = range strings.Fields(`USERPAYING APPID_MCHID_NOT_MATCH MCH_NOT_EXISTS ORDER_CLOSED ACCOUNTERROR NOAUTH OUT_TRADE_NO_USED
		RULELIMIT TRADE_ERROR ORDERNOTEXIST FREQUENCY_LIMITED BANKERROR INVALID_TRANSACTIONID OPENID_MISMATCH SYSTEMERROR`) {
		require.ErrorContains(t, errorOf(client.CreateCart(t.Context(), testCart)), code)
		require.ErrorContains(t, client.CloseCart(t.Context(), testCart), code)
		result, err := client.QueryCart(t.Context(), testCart)
		require.Equal(t, code == "ORDER_CLOSED", result.State == channel.Closed, code)
		require.Equal(t, code == "ORDER_CLOSED", err == nil, code)
		require.Equal(t, code == "ORDERNOTEXIST", channel.OutcomeOf(err) == channel.NotFound, code)
	}
	code = "NOTENOUGH"
	require.ErrorContains(t, client.CloseCart(t.Context(), testCart), code)
}

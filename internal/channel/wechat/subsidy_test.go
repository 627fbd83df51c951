package wechat

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

var (
	testSubsidized    = channel.SharedPayment{ChannelNumber: "42", SubMerchant: "101"}
	testSubsidy       = channel.Subsidy{Number: "S1", From: testSubsidized, Amount: 10}
	testSubsidyReturn = channel.SubsidyReturn{Number: "B1", From: testSubsidized, RefundReceipt: "50", Amount: 10}
)

func scriptedPlatform(t *testing.T, handler http.HandlerFunc) *Client {
	return scripted(t, handler, func(config *Config) {
		config.Partner = true
		config.TransferScene = ""
		config.TransferReports = nil
	})
}

func TestReplyAboutAnotherSubsidyIsAMismatch(t *testing.T) {
	const reply = `{"sub_mchid":"101","transaction_id":"42","out_subsidy_no":"S1","out_order_no":"B1","refund_id":"50","amount":10,` +
		`"subsidy_id":"30","subsidy_refund_id":"31","result":"SUCCESS"}`
	for _, c := range []struct {
		old, changed       string
		subsidy, itsReturn bool // whether each is a mismatch
	}{
		{`"amount":10,`, `"amount":10,`, false, false},
		{`"amount":10,`, `"amount":11,`, true, true},
		{`"amount":10,`, ``, false, true}, // only a subsidy's page calls it optional
		{`"101"`, `"102"`, true, true},
		{`"42"`, `"43"`, true, true},
		{`"S1"`, `"S2"`, true, false},
		{`"B1"`, `"B2"`, false, true},
		{`"50"`, `"51"`, false, true},
	} {
		client := scriptedPlatform(t, signed(200, strings.Replace(reply, c.old, c.changed, 1)))
		result, err := client.Subsidize(t.Context(), testSubsidy)
		require.Equal(t, c.subsidy, channel.IsMismatch(err), c)
		require.Equal(t, !c.subsidy, result == channel.ShareResult{State: channel.Succeeded, ChannelNumber: "30"}, c)
		result, err = client.ReturnSubsidy(t.Context(), testSubsidyReturn)
		require.Equal(t, c.itsReturn, channel.IsMismatch(err), c)
		require.Equal(t, !c.itsReturn, result == channel.ShareResult{State: channel.Succeeded, ChannelNumber: "31"}, c)
	}
}

func TestRefusalOfASubsidyCountsOnlyIfSigned(t *testing.T) {
	for _, c := range []struct {
		code, message string
		want          channel.Outcome
	}{
		{"NOT_ENOUGH", "", channel.NeedsFunds},
		{"NO_AUTH", "", channel.Misconfigured},
		{"FREQUENCY_LIMITED", "", channel.Throttled},
		{"ORDER_NOT_EXIST", "", channel.Rejected},
		{"INVALID_REQUEST", "无分账权限，不能进行补差", channel.Misconfigured},
		{"INVALID_REQUEST", "小程序交易被冻结", channel.Throttled},
		{"INVALID_REQUEST", "该笔订单还未完成结算", channel.Throttled},
		{"INVALID_REQUEST", "该笔订单已经补差过了", channel.Exists},
		{"INVALID_REQUEST", "超过最大重试周期", channel.Rejected},
		{"SYSTEM_ERROR", "", channel.Unknown},
	} {
		body := fmt.Sprintf(`{"code":%q,"message":%q}`, c.code, c.message)
		_, err := scriptedPlatform(t, signed(400, body)).Subsidize(t.Context(), testSubsidy)
		require.Equal(t, c.want, channel.OutcomeOf(err), body)
		_, err = scriptedPlatform(t, unsigned(400, body)).Subsidize(t.Context(), testSubsidy)
		require.Equal(t, channel.Unknown, channel.OutcomeOf(err), body)
	}
}

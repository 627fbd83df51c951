package console

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func TestOnlyAResultFromTheChannelIsASuccess(t *testing.T) {
	silence := reason.Text("timeout")
	for _, c := range []struct {
		header                           payment.Header
		query, closing, refund, transfer user.Outcome
	}{
		{payment.Header{Status: payment.Created}, user.Waiting, user.Waiting, user.Waiting, user.Waiting},
		{payment.Header{Status: payment.Processing, Accepted: true}, user.Waiting, user.Waiting, user.Waiting, user.Waiting},
		{payment.Header{Status: payment.Processing, LastError: silence}, user.Waiting, user.Waiting, user.Waiting, user.Waiting},
		{payment.Header{Status: payment.Succeeded}, user.Succeeded, user.Refused, user.Succeeded, user.Succeeded},
		{payment.Header{Status: payment.Failed}, user.Refused, user.Succeeded, user.Refused, user.Refused},
	} {
		got := []outcome{
			paymentOutcome(payment.Payment{Header: c.header}), closingOutcome(payment.Payment{Header: c.header}),
			refundOutcome(payment.Refund{Header: c.header}), transferOutcome(payment.Withdrawal{Header: c.header}),
		}
		for i, want := range []user.Outcome{c.query, c.closing, c.refund, c.transfer} {
			assert.Equal(t, want, got[i].kind, "%s, action %d", c.header.Status, i)
			assert.Equal(t, c.header.LastError, got[i].why, "%s, action %d", c.header.Status, i)
		}
	}
	assert.Equal(t, user.Refused, refundOutcome(payment.Refund{Header: payment.Header{Status: payment.Abnormal}}).kind)
	assert.Equal(t, user.Waiting, refundOutcome(payment.Refund{Header: payment.Header{Status: payment.Succeeded}, Undelivered: 1}).kind)
	assert.Equal(t, user.Waiting, transferOutcome(payment.Withdrawal{Header: payment.Header{Status: payment.Created, Channel: channel.Manual}}).kind)
	assert.Equal(t, user.Waiting, outcome{}.resultFor("").Outcome, "an action that names no outcome")
}

func TestBannersCountEachOutcome(t *testing.T) {
	for _, c := range []struct {
		kinds         []user.Outcome
		look, heading string
		lines         int
	}{
		{[]user.Outcome{user.Succeeded}, "good", "批准：已完成", 0},
		{[]user.Outcome{user.Waiting}, "busy", "批准：等待结果", 0},
		{[]user.Outcome{user.Refused}, "bad", "批准：未成功", 0},
		{[]user.Outcome{user.AlreadyDone}, "neutral", "批准：此前已被处理", 0},
		{[]user.Outcome{user.Succeeded, user.Succeeded}, "good", "批准：已完成 2 条，共 2 条", 0},
		{[]user.Outcome{user.Refused, user.Refused}, "bad", "批准：未成功 2 条，共 2 条", 2},
		{[]user.Outcome{user.Refused, user.Succeeded, user.Waiting}, "wanting", "批准：已完成 1 条，等待结果 1 条，未成功 1 条，共 3 条", 2},
	} {
		var results []user.Result
		for _, kind := range c.kinds {
			results = append(results, user.Result{Outcome: kind})
		}
		b := bannerOf(words{"Approve", "批准"}, results)
		assert.Equal(t, c.look, b.look, c.heading)
		assert.Equal(t, c.heading, b.heading.zh)
		assert.Len(t, b.lines, c.lines, c.heading)
	}
}

func TestTotalsKeepOppositeSignsApart(t *testing.T) {
	for want, amounts := range map[string][]money.Fen{
		"¥3.50": {100, 250},
		"¥200.00 / " + money.Fen(-20000).Display(): {20000, -20000},
	} {
		rows := tableWithHeadings(plain("Number"), plain("Amount"))
		for _, amount := range amounts {
			rows.add(text("x"), yuan(amount))
		}
		assert.Equal(t, want, rows.withTotals().totals[1].text.en)
	}
}

func TestAStaleFormKeepsWhatWasTypedAndTakesTheRest(t *testing.T) {
	form := func(rate, priority string, maintenance bool) []field {
		return []field{
			input("rate", "Rate", "费率").withValue(rate),
			input("priority", "Priority", "优先级").withValue(priority),
			checkbox("maintenance", "Maintenance", "维护", maintenance),
		}
	}
	shown := formVersion{defaults: defaultsOf(form("0.6", "1", false))}
	again := shown.rebased(form("0.38", "2", false), form("0.6", "3", true))

	require.Equal(t, []string{"0.38", "2", ticked}, []string{again[0].value, again[1].value, again[2].value})
	require.Equal(t, []string{"", "此项已被改为：3", "此项已被改为：已勾选"}, []string{again[0].hint.zh, again[1].hint.zh, again[2].hint.zh})
}

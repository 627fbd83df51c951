package payment

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func TestWhichWithdrawalsCanBeCancelled(t *testing.T) {
	for _, c := range []struct {
		channel channel.Name
		status  Status
		age     time.Duration
		code    string
	}{
		{channel.Alipay, Review, day, ""},
		{channel.Manual, Created, day, ""},
		{channel.WeChat, Processing, day, ""},
		{channel.WeChat, AwaitsPayee, 28 * day, ""},
		{channel.WeChat, AwaitsPayee, 29 * day, "not_cancellable"},
		{channel.Alipay, Processing, day, "not_cancellable"},
		{channel.Manual, Processing, day, "not_cancellable"},
		{channel.WeChat, Succeeded, day, "already_received"},
	} {
		w := Withdrawal{Header: Header{Channel: c.channel, Status: c.status, CreatedAt: now.Add(-c.age)}}
		require.Equal(t, c.code, fault.Code(w.checkCancel(now)), "%+v", c)
	}
}

func TestWhenACancelProvesThatNothingWasSent(t *testing.T) {
	notFound := &channel.Error{Outcome: channel.NotFound}
	for _, c := range []struct {
		name     string
		queryErr error
		sentAgo  time.Duration
		sends    int
		accepted bool
		want     bool
	}{
		{"WeChat has no record a minute after the send", notFound, time.Minute, 1, false, true},
		{"the send may be under way", notFound, 59 * time.Second, 1, false, false},
		{"another send has begun", notFound, time.Minute, 2, false, false},
		{"WeChat once had it", notFound, time.Hour, 1, true, false},
		{"WeChat is silent", &channel.Error{Outcome: channel.Unknown}, time.Hour, 1, false, false},
		{"WeChat has it", nil, time.Hour, 1, false, false},
	} {
		round := cancelRound{seen: Header{Sends: 1}, beganAt: now, queryErr: c.queryErr}
		h := Header{Sends: c.sends, SentAt: now.Add(-c.sentAgo), Accepted: c.accepted, NextQueryAt: now}
		require.Equal(t, c.want, round.provesNeverSent(h), c.name)
	}
}

func TestATransferThatWeChatHasIsRepeatedOnlyByItsOwnWay(t *testing.T) {
	for _, c := range []struct {
		way      Way
		accepted bool
		reported channel.State
		want     bool
	}{
		{ByConfirmation, false, channel.AwaitsPayee, true},
		{ByConfirmation, true, channel.Pending, true},
		{ByConsent, true, channel.Pending, true},
		{ByConsent, false, channel.Pending, false},
		{ByConsent, true, channel.AwaitsPayee, false},
		{"", true, channel.Pending, false},
	} {
		w := Withdrawal{Header: Header{Accepted: c.accepted}, Way: c.way}
		require.Equal(t, c.want, w.mayRepeat(c.reported), "%+v", c)
	}
}

func TestWhatAnAnswerMakesOfAConsent(t *testing.T) {
	var (
		waiting  = channel.ConsentResult{State: channel.AwaitsPayee}
		offered  = channel.ConsentResult{State: channel.AwaitsPayee, Confirmation: &channel.Confirmation{}}
		given    = channel.ConsentResult{State: channel.Succeeded, AppID: "wx1", OpenID: "o1"}
		otherApp = channel.ConsentResult{State: channel.Succeeded, AppID: "wx2", OpenID: "o1"}
		none     = channel.ConsentResult{}
		notFound = &channel.Error{Outcome: channel.NotFound}
		silence  = &channel.Error{Outcome: channel.Unknown}
	)
	for _, c := range []struct {
		name    string
		from    ConsentStatus
		expired bool
		result  channel.ConsentResult
		callErr error
		to      ConsentStatus
		ending  channel.ConsentEnding
	}{
		{"a query brings no confirmation", ConsentCreated, false, waiting, nil, ConsentCreated, ""},
		{"the request's reply does", ConsentCreated, false, offered, nil, ConsentAwaitsPayee, ""},
		{"a late reply undoes nothing", ConsentActive, false, offered, nil, ConsentActive, ""},
		{"nor does a late refusal", ConsentActive, false, channel.ConsentResult{State: channel.Failed}, nil, ConsentActive, ""},
		{"given in time, and heard late", ConsentAwaitsPayee, true, given, nil, ConsentActive, ""},
		{"given while it is being closed", ConsentClosing, false, given, nil, ConsentClosing, ""},
		{"given in another app", ConsentAwaitsPayee, false, otherApp, nil, ConsentFailed, ConsentOtherPayee},
		{"WeChat is late in closing it", ConsentAwaitsPayee, true, waiting, nil, ConsentClosing, channel.ConsentLapsed},
		{"silence proves no lapse", ConsentAwaitsPayee, true, none, silence, ConsentAwaitsPayee, ""},
		{"not found while it is offered", ConsentAwaitsPayee, false, none, notFound, ConsentAwaitsPayee, ""},
		{"it never got through", ConsentCreated, true, none, notFound, ConsentClosed, channel.ConsentLapsed},
		{"WeChat has lost it", ConsentActive, true, none, notFound, ConsentClosed, channel.ConsentClosedByChannel},
	} {
		t.Run(c.name, func(t *testing.T) {
			consent := Consent{Status: c.from, AppID: "wx1", OpenID: "o1", ExpiresAt: now.Add(time.Second)}
			if c.expired {
				consent.ExpiresAt = now
			}
			consent.applyAnswer(c.result, c.callErr, now)
			require.Equal(t, c.to, consent.Status)
			require.Equal(t, c.ending, consent.Ending)
		})
	}
}

func TestWhatAnAnswerMakesOfAReceipt(t *testing.T) {
	for _, c := range []struct {
		name    string
		answer  receiptAnswer
		to      Status
		failure ReceiptFailure
	}{
		{"WeChat has forgotten the request", receiptAnswer{err: &channel.Error{Outcome: channel.NotFound}}, Created, ""},
		{"a wrong set-up", receiptAnswer{err: &channel.Error{Outcome: channel.Misconfigured}}, Processing, ""},
		{"a refusal for good", receiptAnswer{refusal: reason.Text("INVALID_REQUEST")}, Failed, ReceiptRefused},
		{"WeChat could not make it", receiptAnswer{ReceiptResult: channel.ReceiptResult{State: channel.Failed}}, Failed, ReceiptNotMade},
	} {
		r := WithdrawalReceipt{Status: Processing, NextQueryAt: now}
		r.apply(c.answer, now)
		require.Equal(t, c.to, r.Status, c.name)
		require.Equal(t, c.failure, r.Failure, c.name)
		require.Equal(t, c.to == Failed, r.NextQueryAt.IsZero(), c.name)
	}
}

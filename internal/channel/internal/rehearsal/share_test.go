package rehearsal_test

import (
	"cmp"
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// sharingModes are direct WeChat, 收付通, Alipay and a WeChat service provider.
var sharingModes = []mode{wechatModes[0], wechatModes[4], alipayModes[0], providerMode}

// justHeld pays ¥10 that the channel holds for sharing.
func (r *rig) justHeld(number string, method channel.Method) channel.SharedPayment {
	r.t.Helper()
	payment := r.payment(number, method)
	payment.Shared = true
	require.True(r.t, r.pay(r.create(payment).Number, sandbox.Paying{}))
	paid, err := r.client.QueryPayment(r.ctx, payment)
	require.NoError(r.t, err)
	return channel.SharedPayment{Number: number, ChannelNumber: paid.ChannelNumber, SubMerchant: r.subMerchant}
}

func (r *rig) held(number string, method channel.Method) channel.SharedPayment {
	r.t.Helper()
	from := r.justHeld(number, method)
	r.advance(r.client.SharingRules(method).FirstCallAfter)
	return from
}

func (r *rig) receiver(kind channel.ReceiverType) channel.Receiver {
	accounts := map[channel.Name]map[channel.ReceiverType]string{
		channel.WeChat: {channel.Merchant: "1900007777", channel.Person: "oHelper"},
		channel.Alipay: {channel.Merchant: "2088000000007777", channel.Person: "helper@example.com"},
	}
	return channel.Receiver{Type: kind, Account: accounts[r.channel][kind], Name: "张三"}
}

// shareOf returns a share that is ready to send.
func (r *rig) shareOf(from channel.SharedPayment, number string, to channel.Receiver, amount money.Fen) channel.Share {
	r.t.Helper()
	require.NoError(r.t, r.client.AddReceiver(r.ctx, from, to))
	return channel.Share{Number: number, From: from, Lines: []channel.ShareLine{{Receiver: to, Amount: amount}}, Description: awkwardText}
}

type sharingCall[T any] func(context.Context, T) (channel.ShareResult, error)

// onlyLine turns a call about a share with one line into a call that returns that line's result.
func onlyLine(call func(context.Context, channel.Share) (channel.ShareReport, error)) sharingCall[channel.Share] {
	return func(ctx context.Context, share channel.Share) (channel.ShareResult, error) {
		report, err := call(ctx, share)
		if err != nil {
			return channel.ShareResult{}, err
		}
		return report.Results[0], nil
	}
}

func returnOf(share channel.Share, amount money.Fen) channel.ShareReturn {
	return channel.ShareReturn{Number: "RETURN", From: share.From, ShareNumber: share.Number, Line: share.Lines[0], Amount: amount}
}

// succeed sends a new share, release or return twice, and checks that it is done once.
func succeed[T any](r *rig, send, query sharingCall[T], order T, number string) channel.ShareResult {
	r.t.Helper()
	_, err := query(r.ctx, order)
	requireOutcome(r.t, channel.NotFound, err)
	for range 2 {
		sent, err := send(r.ctx, order)
		require.NoError(r.t, err)
		require.NotEqual(r.t, channel.Failed, sent.State)
	}
	got, err := query(r.ctx, order)
	require.NoError(r.t, err)
	require.Equal(r.t, channel.Succeeded, got.State)
	require.Equal(r.t, 1, r.moved(number))
	r.advance(r.client.SharingRules(channel.H5).CallGap)
	return got
}

func (r *rig) share(share channel.Share) channel.Share {
	r.t.Helper()
	require.NotEmpty(r.t, succeed(r, onlyLine(r.client.Share), onlyLine(r.client.QueryShare), share, share.Number).ChannelNumber)
	return share
}

func (r *rig) release(from channel.SharedPayment, number string) {
	r.t.Helper()
	succeed(r, r.client.Release, r.client.QueryRelease, channel.Release{Number: number, From: from}, number)
}

func (r *rig) balance(account string) money.Fen {
	r.t.Helper()
	got, err := r.sandbox.Account(r.ctx, account, sandbox.BasicPurse)
	require.NoError(r.t, err)
	return got.Balance
}

func TestPaymentIsSharedReleasedAndPartlyTakenBack(t *testing.T) {
	eachMode(t, allModes, func(t *testing.T, r *rig) {
		payee := cmp.Or(r.subMerchant, r.merchantID)
		before := r.balance(payee)
		from := r.held("PAYMENT", channel.H5)
		person := r.share(r.shareOf(from, "SHARE1", r.receiver(channel.Person), 100))
		merchant := r.share(r.shareOf(from, "SHARE2", r.receiver(channel.Merchant), 200))
		_, err := r.client.Share(r.ctx, r.shareOf(from, "OVERCAP", person.Lines[0].Receiver, 1))
		requireOutcome(t, channel.OverCap, err)

		r.release(from, "RELEASE")
		succeed(r, r.client.ReturnShare, r.client.QueryReturn, returnOf(merchant, 50), "RETURN")
		r.share(r.shareOf(r.held("ANOTHER", channel.H5), "SHARE3", person.Lines[0].Receiver, 1))

		require.EqualValues(t, 101, r.balance(person.Lines[0].Receiver.Account))
		require.EqualValues(t, 150, r.balance(merchant.Lines[0].Receiver.Account))
		require.EqualValues(t, 2*994-251, r.balance(payee)-before)
	})
}

func TestPlatformAndSubMerchantsAreNotAdded(t *testing.T) {
	r := newRig(t, sharingModes[1])
	r.script(sandbox.OpAddReceiver, sandbox.Fail)
	from := r.held("PAYMENT", channel.QR)
	for _, account := range []string{r.merchantID, r.sandbox.Credentials().WeChatPlatform.SubMerchants[1]} {
		r.share(r.shareOf(from, "SHARE"+account, channel.Receiver{Type: channel.Merchant, Account: account}, 100))
	}
}

func TestRefusedReceiverIsRejectedAndSoIsTheirShare(t *testing.T) {
	eachMode(t, sharingModes, func(t *testing.T, r *rig) {
		share := channel.Share{Number: "SHARE", From: r.held("PAYMENT", channel.QR), Lines: []channel.ShareLine{{Receiver: r.receiver(channel.Person), Amount: 100}}}
		r.script(sandbox.OpAddReceiver, sandbox.Fail)
		requireOutcome(t, channel.Rejected, r.client.AddReceiver(r.ctx, share.From, share.Lines[0].Receiver))
		_, err := r.client.Share(r.ctx, share)
		requireOutcome(t, channel.Rejected, err)
		_, err = r.client.QueryShare(r.ctx, share)
		requireOutcome(t, channel.NotFound, err)
	})
}

func TestCallThatComesTooSoonIsThrottled(t *testing.T) {
	eachMode(t, sharingModes, func(t *testing.T, r *rig) {
		share := r.shareOf(r.justHeld("PAYMENT", channel.QR), "SHARE", r.receiver(channel.Person), 100)
		_, err := r.client.Share(r.ctx, share)
		requireOutcome(t, channel.Throttled, err)
		_, err = r.client.Release(r.ctx, channel.Release{Number: "RELEASE", From: share.From})
		requireOutcome(t, channel.Throttled, err)
		r.advance(r.client.SharingRules(channel.QR).FirstCallAfter)
		r.share(share)
	})
}

func TestOnceNothingIsHeldSharesFailForGoodAndReleasesSucceed(t *testing.T) {
	eachMode(t, sharingModes, func(t *testing.T, r *rig) {
		for name, end := range map[string]func(channel.SharedPayment){
			"RELEASED": func(from channel.SharedPayment) { r.release(from, "FIRST") },
			"EXPIRED":  func(channel.SharedPayment) { r.advance(r.client.SharingRules(channel.QR).HeldFor) },
			"REFUNDED": func(from channel.SharedPayment) {
				_, err := r.client.Refund(r.ctx, refundOf(r.payment(from.Number, channel.QR), "REFUND", 1000))
				require.NoError(t, err)
				r.advance(time.Minute)
			},
		} {
			from := r.held(name, channel.QR)
			end(from)
			got, err := onlyLine(r.client.Share)(r.ctx, r.shareOf(from, "SHARE"+name, r.receiver(channel.Person), 100))
			require.NoError(t, err, name)
			require.Equal(t, channel.ShareResult{State: channel.Failed, Permanent: true, Reason: got.Reason}, got, name)
			got, err = r.client.Release(r.ctx, channel.Release{Number: "RELEASE" + name, From: from})
			require.NoError(t, err, name)
			require.Equal(t, channel.Succeeded, got.State, name)
		}
	})
}

func TestShareWhoseReplyIsLostIsPaidOnce(t *testing.T) {
	eachMode(t, sharingModes, func(t *testing.T, r *rig) {
		share := r.shareOf(r.held("PAYMENT", channel.QR), "SHARE", r.receiver(channel.Person), 100)
		r.script(sandbox.OpShare, sandbox.ExecuteThenDrop)
		_, err := r.client.Share(r.ctx, share)
		requireOutcome(t, channel.Unknown, err)
		r.advance(r.client.SharingRules(channel.QR).HeldFor)
		got, err := onlyLine(r.client.Share)(r.ctx, share)
		require.NoError(t, err)
		require.Equal(t, channel.Succeeded, got.State)
		require.EqualValues(t, 100, r.balance(share.Lines[0].Receiver.Account))
	})
}

// heldThenFailed follows a call that the channel sits on, and then fails.
func heldThenFailed[T any](r *rig, operation sandbox.Operation, send, query sharingCall[T], order T, number, reason string) channel.ShareResult {
	r.t.Helper()
	r.script(operation, sandbox.Hold)
	sent, err := send(r.ctx, order)
	if err != nil {
		requireOutcome(r.t, channel.Unknown, err)
	} else {
		require.Equal(r.t, channel.Pending, sent.State)
	}
	got, err := query(r.ctx, order)
	require.NoError(r.t, err)
	require.Equal(r.t, channel.Pending, got.State)

	_, err = r.sandbox.ResolveShare(r.ctx, number, sandbox.ShareEnding{Status: sandbox.Failed, Reason: reason})
	require.NoError(r.t, err)
	got, err = query(r.ctx, order)
	require.NoError(r.t, err)
	require.Equal(r.t, channel.Failed, got.State)
	require.Equal(r.t, reason, got.Reason.String())
	r.advance(time.Second)
	return got
}

func TestWhatFailedIsTriedAgainUnderANewNumber(t *testing.T) {
	eachMode(t, sharingModes, func(t *testing.T, r *rig) {
		from := r.held("PAYMENT", channel.QR)
		for reason, forGood := range map[string]bool{"ACCOUNT_ABNORMAL": false, "RECEIVER_HIGH_RISK": r.channel == channel.WeChat} {
			share := r.shareOf(from, reason, r.receiver(channel.Person), 300)
			require.Equal(t, forGood, heldThenFailed(r, sandbox.OpShare, onlyLine(r.client.Share), onlyLine(r.client.QueryShare), share, share.Number, reason).Permanent)
		}
		r.share(r.shareOf(from, "SHARE", r.receiver(channel.Person), 300))

		release := channel.Release{Number: "RELEASE1", From: from}
		heldThenFailed(r, sandbox.OpRelease, r.client.Release, r.client.QueryRelease, release, release.Number, "ACCOUNT_ABNORMAL")
		r.release(from, "RELEASE2")
	})
}

func TestSharesNumberIsNotTakenForARelease(t *testing.T) {
	eachMode(t, sharingModes, func(t *testing.T, r *rig) {
		share := r.share(r.shareOf(r.held("PAYMENT", channel.QR), "SHARE", r.receiver(channel.Person), 100))
		release := channel.Release{Number: share.Number, From: share.From}
		sent, _ := r.client.Release(r.ctx, release)
		require.NotEqual(t, channel.Succeeded, sent.State)
		_, err := r.client.QueryRelease(r.ctx, release)
		require.ErrorContains(t, err, "the number of a share")
	})
}

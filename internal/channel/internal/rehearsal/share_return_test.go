package rehearsal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// shareToReturn pays a share, and asks for all of it back.
func (r *rig) shareToReturn(kind channel.ReceiverType) channel.ShareReturn {
	r.t.Helper()
	share := r.share(r.shareOf(r.held("PAYMENT", channel.H5), "SHARE", r.receiver(kind), 200))
	return returnOf(share, 200)
}

func (r *rig) requireReturnRefused(shareReturn channel.ShareReturn) {
	r.t.Helper()
	_, err := r.client.ReturnShare(r.ctx, shareReturn)
	requireOutcome(r.t, channel.Rejected, err)
	_, err = r.client.QueryReturn(r.ctx, shareReturn)
	requireOutcome(r.t, channel.NotFound, err)
}

func TestReturnNeedsTheReceiversAgreement(t *testing.T) {
	eachMode(t, sharingModes, func(t *testing.T, r *rig) {
		shareReturn := r.shareToReturn(channel.Merchant)
		require.NoError(t, r.sandbox.AuthoriseReturns(r.ctx, shareReturn.Line.Receiver.Account, false))
		r.requireReturnRefused(shareReturn)
	})
}

func TestReturnFromAPersonFollowsTheRules(t *testing.T) {
	eachMode(t, sharingModes, func(_ *testing.T, r *rig) {
		shareReturn := r.shareToReturn(channel.Person)
		if r.client.SharingRules(channel.H5).ReturnsFromPeople {
			succeed(r, r.client.ReturnShare, r.client.QueryReturn, shareReturn, shareReturn.Number)
		} else {
			r.requireReturnRefused(shareReturn)
		}
	})
}

func TestReturnThatTheChannelFailsComesToAnEnd(t *testing.T) {
	eachMode(t, sharingModes, func(t *testing.T, r *rig) {
		shareReturn := r.shareToReturn(channel.Merchant)
		if r.channel == channel.WeChat {
			heldThenFailed(r, sandbox.OpReturnShare, r.client.ReturnShare, r.client.QueryReturn, shareReturn, shareReturn.Number, "TIME_OUT_CLOSED")
			return
		}
		_, err := r.sandbox.AddFault(r.ctx, sandbox.Fault{
			Operation: sandbox.OpReturnShare,
			Effect:    sandbox.Fail,
			Code:      "ACQ.TRADE_NOT_ALLOW_REFUND",
		})
		require.NoError(t, err)
		r.requireReturnRefused(shareReturn)
	})
}

func TestReturnWithoutFundsStaysLiveOnlyAtWeChat(t *testing.T) {
	eachMode(t, sharingModes, func(t *testing.T, r *rig) {
		shareReturn := r.shareToReturn(channel.Merchant)
		account := shareReturn.Line.Receiver.Account
		_, err := r.sandbox.Withdraw(r.ctx, account, sandbox.BasicPurse, 1)
		require.NoError(t, err)
		if r.channel == channel.Alipay {
			r.requireReturnRefused(shareReturn)
			return
		}
		got, err := r.client.ReturnShare(r.ctx, shareReturn)
		require.NoError(t, err)
		require.Equal(t, channel.Pending, got.State)
		require.Contains(t, got.Reason.String(), "NOT_ENOUGH")

		_, err = r.sandbox.TopUp(r.ctx, account, sandbox.BasicPurse, 1)
		require.NoError(t, err)
		got, err = r.client.ReturnShare(r.ctx, shareReturn)
		require.NoError(t, err)
		require.Equal(t, channel.Succeeded, got.State)
		require.Zero(t, r.balance(account))
	})
}

func TestRefundListsOnlyWhatItTookBackItself(t *testing.T) {
	eachMode(t, sharingModes, func(t *testing.T, r *rig) {
		person, merchant := r.receiver(channel.Person), r.receiver(channel.Merchant)
		for _, method := range []channel.Method{channel.QR, channel.H5} {
			from := r.held("PAYMENT"+string(method), method)
			r.share(r.shareOf(from, "SHARE1"+from.Number, person, 100))
			r.share(r.shareOf(from, "SHARE2"+from.Number, merchant, 200))
			var before money.Fen
			for number, amount := range map[string]money.Fen{"REFUND1": 100, "REFUND2": 300} {
				refund := refundOf(r.payment(from.Number, method), number+from.Number, amount)
				refund.Method, refund.PaymentChannelNumber = method, from.ChannelNumber
				// Without ProRata, the amounts can only come from the channel.
				refund.SharedWith = []channel.PaidShare{{Receiver: person, Returned: before / 10}, {Receiver: merchant, Returned: before / 5}}
				before += amount
				var want []channel.ReturnedShare
				if r.client.SharingRules(method).ReturnsByItself {
					want = []channel.ReturnedShare{{Account: person.Account, Amount: amount / 10}, {Account: merchant.Account, Amount: amount / 5}}
				}
				sent, err := r.client.Refund(r.ctx, refund)
				require.NoError(t, err)
				require.ElementsMatch(t, want, sent.Returned)
				r.advance(time.Minute)
				got, err := r.client.QueryRefund(r.ctx, refund)
				require.NoError(t, err)
				require.Equal(t, channel.Succeeded, got.State)
				require.ElementsMatch(t, want, got.Returned)
			}
		}
	})
}

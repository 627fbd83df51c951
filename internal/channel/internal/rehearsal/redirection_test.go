package rehearsal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func TestAbnormalRefundGoesToEachListedBankOrToTheMerchant(t *testing.T) {
	eachMode(t, accountModes, func(t *testing.T, r *rig) {
		redirector := r.client.(channel.Redirector)
		refund := refundOf(r.paid("PAYMENT"), "REFUND1", 300)
		r.script(sandbox.OpRefund, sandbox.MakeAbnormal)
		sent, err := r.client.Refund(r.ctx, refund)
		require.NoError(t, err)
		toMerchant := channel.Redirection{Refund: refund, ChannelNumber: sent.ChannelNumber}
		_, err = redirector.RedirectRefund(r.ctx, toMerchant)
		requireOutcome(t, channel.Rejected, err) // it is not abnormal yet

		for _, bank := range channel.Banks {
			r.advance(time.Minute)
			card, err := redirector.SealCard(r.ctx, channel.Card{Bank: bank.Bank, Number: "6222020200112233445", Name: "王小明"})
			require.NoError(t, err)
			r.script(sandbox.OpRedirectRefund, sandbox.MakeAbnormal)
			got, err := redirector.RedirectRefund(r.ctx, channel.Redirection{Refund: refund, ChannelNumber: sent.ChannelNumber, Card: &card})
			require.NoError(t, err)
			require.Equal(t, channel.Pending, got.State)
			require.Equal(t, reason.ChineseTerm(string(bank.Bank))+"借记卡3445", got.ReceivedBy)
		}

		r.advance(time.Minute)
		r.script(sandbox.OpRedirectRefund, sandbox.ExecuteThenDrop)
		_, err = redirector.RedirectRefund(r.ctx, toMerchant)
		requireOutcome(t, channel.Unknown, err)
		r.advance(time.Minute)
		got, err := redirector.RedirectRefund(r.ctx, toMerchant)
		require.NoError(t, err)
		require.Equal(t, channel.Succeeded, got.State)
		require.True(t, got.WentToMerchant())
		require.Equal(t, 1, r.moved(refund.Number))
	})
}

package rehearsal_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func sentWith(effect sandbox.Effect) sandbox.Paying {
	return sandbox.Paying{Sending: sandbox.Sending{Effect: effect}}
}

func TestEveryMethodIsPaidAndToldAlikeByCallbackAndQuery(t *testing.T) {
	eachMode(t, allModes, func(t *testing.T, r *rig) {
		require.Len(t, r.client.Methods(), 4)
		for _, method := range r.client.Methods() {
			payment := r.payment("PAYMENT"+string(method), method)
			payment.Shared = method == channel.App
			r.create(r.create(payment))
			require.True(t, r.pay(payment.Number, sandbox.Paying{Coupon: 100}), method)

			held, err := r.sandbox.Payment(r.ctx, payment.Number)
			require.NoError(t, err)
			require.Equal(t, payment.Shared, held.Shared)
			require.Equal(t, payment.ExpiresAt.Unix(), held.ExpiresAt.Unix())

			got, err := r.client.QueryPayment(r.ctx, payment)
			require.NoError(t, err)
			require.Equal(t, held.PaidAt.Unix(), got.PaidAt.Unix())
			require.Equal(t, channel.PaymentResult{
				Number: payment.Number, SubMerchant: r.subMerchant, State: channel.Succeeded,
				ChannelNumber: held.ChannelNumber, Amount: 1000, PaidAt: got.PaidAt, Payer: held.Payer,
			}, got)
			require.Equal(t, channel.Callback{Payment: &got}, r.onlyCallback())
		}
	})
}

func TestOnlyAnUnpaidPaymentCloses(t *testing.T) {
	eachMode(t, allModes, func(t *testing.T, r *rig) {
		unknown := r.payment("UNKNOWN", channel.QR)
		_, err := r.client.QueryPayment(r.ctx, unknown)
		requireOutcome(t, channel.NotFound, err)
		requireOutcome(t, channel.NotFound, r.client.ClosePayment(r.ctx, unknown))

		open := r.create(r.payment("UNPAID", channel.QR))
		_, err = r.sandbox.Scan(r.ctx, open.Number)
		require.NoError(t, err)
		require.Equal(t, channel.Pending, r.state(open))
		require.NoError(t, r.client.ClosePayment(r.ctx, open))
		require.Equal(t, channel.Closed, r.state(open))
		_, err = r.client.CreatePayment(r.ctx, open)
		requireOutcome(t, channel.Exists, err)

		paid := r.paid("PAYMENT")
		requireOutcome(t, channel.Exists, r.client.ClosePayment(r.ctx, paid))
		_, err = r.client.CreatePayment(r.ctx, paid)
		requireOutcome(t, channel.Exists, err)
	})
}

func TestBadlySignedMessageIsRefusedAndAGoodCopyTaken(t *testing.T) {
	eachMode(t, allModes, func(t *testing.T, r *rig) {
		payment := r.create(r.payment("PAYMENT", channel.QR))
		effects := []sandbox.Effect{sandbox.BadSignature, sandbox.NoSignature}
		if r.channel == channel.WeChat {
			effects = append(effects, sandbox.ProbeSignature)
		}
		for _, effect := range effects {
			require.False(t, r.pay(payment.Number, sentWith(effect)), effect)
			r.script(sandbox.OpQueryPayment, effect)
			_, err := r.client.QueryPayment(r.ctx, payment)
			requireOutcome(t, channel.Unknown, err)
		}
		require.Empty(t, r.received())
		require.True(t, r.pay(payment.Number, sandbox.Paying{}))
		require.Equal(t, channel.Succeeded, r.onlyCallback().Payment.State)
	})
}

func TestWeChatCallbacksVerifyUnderBothKeysWhileMigrating(t *testing.T) {
	eachMode(t, wechatModes, func(t *testing.T, r *rig) {
		r.create(r.payment("PAYMENT", channel.QR))
		require.True(t, r.pay("PAYMENT", sentWith(sandbox.SignWithCertificate)))
		require.Equal(t, r.publicKey, r.pay("PAYMENT", sentWith(sandbox.SignWithPublicKey)))
	})
}

func TestAlipayTradeThatDoesNotExistCanStillBePaid(t *testing.T) {
	eachMode(t, alipayModes, func(t *testing.T, r *rig) {
		payment := r.create(r.payment("PAYMENT", channel.QR))
		_, err := r.client.QueryPayment(r.ctx, payment)
		requireOutcome(t, channel.NotFound, err)
		requireOutcome(t, channel.NotFound, r.client.ClosePayment(r.ctx, payment))

		require.True(t, r.pay(payment.Number, sentWith(sandbox.GBK)))
		require.Equal(t, channel.Succeeded, r.onlyCallback().Payment.State)
		require.Equal(t, channel.Succeeded, r.state(payment))
	})
}

func TestAlipayFinishedTradeIsPaid(t *testing.T) {
	eachMode(t, alipayModes, func(t *testing.T, r *rig) {
		_, err := r.sandbox.Notify(r.ctx, r.paid("PAYMENT").Number, sandbox.Notice{Says: sandbox.Finished})
		require.NoError(t, err)
		require.Equal(t, channel.Succeeded, r.onlyCallback().Payment.State)
	})
}

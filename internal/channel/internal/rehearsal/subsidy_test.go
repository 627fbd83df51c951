package rehearsal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

var platformMode = []mode{wechatModes[4]}

// subsidized pays ¥10, of which ¥9.94 is held, and declares a subsidy of ¥2.
func (r *rig) subsidized(number string) channel.Subsidy {
	r.t.Helper()
	payment := r.payment(number, channel.QR)
	payment.Shared = true
	payment.Subsidy = 200
	require.True(r.t, r.pay(r.create(payment).Number, sandbox.Paying{}))
	paid, err := r.client.QueryPayment(r.ctx, payment)
	require.NoError(r.t, err)
	from := channel.SharedPayment{Number: number, ChannelNumber: paid.ChannelNumber, SubMerchant: r.subMerchant}
	return channel.Subsidy{Number: "SUBSIDY" + number, From: from, Amount: 200}
}

// refunded refunds ¥5.00 of a payment, and returns the channel's number for the refund.
func (r *rig) refunded(from channel.SharedPayment, number string) string {
	r.t.Helper()
	result, err := r.client.Refund(r.ctx, refundOf(r.payment(from.Number, channel.QR), number, 500))
	require.NoError(r.t, err)
	r.advance(time.Minute)
	return result.ChannelNumber
}

func (r *rig) requireOperationBalance(want money.Fen) {
	r.t.Helper()
	account, err := r.sandbox.Account(r.ctx, r.merchantID, sandbox.OperationPurse)
	require.NoError(r.t, err)
	require.Equal(r.t, want, account.Balance)
}

func errorOf(_ channel.ShareResult, err error) error { return err }

// ends sends a call twice, and checks that it has the same result each time.
func ends[T any](r *rig, want channel.State, send sharingCall[T], request T) channel.ShareResult {
	r.t.Helper()
	first, err := send(r.ctx, request)
	require.NoError(r.t, err)
	require.Equal(r.t, want, first.State)
	again, err := send(r.ctx, request)
	require.NoError(r.t, err)
	require.Equal(r.t, first, again)
	return first
}

func TestSubsidyIsPaidOnceAndReturnedOnceForEachRefund(t *testing.T) {
	eachMode(t, platformMode, func(t *testing.T, r *rig) {
		subsidy := r.subsidized("PAYMENT")
		from := subsidy.From
		requireOutcome(t, channel.Throttled, errorOf(r.client.Subsidize(r.ctx, subsidy)))
		r.advance(time.Minute)

		share := r.shareOf(from, "SHARE", r.receiver(channel.Person), 360)
		requireOutcome(t, channel.Throttled, errorOf(onlyLine(r.client.Share)(r.ctx, share)))
		requireOutcome(t, channel.Throttled, errorOf(r.client.Release(r.ctx, channel.Release{Number: "RELEASE", From: from})))
		requireOutcome(t, channel.Rejected, errorOf(r.client.CancelSubsidy(r.ctx, from)))
		for _, amount := range []money.Fen{199, 201} {
			requireOutcome(t, channel.Rejected, errorOf(r.client.Subsidize(r.ctx, channel.Subsidy{Number: "OTHER", From: from, Amount: amount})))
		}

		_, err := r.sandbox.Withdraw(r.ctx, r.merchantID, sandbox.OperationPurse, sandbox.OpeningBalance-199)
		require.NoError(t, err)
		requireOutcome(t, channel.NeedsFunds, errorOf(r.client.Subsidize(r.ctx, subsidy)))
		_, err = r.sandbox.TopUp(r.ctx, r.merchantID, sandbox.OperationPurse, 1)
		require.NoError(t, err)

		r.script(sandbox.OpSubsidy, sandbox.ExecuteThenDrop)
		requireOutcome(t, channel.Unknown, errorOf(r.client.Subsidize(r.ctx, subsidy)))
		paid := ends(r, channel.Succeeded, r.client.Subsidize, subsidy)
		require.Equal(t, 1, r.moved(subsidy.Number))
		r.requireHeld(from, 1194)
		r.requireOperationBalance(0)
		requireOutcome(t, channel.Exists, errorOf(r.client.Subsidize(r.ctx, channel.Subsidy{Number: "OTHER", From: from, Amount: 200})))

		r.changeRules(func(rules *sandbox.Rules) { rules.WechatCapWithoutSubsidy = true })
		requireOutcome(t, channel.OverCap, errorOf(onlyLine(r.client.Share)(r.ctx, share)))
		r.changeRules(func(rules *sandbox.Rules) { rules.WechatCapWithoutSubsidy = false })
		r.share(share)

		back := channel.SubsidyReturn{Number: "BACK1", From: from, SubsidyReceipt: paid.ChannelNumber, Amount: 50, FromHeld: true}
		requireOutcome(t, channel.Rejected, errorOf(r.client.ReturnSubsidy(r.ctx, back)))
		back.RefundReceipt = r.refunded(from, "REFUND1")
		ends(r, channel.Succeeded, r.client.ReturnSubsidy, back)
		r.requireHeld(from, 1194-360-497-50)
		back.Number = "BACK2"
		requireOutcome(t, channel.Rejected, errorOf(r.client.ReturnSubsidy(r.ctx, back)))

		r.release(from, "RELEASE")
		back.RefundReceipt = r.refunded(from, "REFUND2")
		requireOutcome(t, channel.NeedsFunds, errorOf(r.client.ReturnSubsidy(r.ctx, back)))
		back.FromHeld = false
		back.Amount = 151
		requireOutcome(t, channel.Rejected, errorOf(r.client.ReturnSubsidy(r.ctx, back)))
		back.Amount = 150
		r.script(sandbox.OpSubsidyReturn, sandbox.Fail)
		ends(r, channel.Failed, r.client.ReturnSubsidy, back)
		back.Number = "BACK3"
		ends(r, channel.Succeeded, r.client.ReturnSubsidy, back)
		r.requireOperationBalance(200)
	})
}

func TestSubsidyThatIsNotPaidAsDeclared(t *testing.T) {
	eachMode(t, platformMode, func(t *testing.T, r *rig) {
		failed, cancelled, released := r.subsidized("FAILED"), r.subsidized("CANCELLED"), r.subsidized("RELEASED")
		r.advance(time.Minute)

		r.script(sandbox.OpSubsidy, sandbox.Fail)
		require.True(t, ends(r, channel.Failed, r.client.Subsidize, failed).Transient)
		r.requireHeld(failed.From, 994)
		r.requireOperationBalance(sandbox.OpeningBalance - 200)
		r.advance(24 * time.Hour)
		require.Equal(t, "REFUND", ends(r, channel.Failed, r.client.Subsidize, failed).Reason.String())
		r.requireOperationBalance(sandbox.OpeningBalance)
		r.refunded(failed.From, "REFUND1")
		ends(r, channel.Succeeded, r.client.Subsidize, channel.Subsidy{Number: "LESS", From: failed.From, Amount: 100})
		requireOutcome(t, channel.Exists, errorOf(r.client.CancelSubsidy(r.ctx, failed.From)))

		r.refunded(cancelled.From, "REFUND2")
		r.script(sandbox.OpSubsidy, sandbox.Fail)
		requireOutcome(t, channel.Unknown, errorOf(r.client.CancelSubsidy(r.ctx, cancelled.From)))
		ends(r, channel.Succeeded, r.client.CancelSubsidy, cancelled.From)
		requireOutcome(t, channel.Rejected, errorOf(r.client.Subsidize(r.ctx, cancelled)))
		r.release(cancelled.From, "RELEASE1")

		r.changeRules(func(rules *sandbox.Rules) { rules.WechatReleasesWithoutSubsidy = true })
		r.release(released.From, "RELEASE2")
		requireOutcome(t, channel.Rejected, errorOf(r.client.Subsidize(r.ctx, released)))
		r.requireOperationBalance(sandbox.OpeningBalance - 100)
	})
}

func TestOnlyAPlatformHasSubsidies(t *testing.T) {
	eachMode(t, []mode{wechatModes[0], providerMode, alipayModes[0]}, func(t *testing.T, r *rig) {
		require.Zero(t, r.client.SharingRules(channel.QR).MaxSubsidy)
		payment := r.payment("PAYMENT", channel.QR)
		payment.Shared = true
		payment.Subsidy = 1
		_, err := r.client.CreatePayment(r.ctx, payment)
		requireOutcome(t, channel.Rejected, err)

		from := channel.SharedPayment{Number: "PAYMENT", ChannelNumber: "42", SubMerchant: r.subMerchant}
		requireOutcome(t, channel.Rejected, errorOf(r.client.Subsidize(r.ctx, channel.Subsidy{Number: "S", From: from, Amount: 1})))
		requireOutcome(t, channel.Rejected, errorOf(r.client.CancelSubsidy(r.ctx, from)))
		requireOutcome(t, channel.Rejected, errorOf(r.client.ReturnSubsidy(r.ctx, channel.SubsidyReturn{Number: "B", From: from, Amount: 1})))
	})
}

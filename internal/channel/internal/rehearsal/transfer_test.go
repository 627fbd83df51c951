package rehearsal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func (r *rig) transfer(number string) channel.Transfer {
	account := map[channel.Name]string{channel.WeChat: "oPayee", channel.Alipay: "payee@example.com"}[r.channel]
	return channel.Transfer{Number: number, Amount: 500, Payee: channel.Payee{Account: account, Name: "张三"}, Remark: awkwardText}
}

func TestTransferWithAnUnverifiableReplyIsUnknownAndPaidOnce(t *testing.T) {
	eachMode(t, transferModes, func(t *testing.T, r *rig) {
		transfer := r.transfer("TRANSFER1")
		_, err := r.client.QueryTransfer(r.ctx, transfer)
		requireOutcome(t, channel.NotFound, err)

		for _, effect := range []sandbox.Effect{sandbox.BadSignature, sandbox.ExecuteThenDrop, sandbox.ExecuteThenError} {
			r.script(sandbox.OpTransfer, effect)
			_, err = r.client.Transfer(r.ctx, transfer)
			requireOutcome(t, channel.Unknown, err)
		}
		got, err := r.client.QueryTransfer(r.ctx, transfer)
		require.NoError(t, err)
		again, err := r.client.Transfer(r.ctx, transfer)
		require.NoError(t, err)
		require.Equal(t, got.State, again.State)
		require.Equal(t, 1, r.moved(transfer.Number))

		held, err := r.sandbox.Transfer(r.ctx, transfer.Number)
		require.NoError(t, err)
		require.Equal(t, "张三", held.PayeeName)
		require.Equal(t, held.ChannelNumber, got.ChannelNumber)
		require.Equal(t, transfer.Amount, got.Amount)
	})
}

func TestWeChatTransferWaitsForThePayee(t *testing.T) {
	endings := map[sandbox.Status]channel.State{
		sandbox.Succeeded: channel.Succeeded,
		sandbox.Failed:    channel.Failed,
		sandbox.Expired:   channel.Failed,
	}
	eachMode(t, wechatModes, func(t *testing.T, r *rig) {
		for ending, want := range endings {
			transfer := r.transfer("TRANSFER" + string(ending))
			sent, err := r.client.Transfer(r.ctx, transfer)
			require.NoError(t, err)
			require.Equal(t, channel.AwaitsPayee, sent.State)
			require.Equal(t, r.merchantID, sent.Confirmation.MchID)
			require.NotEmpty(t, sent.Confirmation.Package)

			_, err = r.sandbox.ResolveTransfer(r.ctx, transfer.Number, sandbox.TransferEnding{Status: ending})
			require.NoError(t, err)
			got, err := r.client.QueryTransfer(r.ctx, transfer)
			require.NoError(t, err)
			require.Equal(t, want, got.State)
			require.Equal(t, want == channel.Failed, !got.Reason.IsZero())
			require.NotZero(t, got.FinishedAt)
			require.Equal(t, channel.Callback{Transfer: &got}, r.onlyCallback())
		}
	})
}

func TestAlipayTransferEndsAtOnceOrByQuery(t *testing.T) {
	r := newRig(t, alipayModes[0])
	for number, account := range map[string]string{
		"T1": "2088000000000002",
		"T2": "13800000000",
		"T3": "074a1CcTG1LelxKe4xQC0zgNdId0nxi95b5lsNpazWYoCo5",
	} {
		transfer := r.transfer(number)
		transfer.Payee.Account = account
		sent, err := r.client.Transfer(r.ctx, transfer)
		require.NoError(t, err)
		require.Equal(t, channel.Succeeded, sent.State)
		require.WithinDuration(t, r.sandbox.Now(), sent.FinishedAt, time.Hour)
	}

	slow := r.transfer("T4")
	r.script(sandbox.OpTransfer, sandbox.Hold)
	sent, err := r.client.Transfer(r.ctx, slow)
	require.NoError(t, err)
	require.Equal(t, channel.Pending, sent.State)
	_, err = r.sandbox.ResolveTransfer(r.ctx, slow.Number, sandbox.TransferEnding{Status: sandbox.Failed, Reason: "PAYEE_NOT_EXIST"})
	require.NoError(t, err)
	got, err := r.client.QueryTransfer(r.ctx, slow)
	require.NoError(t, err)
	require.Equal(t, channel.Failed, got.State)
	require.Contains(t, got.Reason.String(), "PAYEE_NOT_EXIST")
}

func TestAlipayKeyModeSendsNoTransfer(t *testing.T) {
	r := newRig(t, alipayModes[1])
	_, err := r.client.Transfer(r.ctx, r.transfer("T1"))
	requireOutcome(t, channel.Rejected, err)
	require.ErrorContains(t, err, "certificate mode")
}

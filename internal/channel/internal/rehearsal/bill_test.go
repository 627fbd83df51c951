package rehearsal_test

import (
	"archive/zip"
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// bill returns a bill's text, out of its archive if it comes in one.
func (r *rig) bill(kind channel.BillKind, day time.Time) string {
	r.t.Helper()
	var file, text bytes.Buffer
	require.NoError(r.t, r.client.DownloadBill(r.ctx, kind, day, &file))
	if r.channel == channel.WeChat {
		return file.String()
	}
	archive, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(r.t, err)
	for _, entry := range archive.File {
		content, err := entry.Open()
		require.NoError(r.t, err)
		_, err = io.Copy(&text, content)
		require.NoError(r.t, err)
	}
	return text.String()
}

func TestBillComesTheNextDay(t *testing.T) {
	eachMode(t, allModes, func(t *testing.T, r *rig) {
		r.paid("PAYMENT1")
		r.advance(5 * time.Hour)
		day := r.sandbox.Now()
		r.advance(8 * time.Hour)
		requireOutcome(t, channel.BillNotReady, r.client.DownloadBill(r.ctx, channel.TradeBill, day, io.Discard))

		r.advance(10 * time.Hour)
		require.Contains(t, r.bill(channel.TradeBill, day), "PAYMENT1")
		if !r.partner { // whose money is its sub-merchants'
			require.Contains(t, r.bill(channel.FundsBill, day), "PAYMENT1")
		}
	})
}

func TestWeChatBillIsCheckedAgainstItsHash(t *testing.T) {
	eachMode(t, wechatModes, func(t *testing.T, r *rig) {
		_, err := r.client.Transfer(r.ctx, r.transfer("TRANSFER1"))
		require.NoError(t, err)
		day := r.sandbox.Now()
		r.advance(23 * time.Hour)
		requireOutcome(t, channel.NoBill, r.client.DownloadBill(r.ctx, channel.TradeBill, day, io.Discard))
		require.Contains(t, r.bill(channel.OperationBill, day), "TRANSFER1")

		r.script(sandbox.OpDownloadBill, sandbox.Corrupt)
		require.ErrorContains(t, r.client.DownloadBill(r.ctx, channel.OperationBill, day, io.Discard), "BAD_HASH")
	})
}

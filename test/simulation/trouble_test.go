package simulation

import (
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

var (
	moving = []sandbox.Operation{sandbox.OpRefund, sandbox.OpTransfer, sandbox.OpShare, sandbox.OpRelease, sandbox.OpReturnShare}
	asking = []sandbox.Operation{
		sandbox.OpCreatePayment, sandbox.OpQueryPayment, sandbox.OpClosePayment, sandbox.OpQueryRefund, sandbox.OpQueryTransfer,
		sandbox.OpAddReceiver, sandbox.OpQueryShare, sandbox.OpQueryReturn, sandbox.OpRequestBill,
	}
	unanswered = []sandbox.Effect{sandbox.Drop, sandbox.Error, sandbox.ExecuteThenDrop, sandbox.ExecuteThenError, sandbox.BadSignature}
)

const (
	// maxFaults keeps faults on rare operations from piling up, until nothing of that kind ever gets through.
	maxFaults = 25
	// A call that hangs takes its client's whole time-out by the wall, so only long runs meet one. Others meet a gateway's.
	stepsPerHang = 10_000
)

func (w *world) scriptFault() bool {
	if waiting, err := w.Sandbox.Faults(w.ctx); err != nil || len(waiting) >= maxFaults {
		require.NoError(w.t, err)
		require.NoError(w.t, w.Sandbox.ClearFaults(w.ctx))
	}
	f := pick(w,
		sandbox.Fault{Operation: pick(w, moving...), Effect: pick(w, unanswered...)},
		sandbox.Fault{Operation: pick(w, moving...), Effect: pick(w, sandbox.Error, sandbox.ExecuteThenError), Status: http.StatusGatewayTimeout},
		sandbox.Fault{Operation: pick(w, moving...), Effect: pick(w, sandbox.Fail, sandbox.Hold)},
		sandbox.Fault{Operation: pick(w, asking...), Effect: pick(w, unanswered...)},
		sandbox.Fault{Operation: pick(w, asking...), Effect: pick(w, unanswered...)},
		sandbox.Fault{Operation: sandbox.OpCallback, Effect: pick(w, sandbox.Lose, sandbox.Repeat, sandbox.Delay), Delay: sandbox.Duration(10 * time.Minute)},
		pick(w,
			sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Code: "RECEIVER_HIGH_RISK"},
			sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.MakeAbnormal, Channel: channel.WeChat},
			sandbox.Fault{Operation: sandbox.OpDownloadBill, Effect: pick(w, sandbox.Corrupt, sandbox.Drop)},
		),
	)
	if f.Times = pick(w, 1, 1, 1, 3); w.seen["hang"] < (w.step+stepsPerHang/2)/stepsPerHang {
		f = sandbox.Fault{Operation: pick(w, moving...), Effect: pick(w, sandbox.Hang, sandbox.ExecuteThenHang)}
		w.seen["hang"]++
	}
	w.trace("fault %+v", f)
	_, err := w.Sandbox.AddFault(w.ctx, f)
	require.NoError(w.t, err)
	return true
}

// undecided lists what the channels are sitting on.
func (w *world) undecided() []string {
	numbers, err := db.All[string](w.ctx, w.DB, `
		SELECT number FROM sandbox_refunds WHERE finished_at = 0 UNION SELECT number FROM sandbox_transfers WHERE finished_at = 0
		UNION SELECT number FROM sandbox_shares WHERE status = $1 ORDER BY 1`, books.Processing)
	require.NoError(w.t, err)
	return numbers
}

func (w *world) channelDecides() bool {
	numbers := w.undecided()
	if len(numbers) > 0 {
		w.decide(pick(w, numbers...))
	}
	return len(numbers) > 0
}

func (w *world) decide(number string) {
	status, sending := pick(w, sandbox.Succeeded, sandbox.Succeeded, sandbox.Failed), w.sending()
	var err error
	switch {
	case strings.HasPrefix(number, "WD"):
		_, err = w.Sandbox.ResolveTransfer(w.ctx, number, sandbox.TransferEnding{Status: status, Sending: sending})
	case strings.HasPrefix(number, "SH"):
		_, err = w.Sandbox.ResolveShare(w.ctx, number, sandbox.ShareEnding{Status: status})
	default:
		// Alipay's bill has no word for a refund that is under way. To fail one that it lists would be to contradict it.
		if r, _ := w.Sandbox.Refund(w.ctx, number); r.Merchant == w.Sandbox.Credentials().Alipay.SellerID && clock.Date(r.CreatedAt) < clock.Date(w.now()) {
			status = sandbox.Succeeded
		}
		_, err = w.Sandbox.ResolveRefund(w.ctx, number, sandbox.RefundEnding{Status: status, Sending: sending})
	}
	w.trace("the channel ends %s as %s: %v", number, status, err)
	require.NoError(w.t, fault.Internal(err)) // it refuses what a receiver cannot pay
}

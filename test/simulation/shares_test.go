package simulation

import (
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// frozenPayments lists the mini-program payments that WeChat will not share until their buyers confirm receipt.
func (w *world) frozenPayments() []string {
	numbers, err := db.All[string](w.ctx, w.DB, `SELECT number FROM sandbox_payments WHERE unsettled
		AND channel_number NOT IN (SELECT channel_number FROM sandbox_shipments WHERE stage <> 'shipped') ORDER BY number`)
	require.NoError(w.t, err)
	return numbers
}

func (w *world) confirmReceipt() bool {
	frozen := w.frozenPayments()
	if len(frozen) > 0 {
		w.confirmReceiptOf(w.byNumber[pick(w, frozen...)].(*modelPayment))
	}
	return len(frozen) > 0
}

func (w *world) confirmReceiptOf(p *modelPayment) {
	w.trace("the buyer confirms receipt of %s", p.number)
	_, err := w.Sandbox.SettlePayment(w.ctx, p.number)
	require.NoError(w.t, err)
}

// penaliseOrPardon has WeChat forbid a payee to share, or lifts that penalty.
func (w *world) penaliseOrPardon() bool {
	if w.penalised != "" {
		w.pardon()
		return true
	}
	direct := w.Sandbox.Credentials().WeChat.MerchantID
	w.penalised = pick(w, direct, pick(w, w.leaders...).subMerchant, pick(w, w.leaders...).subMerchant)
	penalty := sandbox.Penalty{Sharing: true, Transfers: w.chance(1, 2)}
	w.trace("%s is penalised: %+v", w.penalised, penalty)
	require.NoError(w.t, w.Sandbox.Penalise(w.ctx, w.penalised, penalty))
	return true
}

func (w *world) pardon() {
	if w.penalised == "" {
		return
	}
	w.trace("%s is pardoned", w.penalised)
	require.NoError(w.t, w.Sandbox.Penalise(w.ctx, w.penalised, sandbox.Penalty{}))
	w.penalised = ""
}

func (w *world) openShareOrders() []order.ShareOrder {
	return list[order.ShareOrder](w, "/v1/instructions")
}

func (w *world) shareOrdersOf(o *modelOrder) []order.ShareOrder {
	return get[order.Payout](w, "/v1/orders/"+o.number+"/payout").ShareOrders
}

// endSomeShareOrder plays an operator who will not wait for a share order, whatever has become of it.
func (w *world) endSomeShareOrder() bool {
	open := w.openShareOrders()
	if len(open) > 0 {
		w.endShareOrder(pick(w, open...))
	}
	return len(open) > 0
}

// endUnprovenFailures ends the returns that Alipay has failed or refused, if it will not sign that. Only an operator can.
// Every other share order must end by itself.
func (w *world) endUnprovenFailures() {
	if !w.channelRules.UnsignedErrors {
		return
	}
	for _, o := range w.openShareOrders() {
		failed := len(w.linesAtChannel(o.CallNumber).In(sandbox.Failed)) > 0
		refused := strings.HasPrefix(o.Reason.String(), "ACQ.REASON_TRADE_REFUND_FEE_ERR")
		if (failed || refused) && o.Kind == split.Return && o.MerchantAccount == "alipay" {
			w.endShareOrder(o)
		}
	}
}

func (w *world) endShareOrder(o order.ShareOrder) {
	ending := order.ShareOrderEnding{Reason: "已核实", Finding: w.findingOn(o.CallNumber)}
	for _, line := range w.linesAtChannel(o.CallNumber) {
		ending.Receipts = append(ending.Receipts, line.ChannelNumber)
	}
	if o.Kind.AboutSubsidy() {
		ending.Finding, ending.Receipts = w.findingOnSubsidy(o)
	}
	status, answer := w.call(http.MethodPost, "/v1/instructions/"+o.Number+"/end", ending)
	if status == http.StatusUnprocessableEntity {
		r := refusals{"may_be_paid"}
		r.when(ending.Finding == "", "finding_needed")
		w.checkRefusal(r, parse[api.Problem](w, answer))
		return
	}
	require.Equal(w.t, http.StatusOK, status, "%s", answer)
	after := parse[order.ShareOrder](w, answer)
	require.NotEqual(w.t, order.Processing, after.Status, "%s", answer)
	w.counts["share order ended as "+string(after.Status)]++
	w.checkShare(after)
}

// linesAtChannel returns what the stand-in has under a call's number, which may be nothing.
func (w *world) linesAtChannel(call string) books.Shares {
	lines, err := w.Sandbox.Shares(w.ctx, call)
	if fault.Code(err) != "not_found" {
		require.NoError(w.t, err)
	}
	return lines
}

// findingOn is what an operator would read of a call in the channel's console.
// There is no finding while a line is under way, or if the lines have ended differently.
func (w *world) findingOn(call string) order.Finding {
	lines := w.linesAtChannel(call)
	switch len(lines) {
	case len(lines.In(sandbox.Failed)):
		return order.FoundNotPaid
	case len(lines.In(sandbox.Succeeded)):
		return order.FoundPaid
	default:
		return ""
	}
}

// findingOnSubsidy is findingOn for a subsidy or its return, with the channel's number.
func (w *world) findingOnSubsidy(o order.ShareOrder) (order.Finding, []string) {
	theirs, err := w.Sandbox.Payment(w.ctx, get[order.Payout](w, "/v1/orders/"+o.OrderNumber+"/payout").Funding.Payment)
	require.NoError(w.t, err)
	if o.Amount == 0 && theirs.SubsidyStatus == books.SubsidyCancelled {
		return order.FoundPaid, nil
	}
	for _, s := range theirs.Subsidies {
		if s.Number == o.Number && s.Status == sandbox.Succeeded {
			return order.FoundPaid, []string{s.ChannelNumber}
		}
	}
	return order.FoundNotPaid, nil
}

// checkShare requires that the channel has paid a share that has ended if, and only if, the service says so.
func (w *world) checkShare(ours order.ShareOrder) {
	if ours.Kind != split.Share || ours.Receiver == nil {
		return
	}
	var paid fen
	if ours.Status == order.Succeeded {
		paid = ours.Amount
	}
	theirs := w.linesAtChannel(ours.CallNumber).Where(func(line sandbox.Share) bool { return line.Receiver == ours.Receiver.Account })
	require.Equal(w.t, paid, theirs.Total(), "%+v against %+v", ours, theirs)
}

func (w *world) checkShares() {
	for _, o := range filter(w.orders, func(o *modelOrder) bool { return o.paid && o.wallet == nil }) {
		for _, sent := range w.shareOrdersOf(o) {
			w.checkShare(sent)
		}
	}
}

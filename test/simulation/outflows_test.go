package simulation

import (
	"path"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// refund is a payment's, at its channel.
type refund struct {
	number          string
	payment         *collection
	status          payment.Status
	amount, feeBack fen
	held            map[*account]fen
}

// promised is a payment's posting as it will be if all its refunds succeed.
func (p *collection) promised() transaction {
	t := *p.posting
	t.refunded, t.feeReturned = t.refunded+p.refunding.amount, t.feeReturned+p.refunding.fee
	return t
}

func (w *world) refundPayment() bool {
	p := recent(w, w.payments, func(p *collection) bool { return p.paid > 0 })
	if p == nil {
		return false
	}
	if p.posting == nil {
		r := refusals{"wrong_status"}
		if p.status == payment.Succeeded {
			r = refusals{"not_refundable"}
		}
		expect[payment.Refund](w, r, "/v1/payments/"+p.number+"/refunds", payment.PaymentRefundRequest{Reference: w.reference(), Amount: 1})
		return true
	}
	promised := p.promised()
	w.askRefund(p, w.near(promised.left()))
	return true
}

func (w *world) askRefund(p *collection, amount fen) {
	t, request := p.promised(), payment.PaymentRefundRequest{Reference: w.reference(), Amount: amount, ForgiveSpentGifts: w.chance(1, 2)}
	var r refusals
	r.when(amount > t.left(), "exceeds_original")
	r.unlessActive(t.to)
	r.unlessCovered(t.to, amount-t.feeWith(amount))
	r.when(!request.ForgiveSpentGifts && t.giftsSpent(amount, amount-t.feeWith(amount)), "gift_spent")
	if made, ok := expect[payment.Refund](w, r, "/v1/payments/"+p.number+"/refunds", request); ok {
		w.addRefund(made.Number, p, amount)
	}
}

func (w *world) addRefund(number string, p *collection, amount fen) {
	r := &refund{number: number, payment: p, status: payment.Created, amount: amount, held: map[*account]fen{}}
	w.refunds, w.byNumber[number] = append(w.refunds, r), r
	if p.posting == nil { // the order keeps count
		return
	}
	t := p.promised()
	reserve := func(a *account, amount fen) {
		w.freeze(a, amount)
		r.held[a] += amount
	}
	if r.feeBack = t.feeWith(amount); p.surplus == "" {
		reserve(t.to, amount-r.feeBack)
	}
	for _, gift := range t.gifts {
		reserve(gift.to, min(t.giftWith(gift, amount), gift.to.available))
	}
	p.refunding.amount, p.refunding.fee = p.refunding.amount+amount, p.refunding.fee+r.feeBack
}

// refundedByService takes up a refund that nobody asked for: an order's, or that of a surplus.
func (w *world) refundedByService(made payment.Refund) {
	p := w.byNumber[made.Payment].(*collection)
	if made.Source != "" {
		w.addRefund(made.Number, p, made.Amount)
		return
	}
	require.Empty(w.t, p.surplus, "%s is refunded unasked", p.number)
	p.sentBack = made // its event comes just before its payment's
}

func (r *refund) hear(w *world, status string, _ []byte) {
	require.False(w.t, ended(r.status), "%s went on from %s to %s", r.number, r.status, status)
	if r.status = payment.Status(status); !ended(r.status) {
		return
	}
	theirs, err := w.Sandbox.Refund(w.ctx, r.number)
	w.checkEnding(r.number, r.status, r.amount, theirs.Status, theirs.Amount, err)
	if p := r.payment; p.posting != nil {
		for a, amount := range r.held {
			w.freeze(a, -amount)
		}
		if p.refunding.amount, p.refunding.fee = p.refunding.amount-r.amount, p.refunding.fee-r.feeBack; r.status == payment.Succeeded {
			w.refund(p.posting, r.amount, r.feeBack)
		}
	}
}

// checkEnding requires that an outflow has ended as it did at its channel. One that the channel never had has failed.
func (w *world) checkEnding(number string, ours payment.Status, amount fen, theirs sandbox.Status, theirAmount fen, err error) {
	if fault.Code(err) == "not_found" {
		theirs, theirAmount, err = sandbox.Failed, amount, nil
	}
	require.NoError(w.t, err)
	require.Equal(w.t, ours == payment.Succeeded, theirs == sandbox.Succeeded, "%s is %s here, and %s at its channel", number, ours, theirs)
	require.Contains(w.t, []sandbox.Status{sandbox.Succeeded, sandbox.Failed, sandbox.Closed}, theirs, "%s has not ended at its channel", number)
	require.Equal(w.t, amount, theirAmount, number)
}

type withdrawal struct {
	number      string
	via         channel.Name
	status      payment.Status
	account     *account
	amount, fee fen
	use         *use
}

var (
	payees = map[channel.Name]channel.Payee{
		channel.WeChat: {Account: "oUpF8uMuAJO_M2pxb1Q9zNjWeS6o", Name: "收款人"},
		channel.Alipay: {Account: "2088000000000042"},
		channel.Manual: {Account: "6222020200112233445", Name: "收款人", Bank: "工商银行"},
	}
	paidFrom = map[channel.Name]string{channel.WeChat: "clearing:wechat:operation", channel.Alipay: "clearing:alipay", channel.Manual: "clearing"}
)

func (w *world) withdraw() bool {
	a, via := w.anyAccount(), pick(w, channel.WeChat, channel.Alipay, channel.Manual)
	amount := max(w.affordable(ledger.Withdrawal, a, min(a.available, 19999)), maxFee+100)
	r := w.screen(ledger.Withdrawal, a, amount)
	r.unlessCovered(a, amount)
	r.when(a.points(), "unit_mismatch")
	r.when(a.kind == ledger.Bonus, "bonus_restricted")
	request := payment.WithdrawalRequest{Reference: w.reference(), Account: a.number, Amount: amount, Channel: via, Payee: payees[via]}
	if made, ok := expect[payment.Withdrawal](w, r, "/v1/withdrawals", request); ok {
		out := &withdrawal{number: made.Number, via: via, account: a, amount: amount, fee: w.feeOn(ledger.Withdrawal, a, amount).fee, use: w.count(ledger.Withdrawal, a, amount)}
		require.Equal(w.t, out.fee, made.Fee)
		w.freeze(a, amount)
		w.withdrawals, w.byNumber[out.number] = append(w.withdrawals, out), out
	}
	return true
}

func (out *withdrawal) hear(w *world, status string, _ []byte) {
	require.False(w.t, ended(out.status), "%s went on from %s to %s", out.number, out.status, status)
	if out.status = payment.Status(status); !ended(out.status) {
		return
	}
	if out.via != channel.Manual {
		theirs, err := w.Sandbox.Transfer(w.ctx, out.number)
		w.checkEnding(out.number, out.status, out.amount-out.fee, theirs.Status, theirs.Amount, err)
	}
	if w.freeze(out.account, -out.amount); out.status == payment.Succeeded {
		w.move(out.account, w.own(paidFrom[out.via]), out.amount-out.fee)
		w.charge(out.account, out.fee)
	} else {
		out.use.amount = 0
	}
}

func (w *world) bankTransfer() bool {
	open := those(w.withdrawals, func(out *withdrawal) bool { return out.via == channel.Manual && !ended(out.status) })
	if len(open) > 0 {
		w.stepAtBank(pick(w, open...))
	}
	return len(open) > 0
}

func (w *world) stepAtBank(out *withdrawal) {
	path := "/v1/withdrawals/" + out.number
	switch {
	case out.status == payment.Processing:
		must[payment.Withdrawal](w, path+"/result", payment.ManualResult{Status: pick(w, payment.Succeeded, payment.Succeeded, payment.Failed), Evidence: "回单"})
	case w.chance(1, 6):
		must[payment.Withdrawal](w, path+"/reject", reason)
	case out.status == payment.Review:
		expect[payment.Withdrawal](w, refusals{"own_withdrawal"}, path+"/approve", nil)
		w.asFinance(func() { expect[payment.Withdrawal](w, w.screen("", out.account, 0), path+"/approve", nil) })
	default:
		var total fen
		for _, waiting := range w.withdrawals {
			if waiting.via == channel.Manual && waiting.status == payment.Created && len(w.screen("", waiting.account, 0)) == 0 {
				total += waiting.amount - waiting.fee
			}
		}
		var r refusals
		r.when(total == 0, "nothing_to_list")
		made, _ := expect[payment.PaymentList](w, r, "/v1/payment-lists", payment.PaymentListRequest{Reference: w.reference()})
		require.Equal(w.t, total, made.TotalAmount)
	}
}

// asFinance makes calls under a key other than the shop's.
func (w *world) asFinance(calls func()) {
	shops := w.key
	finance, err := auth.Create(w.ctx, w.DB, "test", "shop", []auth.Scope{auth.Read, auth.Finance})
	require.NoError(w.t, err)
	w.key = finance
	calls()
	w.key = shops
}

// stuck lists the paths of refunds and withdrawals that have been sent, with no result.
func (w *world) stuck() (paths []string) {
	for _, r := range those(w.refunds, func(r *refund) bool { return r.status == payment.Processing }) {
		paths = append(paths, "/v1/refunds/"+r.number)
	}
	for _, out := range those(w.withdrawals, func(out *withdrawal) bool {
		return out.via != channel.Manual && (out.status == payment.Processing || out.status == payment.AwaitsPayee)
	}) {
		paths = append(paths, "/v1/withdrawals/"+out.number)
	}
	return paths
}

// abandon gives up on an outflow, whatever has become of it. If the channel has it, hearing of the failure fails the test.
func (w *world) abandon() bool {
	paths := w.stuck()
	if len(paths) > 0 {
		w.giveUp(pick(w, paths...))
	}
	return len(paths) > 0
}

func (w *world) giveUp(at string) {
	// WeChat forgets a transfer, and a person must then find out from its bills.
	if out, ok := w.byNumber[path.Base(at)].(*withdrawal); ok && out.via == channel.WeChat && w.now().Sub(out.use.at) > 28*day {
		result := payment.ManualResult{Status: payment.Failed, Evidence: "资金账单"}
		if theirs, _ := w.Sandbox.Transfer(w.ctx, out.number); theirs.Status == sandbox.Succeeded {
			result.Status = payment.Succeeded
		}
		if !slices.Contains(w.undecided(), out.number) {
			must[payment.Withdrawal](w, at+"/result", result)
		}
		return
	}
	// Nothing can tell a refund that Alipay is sitting on, and whose every answer was lost, from one that it never had.
	ours := get[payment.Header](w, at)
	if ours.Channel != channel.Alipay || ours.LastError == "" || !slices.Contains(w.undecided(), ours.Number) {
		w.attempt(at+"/abandon", reason)
	}
}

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

// modelRefund is the refund of a payment at its channel.
type modelRefund struct {
	number          string
	payment         *modelPayment
	status          payment.Status
	amount, feeBack fen
	held            map[*account]fen
}

// afterOpenRefunds is a payment's posting as it will be if all its refunds succeed.
func (p *modelPayment) afterOpenRefunds() transaction {
	t := *p.posting
	t.refunded += p.refunding.amount
	t.feeReturned += p.refunding.fee
	return t
}

func (w *world) refundPayment() bool {
	p := pickRecent(w, w.payments, func(p *modelPayment) bool { return p.paid > 0 })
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
	promised := p.afterOpenRefunds()
	w.requestRefund(p, w.amountNear(promised.refundable()))
	return true
}

func (w *world) requestRefund(p *modelPayment, amount fen) {
	t := p.afterOpenRefunds()
	request := payment.PaymentRefundRequest{Reference: w.reference(), Amount: amount, ForgiveSpentGifts: w.chance(1, 2)}
	var r refusals
	r.when(amount > t.refundable(), "exceeds_original")
	r.unlessActive(t.to)
	r.unlessCovered(t.to, amount-t.feeReturnedWith(amount))
	r.when(!request.ForgiveSpentGifts && t.giftsSpent(amount, amount-t.feeReturnedWith(amount)), "gift_spent")
	if made, ok := expect[payment.Refund](w, r, "/v1/payments/"+p.number+"/refunds", request); ok {
		w.addRefund(made.Number, p, amount)
	}
}

func (w *world) addRefund(number string, p *modelPayment, amount fen) {
	r := &modelRefund{number: number, payment: p, status: payment.Created, amount: amount, held: map[*account]fen{}}
	w.refunds = append(w.refunds, r)
	w.byNumber[number] = r
	if p.posting == nil { // an order's payment: the model follows the order's refund instead
		return
	}
	t := p.afterOpenRefunds()
	reserve := func(a *account, amount fen) {
		w.freeze(a, amount)
		r.held[a] += amount
	}
	r.feeBack = t.feeReturnedWith(amount)
	if p.surplus == "" {
		reserve(t.to, amount-r.feeBack)
	}
	for _, gift := range t.gifts {
		reserve(gift.to, min(t.giftReclaimedWith(gift, amount), gift.to.available))
	}
	p.refunding.amount += amount
	p.refunding.fee += r.feeBack
}

// refundedByService records a refund that the service made by itself: for an order's refund, or to return a surplus.
func (w *world) refundedByService(made payment.Refund) {
	p := w.byNumber[made.Payment].(*modelPayment)
	if made.Source != "" {
		w.addRefund(made.Number, p, made.Amount)
		return
	}
	require.Empty(w.t, p.surplus, "%s is refunded unasked", p.number)
	p.surplusRefund = made // its event comes just before its payment's
}

func (r *modelRefund) applyEvent(w *world, status string, _ []byte) {
	require.False(w.t, ended(r.status), "%s went on from %s to %s", r.number, r.status, status)
	r.status = payment.Status(status)
	if !ended(r.status) {
		return
	}
	theirs, err := w.Sandbox.Refund(w.ctx, r.number)
	w.checkEnding(r.number, r.status, r.amount, theirs.Status, theirs.Amount, err)
	if p := r.payment; p.posting != nil {
		for a, amount := range r.held {
			w.freeze(a, -amount)
		}
		p.refunding.amount -= r.amount
		p.refunding.fee -= r.feeBack
		if r.status == payment.Succeeded {
			w.refund(p.posting, r.amount, r.feeBack)
		}
	}
}

// checkEnding requires that an outflow has ended as it did at its channel. One that the channel never had has failed.
func (w *world) checkEnding(number string, ours payment.Status, amount fen, theirs sandbox.Status, theirAmount fen, err error) {
	if fault.Code(err) == "not_found" {
		theirs = sandbox.Failed
		theirAmount = amount
		err = nil
	}
	require.NoError(w.t, err)
	require.Equal(w.t, ours == payment.Succeeded, theirs == sandbox.Succeeded, "%s is %s here, and %s at its channel", number, ours, theirs)
	require.Contains(w.t, []sandbox.Status{sandbox.Succeeded, sandbox.Failed, sandbox.Closed}, theirs, "%s has not ended at its channel", number)
	require.Equal(w.t, amount, theirAmount, number)
}

type modelWithdrawal struct {
	number      string
	via         channel.Name
	status      payment.Status
	account     *account
	amount, fee fen
	usage       *limitUsage

	wantsReceipt bool
}

var (
	payees = map[channel.Name]channel.Payee{
		channel.WeChat: {Account: "oUpF8uMuAJO_M2pxb1Q9zNjWeS6o", Name: "收款人"},
		channel.Alipay: {Account: "2088000000000042"},
		channel.Manual: {Account: "6222020200112233445", Name: "收款人", Bank: "工商银行"},
	}
	paidFrom = map[channel.Name]string{
		channel.WeChat: "clearing:wechat:operation",
		channel.Alipay: "clearing:alipay",
		channel.Manual: "clearing",
	}
)

func (w *world) withdraw() bool {
	via := pick(w, channel.WeChat, channel.Alipay, channel.Manual)
	w.withdrawFrom(w.anyAccount(), via, payees[via])
	return true
}

func (w *world) withdrawFrom(a *account, via channel.Name, payee channel.Payee) {
	amount := max(w.amountNearLimit(ledger.Withdrawal, a, min(a.available, 19999)), maxFee+100)
	r := w.accountRefusals(ledger.Withdrawal, a, amount)
	r.unlessCovered(a, amount)
	r.when(a.points(), "unit_mismatch")
	r.when(a.kind == ledger.Bonus, "bonus_restricted")
	request := payment.WithdrawalRequest{Reference: w.reference(), Account: a.number, Amount: amount, Channel: via, Payee: payee}
	if made, ok := expect[payment.Withdrawal](w, r, "/v1/withdrawals", request); ok {
		out := &modelWithdrawal{
			number:  made.Number,
			via:     via,
			account: a,
			amount:  amount,
			fee:     w.feeOn(ledger.Withdrawal, a, amount).fee,
			usage:   w.countUsage(ledger.Withdrawal, a, amount),
		}
		require.Equal(w.t, out.fee, made.Fee)
		w.freeze(a, amount)
		w.withdrawals = append(w.withdrawals, out)
		w.byNumber[out.number] = out
	}
}

func (out *modelWithdrawal) applyEvent(w *world, status string, _ []byte) {
	require.False(w.t, ended(out.status), "%s went on from %s to %s", out.number, out.status, status)
	if status == "cancel_requested" {
		return
	}
	out.status = payment.Status(status)
	if !ended(out.status) {
		return
	}
	if out.via != channel.Manual {
		theirs, err := w.Sandbox.Transfer(w.ctx, out.number)
		w.checkEnding(out.number, out.status, out.amount-out.fee, theirs.Status, theirs.Amount, err)
	}
	w.freeze(out.account, -out.amount)
	if out.status == payment.Succeeded {
		w.move(out.account, w.platformAccount(paidFrom[out.via]), out.amount-out.fee)
		w.chargeFee(out.account, out.fee)
	} else {
		out.usage.amount = 0
	}
}

func (w *world) bankTransfer() bool {
	open := filter(w.withdrawals, func(out *modelWithdrawal) bool { return out.via == channel.Manual && !ended(out.status) })
	if len(open) > 0 {
		w.stepAtBank(pick(w, open...))
	}
	return len(open) > 0
}

func (w *world) stepAtBank(out *modelWithdrawal) {
	path := "/v1/withdrawals/" + out.number
	switch {
	case out.status == payment.Processing:
		must[payment.Withdrawal](
			w,
			path+"/result",
			payment.ManualResult{Status: pick(w, payment.Succeeded, payment.Succeeded, payment.Failed), Evidence: "回单"},
		)
	case w.chance(1, 6):
		must[payment.Withdrawal](w, path+"/reject", reason)
	case out.status == payment.Review:
		expect[payment.Withdrawal](w, refusals{"own_withdrawal"}, path+"/approve", nil)
		w.asFinance(func() { expect[payment.Withdrawal](w, w.accountRefusals("", out.account, 0), path+"/approve", nil) })
	default:
		var total fen
		for _, waiting := range w.withdrawals {
			if waiting.via == channel.Manual && waiting.status == payment.Created && len(w.accountRefusals("", waiting.account, 0)) == 0 {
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
	shopKey := w.key
	finance, err := auth.Create(w.ctx, w.DB, "test", "shop", []auth.Scope{auth.Read, auth.Finance})
	require.NoError(w.t, err)
	w.key = finance
	calls()
	w.key = shopKey
}

// unresolvedOutflows lists the paths of refunds and withdrawals that have been sent, with no result.
func (w *world) unresolvedOutflows() (paths []string) {
	for _, r := range filter(w.refunds, func(r *modelRefund) bool { return r.status == payment.Processing }) {
		paths = append(paths, "/v1/refunds/"+r.number)
	}
	for _, out := range filter(w.withdrawals, func(out *modelWithdrawal) bool {
		return out.via != channel.Manual && (out.status == payment.Processing || out.status == payment.AwaitsPayee)
	}) {
		paths = append(paths, "/v1/withdrawals/"+out.number)
	}
	return paths
}

// abandon asks the service to give up on an outflow, whatever has become of it.
// If the service agrees although the channel has the outflow, the event of its failure fails the test.
func (w *world) abandon() bool {
	paths := w.unresolvedOutflows()
	if len(paths) > 0 {
		w.abandonOutflow(pick(w, paths...))
	}
	return len(paths) > 0
}

func (w *world) abandonOutflow(at string) {
	// WeChat stops answering about an old channel transfer. A person must then read its result from the bills.
	out, isWithdrawal := w.byNumber[path.Base(at)].(*modelWithdrawal)
	if isWithdrawal && out.via == channel.WeChat && w.now().Sub(out.usage.at) > 28*day {
		result := payment.ManualResult{Status: payment.Failed, Evidence: "资金账单"}
		if theirs, _ := w.Sandbox.Transfer(w.ctx, out.number); theirs.Status == sandbox.Succeeded {
			result.Status = payment.Succeeded
		}
		if !slices.Contains(w.heldAtChannels(), out.number) {
			must[payment.Withdrawal](w, at+"/result", result)
		}
		return
	}
	// If Alipay holds a refund and every answer was lost, the service cannot tell it from one that Alipay never had.
	// So the simulation does not abandon such a refund.
	ours := get[payment.Header](w, at)
	unansweredByAlipay := ours.Channel == channel.Alipay && !ours.LastError.IsZero()
	if unansweredByAlipay && slices.Contains(w.heldAtChannels(), ours.Number) {
		return
	}
	w.attempt(at+"/abandon", reason)
}

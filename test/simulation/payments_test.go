package simulation

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

type channels struct {
	payments        []*collection
	refunds         []*refund
	withdrawals     []*withdrawal
	byNumber        map[string]hearer
	paidPurchases   map[string]bool
	postedByPayment map[*transaction]bool
}

// hearer is a record that ends when its channel's word gets through.
type hearer interface {
	hear(w *world, status string, data []byte)
}

func (w *world) openChannels() {
	w.byNumber, w.paidPurchases, w.postedByPayment = map[string]hearer{}, map[string]bool{}, map[*transaction]bool{}
}

func ended(status payment.Status) bool {
	return status == payment.Succeeded || status == payment.Failed || status == payment.Closed
}

// collection is a payment.
type collection struct {
	number, merchantAccount, purchase string
	status                            payment.Status
	amount                            fen
	charged
	clearing *account
	account  *account // nil for an order's
	use      *use
	order    *modelOrder

	payable   bool // the payer has a checkout
	paid      fen  // at the channel
	paidOn    string
	expiresAt time.Time
	overdue   bool // it was paid when both its time and its order's were up
	surplus   payment.Surplus
	sentBack  payment.Refund
	posting   *transaction // nil until it is booked, and for an order's
	refunding transaction  // the amount and the fee of refunds under way
}

func (w *world) topUp() bool {
	a, via := w.anyAccount(), pick(w, channel.WeChat, channel.Alipay)
	request := payment.PaymentRequest{Reference: w.reference(), Account: a.number, Channel: via, Amount: w.affordable(ledger.Recharge, a, 50000), Description: "充值"}
	if via == channel.Alipay {
		request.Method = pick(w, channel.QR, channel.Page)
	}
	if w.chance(1, 2) {
		request.Purchase = fmt.Sprint("purchase-", w.step/100)
	}
	r := w.screen(ledger.Recharge, a, request.Amount)
	r.when(a.points(), "unit_mismatch")
	r.when(w.paidPurchases[request.Purchase], "already_paid")
	if made, ok := expect[payment.Payment](w, r, "/v1/payments", request); ok {
		p := w.addPayment(made)
		p.account, p.purchase, p.charged, p.use = a, request.Purchase, w.feeOn(ledger.Recharge, a, p.amount), w.count(ledger.Recharge, a, p.amount)
		require.Equal(w.t, p.fee, made.Fee)
	}
	return true
}

func (w *world) addPayment(made payment.Payment) *collection {
	reference := "clearing:" + made.MerchantAccount
	if made.SubMerchant != "" {
		reference += ":" + made.SubMerchant
	}
	p := &collection{number: made.Number, merchantAccount: made.MerchantAccount, status: payment.Created, amount: made.Amount, expiresAt: made.ExpiresAt, clearing: w.own(reference), use: &use{}}
	w.payments, w.byNumber[p.number] = append(w.payments, p), p
	return p
}

// sending is how a callback travels: mostly well, but also lost, repeated, late or forged.
func (w *world) sending() sandbox.Sending {
	return pick(w, sandbox.Sending{}, sandbox.Sending{}, sandbox.Sending{}, sandbox.Sending{Callbacks: new(0)}, sandbox.Sending{Callbacks: new(3), Concurrent: true},
		sandbox.Sending{Delay: sandbox.Duration(pick(w, time.Minute, time.Hour))}, sandbox.Sending{Effect: sandbox.BadSignature})
}

func (w *world) payerPays() bool {
	p := recent(w, w.payments, func(p *collection) bool { return p.payable && p.paid == 0 })
	if p == nil {
		return false
	}
	w.pay(p)
	return true
}

func (w *world) pay(p *collection) {
	paying := sandbox.Paying{Sending: w.sending(), Amount: p.amount, Late: w.chance(1, 2)}
	if w.chance(1, 30) {
		paying.Amount++
	}
	_, err := w.Sandbox.Pay(w.ctx, p.number, paying)
	w.trace("the payer pays %s: %+v: %v", p.number, paying, err)
	if p.payable = false; fault.Code(err) != "payment_closed" {
		require.NoError(w.t, err)
		p.paid, p.paidOn = paying.Amount, clock.Date(w.now())
		paidAt := w.now().Truncate(time.Second) // as the channels tell it
		p.overdue = p.order != nil && paidAt.After(p.expiresAt) && paidAt.After(p.order.dueAt)
	}
}

func (w *world) closeOrQuery() bool {
	p := recent(w, w.payments, anything)
	if p == nil {
		return false
	}
	var r refusals
	action := pick(w, "/close", "/query")
	r.when(action == "/close" && p.status == payment.Succeeded, "wrong_status")
	expect[payment.Payment](w, r, "/v1/payments/"+p.number+action, nil)
	return true
}

// staleCallback delivers an old callback again, or says that a paid payment is closed.
func (w *world) staleCallback() bool {
	p := recent(w, w.payments, func(p *collection) bool { return p.paid > 0 })
	if p == nil {
		return false
	}
	old, err := w.Sandbox.Callbacks(w.ctx, p.number)
	require.NoError(w.t, err)
	if w.chance(1, 3) {
		_, err = w.Sandbox.Notify(w.ctx, p.number, sandbox.Notice{Says: pick(w, sandbox.Closed, sandbox.Waiting)})
	} else {
		_, err = w.Sandbox.Resend(w.ctx, pick(w, old...).ID, sandbox.Sending{})
	}
	require.NoError(w.t, err)
	return true
}

func (p *collection) hear(w *world, status string, data []byte) {
	theirs := parse[payment.Payment](w, data)
	require.NotEqual(w.t, payment.Succeeded, p.status, "%s went on to %s", p.number, status)
	switch theirs.Status {
	case payment.Processing:
		p.payable = true
	case payment.Failed, payment.Closed:
		p.use.amount = 0
	case payment.Succeeded:
		require.Equal(w.t, p.paid, theirs.Paid, "%s is booked for what was not paid", p.number)
		p.surplus = p.unwanted(w)
		require.Equal(w.t, p.surplus, theirs.Surplus, p.number)
		if p.book(w, theirs.Posting); p.surplus == "" || p.surplus == payment.WrongAmount {
			require.Zero(w.t, p.sentBack, "%s is refunded unasked", p.number)
		} else {
			require.Equal(w.t, p.paid, p.sentBack.Amount, "the refund of %s", p.number)
			w.addRefund(p.sentBack.Number, p, p.paid)
		}
	default:
	}
	p.status = theirs.Status
}

func (p *collection) unwanted(w *world) payment.Surplus {
	switch {
	case p.paid != p.amount:
		return payment.WrongAmount
	case ended(p.status), p.order != nil && p.order.abandoned():
		return payment.Late
	case w.paidPurchases[p.purchase], p.order != nil && p.order.paid:
		return payment.AlreadyPaid
	case p.overdue:
		return payment.Late
	case p.order == nil && p.account.status == ledger.Closed:
		return payment.AccountClosed
	}
	return ""
}

func (p *collection) book(w *world, number string) {
	switch {
	case p.surplus != "":
		p.use.amount, p.posting = 0, &transaction{from: p.clearing, to: w.own("suspense"), amount: p.paid}
	case p.order != nil:
		w.orderPaid(p.order)
		return
	default:
		p.posting = &transaction{number: number, kind: ledger.Recharge, from: p.clearing, to: p.account, amount: p.paid, charged: p.charged}
		w.transactions, w.postedByPayment[p.posting], w.paidPurchases[p.purchase] = append(w.transactions, p.posting), true, p.purchase != ""
	}
	w.move(p.clearing, p.posting.to, p.paid)
	w.charge(p.posting.to, p.posting.fee)
}

package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

const (
	owners = 6
	// balanceAccounts is how many of the accounts in use have the type balance. They come first.
	balanceAccounts = 9
)

// wallets is the model's customer accounts, with their transactions and holds.
type wallets struct {
	accounts     []*account // every customer's
	inUse        []*account
	transactions []*transaction
	spent        []*transaction // by earners
	holds        []*hold        // the open ones
	snapshots    []balanceSnapshot
}

func (w *world) openWallets() {
	for i, kind := range slices.Concat(slices.Repeat([]ledger.Type{ledger.Balance}, balanceAccounts), []ledger.Type{ledger.Bonus, ledger.Bonus, ledger.Points, ledger.Points}) {
		w.inUse = append(w.inUse, w.open(fmt.Sprint("owner-", i%owners), kind))
	}
}

func (w *world) open(owner string, kind ledger.Type) *account {
	a := &account{owner: owner, kind: kind, status: ledger.Active}
	a.number = must[ledger.Account](w, "/v1/accounts", wallet.AccountRequest{Reference: w.reference(), Owner: owner, Type: kind}).Number
	w.accounts = append(w.accounts, a)
	return a
}

func (w *world) anyAccount() *account {
	switch {
	case w.chance(1, 50):
		return pick(w, w.accounts...)
	case w.chance(1, 3):
		return pick(w, w.inUse...)
	}
	return pick(w, w.inUse[:balanceAccounts]...)
}

// amountNearLimit picks an amount near what an account has, or near what its limits leave.
func (w *world) amountNearLimit(kind ledger.Kind, a *account, most fen) fen {
	return w.amountNear(max(min(most, w.remainingLimit(kind, a)), 0))
}

func (w *world) changeAccount() bool {
	i := w.random.IntN(len(w.inUse))
	if suspended := slices.IndexFunc(w.inUse, func(a *account) bool { return a.status == ledger.Suspended }); suspended >= 0 {
		w.setStatus(w.inUse[suspended], "resume", ledger.Active, nil)
		return true
	}
	a := w.inUse[i]
	if w.chance(1, 2) {
		w.setStatus(a, "suspend", ledger.Suspended, nil)
		return true
	}
	if a.available > 0 && w.chance(1, 2) {
		w.submit(w.planBetween(ledger.Consume, a, w.anyAccount(), a.available))
	}
	var r refusals
	r.when(a.available+a.frozen > 0, "account_not_empty")
	w.setStatus(a, "close", ledger.Closed, r)
	if a.status == ledger.Closed {
		w.inUse[i] = w.open(a.owner, a.kind)
	}
	return true
}

func (w *world) setStatus(a *account, action string, to ledger.Status, r refusals) {
	if _, ok := expect[ledger.Account](w, r, "/v1/accounts/"+a.number+"/"+action, nil); ok {
		a.status = to
		w.touched = append(w.touched, a)
	}
}

// plan is a transaction that the model has planned and not yet sent.
type plan struct {
	wallet.TransactionRequest
	from, to *account
	recharge *transaction
}

func (w *world) planBetween(kind ledger.Kind, from, to *account, amount fen) plan {
	return plan{
		TransactionRequest: wallet.TransactionRequest{Reference: w.reference(), Kind: kind, From: from.number, To: to.number, Amount: amount},
		from:               from,
		to:                 to,
	}
}

func (w *world) planAny() plan {
	from, to := w.anyAccount(), w.anyAccount()
	kind := pick(w, ledger.Recharge, ledger.Recharge, ledger.Gift, ledger.Consume, ledger.Consume, ledger.Transfer)
	switch {
	case kind == ledger.Recharge:
		return w.planBetween(kind, w.platformAccount("clearing"), to, w.amountNearLimit(kind, to, 60000))
	case kind != ledger.Gift:
		return w.planBetween(kind, from, to, w.amountNearLimit(kind, from, from.available))
	case to.points():
		from = w.platformAccount("marketing:points")
	default:
		from = w.platformAccount("marketing")
	}
	p := w.planBetween(ledger.Gift, from, to, w.amountNearLimit(ledger.Gift, to, 5000))
	if recharge := pickRecent(w, w.transactions, func(t *transaction) bool { return t.kind == ledger.Recharge }); recharge != nil && w.chance(2, 3) {
		p.recharge = recharge
		p.Recharge = recharge.number
	}
	return p
}

// subject is the account whose limits a transaction counts for.
func (p plan) subject() *account {
	if p.From == "" {
		return p.to
	}
	return p.from
}

func (w *world) planRefusals(p plan) refusals {
	r := w.accountRefusals(p.Kind, p.subject(), p.Amount)
	if p.From != "" {
		r = append(r, w.partyRefusals(p.Kind, p.from, p.to)...)
	}
	r.unlessCovered(p.from, p.Amount)
	r.when(p.Kind == ledger.Recharge && p.to.points(), "unit_mismatch")
	r.when(p.recharge != nil && p.recharge.refunded > 0, "recharge_refunded")
	return r
}

func (w *world) book(p plan, posted ledger.Transaction) {
	t := &transaction{number: posted.Number, kind: p.Kind, from: p.from, to: p.to, amount: p.Amount, fixedFee: w.feeOn(p.Kind, p.to, p.Amount)}
	require.Equal(w.t, t.fee, posted.Fee, "the fee of %s", t.number)
	w.move(p.from, p.to, p.Amount)
	w.chargeFee(p.to, t.fee)
	if p.recharge != nil {
		p.recharge.gifts = append(p.recharge.gifts, t)
	}
	w.transactions = append(w.transactions, t)
}

func (w *world) submit(p plan) bool {
	posted, ok := expect[ledger.Transaction](w, w.planRefusals(p), "/v1/transactions", p.TransactionRequest)
	if ok {
		w.countUsage(p.Kind, p.subject(), p.Amount)
		w.book(p, posted)
	}
	return ok
}

func (w *world) transact() bool {
	w.submit(w.planAny())
	return true
}

// batch sends transactions that were each planned as if alone, so that they compete for money and limits.
func (w *world) batch() bool {
	var plans []plan
	var request api.BatchRequest
	for range w.between(2, 8) {
		p := w.planAny()
		// The manual does not say which of two gifts of one commit is reclaimed first.
		if p.recharge != nil && slices.ContainsFunc(plans, func(other plan) bool { return other.recharge == p.recharge }) {
			continue
		}
		plans = append(plans, p)
		request.Transactions = append(request.Transactions, p.TransactionRequest)
	}
	for i, result := range must[api.BatchAnswer](w, "/v1/transactions/batch", request).Results {
		p := plans[i]
		if result.Error != nil {
			w.checkRefusal(w.planRefusals(p), *result.Error)
		} else {
			require.Empty(w.t, w.planRefusals(p), "item %d was not refused", i)
			w.countUsage(p.Kind, p.subject(), p.Amount)
			w.book(p, *result.Transaction)
		}
	}
	return true
}

func (w *world) refundOrReverse() bool {
	t := pickRecent(w, w.transactions, always)
	if t == nil {
		return false
	}
	reversal := wallet.ReversalRequest{Reference: w.reference(), ForgiveSpentGifts: w.chance(1, 2)}
	var r refusals
	var body any = reversal
	route := "/reversals"
	amount := t.refundable()
	feeBack := t.fee - t.feeReturned
	if w.chance(4, 5) {
		route = "/refunds"
		amount = w.amountNear(t.refundable())
		body = wallet.RefundRequest{ReversalRequest: reversal, Amount: amount}
		feeBack = t.feeReturnedWith(amount)
		r.unlessActive(t.to)
	}
	r.when(w.postedByPayment[t], "not_refundable")
	r.when(amount > t.refundable() || amount == 0, "exceeds_original")
	r.when(t.from.status == ledger.Closed || t.to.status == ledger.Closed, "account_closed")
	r.unlessCovered(t.to, amount-feeBack)
	r.when(!reversal.ForgiveSpentGifts && t.giftsSpent(amount, amount-feeBack), "gift_spent")
	if _, ok := expect[ledger.Transaction](w, r, "/v1/transactions/"+t.number+route, body); ok {
		w.refund(t, amount, feeBack)
	}
	return true
}

type hold struct {
	number    string
	account   *account
	remaining fen
	expiresAt time.Time
	usage     *limitUsage
}

func (h *hold) overdue(now time.Time) bool { return !h.expiresAt.IsZero() && !now.Before(h.expiresAt) }

func (w *world) hold() bool {
	a := w.anyAccount()
	request := wallet.HoldRequest{Reference: w.reference(), Account: a.number, Amount: w.amountNearLimit(ledger.Consume, a, a.available)}
	if w.chance(2, 3) {
		request.ExpiresAt = w.now().Add(pick(w, time.Minute, 10*time.Minute, day))
	}
	r := w.accountRefusals(ledger.Consume, a, request.Amount)
	r.unlessCovered(a, request.Amount)
	if made, ok := expect[wallet.Hold](w, r, "/v1/holds", request); ok {
		w.freeze(a, request.Amount)
		w.holds = append(w.holds, &hold{made.Number, a, request.Amount, request.ExpiresAt, w.countUsage(ledger.Consume, a, request.Amount)})
	}
	return true
}

func (w *world) takeFromHold(h *hold, amount fen) {
	w.freeze(h.account, -amount)
	h.remaining -= amount
	w.holds = filter(w.holds, func(h *hold) bool { return h.remaining > 0 })
}

func (w *world) capture() bool {
	h := pickRecent(w, w.holds, always)
	if h == nil {
		return false
	}
	p := w.planBetween(ledger.Consume, h.account, w.anyAccount(), w.amountNear(h.remaining))
	r := w.partyRefusals(ledger.Consume, p.from, p.to)
	r.when(h.overdue(w.now()), "hold_not_open")
	r.when(p.Amount > h.remaining, "exceeds_hold")
	request := wallet.CaptureRequest{ReleaseRequest: wallet.ReleaseRequest{Reference: p.Reference, Amount: p.Amount}, To: p.To}
	if step, ok := expect[wallet.HoldStep](w, r, "/v1/holds/"+h.number+"/capture", request); ok {
		w.takeFromHold(h, p.Amount)
		w.book(p, get[ledger.Transaction](w, "/v1/transactions/"+step.Number))
	}
	return true
}

func (w *world) release() bool {
	if len(w.holds) == 0 {
		return false
	}
	h := pick(w, w.holds...)
	amount := pick(w, h.remaining, w.amountNear(h.remaining))
	var r refusals
	r.when(amount > h.remaining, "exceeds_hold")
	if _, ok := expect[wallet.HoldStep](w, r, "/v1/holds/"+h.number+"/release", wallet.ReleaseRequest{Reference: w.reference(), Amount: amount}); ok {
		h.usage.amount -= amount
		w.takeFromHold(h, amount)
	}
	return true
}

func (w *world) holdsExpire() {
	for _, h := range filter(w.holds, func(h *hold) bool { return h.overdue(w.now()) }) {
		h.usage.amount -= h.remaining
		w.takeFromHold(h, h.remaining)
	}
}

// repeat sends an earlier write again. The model does nothing, so any money that moves is found.
func (w *world) repeat() bool {
	w.sendAgain(pick(w, w.accepted...))
	return true
}

func (w *world) sendAgain(r acceptedRequest) {
	status, answer := w.call(http.MethodPost, r.Path, r.Body)
	require.Equal(w.t, http.StatusOK, status, "%s: %s", r.Path, answer)
	require.Equal(w.t, r.Number, parse[numbered](w, answer).Number)
}

// amountField matches the amount in a request's JSON.
var amountField = regexp.MustCompile(`("amount":-?\d+)`)

// conflict sends an earlier write again with ten times its amount, which the service must refuse.
func (w *world) conflict() bool {
	r := pick(w, w.accepted...)
	if !amountField.Match(r.Body) || string(amountField.Find(r.Body)) == `"amount":0` {
		return false
	}
	status, answer := w.call(http.MethodPost, r.Path, json.RawMessage(amountField.ReplaceAll(r.Body, []byte("${1}0"))))
	require.Equal(w.t, http.StatusConflict, status, "%s: %s", r.Path, answer)
	return true
}

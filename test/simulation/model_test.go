package simulation

import (
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// model is the books as the manual describes them. It borrows the API's types, and none of the service's functions.
type model struct {
	platform  map[string]*account // by reference
	touched   []*account          // in this step
	fees      map[feeScope]fee.FeeRule
	feeIncome map[string]fen // by day
	limits    map[limitScope]risk.LimitRule
	uses      map[usageScope][]*use
	blocked   map[string]int64 // list entries' ids, by owner
}

func newModel() model {
	return model{
		platform: map[string]*account{}, fees: map[feeScope]fee.FeeRule{}, feeIncome: map[string]fen{},
		limits: map[limitScope]risk.LimitRule{}, uses: map[usageScope][]*use{}, blocked: map[string]int64{},
	}
}

type account struct {
	number, owner     string
	kind              ledger.Type // "" for one of the platform's
	status            ledger.Status
	available, frozen fen
	entries           []fen
}

func (a *account) points() bool { return a.kind == ledger.Points }

// own returns one of the platform's accounts.
func (m *model) own(reference string) *account {
	if m.platform[reference] == nil {
		m.platform[reference] = &account{status: ledger.Active}
	}
	return m.platform[reference]
}

// post credits an account, or debits it if the amount is negative.
func (m *model) post(a *account, amount fen) {
	if a.available += amount; amount != 0 && a.kind != "" {
		a.entries, m.touched = append(a.entries, amount), append(m.touched, a)
	}
}

func (m *model) move(from, to *account, amount fen) {
	m.post(from, -amount)
	m.post(to, amount)
}

// freeze sets money aside, or frees it if the amount is negative.
func (m *model) freeze(a *account, amount fen) {
	a.available, a.frozen, m.touched = a.available-amount, a.frozen+amount, append(m.touched, a)
}

// charge takes a fee, or returns it if the amount is negative.
func (w *world) charge(bearer *account, amount fen) {
	w.move(bearer, w.own("fee_income"), amount)
	w.feeIncome[clock.Date(w.now())] += amount
}

func (r *refusals) unlessActive(a *account) {
	r.when(a.status != ledger.Active, "account_"+string(a.status))
}

func (r *refusals) unlessCovered(a *account, amount fen) {
	r.when(a.kind != "" && a.available < amount, "insufficient_funds")
}

// share is part/whole of an amount, rounded down.
func share(amount, part, whole fen) fen { return amount * part / whole }

func rounded(tenThousandths fen, how money.Rounding) fen {
	whole, rest := tenThousandths/10000, tenThousandths%10000
	up := map[money.Rounding]bool{money.Up: rest > 0, money.HalfUp: rest >= 5000, money.HalfEven: rest > 5000 || rest == 5000 && whole%2 == 1}
	if up[how] {
		whole++
	}
	return whole
}

type feeScope struct {
	kind  ledger.Kind
	owner string
}

// charged is a fee as it was fixed, and how much of it has been returned.
type charged struct {
	fee, feeReturned fen
	kept             bool
}

func (m *model) feeOn(kind ledger.Kind, bearer *account, amount fen) charged {
	rule, found := m.fees[feeScope{kind, bearer.owner}]
	if !found {
		rule, found = m.fees[feeScope{kind, ""}]
	}
	if !found || bearer.points() {
		return charged{}
	}
	var rate fen
	for _, tier := range rule.Tiers {
		if amount >= tier.From {
			rate = fen(tier.RateBP)
		}
	}
	due := max(rounded(amount*rate, rule.Rounding)+rule.Fixed, rule.Minimum)
	return charged{fee: min(due, rule.Maximum, amount), kept: rule.KeptOnRefund}
}

type limitScope struct {
	kind   ledger.Kind
	window risk.Window
}

type usageScope struct {
	kind  ledger.Kind
	owner string
}

// use is something that counts towards limits. What fails or is released lowers it.
type use struct {
	at     time.Time
	amount fen
}

func (w *world) count(kind ledger.Kind, a *account, amount fen) *use {
	u, scope := &use{w.now(), amount}, usageScope{kind, a.owner}
	if !a.points() {
		w.uses[scope] = append(w.uses[scope], u)
	}
	return u
}

// room is how much more an owner's limits allow.
func (w *world) room(kind ledger.Kind, a *account) fen {
	room := money.Max
	for window, since := range map[risk.Window]time.Time{risk.Single: w.now().Add(day), risk.Day: clock.StartOfDay(w.now()), risk.Month: clock.StartOfMonth(w.now())} {
		if rule, found := w.limits[limitScope{kind, window}]; found && !a.points() {
			left := *rule.MaxAmount
			for _, u := range slices.Backward(w.uses[usageScope{kind, a.owner}]) {
				if u.at.Before(since) {
					break
				}
				left -= u.amount
			}
			room = min(room, left)
		}
	}
	return room
}

// screen gives the reasons why an account may do no new business of a kind.
func (w *world) screen(kind ledger.Kind, a *account, amount fen) (r refusals) {
	r.unlessActive(a)
	r.when(w.blocked[a.owner] != 0, "blocked")
	r.when(amount > w.room(kind, a), "limit_exceeded")
	return r
}

// parties gives the reasons why one customer may not pay another.
func (w *world) parties(kind ledger.Kind, from, to *account) (r refusals) {
	r.unlessActive(from)
	r.unlessActive(to)
	r.when(w.blocked[from.owner] != 0 || w.blocked[to.owner] != 0, "blocked")
	r.when(from.points() != to.points(), "unit_mismatch")
	r.when(from.owner == to.owner, "same_owner")
	r.when(to.kind == ledger.Bonus || from.kind == ledger.Bonus && kind == ledger.Transfer, "bonus_restricted")
	return r
}

// transaction is one that can be given back.
type transaction struct {
	charged
	number           string
	kind             ledger.Kind
	from, to         *account
	amount, refunded fen
	gifts            []*transaction
}

func (t *transaction) left() fen { return t.amount - t.refunded }

// feeWith is the part of the fee that comes back with the next refund.
func (t transaction) feeWith(refund fen) fen {
	if t.kept {
		return 0
	}
	return min(max(share(t.fee, t.refunded+refund, t.amount)-t.feeReturned, 0), refund)
}

// giftWith is the part of a gift that is reclaimed with the next refund.
func (t transaction) giftWith(gift *transaction, refund fen) fen {
	return min(share(gift.amount, t.refunded+refund, t.amount)-share(gift.amount, t.refunded, t.amount), gift.left())
}

// giftsSpent reports whether a gift's holder lacks their part of a refund, after the payee has parted with so much.
func (t transaction) giftsSpent(refund, taken fen) bool {
	needed := map[*account]fen{t.to: taken}
	return slices.ContainsFunc(t.gifts, func(gift *transaction) bool {
		due := t.giftWith(gift, refund)
		needed[gift.to] += due
		return due > 0 && needed[gift.to] > gift.to.available
	})
}

// refund gives part of a transaction back, and reclaims as much of its gifts as is there.
func (w *world) refund(t *transaction, amount, feeBack fen) {
	w.charge(t.to, -feeBack)
	w.move(t.to, t.from, amount)
	for _, gift := range t.gifts {
		reclaimed := min(t.giftWith(gift, amount), gift.to.available)
		w.move(gift.to, gift.from, reclaimed)
		gift.refunded += reclaimed
	}
	t.refunded, t.feeReturned = t.refunded+amount, t.feeReturned+feeBack
}

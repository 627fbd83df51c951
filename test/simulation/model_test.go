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
	usages    map[usageScope][]*limitUsage
	blocked   map[string]int64 // list entries' ids, by owner
}

func newModel() model {
	return model{
		platform: map[string]*account{}, fees: map[feeScope]fee.FeeRule{}, feeIncome: map[string]fen{},
		limits: map[limitScope]risk.LimitRule{}, usages: map[usageScope][]*limitUsage{}, blocked: map[string]int64{},
	}
}

// account is what the model expects an account (账户) to hold.
type account struct {
	number, owner     string
	kind              ledger.Type // "" for one of the platform's
	status            ledger.Status
	available, frozen fen
	entries           []fen
}

func (a *account) points() bool { return a.kind == ledger.Points }

// platformAccount returns one of the platform's accounts.
func (m *model) platformAccount(reference string) *account {
	if m.platform[reference] == nil {
		m.platform[reference] = &account{status: ledger.Active}
	}
	return m.platform[reference]
}

// post credits an account, or debits it if the amount is negative.
func (m *model) post(a *account, amount fen) {
	a.available += amount
	if amount != 0 && a.kind != "" {
		a.entries = append(a.entries, amount)
		m.touched = append(m.touched, a)
	}
}

func (m *model) move(from, to *account, amount fen) {
	m.post(from, -amount)
	m.post(to, amount)
}

// freeze sets money aside, or frees it if the amount is negative.
func (m *model) freeze(a *account, amount fen) {
	a.available -= amount
	a.frozen += amount
	m.touched = append(m.touched, a)
}

// chargeFee takes a fee, or returns it if the amount is negative.
func (w *world) chargeFee(bearer *account, amount fen) {
	w.move(bearer, w.platformAccount("fee_income"), amount)
	w.feeIncome[clock.Date(w.now())] += amount
}

func (r *refusals) unlessActive(a *account) {
	r.when(a.status != ledger.Active, "account_"+string(a.status))
}

func (r *refusals) unlessCovered(a *account, amount fen) {
	r.when(a.kind != "" && a.available < amount, "insufficient_funds")
}

// proportion is part/whole of an amount, rounded down.
func proportion(amount, part, whole fen) fen { return amount * part / whole }

// rounded turns ten-thousandths of a fen into fen.
func rounded(tenThousandths fen, how money.Rounding) fen {
	whole := tenThousandths / 10000
	rest := tenThousandths % 10000
	var up bool
	switch how {
	case money.Up:
		up = rest > 0
	case money.HalfUp:
		up = rest >= 5000
	case money.HalfEven:
		up = rest > 5000 || (rest == 5000 && whole%2 == 1)
	default:
	}
	if up {
		whole++
	}
	return whole
}

type feeScope struct {
	kind  ledger.Kind
	owner string
}

// fixedFee is a fee as it was fixed, and how much of it has been returned.
type fixedFee struct {
	fee, feeReturned fen
	kept             bool // a refund returns none of the fee
}

func (m *model) feeOn(kind ledger.Kind, bearer *account, amount fen) fixedFee {
	rule, found := m.fees[feeScope{kind, bearer.owner}]
	if !found {
		rule, found = m.fees[feeScope{kind, ""}]
	}
	if !found || bearer.points() {
		return fixedFee{}
	}
	var rate fen
	for _, tier := range rule.Tiers {
		if amount >= tier.From {
			rate = fen(tier.RateBP)
		}
	}
	due := max(rounded(amount*rate, rule.Rounding)+rule.Fixed, rule.Minimum)
	return fixedFee{fee: min(due, rule.Maximum, amount), kept: rule.KeptOnRefund}
}

type limitScope struct {
	kind   ledger.Kind
	window risk.Window
}

type usageScope struct {
	kind  ledger.Kind
	owner string
}

// limitUsage is an amount that counts towards limits. It is lowered when its payment fails or its hold is released.
type limitUsage struct {
	at     time.Time
	amount fen
}

func (w *world) countUsage(kind ledger.Kind, a *account, amount fen) *limitUsage {
	u := &limitUsage{w.now(), amount}
	scope := usageScope{kind, a.owner}
	if !a.points() {
		w.usages[scope] = append(w.usages[scope], u)
	}
	return u
}

// remainingLimit is how much more an owner's limits allow.
func (w *world) remainingLimit(kind ledger.Kind, a *account) fen {
	room := money.Max
	windowStarts := map[risk.Window]time.Time{
		risk.Single: w.now().Add(day), // in the future, so no earlier usage counts
		risk.Day:    clock.StartOfDay(w.now()),
		risk.Month:  clock.StartOfMonth(w.now()),
	}
	for window, since := range windowStarts {
		if rule, found := w.limits[limitScope{kind, window}]; found && !a.points() {
			left := *rule.MaxAmount
			for _, u := range slices.Backward(w.usages[usageScope{kind, a.owner}]) {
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

// accountRefusals gives the reasons why an account may do no new business of a kind.
func (w *world) accountRefusals(kind ledger.Kind, a *account, amount fen) (r refusals) {
	r.unlessActive(a)
	r.when(w.blocked[a.owner] != 0, "blocked")
	r.when(amount > w.remainingLimit(kind, a), "limit_exceeded")
	return r
}

// partyRefusals gives the reasons why one customer may not pay another.
func (w *world) partyRefusals(kind ledger.Kind, from, to *account) (r refusals) {
	r.unlessActive(from)
	r.unlessActive(to)
	r.when(w.blocked[from.owner] != 0 || w.blocked[to.owner] != 0, "blocked")
	r.when(from.points() != to.points(), "unit_mismatch")
	r.when(from.owner == to.owner, "same_owner")
	r.when(to.kind == ledger.Bonus, "bonus_restricted")
	r.when(from.kind == ledger.Bonus && kind == ledger.Transfer, "bonus_restricted")
	return r
}

// transaction is a posted transaction that can be refunded or reversed.
type transaction struct {
	fixedFee
	number           string
	kind             ledger.Kind
	from, to         *account
	amount, refunded fen
	gifts            []*transaction
}

func (t *transaction) refundable() fen { return t.amount - t.refunded }

// feeReturnedWith is the part of the fee that comes back with the next refund.
func (t transaction) feeReturnedWith(refund fen) fen {
	if t.kept {
		return 0
	}
	return min(max(proportion(t.fee, t.refunded+refund, t.amount)-t.feeReturned, 0), refund)
}

// giftReclaimedWith is the part of a gift that is reclaimed with the next refund.
func (t transaction) giftReclaimedWith(gift *transaction, refund fen) fen {
	return min(proportion(gift.amount, t.refunded+refund, t.amount)-proportion(gift.amount, t.refunded, t.amount), gift.refundable())
}

// giftsSpent reports whether a gift's holder cannot give back their part of a refund.
// taken is what the refund itself takes from the payee, who may hold a gift too.
func (t transaction) giftsSpent(refund, taken fen) bool {
	needed := map[*account]fen{t.to: taken}
	return slices.ContainsFunc(t.gifts, func(gift *transaction) bool {
		due := t.giftReclaimedWith(gift, refund)
		needed[gift.to] += due
		return due > 0 && needed[gift.to] > gift.to.available
	})
}

// refund gives part of a transaction back, and reclaims as much of its gifts as is there.
func (w *world) refund(t *transaction, amount, feeBack fen) {
	w.chargeFee(t.to, -feeBack)
	w.move(t.to, t.from, amount)
	for _, gift := range t.gifts {
		reclaimed := min(t.giftReclaimedWith(gift, amount), gift.to.available)
		w.move(gift.to, gift.from, reclaimed)
		gift.refunded += reclaimed
	}
	t.refunded += amount
	t.feeReturned += feeBack
}

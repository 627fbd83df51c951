package earnings

import (
	"cmp"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// Outlook says how much is coming to a leader or promoter, when, and what holds it up. Their own page and the console both show it.
// What they have earned, after refunds, is Coming, Received, Netted and WrittenOff together, less Overdrawn.
type Outlook struct {
	Coming   money.Fen
	Arrivals []Part // the parts of Coming that have a day, the soonest first
	Waits    []Part // the rest of it: what is held up first, and then the largest

	Received   money.Fen // it has arrived
	Netted     money.Fen // it repaid their debts instead
	WrittenOff money.Fen
	Overdrawn  money.Fen // refunds took it beyond the whole of commissions, and it became their debt
	Fronted    money.Fen // of Coming, the other earners' shares that refunds took from their account
	Unearned   money.Fen // on a leader's unpaid orders, or a promoter's unsettled ones
	Owes       money.Fen
}

// Part is some of the money that is coming.
type Part struct {
	Amount  money.Fen
	Count   int64
	By      time.Time // the start of the Beijing day by which it should arrive; zero if nobody can know
	Waits   []Wait
	Example order.Commission // one of a leader's that it holds, for staff; it may have their notes
}

// Wait is why money has not arrived, in words for its earner. They have no note of staff's, and no error of a channel's.
type Wait struct {
	Why  reason.Reason
	Held bool // something has gone wrong or has been stopped, as opposed to taking its usual course
}

// Why lists the part's reasons.
func (p Part) Why() reason.Reason {
	return reason.Each(func(w Wait) reason.Reason { return w.Why }, p.Waits)
}

// Held reports whether any of the part is held up.
func (p Part) Held() bool { return slices.ContainsFunc(p.Waits, func(w Wait) bool { return w.Held }) }

// HeldUp is how much of what is coming has no day, because it is held up.
func (o Outlook) HeldUp() (total money.Fen) {
	for _, p := range o.Waits {
		if p.Held() {
			total += p.Amount
		}
	}
	return total
}

// expect adds money that waits for one thing. It joins the part of its day or, if it has none, that of its reason.
func (o *Outlook) expect(amount money.Fen, count int64, by time.Time, wait Wait, example order.Commission) {
	if amount <= 0 {
		return
	}
	o.Coming += amount
	parts := &o.Waits
	belongs := func(p Part) bool { return p.Waits[0] == wait }
	if !by.IsZero() {
		by = clock.StartOfDay(by)
		parts = &o.Arrivals
		belongs = func(p Part) bool { return p.By.Equal(by) }
	}
	if !slices.ContainsFunc(*parts, belongs) {
		*parts = append(*parts, Part{By: by, Waits: []Wait{wait}, Example: example})
	}
	part := &(*parts)[slices.IndexFunc(*parts, belongs)]
	part.Amount += amount
	part.Count += count
	if !slices.Contains(part.Waits, wait) {
		part.Waits = append(part.Waits, wait)
	}
}

func (o *Outlook) sort() {
	slices.SortFunc(o.Arrivals, func(a, b Part) int { return a.By.Compare(b.By) })
	slices.SortStableFunc(o.Waits, func(a, b Part) int { return cmp.Or(HeldFirst(a, b), cmp.Compare(b.Amount, a.Amount)) })
}

// HeldFirst orders parts so that those which are held up come first.
func HeldFirst(a, b Part) int {
	switch {
	case a.Held() == b.Held():
		return 0
	case a.Held():
		return -1
	default:
		return 1
	}
}

package rebate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// price works out what each line's rebates should be. It moves no money.
func (b *batch) price(ctx context.Context) error {
	if len(b.lines) == 0 {
		return nil
	}
	oldest := slices.MinFunc(b.lines, func(x, y *line) int { return x.CreatedAt.Compare(y.CreatedAt) })
	// From just before, since a line's own rule may have ended in the very instant in which it was first seen.
	rules, err := loadRules(ctx, b.tx, b.origin.Application, oldest.CreatedAt.Add(-time.Microsecond))
	if err != nil {
		return err
	}
	for _, l := range b.lines {
		rules.fix(&l.SubOrder, l.PromoterID != l.stored.PromoterID, b.tx.Now())
		b.aim(l, l.estimated(), Estimated, l.expected())
		if l.State == network.Settled && l.PayoutID == 0 {
			l.Month = monthOf(cmp.Or(l.SettledAt, l.ModifiedAt, b.tx.Now()))
		}
		l.BeforeSettledFrom = l.settledTooEarly(&l.stored, rules.settledFrom(&l.SubOrder, b.tx.Now()))
		b.aimSettled(l)
	}
	return nil
}

// aimSettled prices the rebate that is credited. A line that is off the books gets none.
func (b *batch) aimSettled(l *line) {
	switch {
	case l.Month == "", l.offBooks() && l.settled().Number == "":
	case l.BeforeSettledFrom:
		b.aim(l, l.settled(), Settled, 0)
		l.settled().Reason = "the order was settled before its rule's settled_from, and is not credited"
	default:
		b.aim(l, l.settled(), Settled, l.due())
	}
}

// aim sets a rebate to its share of a commission, making it if need be.
func (b *batch) aim(l *line, r *Rebate, t Type, commission money.Fen) {
	if r.Number == "" {
		*r = Rebate{
			Number: b.Directory.Number(idempotency.Rebates, "", l.Number+" "+string(t)), Application: l.Application,
			SubOrder: l.Number, Network: l.Network, OrderNo: l.OrderNo, Type: t, CreatedAt: b.tx.Now(),
		}
	}
	r.PromoterID, r.Promoter, r.Amount = l.PromoterID, l.Promoter, l.share(commission)
	switch {
	case l.PromoterID == 0:
		r.Status, r.Reason = Pending, "the order has no promoter"
	case l.RuleVersion == 0:
		b.fail(l, r, "no rebate rule covers the order; add one")
	default:
		r.Status, r.Reason = Succeeded, ""
	}
}

func (b *batch) fail(l *line, r *Rebate, reason string) {
	if r.Status, r.Reason = Failed, reason; r.Type == Settled && l.storedSettled().Reason != reason {
		b.note(l, Stalled, r.Amount-r.Booked, r.Number)
	}
}

// owing is what must be posted to the promoter to make the settled rebate right: a credit, or if negative a clawback.
func (l *line) owing() money.Fen {
	if r := l.settled(); r.Status == Succeeded {
		return r.Amount - r.Booked
	}
	return 0
}

const monthLayout = "2006-01"

func monthOf(t time.Time) string { return t.In(clock.Beijing).Format(monthLayout) }

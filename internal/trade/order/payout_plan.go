package order

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// planner works out one order's next action, inside one database transaction.
type planner struct {
	service *Service
	tx      *db.Tx
	funds   *orderFunds
	memory  *passMemory

	call        string // the number of the call that its shares have begun, or ""
	lockedDebts bool   // it has locked one leader's debts
}

// snapshot returns the order's funds as they stand now, for package split.
func (p *planner) snapshot() split.Funds { return p.funds.snapshot(p.tx.Now()) }

// next does all that can be done for the order without its channel, and says what the channel must do next.
//
// The sequence is: wait for a share or release in flight; see refunds through; turn what cannot be
// moved into debts; settle the subsidy; share with the earners and the platform; release the rest to the supplier.
func (p *planner) next(ctx context.Context) (nextAction, error) {
	f := p.funds
	refund := nextRefund(f.refunds, f.shareOrders)
	funds := p.snapshot()
	inFlight := first(f.shareOrders, func(o ShareOrder) bool { return funds.HoldsUp(o.snapshot(), refund != nil) })
	if inFlight != nil {
		return p.awaitShareOrder(ctx, *inFlight)
	}
	if refund != nil {
		return p.awaitRefund(ctx, refund)
	}

	f.setWaiting(wait{})
	if err := p.service.recordDebts(ctx, p.tx, f); err != nil {
		return nextAction{}, err
	}
	if !f.viaChannel() {
		return nextAction{}, p.service.payToWallets(ctx, p.tx, f)
	}
	return firstAction(ctx, p.takeSubsidyBack, p.payDue, p.warnAndFollowReturns, p.watchRelease)
}

// payDue pays whoever is due. Their shares gather in one call, which goes before anything else that has come up.
func (p *planner) payDue(ctx context.Context) (nextAction, error) {
	next, err := firstAction(ctx, p.payCommissions, p.payPlatformEarly)
	if p.call != "" {
		return nextAction{call: p.call, send: true, since: p.tx.Now()}, err
	}
	return next, err
}

// firstAction runs steps in turn, until one of them has an action to take.
func firstAction(ctx context.Context, steps ...func(context.Context) (nextAction, error)) (nextAction, error) {
	for _, step := range steps {
		next, err := step(ctx)
		if err != nil {
			return nextAction{}, err
		}
		if !next.isNothing() {
			return next, nil
		}
	}
	return nextAction{}, nil
}

// awaitShareOrder makes the commissions and the queued refunds wait for a share or release in flight.
func (p *planner) awaitShareOrder(ctx context.Context, o ShareOrder) (nextAction, error) {
	why := wait{code: WaitsForChannel, detail: reason.Text(o.CallNumber)}
	if !o.Reason.IsZero() {
		why.detail = ofRecord.With(reason.Record(o.CallNumber), o.Reason)
	}
	p.funds.setWaiting(why)
	if err := explainQueuedRefunds(ctx, p.tx, p.funds, why.why(), ""); err != nil {
		return nextAction{}, err
	}
	delayed := delay{noun: string(o.Kind), number: o.CallNumber, since: o.CreatedAt}
	if err := warnOfDelay(ctx, p.tx, p.funds, delayed); err != nil {
		return nextAction{}, err
	}
	return p.inTurnWithReturns(queryAction(o)), nil
}

// payCommissions takes the next step in paying out an order that a channel collected.
func (p *planner) payCommissions(ctx context.Context) (nextAction, error) {
	if p.snapshot().MissedDeadline() && !p.memory.search.underWay() {
		if err := warnOfMissedDeadline(ctx, p.tx, p.funds); err != nil {
			return nextAction{}, err
		}
		// The channel has released the money already, and a release of ours finds that out.
		return p.releaseRest(ctx, "")
	}
	for _, c := range p.funds.commissions {
		due, err := p.isDue(ctx, c)
		if err != nil {
			return nextAction{}, err
		}
		if !due {
			continue
		}
		if c.Role == split.Supplier {
			return p.paySupplier(ctx)
		}
		next, err := p.payEarner(ctx, c)
		if err != nil {
			return nextAction{}, err
		}
		if !next.isNothing() {
			return next, nil
		}
	}
	if p.snapshot().HoldsLeftover() {
		return p.paySupplier(ctx)
	}
	return nextAction{}, nil
}

// isDue reports whether a commission is to be paid now. A search for lost share orders treats every unpaid one as due.
func (p *planner) isDue(ctx context.Context, c *lockedCommission) (bool, error) {
	if p.memory.search.underWay() {
		return !c.finished(), nil
	}
	return checkDue(ctx, p.tx, p.funds, c)
}

// payEarner pays an earner other than the supplier: first their creditors, and then them.
func (p *planner) payEarner(ctx context.Context, c *lockedCommission) (nextAction, error) {
	return firstAction(ctx,
		p.paySubsidy,
		func(ctx context.Context) (nextAction, error) { return p.netDebts(ctx, c) },
		func(ctx context.Context) (nextAction, error) { return p.shareWithEarner(ctx, c) },
	)
}

func (p *planner) shareWithEarner(ctx context.Context, c *lockedCommission) (nextAction, error) {
	step := p.snapshot().EarnerStep(c.Role, p.funds.receiverOf(c.Role) != nil)
	if step.Action == split.Done {
		c.markPaid("")
	}
	return p.takeStep(ctx, c.Role, step)
}

// paySupplier pays the supplier's creditors and the platform, and then releases the rest, which ends the sharing.
func (p *planner) paySupplier(ctx context.Context) (nextAction, error) {
	if p.snapshot().SupplierWaits() {
		p.setSupplierWaiting(wait{code: WaitsForEarners})
		return nextAction{}, nil
	}
	return firstAction(ctx, p.paySubsidy, p.netSuppliersDebts, p.payPlatform, p.releaseToSupplier)
}

func (p *planner) setSupplierWaiting(why wait) {
	supplier := p.funds.commission(split.Supplier)
	if !supplier.finished() {
		supplier.waitFor(why)
	}
}

func (p *planner) netSuppliersDebts(ctx context.Context) (nextAction, error) {
	supplier := p.funds.commission(split.Supplier)
	if supplier.finished() {
		return nextAction{}, nil
	}
	return p.netDebts(ctx, supplier)
}

func (p *planner) payPlatform(ctx context.Context) (nextAction, error) {
	if err := netPlatformsDebts(ctx, p.tx, p.funds); err != nil {
		return nextAction{}, err
	}
	// A share that failed beside an earner's is tried again beside it too.
	atOnce := p.call != "" || p.memory.search.underWay()
	return p.takeStep(ctx, split.Platform, p.snapshot().PlatformStep(atOnce))
}

// payPlatformEarly pays the platform out of turn, if waiting for a leader could make it miss the deadline.
func (p *planner) payPlatformEarly(ctx context.Context) (nextAction, error) {
	if !p.snapshot().PlatformGoesEarly() {
		return nextAction{}, nil
	}
	return firstAction(ctx, p.paySubsidy, p.payPlatform)
}

// takeStep carries out what the rules have decided about one party's share.
func (p *planner) takeStep(ctx context.Context, role split.Role, step split.Step) (nextAction, error) {
	share := split.ShareOrder{Kind: split.Share, Role: role, Amount: step.Amount, Receiver: p.funds.receiverOf(role)}
	if step.Action == split.SendShare {
		return p.submit(ctx, share)
	}
	if step.Action == split.Done {
		return nextAction{}, nil
	}
	if p.call != "" { // its results may change what is to be done
		return nextAction{again: true}, nil
	}
	switch step.Action {
	case split.FailShare:
		why := noReceiver.With(reason.Term(p.funds.Funding.Channel))
		return nextAction{again: true}, p.endWithoutChannel(ctx, share, failedResult(why))
	case split.RecordDebt:
		return nextAction{again: true}, p.service.recordDebt(ctx, p.tx, p.funds, p.snapshot().UnsharedDebt(role))
	default:
		// Only the platform waits here, since an earner's commission has a RetryAt of its own.
		// The supplier waits too, because nothing can be shared after the release.
		p.setSupplierWaiting(wait{code: WaitsForPlatformShare, detail: step.Reason})
		next, err := p.warnAndFollowReturns(ctx)
		return cmp.Or(next, nextAction{after: step.RetryAt}), err
	}
}

func (p *planner) releaseToSupplier(ctx context.Context) (nextAction, error) {
	supplier := p.funds.commission(split.Supplier)
	if p.funds.Held <= 0 {
		if !supplier.finished() {
			supplier.markPaid("")
		}
		return nextAction{}, nil
	}
	if supplier.finished() {
		return p.releaseRest(ctx, "")
	}
	// The commission's RetryAt spaces these tries, and an operator can cut that wait short.
	return p.submit(ctx, split.ShareOrder{Kind: split.Release, Role: split.Supplier, Amount: p.funds.Held})
}

// releaseRest makes a release that no commission is waiting for. A refund that needs it gives its number.
func (p *planner) releaseRest(ctx context.Context, refundNumber string) (nextAction, error) {
	if retryAt, wait := p.snapshot().ReleaseRetryAt(); wait {
		return nextAction{after: retryAt}, nil
	}
	return p.submit(ctx, split.ShareOrder{Kind: split.Release, Role: split.Supplier, Amount: p.funds.Held, Refund: refundNumber})
}

// submit saves a share order for sending, unless the channel would not take one yet.
// One whose money stays in the platform's own merchant account succeeds at once.
// It returns no action for a party's own share, so that planning goes on and others can join its call.
func (p *planner) submit(ctx context.Context, planned split.ShareOrder) (nextAction, error) {
	joins := p.call != ""
	if joins && !p.snapshot().MayJoinCall(planned) {
		return nextAction{again: true}, nil
	}
	if !planned.NeedsChannel() {
		return nextAction{again: true}, p.endWithoutChannel(ctx, planned, channel.ShareResult{State: channel.Succeeded})
	}
	if !joins && planned.Kind != split.Return && !p.memory.search.underWay() {
		ready := p.snapshot().NextCallAt()
		if ready.After(p.tx.Now()) {
			return nextAction{after: ready}, nil
		}
	}
	saved, err := p.service.insertShareOrder(ctx, p.tx, p.funds, planned, p.call)
	if err != nil {
		return nextAction{}, err
	}
	if planned.Kind == split.Share && planned.DebtID == 0 {
		p.call = saved.CallNumber
		return nextAction{}, nil
	}
	return nextAction{call: saved.CallNumber, send: true, since: saved.CreatedAt}, nil
}

// endWithoutChannel saves a share order whose result is known without sending it.
func (p *planner) endWithoutChannel(ctx context.Context, planned split.ShareOrder, result channel.ShareResult) error {
	saved, err := p.service.insertShareOrder(ctx, p.tx, p.funds, planned, "")
	if err != nil {
		return err
	}
	return p.service.endShareOrder(ctx, p.tx, p.funds, saved, result)
}

// warnAndFollowReturns is what is left to do while nobody can be paid: warn of the deadline, and follow the open returns.
func (p *planner) warnAndFollowReturns(ctx context.Context) (nextAction, error) {
	if err := warnOfDeadline(ctx, p.tx, p.funds); err != nil {
		return nextAction{}, err
	}
	if open := p.leastAskedReturn(); open != nil {
		return queryAction(*open), nil
	}
	return nextAction{}, nil
}

// inTurnWithReturns lets the open returns take turns with an action about a refund or another call.
// Either can stall for days, and a refund may need the money that the returns bring.
func (p *planner) inTurnWithReturns(next nextAction) nextAction {
	open := p.leastAskedReturn()
	if open != nil && p.memory.asked[open.Number] < p.memory.asked[next.subject()] {
		return queryAction(*open)
	}
	return next
}

// leastAskedReturn returns the open return whose turn it is, or nil.
func (p *planner) leastAskedReturn() *ShareOrder {
	var least *ShareOrder
	for i, o := range p.funds.shareOrders {
		if o.Kind != split.Return || o.Status != Processing {
			continue
		}
		if least == nil || p.memory.asked[o.Number] < p.memory.asked[least.Number] {
			least = &p.funds.shareOrders[i]
		}
	}
	return least
}

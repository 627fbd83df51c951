package order

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// cancelledPerCommit is how many orders have their turn in one transaction. Refunds to wallets lock
// the platform's accounts until it ends, so more would keep other writes waiting.
const cancelledPerCommit = 25

// takeTurns ends or refunds some of the cancellation's orders. One that cannot be dealt with holds up no other.
func (w *canceller) takeTurns(ctx context.Context, keys []Key) error {
	for batch := range slices.Chunk(keys, cancelledPerCommit) {
		if err := w.takeTurnsOrSplit(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// takeTurnsOrSplit deals with orders in one transaction. If that fails, it takes each alone, to find those at fault.
func (w *canceller) takeTurnsOrSplit(ctx context.Context, keys []Key) error {
	var alone []Key
	err := w.service.DB.Write(ctx, func(tx *db.Tx) (err error) {
		alone, err = w.cancelOrders(ctx, tx, keys)
		return err
	})
	switch {
	case err == nil:
	case ctx.Err() != nil, db.Unavailable(err):
		return err
	case len(keys) == 1:
		return w.noteObstacle(ctx, keys[0], err)
	default:
		alone = keys
	}
	for _, key := range alone {
		if err := w.takeTurnsOrSplit(ctx, []Key{key}); err != nil {
			return err
		}
	}
	return nil
}

// cancelOrders returns the orders that it has left for transactions of their own.
func (w *canceller) cancelOrders(ctx context.Context, tx *db.Tx, keys []Key) (alone []Key, err error) {
	funds, err := lockFunds(ctx, tx, keys...)
	if err != nil {
		return nil, err
	}
	orders, err := ordersByKey(ctx, tx, keys)
	if err != nil {
		return nil, err
	}
	stored, err := CancellationsOf(ctx, tx, keys...)
	if err != nil {
		return nil, err
	}
	refunds, err := refundsOfOrders(ctx, tx, keys)
	if err != nil {
		return nil, err
	}

	// The unpaid orders go first, since stock is locked before accounts.
	var paid []*orderCancellations
	for _, key := range keys {
		oc := newOrderCancellations(orders[funds[key].OrderNumber], stored[key])
		switch {
		case !oc.of(w.Cancellation).awaitsTurn(): // another worker has dealt with it
		case oc.order.Status == Unpaid && oc.order.AccountAmount > 0 && len(keys) > 1:
			alone = append(alone, key) // releasing its hold locks a wallet, after which no other order's limits may be locked
		case oc.order.PaidAt.IsZero():
			if err := w.endOrder(ctx, tx, oc); err != nil {
				return nil, err
			}
		default:
			paid = append(paid, oc)
		}
	}
	if err := w.lockWallets(ctx, tx, funds, paid); err != nil {
		return nil, err
	}
	var postings []ledger.Posting
	for _, oc := range paid {
		f := funds[oc.order.Key]
		f.actor = w.Actor
		f.refunds = refunds[f.Key]
		if err := w.refundOrder(ctx, tx, f, oc); err != nil {
			return nil, err
		}
		postings = append(postings, f.postings...)
	}
	if err := w.service.Ledger.Post(ctx, tx, postings...); err != nil {
		return nil, fmt.Errorf("post the refunds to wallets: %w", err)
	}
	return alone, nil
}

// lockWallets locks the accounts of all a batch's refunds to wallets together.
// One order at a time, they would not be in the sequence of other writes, and would deadlock with them.
func (w *canceller) lockWallets(ctx context.Context, tx *db.Tx, funds map[Key]*orderFunds, paid []*orderCancellations) error {
	var accounts []string
	for _, oc := range paid {
		f := funds[oc.order.Key]
		if f.viaChannel() {
			continue
		}
		accounts = append(accounts, f.Funding.Account, w.service.Ledger.Platform.CommissionIncome)
		for _, c := range f.commissions {
			accounts = append(accounts, c.earner.Account, c.earner.Wallet)
		}
	}
	if len(accounts) == 0 {
		return nil
	}
	if _, err := w.service.Ledger.Lock(ctx, tx, accounts...); err != nil {
		return fmt.Errorf("lock the wallets to refund: %w", err)
	}
	return nil
}

// endOrder ends a locked order that has not been paid. If it has an open payment, the buyer may have paid, so it waits for the channel.
func (w *canceller) endOrder(ctx context.Context, tx *db.Tx, oc *orderCancellations) error {
	o := oc.order
	if o.Status == Unpaid {
		open, err := openPaymentsOf(ctx, tx, o)
		if err != nil {
			return err
		}
		if len(open) > 0 {
			return w.awaitClosing(ctx, tx, oc, open[0])
		}
		if err := w.service.endUnpaid(ctx, tx, o, Cancelled, w.Actor); err != nil {
			return err
		}
	}
	oc.review(nil, tx.Now())
	cancelling, err := oc.save(ctx, tx)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE payouts SET cancelling = $3`+byKey, o.LeaderID, o.ID, cancelling); err != nil {
		return fmt.Errorf("finish cancelling order %s: %w", o.Number, err)
	}
	return nil
}

// awaitClosing has the order's payments closed at once. If that has been tried, it is tried again later.
func (w *canceller) awaitClosing(ctx context.Context, tx *db.Tx, oc *orderCancellations, paymentNumber string) error {
	row := oc.of(w.Cancellation)
	due := tx.Now()
	if row.Status == CancelClosing {
		due = due.Add(pollAfter(due.Sub(w.CreatedAt)))
	}
	*row = row.as(CancelClosing).because(CodePaymentOpen, reason.Text(paymentNumber)).dueAt(due)
	_, err := oc.save(ctx, tx)
	return err
}

// refundOrder makes the refund that is due of a locked order, if one is.
// The caller posts what is left in f.postings, so that a batch updates each account once.
func (w *canceller) refundOrder(ctx context.Context, tx *db.Tx, f *orderFunds, oc *orderCancellations) (err error) {
	oc.review(f.refunds, tx.Now())
	row := oc.of(w.Cancellation)
	waived := first(oc.rows, func(other CancelledOrder) bool { return other.Status == CancelWaived && other.overlaps(*row) })
	if row.Status == CancelWaiting && waived != nil {
		// The buyer has been paid back outside, and only a person knows how much.
		*row = row.as(CancelFailed).because(CodeWaivedBefore, reason.Text(waived.Cancellation))
	}
	if row.Status == CancelWaiting {
		due, _ := row.refundDue(*oc.order, f.refunds)
		if err := w.startRefund(ctx, tx, f, due); err != nil {
			return err
		}
		oc.review(f.refunds, tx.Now())
	}
	f.Cancelling, err = oc.save(ctx, tx)
	if err != nil {
		return err
	}
	clawsBack := slices.ContainsFunc(f.postings, func(p ledger.Posting) bool { return p.Kind == ledger.Clawback })
	if !clawsBack {
		return saveRecords(ctx, tx, f)
	}
	// The next order's clawback must see what this one leaves in the wallet.
	err = w.service.saveFunds(ctx, tx, f)
	f.postings = nil
	return err
}

// startRefund saves a refund, and adds it to the funds. Its number follows from the cancellation's and the order's,
// so if the cancellation is made again after a restore, the channel recognises the refund and does not pay twice.
func (w *canceller) startRefund(ctx context.Context, tx *db.Tx, f *orderFunds, due split.Refund) error {
	s := w.service
	identity, err := s.Directory.NextOn(ctx, tx, idempotency.OrderRefunds, w.Number+" "+f.OrderNumber, f.LeaderID)
	if err != nil {
		return fmt.Errorf("number the refund of order %s: %w", f.OrderNumber, err)
	}
	r := OrderRefund{
		ID:           identity.ID,
		Number:       identity.Number,
		Reference:    w.Reference,
		Items:        due.Items,
		Remark:       w.Reason,
		Cancellation: w.Number,
		Actor:        w.Actor,
	}
	if err := s.makeRefund(ctx, tx, f, &r, due); err != nil {
		return err
	}
	f.refunds = append(f.refunds, r)
	if r.Status == Created && !w.inCall {
		f.Urgency = f.urgency(tx.Now())
		f.schedule(tx.Now(), tx.Now())
	}
	return nil
}

// noteObstacle saves why an order's turn came to nothing. A refusal fails the order. After any other error it has another turn later.
func (w *canceller) noteObstacle(ctx context.Context, key Key, obstacle error) error {
	s := w.service
	code, why := CodeInternal, internalError.With()
	coded := fault.From(obstacle)
	if coded != nil {
		code, why = coded.Code, coded.Reason
	} else {
		s.Log.Error("cannot cancel an order", "cancellation", w.Number, "order", key.ID, "error", obstacle)
	}
	refused := coded != nil && coded.Kind != fault.Unavailable

	return w.changeOrder(ctx, key, func(tx *db.Tx, _ *orderFunds, row *CancelledOrder, _ []OrderRefund) error {
		switch {
		case !row.awaitsTurn():
		case refused:
			*row = row.as(CancelFailed).because(code, why)
		default:
			*row = row.because(code, why).dueAt(tx.Now().Add(pollAfter(tx.Now().Sub(w.CreatedAt))))
		}
		return nil
	})
}

// changeOrder lets fn change the cancellation's row of one order, in a database transaction of its own.
func (w *canceller) changeOrder(ctx context.Context, key Key, fn func(*db.Tx, *orderFunds, *CancelledOrder, []OrderRefund) error) error {
	s := w.service
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		return s.withBareFunds(ctx, tx, key, w.Actor, func(f *orderFunds) error {
			return s.changeCancelled(ctx, tx, f, func(oc *orderCancellations, refunds []OrderRefund) error {
				row := oc.of(w.Cancellation)
				if row == nil {
					return fault.Refuse("unknown_order", notInCancellation.With(reason.Record(f.OrderNumber), reason.Record(w.Number))).On("order")
				}
				return fn(tx, f, row, refunds)
			})
		})
	})
}

package recon

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// repair asks the channel about payments and shares that a bill has as paid and we do not, until it
// confirms them. It then closes the account's discrepancies whose sides have come to agree.
func (r *Reconciler) repair(ctx context.Context, a Account) error {
	numbers, err := db.All[string](ctx, r.DB, `SELECT number FROM discrepancies WHERE `+discrepancy.Unresolved+`
		AND merchant_account = $1 AND occasion IN ($2, $3) AND kind IN ('status_mismatch', 'amount_mismatch', 'local_only') ORDER BY id`,
		a.Name, inBill, unreturned)
	if err != nil {
		return fmt.Errorf("load the discrepancies to repair: %w", err)
	}
	reachable := true
	sharesAnswer := true
	for _, number := range numbers {
		d, err := r.Discrepancies.Find(ctx, number)
		if err != nil {
			return err
		}
		wanted := isLostCallback(d) || sharesAnswer && isOpenShare(d)
		queryNow := reachable && wanted && !r.DB.Clock().Now().Before(nextQuery(d))
		if !queryNow {
			if _, err := r.reevaluate(ctx, d, nil); err != nil {
				return err
			}
			continue
		}
		// Only a channel that cannot be reached stops the queries. One payment's error holds up no other.
		after, failure, err := r.query(ctx, jobActor, d)
		if fault.Internal(err) != nil {
			return fmt.Errorf("query discrepancy %s: %w", number, err)
		}
		reachable = !isUnreachable(failure)
		// A payout does not say that its channel was silent. So one share that stays open leaves the others to the next round.
		if isOpenShare(d) && !after.Resolved() {
			sharesAnswer = false
		}
	}
	return r.dismissEvenReturns(ctx, a)
}

// nextQuery is when to ask about a discrepancy again. The wait doubles from an hour to a day, since each answer goes into its history.
func nextQuery(d discrepancy.Discrepancy) time.Time {
	for _, step := range slices.Backward(d.History) {
		if step.Action == queried {
			waited := step.CreatedAt.Sub(d.CreatedAt)
			return step.CreatedAt.Add(min(max(waited, time.Hour), day))
		}
	}
	return time.Time{}
}

// isLostCallback reports whether a bill has a payment as paid, for whatever amount, that had not succeeded here.
func isLostCallback(d discrepancy.Discrepancy) bool {
	if d.RecordType != discrepancy.Payment {
		return false
	}
	if d.Kind == discrepancy.AmountMismatch {
		return d.Ours.Status != succeeded
	}
	return d.Kind == discrepancy.StatusMismatch
}

// isOpenShare reports whether a WeChat bill has the result of a share or a return that was still processing here.
func isOpenShare(d discrepancy.Discrepancy) bool {
	isShare := d.RecordType == discrepancy.Share || d.RecordType == discrepancy.Return
	return isShare && d.Channel == channel.WeChat && d.Kind == discrepancy.StatusMismatch && d.Ours.Status == string(order.Processing)
}

// queried is the action that a query leaves in a discrepancy's history.
const queried = "queried"

// Query asks the channel about a discrepancy's record now. What it says is applied by the
// code that applies callbacks, and if the sides then agree the discrepancy is repaired.
func (r *Reconciler) Query(ctx context.Context, caller idempotency.Caller, number string) (discrepancy.Discrepancy, error) {
	d, err := r.Discrepancies.Find(ctx, number)
	if err != nil {
		return d, err
	}
	d, failure, err := r.query(ctx, caller.Actor, d)
	if failure != nil {
		return d, fault.New(fault.Unavailable, "channel_unavailable", channelSilent.With(reason.Of(failure)))
	}
	return d, err
}

// query asks the channel about a discrepancy's record. If the channel does not answer, it returns
// that as failure and leaves the discrepancy as it was. Refusals and our own errors come as err.
func (r *Reconciler) query(ctx context.Context, actor string, d discrepancy.Discrepancy) (after discrepancy.Discrepancy, failure, err error) {
	if d.Resolved() {
		return d, nil, nil
	}
	if d.RecordType == discrepancy.SupplierWithdrawal {
		return r.querySupplierWithdrawal(ctx, actor, d)
	}
	record, err := RecordOf(ctx, r.DB, d)
	if err != nil {
		return d, nil, err
	}
	var answer payment.ChannelAnswer
	switch {
	case record != nil && record.isShare() && record.Final() && d.Channel == channel.WeChat:
		answer, err = r.Orders.QueryEndedShare(ctx, record.Number)
	case record != nil && isAdvance(record.Type):
		if err := r.followAdvance(ctx, *record, actor); err != nil {
			return d, nil, fmt.Errorf("follow up %s: %w", record.Number, err)
		}
		after, err = r.reevaluate(ctx, d, &discrepancy.HistoryStep{Action: queried, Note: advanceFollowed.With(), Actor: actor})
		return after, nil, err
	case record != nil && record.Payment != "":
		if err := r.Orders.FollowPayment(ctx, record.Payment, actor); err != nil {
			return d, nil, fmt.Errorf("follow up the order of payment %s: %w", record.Payment, err)
		}
		step := discrepancy.HistoryStep{Action: queried, Note: orderFollowed.With(), Actor: actor}
		after, err = r.reevaluate(ctx, d, &step)
		return after, nil, err
	case record != nil:
		answer, err = r.Payments.QueryChannel(ctx, record.Type, record.Number, actor)
	case d.RecordType == discrepancy.Payment:
		answer, err = r.Payments.QueryUnknownPayment(ctx, d.MerchantAccount, d.Record)
	default:
		return d, nil, fault.Refuse("nothing_to_query", nothingToQuery.With()).About(d.Number)
	}
	if err != nil {
		return d, nil, fmt.Errorf("ask the channel about %s: %w", d.Record, err)
	}
	if answer.Err != nil {
		return d, answer.Err, nil
	}
	after, err = r.reevaluate(ctx, d, &discrepancy.HistoryStep{Action: queried, Note: answer.Finding(), Actor: actor})
	return after, nil, err
}

// reevaluate repairs a bill's discrepancy if its record has come to agree with the bill.
// If step is not nil, it first adds that to the history, and brings our side up to date.
func (r *Reconciler) reevaluate(
	ctx context.Context, unlocked discrepancy.Discrepancy, step *discrepancy.HistoryStep,
) (discrepancy.Discrepancy, error) {
	// Most discrepancies have not changed, so look before taking a lock.
	record, err := RecordOf(ctx, r.DB, unlocked)
	if err != nil {
		return unlocked, err
	}
	if step == nil && resolution(unlocked, record).IsZero() {
		return unlocked, nil
	}
	return r.Discrepancies.Change(ctx, unlocked.Number, func(tx *db.Tx, d *discrepancy.Discrepancy) error {
		record, err := RecordOf(ctx, tx, *d)
		if err != nil {
			return err
		}
		if step != nil {
			if record != nil && d.DedupKey != "" {
				d.Ours.Status = record.Status
			}
			if err := d.Move(ctx, tx, d.Status, *step); err != nil {
				return err
			}
		}
		why := resolution(*d, record)
		if why.IsZero() || d.Resolved() {
			return nil
		}
		if feeUnbooked(*d, *record) {
			if err := markStale(ctx, tx, d.BillID); err != nil {
				return err
			}
		}
		return r.Discrepancies.MarkRepaired(ctx, tx, d, why, jobActor)
	})
}

// resolution says why a bill's discrepancy no longer applies to its record. It says nothing if it still does.
func resolution(d discrepancy.Discrepancy, record *Record) reason.Reason {
	if record == nil || d.OnlyCorrectionsLeft() {
		return reason.Reason{}
	}
	if d.DedupKey == unreturned && (record.BillIn != 0 || record.Status == succeeded) {
		return moneyCameBack.With()
	}
	if d.DedupKey != inBill {
		return reason.Reason{}
	}
	switch d.Kind {
	case discrepancy.LocalOnly:
		inflow := d.GapFound() < 0 // the channel has less than the books
		// What an optional bill lacks is not made good by a line in another kind of bill.
		if record.billedBy(inflow) != 0 && !d.OutsideClearing() {
			return listedSince.With()
		}
	case discrepancy.StatusMismatch:
		if agrees(d.Theirs.Status, record.Status) {
			return agreesNow.With(reason.Term(record.Status))
		}
	case discrepancy.AmountMismatch:
		if record.Type == discrepancy.Payment && record.Status == succeeded && record.Amount == d.Theirs.Amount {
			return bookedForAmount.With()
		}
	default:
	}
	return reason.Reason{}
}

// ContradictsRecord reports whether a discrepancy says that a payment, refund or withdrawal which has succeeded here did not happen as booked.
func ContradictsRecord(d discrepancy.Discrepancy, record Record) bool {
	if record.Status != succeeded || record.isShareOrder() || isAdvance(record.Type) || d.OnlyCorrectionsLeft() {
		return false
	}
	switch d.Kind {
	case discrepancy.LocalOnly:
		return true
	case discrepancy.StatusMismatch:
		return d.Theirs.Status == string(bill.Failed) || d.Theirs.Status == returned
	case discrepancy.AmountMismatch, discrepancy.DirectionMismatch:
		return d.DedupKey == inBill
	default:
		return false
	}
}

// RequireRecordFinal refuses to correct by hand a discrepancy whose record could still move the same money by itself.
func RequireRecordFinal(d discrepancy.Discrepancy, record *Record) error {
	if record == nil {
		return nil
	}
	statusChanged := d.DedupKey != "" && d.Ours.Status != record.Status
	if !record.Final() || statusChanged || !resolution(d, record).IsZero() {
		return fault.Refuse("query_first", queryFirst.With(reason.Record(record.Number), reason.Term(record.Status))).About(record.Number)
	}
	return nil
}

package order

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// Finding is what an operator has found out about a share order in the channel's own console.
type Finding string

// The findings.
const (
	FoundPaid    Finding = "paid"
	FoundNotPaid Finding = "not_paid"
)

// ShareOrderEnding is an operator's decision to end a share order that is stuck.
type ShareOrderEnding struct {
	Reason   string   `json:"reason" minLength:"1" maxLength:"256" example:"商户分账权限已被关闭"`
	Finding  Finding  `json:"finding,omitempty" enum:"paid,not_paid" doc:"What the channel's own console shows for its call. Needed, and used, only if the channel will not say."`
	Receipts []string `json:"receipts,omitempty" maxItems:"50" doc:"With paid, at WeChat: its number for each open share of the call (分账明细单号), oldest share first, or for the return. Its bills know them by nothing else."`
}

var receiptPattern = regexp.MustCompile(`^[0-9A-Za-z]{1,64}$`)

func (e ShareOrderEnding) hasReceiptsFor(lines int) bool {
	return len(e.Receipts) == lines && !slices.ContainsFunc(e.Receipts, func(r string) bool { return !receiptPattern.MatchString(r) })
}

// EndShareOrder ends a share order that is stuck, after a last query. A result from the channel stands, whatever
// the operator has found. A share that was not paid is not tried again, and becomes the supplier's debt.
// Ending one that has ended changes nothing.
func (s *Service) EndShareOrder(ctx context.Context, caller idempotency.Caller, number string, ending ShareOrderEnding) (ShareOrder, error) {
	if err := fault.CheckReason("reason", ending.Reason); err != nil {
		return ShareOrder{}, err
	}
	before, err := s.FindShareOrder(ctx, caller.Application, number)
	if err != nil {
		return ShareOrder{}, err
	}
	if before.Status != Processing {
		return before, nil
	}
	key := Key{before.LeaderID, before.OrderID}
	var call shareCall
	err = s.changeFunds(ctx, key, caller.Actor, func(tx *db.Tx, f *orderFunds) error {
		call = s.newShareCall(f, before.CallNumber, tx.Now())
		return nil
	})
	if err != nil {
		return ShareOrder{}, err
	}
	if call.sends > 0 { // otherwise it has just ended
		if err := s.queryAndEnd(ctx, caller, before, call, ending); err != nil {
			return ShareOrder{}, err
		}
	}
	// A refund may be waiting for this.
	if err := s.AdvancePayout(ctx, key, caller.Actor); err != nil {
		return ShareOrder{}, err
	}
	return s.FindShareOrder(ctx, caller.Application, number)
}

func (s *Service) queryAndEnd(ctx context.Context, caller idempotency.Caller, before ShareOrder, call shareCall, ending ShareOrderEnding) error {
	askedAt := s.DB.Clock().Now()
	report, queryFailure := call.query(ctx)
	return s.changeFunds(ctx, Key{before.LeaderID, before.OrderID}, caller.Actor, func(tx *db.Tx, f *orderFunds) error {
		o := f.shareOrder(before.Number)
		if o.Status != Processing {
			return nil
		}
		if !stillOpen(f, call) {
			return mayBePaid(o.Number, justSentAgain)
		}
		f.schedule(tx.Now(), tx.Now().Add(lease))
		failure := queryFailure
		if _, known := f.snapshot(tx.Now()).WhoseLines(report.Others, f.receiverOf); !known {
			failure = errStrangeLine
		}
		if failure != nil {
			if err := s.endUnanswered(ctx, tx, f, o, failure, askedAt, ending); err != nil {
				return err
			}
			change := audit.Change{Actor: caller.Actor, Action: "instruction.ended", Subject: o.Number, Reason: reason.Text(ending.Reason)}
			return writeAudit(ctx, tx, change, withoutReceiver(before), withoutReceiver(*o))
		}
		if err := s.applyReport(ctx, tx, f, call, report); err != nil {
			return err
		}
		if f.shareOrder(before.Number).Status == Processing {
			return mayBePaid(o.Number, channelHasIt)
		}
		return nil
	})
}

// endUnanswered ends a share order for which the last query has brought no result.
func (s *Service) endUnanswered(
	ctx context.Context, tx *db.Tx, f *orderFunds, o *ShareOrder, failure error, askedAt time.Time, ending ShareOrderEnding,
) error {
	paused, err := outflowsPaused(ctx, tx)
	if err != nil {
		return err
	}
	open := f.openInCall(o.CallNumber)
	unpaid := channel.ShareResult{State: channel.Failed, Permanent: true, Reason: endedByOperator.With(reason.Text(ending.Reason))}

	if o.neverAccepted(failure, askedAt, paused) {
		if ending.Finding == FoundPaid {
			return fault.Refuse("not_at_channel", neverAtChannel.With(reason.Record(o.Number))).About(o.Number)
		}
		parted := split.PartedByOperator.With(o.Reason)
		if err := s.endShareOrder(ctx, tx, f, o, unpaid); err != nil {
			return err
		}
		// The other shares of its call are sure not to have been paid either, so they can be sent again.
		return cancelCall(ctx, tx, f, f.openInCall(o.CallNumber), parted)
	}

	result := unpaid
	switch {
	case askedAt.Sub(o.SentAt) < payment.ResendGap:
		return mayBePaid(o.Number, stillOnItsWay)
	case ending.Finding == "":
		why := findingNeeded.With(reason.Record(o.Number), reason.Of(failure), reason.Text(o.CallNumber))
		return fault.Within("finding", fault.Refuse("finding_needed", why).About(o.Number))
	case ending.Finding == FoundPaid:
		result = channel.ShareResult{State: channel.Succeeded, Reason: unpaid.Reason}
	}
	needsReceipts := ending.Finding == FoundPaid && o.Channel == channel.WeChat && o.Kind != split.Release && o.Amount > 0
	if needsReceipts && !ending.hasReceiptsFor(len(open)) {
		why := receiptsNeeded.With(reason.Count(len(open)), reason.Text(o.CallNumber))
		return fault.Within("receipts", fault.Refuse("finding_needed", why).About(o.Number))
	}
	for i, line := range open {
		if needsReceipts {
			result.ChannelNumber = ending.Receipts[i]
		}
		if err := s.endShareOrder(ctx, tx, f, line, result); err != nil {
			return err
		}
	}
	return nil
}

func mayBePaid(number string, why reason.Entry) error {
	return fault.Refuse("may_be_paid", why.With(reason.Record(number))).About(number)
}

// withoutReceiver is a share order as the audit log keeps it. Keys that read the log need not be allowed to see payees.
func withoutReceiver(o ShareOrder) *ShareOrder {
	o.Receiver = nil
	return &o
}

package order

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// A call's number keeps its first share from being paid twice after a restore (备份恢复). But other shares may be
// due together than were before, and so the others may have been paid under another number. This file finds them.

// lostAttempts is how many of an earner's tries are looked through, beyond those that the books know of.
const lostAttempts = 4

// unsentEarnersCalls returns the numbers of the earners' tries for which the books have no call.
// It looks at the earners who are paid before a party, since only they can begin a call that has that party's share.
func (s *Service) unsentEarnersCalls(f *orderFunds, before split.Role) []string {
	var numbers []string
	for _, c := range f.commissions {
		if c.Role == before || !c.Role.EarnsByShare() {
			break
		}
		purpose := purposeOf(f, split.ShareOrder{Kind: split.Share, Role: c.Role})
		for attempt, unknown := 0, 0; unknown < lostAttempts; attempt++ {
			number := s.Directory.AttemptNumber(idempotency.ShareOrders, purpose, attempt)
			known := f.shareOrder(number)
			if known == nil {
				unknown++
			}
			if known == nil || !known.needsChannel() {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers
}

// findRegrouped looks under other numbers for the shares of a call that is about to be sent, if a restore
// may have lost them. It reports true if the call must not be sent: one was found, or the channel did not say.
func (p *payoutPass) findRegrouped(ctx context.Context, call shareCall, held split.ChannelHeld) (bool, error) {
	if len(call.lines) == 1 && len(call.earnersCalls) == 0 {
		return false, nil
	}
	restored, err := recovery.BeganSince(ctx, p.service.DB, call.funds.PaidAt)
	if err != nil {
		return false, fmt.Errorf("look for a recovery: %w", err)
	}
	moneyIsMissing := call.funds.Unexplained(held) < 0
	if !restored && !moneyIsMissing {
		return false, nil
	}
	found, err := p.findWithEarner(ctx, call)
	if err != nil {
		return false, err
	}
	if found {
		return true, nil
	}
	return p.findAlone(ctx, call)
}

// findAlone looks for each of a call's later shares under its own number. One that is there
// leaves the call, and so do those after it, which may have gone with it.
func (p *payoutPass) findAlone(ctx context.Context, call shareCall) (bool, error) {
	for i, share := range call.lines[1:] {
		alone := call
		alone.number = share.Number
		alone.lines = []ShareOrder{share}
		_, failure := alone.query(ctx)
		if channel.OutcomeOf(failure) == channel.NotFound {
			continue
		}
		return true, p.changeOpen(ctx, call, func(tx *db.Tx, f *orderFunds) error {
			if failure != nil && !channel.IsMismatch(failure) {
				return noteError(ctx, tx, f, call, failure)
			}
			for _, leaving := range call.lines[1+i:] {
				o := f.shareOrder(leaving.Number)
				o.CallNumber = share.Number
				if err := p.service.applyResult(ctx, tx, f, o, channel.ShareResult{State: channel.Pending}); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return false, nil
}

// findWithEarner looks for a call's shares in the calls that would have carried an earlier earner's too.
func (p *payoutPass) findWithEarner(ctx context.Context, call shareCall) (bool, error) {
	for _, number := range call.earnersCalls {
		joint := call
		joint.number = number
		report, failure := joint.query(ctx)
		notThere := channel.OutcomeOf(failure) == channel.NotFound || channel.IsMismatch(failure)
		if notThere || failure == nil && report.Results[0].State == channel.Failed {
			continue
		}
		return true, p.changeOpen(ctx, call, func(tx *db.Tx, f *orderFunds) error {
			if failure != nil {
				return noteError(ctx, tx, f, call, failure)
			}
			for _, o := range f.openInCall(call.number) {
				o.CallNumber = joint.number
			}
			return p.service.applyReport(ctx, tx, f, joint, report)
		})
	}
	return false, nil
}

// adoptLine books a share that the channel has in a call, and whose record a restore has lost.
func (s *Service) adoptLine(ctx context.Context, tx *db.Tx, f *orderFunds, call shareCall, role split.Role, line channel.OtherLine) error {
	// The earner's payout details may have been lost too. Nothing is asked back from a person, so that is the safe guess.
	receiver := cmp.Or(f.receiverOf(role), &channel.Receiver{Type: channel.Person, Account: line.Account})
	share := split.ShareOrder{Kind: split.Share, Role: role, Amount: line.Amount, Receiver: receiver}
	saved, err := s.insertShareOrder(ctx, tx, f, share, call.number)
	if err != nil {
		return err
	}
	saved.Sends = call.sends
	return s.applyResult(ctx, tx, f, saved, line.Result)
}

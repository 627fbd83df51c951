package rebate

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// Penalty (处罚) is where a network's freeze on a sub-order's commission stands. It is empty if there has been none.
type Penalty string

// The states of a penalty. Any can follow any other.
const (
	PenaltyFrozen    Penalty = "frozen"    // no payout is expected to bring the commission, and the rebate stays frozen
	PenaltyLifted    Penalty = "lifted"    // the commission is owed as usual
	PenaltyForfeited Penalty = "forfeited" // the commission will never be paid, so the sub-order earns nothing
)

var penaltySteps = map[Penalty]StepKind{PenaltyFrozen: Penalised, PenaltyLifted: Lifted, PenaltyForfeited: Forfeited}

// WaitingCode says why a rebate will not become spendable as its rule has it.
type WaitingCode string

// WaitsForPenalty means that the network has frozen the commission.
const WaitsForPenalty WaitingCode = "penalty"

// SetPenalty records an operator's word on a penalty. Taobao's list cannot say that a commission is lost for good,
// and may drop a row without a word. The word stands until the list says something new about the row.
func (s *Service) SetPenalty(ctx context.Context, caller idempotency.Caller, number string, penalty Penalty, why string) (SubOrder, error) {
	return s.setPenalty(ctx, caller, number, penalty, why, false)
}

// CheckPenalty refuses what [Service.SetPenalty] would refuse now. It changes nothing.
func (s *Service) CheckPenalty(ctx context.Context, caller idempotency.Caller, number string, penalty Penalty, why string) error {
	_, err := s.setPenalty(ctx, caller, number, penalty, why, true)
	return err
}

func (s *Service) setPenalty(ctx context.Context, caller idempotency.Caller, number string, penalty Penalty, why string, rehearse bool) (SubOrder, error) {
	if _, known := penaltySteps[penalty]; !known {
		return SubOrder{}, fault.NotOneOf("penalty", PenaltyFrozen, PenaltyLifted, PenaltyForfeited)
	}
	if err := fault.CheckReason("reason", why); err != nil {
		return SubOrder{}, err
	}
	o, err := findSubOrder(ctx, s.DB, caller.Application, number)
	if err != nil {
		return o, err
	}
	set := func(b *batch) error {
		if rehearse {
			b.tx.Rehearse()
		}
		sub := b.subOrders[0]
		if sub.Penalty == penalty {
			return nil
		}
		if sub.Penalty == "" && penalty != PenaltyFrozen {
			return fault.Refuse("wrong_status", noPenalty.With(reason.Record(sub.Number)))
		}
		b.setPenalty(sub, penalty)
		change := audit.Change{Actor: caller.Actor, Action: "sub_order." + string(penaltySteps[penalty]), Subject: sub.Number, Reason: reason.Text(why)}
		return audit.Write(ctx, b.tx, change, &sub.stored, &sub.SubOrder)
	}
	if _, err := s.reprocess(ctx, Operator, caller.Actor, set, "id = $1", o.ID); err != nil {
		return o, err
	}
	return s.FindSubOrder(ctx, caller.Application, number)
}

// applyPenalty brings a sub-order in line with a new or changed entry of the penalty list.
func (b *batch) applyPenalty(sub *workingOrder, listed network.PenaltyRow) {
	sub.Violation = listed.Violation
	if listed.Frozen {
		b.setPenalty(sub, PenaltyFrozen)
	} else {
		b.setPenalty(sub, PenaltyLifted)
	}
}

func (b *batch) setPenalty(sub *workingOrder, penalty Penalty) {
	if sub.Penalty == penalty {
		return
	}
	sub.Penalty = penalty
	b.addStep(sub, penaltySteps[penalty], shownCommission(sub.Facts), "")
}

// needsFreeze reports whether a penalty has just met a rebate that may be spendable.
func (sub *workingOrder) needsFreeze() bool {
	return sub.Penalty == PenaltyFrozen && sub.stored.Penalty != PenaltyFrozen && sub.settled.Booked > 0
}

// freezeForPenalty freezes again what of a rebate had become spendable, as far as the wallet still has it.
func (p *poster) freezeForPenalty(ctx context.Context, sub *workingOrder) error {
	if !sub.needsFreeze() {
		return nil
	}
	sub.Withheld = true
	held, err := db.One[money.Fen](ctx, p.tx, `SELECT COALESCE(SUM(remaining), 0) FROM holds WHERE source = $1 AND source <> '' AND status = 'open'`,
		sub.settled.Number)
	if err != nil {
		return fmt.Errorf("sum what is frozen of the rebate: %w", err)
	}
	wallet := p.book.Account(p.wallets[sub.PromoterID])
	amount := amountToRefreeze(sub.settled.Booked, held, wallet.Available)
	if amount == 0 {
		return nil
	}
	// No credit is posted, so the sub-order's count of postings gives the hold its key.
	sub.Postings++
	credit := ledger.Transaction{
		Number:    fmt.Sprint(" penalty ", sub.Postings),
		Reference: sub.OrderNo,
		To:        wallet.Number,
		Source:    sub.settled.Number,
		Remark:    sub.Title,
		Actor:     p.Actor,
	}
	if err := p.Wallets.FreezeEarnings(ctx, p.tx, p.book, credit, amount); err != nil {
		return fmt.Errorf("freeze the rebate again: %w", err)
	}
	p.addStep(sub, Refrozen, amount, "")
	return nil
}

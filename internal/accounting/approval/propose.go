package approval

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// Service takes proposals, and posts those that a second person approves.
type Service struct {
	DB        *db.DB
	Directory *idempotency.Directory
	Orders    *order.Service
	Debts     *debt.Service
	Payments  *payment.Service
	Leaders   *leader.Service
	Wallets   *wallet.Service
}

// postingCollections gives the collection that numbers each kind's posting. The other kinds make no record of their own.
var postingCollections = map[Kind]idempotency.Collection{
	Adjustment:  idempotency.Adjustments,
	Repayment:   idempotency.Repayments,
	WriteOff:    idempotency.WriteOffs,
	Redirection: idempotency.Redirections,
	Recharge:    idempotency.Transactions,
	Gift:        idempotency.Transactions,
	PointsGift:  idempotency.Transactions,
}

// Check refuses a proposal that could not be posted now. Posting checks again.
func (s *Service) Check(ctx context.Context, application string, p Proposal) error {
	if err := fault.CheckReason("reason", p.Reason); err != nil {
		return err
	}
	if err := p.checkAmount(); err != nil {
		return err
	}
	if err := s.checkSubject(ctx, application, p); err != nil {
		return err
	}
	return requireNoneOpen(ctx, s.DB, p.Subject)
}

func (p Proposal) checkAmount() error {
	switch p.Kind {
	case PayoutDetails:
		return nil
	case Adjustment:
		return fault.CheckAmount("amount", p.Amount.Abs())
	default:
		return fault.CheckAmount("amount", p.Amount)
	}
}

func (s *Service) checkSubject(ctx context.Context, application string, p Proposal) error {
	switch p.Kind {
	case Adjustment:
		_, err := leader.Find(ctx, s.DB, application, p.Subject)
		return err
	case Repayment, WriteOff:
		d, err := s.Debts.Find(ctx, application, p.Subject)
		if err != nil {
			return err
		}
		if p.Amount > d.Collectable() {
			return fault.Refuse("exceeds_debt", exceedsDebt.With(reason.Yuan(d.Collectable()), reason.Record(d.Number))).
				On("amount").Short(p.Amount, d.Collectable())
		}
		return nil
	case Redirection:
		return s.checkRedirection(ctx, application, p)
	case PayoutDetails:
		return s.checkPayoutChange(ctx, application, p)
	case Recharge, Gift, PointsGift:
		_, err := s.TryCredit(ctx, application, p)
		return err
	case OutsidePayout:
		return s.Orders.CheckOutsidePayout(ctx, application, p.Subject, p.Amount)
	}
	return fault.BadField("kind", unknownKind.With())
}

// requireNoneOpen keeps two colleagues from entering the same bank slip, each to be approved by the other.
func requireNoneOpen(ctx context.Context, q db.Querier, subject string) error {
	open, err := db.All[string](ctx, q, `SELECT number FROM approvals WHERE subject = $1 AND status IN ('proposed', 'posting')`, subject)
	if err != nil {
		return fmt.Errorf("look for an open approval of %s: %w", subject, err)
	}
	if len(open) > 0 {
		return fault.Refuse("already_proposed", alreadyProposed.With(reason.Record(subject), reason.Record(open[0]))).About(open[0])
	}
	return nil
}

// Propose saves a proposal under a reference. It posts nothing.
func (s *Service) Propose(ctx context.Context, caller idempotency.Caller, reference string, p Proposal) (idempotency.Written[Approval], error) {
	key, err := s.Directory.Key(idempotency.Approvals, caller, reference, p)
	if err != nil {
		return idempotency.Written[Approval]{}, err
	}
	refusal := s.Check(ctx, caller.Application, p)
	return idempotency.Once(ctx, s.DB, key, byID, func(tx *db.Tx, id int64) (Approval, error) {
		// The refusal counts only for a new request. A replay gets its first answer.
		if refusal != nil {
			return Approval{}, refusal
		}
		a := Approval{
			ID:          id,
			Number:      key.Number,
			Application: caller.Application,
			Status:      Proposed,
			Proposal:    p,
			Actor:       caller.Actor,
			CreatedAt:   tx.Now(),
		}
		if collection, ok := postingCollections[p.Kind]; ok {
			a.Posting = s.Directory.Number(collection, a.Application, a.Number)
		}
		if err := db.Insert(ctx, tx, "approvals", a); err != nil {
			return a, fmt.Errorf("save approval %s: %w", a.Number, err)
		}
		return a, a.audit(ctx, tx, "requested", caller.Actor, p.Reason)
	})
}

func (a Approval) audit(ctx context.Context, tx *db.Tx, step, actor, why string) error {
	change := audit.Change{Actor: actor, Action: "approval." + step, Subject: a.Number, Reason: reason.Text(why)}
	if err := audit.Write(ctx, tx, change, nil, &a); err != nil {
		return fmt.Errorf("audit approval %s: %w", a.Number, err)
	}
	return nil
}

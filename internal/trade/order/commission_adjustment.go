package order

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// AdjustmentRequest asks for an adjustment (调整): a change to what a leader is owed, at the platform's cost or to its gain.
type AdjustmentRequest struct {
	Reference string     `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for it, and the idempotency key." example:"adjust-0001"`
	Leader    string     `json:"leader" maxLength:"32" example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	Role      split.Role `json:"role,omitempty" enum:"supplier,helper,inviter" doc:"helper, unless related says otherwise."`
	Amount    money.Fen  `json:"amount" minimum:"-9007199254740991" maximum:"9007199254740991" doc:"Positive: it goes on their next sheet, and is paid to their wallet. Negative: it becomes their debt to the platform." example:"500"`
	Related   string     `json:"related,omitempty" maxLength:"32" doc:"The commission that it corrects, if any."`
	Reason    string     `json:"reason" minLength:"1" maxLength:"256" example:"活动补贴"`
}

// Adjust adds a manual commission record. No existing one is ever edited.
func (s *Service) Adjust(ctx context.Context, caller idempotency.Caller, r AdjustmentRequest) (idempotency.Written[Commission], error) {
	if err := fault.CheckAmount("amount", r.Amount.Abs()); err != nil {
		return idempotency.Written[Commission]{}, err
	}
	if err := fault.CheckReason("reason", r.Reason); err != nil {
		return idempotency.Written[Commission]{}, err
	}
	key, err := s.Directory.Key(idempotency.Adjustments, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Commission]{}, err
	}
	l, err := leader.Require(ctx, s.DB, caller.Application, "leader", r.Leader)
	if err != nil {
		return idempotency.Written[Commission]{}, err
	}
	key.ShardKey = l.ID

	load := func(ctx context.Context, q db.Querier, _ int64) (Commission, error) {
		return s.findCommission(ctx, q, caller.Application, key.Number)
	}
	return idempotency.Once(ctx, s.DB, key, load, func(tx *db.Tx, id int64) (Commission, error) {
		c := Commission{
			LeaderID:        l.ID,
			ID:              id,
			Number:          key.Number,
			Serial:          key.Number,
			Application:     caller.Application,
			Leader:          l.Number,
			Role:            cmp.Or(r.Role, split.Helper),
			Source:          FromAdjustment,
			SourceReference: r.Reference,
			Amount:          r.Amount,
			Reason:          r.Reason,
			Actor:           caller.Actor,
		}
		if r.Related != "" {
			if err := s.relateAdjustment(ctx, tx, &c, r.Related); err != nil {
				return Commission{}, err
			}
		}
		if err := s.bookAdjustment(ctx, tx, &c, l); err != nil {
			return Commission{}, err
		}
		err := writeAudit(ctx, tx, audit.Change{Actor: caller.Actor, Action: "commission.adjusted", Subject: c.Number, Reason: reason.Text(r.Reason)}, nil, &c)
		if err != nil {
			return Commission{}, err
		}
		made := []Commission{c}
		err = s.prepareForCaller(ctx, tx, made)
		return made[0], err
	})
}

// relateAdjustment gives an adjustment the role and the order of the commission that it corrects.
func (s *Service) relateAdjustment(ctx context.Context, tx *db.Tx, c *Commission, relatedNumber string) error {
	related, err := s.findCommission(ctx, tx, c.Application, relatedNumber)
	if fault.Internal(err) != nil {
		return err
	}
	if related.LeaderID != c.LeaderID { // also if there is no such commission
		return fault.Within("related", fault.Refuse("unknown_commission", notTheirCommission.With(reason.Quoted(relatedNumber))))
	}
	c.Related = related.Number
	c.Role = related.Role
	c.OrderNumber = related.OrderNumber
	return nil
}

// bookAdjustment saves an adjustment. A positive one waits for the leader's next settlement, and a negative one becomes their debt.
func (s *Service) bookAdjustment(ctx context.Context, tx *db.Tx, c *Commission, l leader.Leader) error {
	if c.Amount > 0 {
		c.Status = Settleable
		c.LineStatus = LineUnpaid
		c.Net = c.Amount
	} else {
		d, err := s.Debts.Record(ctx, tx, debt.Draft{
			Application: c.Application,
			Debtor:      l,
			Amount:      -c.Amount,
			Source:      c.Number,
			Cause:       reason.Text(c.Reason),
			Actor:       c.Actor,
		})
		if err != nil {
			return fmt.Errorf("record the debt of adjustment %s: %w", c.Number, err)
		}
		c.Status = RolledBack
		c.Receipt = d.Number
	}
	if err := insertCommissions(ctx, tx, c); err != nil {
		return err
	}

	f := adjustmentFunds(*c, l, c.Actor)
	f.post(movement{
		cause:  c.Number + "adjustment", // the number alone is the cause of its payout
		source: c.Number,
		kind:   ledger.Adjustment,
		from:   s.Ledger.Platform.CommissionIncome,
		to:     l.Account,
		amount: c.Amount,
	}.reversedIfNegative())
	return s.saveFunds(ctx, tx, f)
}

// adjustmentFunds lets a saved adjustment be paid like the commission of an order that a wallet paid: the platform has its money.
func adjustmentFunds(c Commission, l leader.Leader, actor string) *orderFunds {
	return &orderFunds{
		Payout:      Payout{Application: c.Application, Reference: c.SourceReference},
		commissions: []*lockedCommission{{Commission: c, earner: l, stored: c}},
		actor:       actor,
	}
}

// withAdjustment locks an adjustment in a database transaction of its own, runs fn on it, and saves it.
func (s *Service) withAdjustment(ctx context.Context, key Key, actor string, fn commissionChange) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		c, err := db.One[Commission](ctx, tx, selectCommissions+byKey+" FOR UPDATE", key.LeaderID, key.ID)
		if err != nil {
			return fmt.Errorf("lock adjustment %d: %w", key.ID, err)
		}
		l, err := leader.ByID(ctx, tx, key.LeaderID)
		if err != nil {
			return fmt.Errorf("load the leader of adjustment %s: %w", c.Number, err)
		}
		f := adjustmentFunds(c, l, actor)
		if err := fn(tx, f, f.commission(c.Role)); err != nil {
			return err
		}
		return s.saveFunds(ctx, tx, f)
	})
}

func (s *Service) payAdjustment(ctx context.Context, key Key) error {
	return s.withAdjustment(ctx, key, payoutActor, func(tx *db.Tx, f *orderFunds, _ *lockedCommission) error {
		return s.payToWallets(ctx, tx, f)
	})
}

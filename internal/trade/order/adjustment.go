package order

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// AdjustmentRequest changes what a leader is owed, at the platform's cost or to its gain.
type AdjustmentRequest struct {
	Reference string     `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for it, and the idempotency key." example:"adjust-0001"`
	Leader    string     `json:"leader" maxLength:"32" example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	Role      split.Role `json:"role,omitempty" enum:"supplier,helper" doc:"helper, unless related says otherwise."`
	Amount    money.Fen  `json:"amount" minimum:"-9007199254740991" maximum:"9007199254740991" doc:"Positive: it goes on their next sheet, and is paid to their wallet. Negative: it becomes their debt to the platform." example:"500"`
	Related   string     `json:"related,omitempty" maxLength:"32" doc:"The commission that it corrects, if any."`
	Reason    string     `json:"reason" minLength:"1" maxLength:"256" example:"活动补贴"`
}

// Adjust adds a manual record. No existing one is ever edited.
func (m *Service) Adjust(ctx context.Context, caller idempotency.Caller, r AdjustmentRequest) (none idempotency.Written[Commission], err error) {
	if err := cmp.Or(fault.CheckAmount("amount", r.Amount.Abs()), fault.CheckReason("reason", r.Reason)); err != nil {
		return none, err
	}
	key, err := m.Directory.Key(idempotency.Adjustments, caller, r.Reference, r)
	if err != nil {
		return none, err
	}
	earner, err := leader.Named(ctx, m.DB, caller.Application, "leader", r.Leader)
	if err != nil {
		return none, err
	}
	key.ShardKey = earner.ID
	load := func(ctx context.Context, q db.Querier, _ int64) (Commission, error) {
		return find(ctx, q, caller.Application, key.Number)
	}
	return idempotency.Once(ctx, m.DB, key, load, func(tx *db.Tx, id int64) (Commission, error) {
		c := Commission{
			LeaderID: earner.ID, Leader: earner.Number, ID: id, Number: key.Number, Serial: key.Number, Application: caller.Application, Actor: caller.Actor,
			Role: cmp.Or(r.Role, split.Helper), Source: FromAdjustment, SourceReference: r.Reference, Amount: r.Amount, Reason: r.Reason,
		}
		if r.Related != "" {
			related, err := find(ctx, tx, caller.Application, r.Related)
			if fault.Internal(err) != nil {
				return c, err
			}
			if related.LeaderID != earner.ID {
				return c, fault.Refuse("unknown_commission", "related: %q is not one of this leader's commissions", r.Related).On("related")
			}
			c.Related, c.Role, c.OrderNumber = related.Number, related.Role, related.OrderNumber
		}
		if err := m.bookAdjustment(ctx, tx, &c, earner); err != nil {
			return c, err
		}
		return c, audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "commission.adjusted", Subject: c.Number, Reason: r.Reason}, nil, &c)
	})
}

func (m *Service) bookAdjustment(ctx context.Context, tx *db.Tx, c *Commission, earner leader.Leader) error {
	p := m.alone(tx, *c, c.Actor)
	from, to := m.Ledger.Platform.CommissionIncome, earner.Account
	if c.Amount > 0 {
		c.Status, c.LineStatus, c.Net = Settleable, LineUnpaid, c.Amount
	} else {
		d, err := m.Debts.Record(ctx, tx, debt.Draft{Application: c.Application, Debtor: earner, Amount: -c.Amount, Source: c.Number, Cause: c.Reason, Actor: c.Actor})
		if err != nil {
			return err
		}
		c.Status, c.Receipt, from, to = RolledBack, d.Number, to, from
	}
	if err := m.insert(ctx, tx, c); err != nil {
		return err
	}
	p.postFrom(c.Number, c.Number+"adjustment", ledger.Adjustment, from, to, c.Amount.Abs())
	return p.save(ctx)
}

// alone is the position of an adjustment, which has no order: the platform has its money, and its own row is its lock.
func (m *Service) alone(tx *db.Tx, c Commission, actor string) *orderFunds {
	return &orderFunds{Service: m, tx: tx, actor: actor, Payout: Payout{Application: c.Application, Reference: c.SourceReference}}
}

// withLine runs fn on a commission's line, under its order's lock or its own.
func (m *Service) withLine(ctx context.Context, c Commission, actor string, fn func(*orderFunds, *line) error) error {
	return m.DB.Write(ctx, func(tx *db.Tx) error {
		if c.OrderID != 0 {
			return m.with(ctx, tx, Key{c.SupplierID, c.OrderID}, actor, func(p *orderFunds) error { return fn(p, p.line(c.Role)) })
		}
		locked, err := db.One[Commission](ctx, tx, selectCommissions+byKey+" FOR UPDATE", c.LeaderID, c.ID)
		if err != nil {
			return err
		}
		earner, err := leader.ByID(ctx, tx, c.LeaderID)
		if err != nil {
			return err
		}
		p := m.alone(tx, locked, actor)
		p.helper = &line{locked, earner, locked}
		if err := fn(p, p.helper); err != nil {
			return err
		}
		return p.save(ctx)
	})
}

func (m *Service) payAdjustment(ctx context.Context, key Key) error {
	return m.withLine(ctx, Commission{LeaderID: key.LeaderID, ID: key.ID}, payoutActor, func(p *orderFunds, _ *line) error {
		_, err := p.payLines(ctx)
		return err
	})
}

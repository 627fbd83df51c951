package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// orderPaidBy returns the key of the order that a payment has paid, or db.ErrNoRows.
func orderPaidBy(ctx context.Context, q db.Querier, payment string) (Key, error) {
	return db.One[Key](ctx, q, `SELECT shard_key AS leader_id, id FROM directory WHERE number = (
		SELECT order_number FROM payments`+idempotency.ByNumber("payments")+` AND status = 'succeeded' AND surplus = '')`, payment)
}

// FollowPayment takes the money of the order that a payment has paid as far as it can go now.
func (m *Service) FollowPayment(ctx context.Context, payment, actor string) error {
	order, err := orderPaidBy(ctx, m.DB, payment)
	if err != nil {
		return err
	}
	return m.Drive(ctx, order, actor)
}

// CorrectFee replaces the contract's fee for an order's payment with what the bill shows. The platform
// bears the difference: out of what the channel still holds, or else by owing the supplier, or being owed.
func (m *Service) CorrectFee(ctx context.Context, payment string, actual money.Fen, actor string) error {
	order, err := orderPaidBy(ctx, m.DB, payment)
	if err != nil {
		return db.OrMissing(err, nil)
	}
	return m.DB.Write(ctx, func(tx *db.Tx) error {
		return m.with(ctx, tx, order, actor, func(p *orderFunds) error {
			if actual == p.Funding.Fee {
				return nil
			}
			corrections, err := db.One[int](ctx, tx, `SELECT COUNT(*) FROM transactions WHERE source <> '' AND source = $1`, payment)
			if err == nil {
				p.correctFee(actual, fmt.Sprint(payment, " fee ", corrections))
			}
			return err
		})
	})
}

func (p *orderFunds) correctFee(actual money.Fen, cause string) {
	more, unpromised := actual-p.Funding.Fee, p.Held
	for _, i := range p.Sent {
		if i.Status == Processing && i.Kind != Return {
			unpromised -= i.Amount
		}
	}
	held := min(more, unpromised)
	if unpromised == 0 {
		held = 0
	}
	p.Funding.Fee, p.Held, p.NextStepAt = actual, p.Held-held, p.now()
	p.credit(split.Platform, more)
	p.credit(split.Supplier, held-more)
	charge := func(cause, account string, amount money.Fen) {
		from, to := p.Ledger.Platform.ChannelFees, account
		if amount < 0 {
			from, to = to, from
		}
		p.postFrom(p.Funding.Payment, cause, ledger.ChannelFlow, from, to, amount.Abs())
	}
	charge(cause+" held", p.Funding.Escrow, held)
	charge(cause+" released", p.account(split.Supplier), more-held)
}

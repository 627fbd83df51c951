package order

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// importReceipt stands where a receipt would, on what another system paid or refunded.
const importReceipt = "imported"

// ImportedPayout is a paid order's money as another system left it.
type ImportedPayout struct {
	Promise

	Funding     Funding
	Refunded    split.Parts
	Settled     bool      // everybody has been paid; otherwise nobody has
	CompletedAt time.Time // zero if it is not complete
}

// importPayout saves an order's payout and commissions as they would stand had it been paid and refunded here,
// dated to its payment. It emits no event, and returns what the ledger must bring forward.
func (m *Service) importPayout(ctx context.Context, tx *db.Tx, order ImportedPayout) (Funding, []ledger.Carry, error) {
	p := m.newPosition(tx, order.Promise)
	p.Platform, p.Funding = p.Platform-order.Refunded.Platform, order.Funding
	for _, l := range p.lines() {
		order.catchUp(l)
	}
	if p.viaChannel() {
		if err := p.importHeld(ctx, order); err != nil {
			return p.Funding, nil, err
		}
	}
	p.Refunded = order.Refunded.Sum()
	if err := p.saveImported(ctx, order.Refunded); err != nil {
		return p.Funding, nil, err
	}
	carries := []ledger.Carry{{Account: p.Funding.Escrow, Amount: -p.Held, Reference: p.Reference, Source: p.OrderNumber}}
	for _, l := range p.lines() {
		carries = append(carries, ledger.Carry{Account: l.earner.Account, Amount: l.owed(), Reference: p.Reference, Source: p.OrderNumber})
	}
	return p.Funding, carries, nil
}

// catchUp takes a new line to where the other system left it.
func (o ImportedPayout) catchUp(l *line) {
	l.Status, l.Net, l.CreatedAt = Frozen, l.Amount-*o.Refunded.Of(l.Role), o.Funding.PaidAt
	if !o.CompletedAt.IsZero() {
		l.startFreeze(o.CompletedAt)
	}
	switch {
	case o.Settled: // on a sheet of the other system's, so on none here
		l.Status, l.LineStatus, l.Paid, l.Receipt = Settled, LinePaid, l.Net, importReceipt
	case l.Role == split.Helper && l.Net == 0 && l.Amount > 0:
		l.Status = RolledBack
	}
}

// importHeld works out what the channel still holds, as [Collection.Collect] and the refunds would have.
func (p *orderFunds) importHeld(ctx context.Context, order ImportedPayout) (err error) {
	if err := p.loadMerchant(); err != nil {
		return err
	}
	if p.Funding.Escrow, err = p.escrowOf(ctx, p.merchant); err != nil {
		return err
	}
	p.Deadline, p.FeeReturned = p.Funding.PaidAt.Add(p.rules.HeldFor), p.feeBack(order.Refunded.Sum())
	fee := p.Funding.Fee - p.FeeReturned
	if p.Released = order.Settled; p.Released {
		return p.importOwnShare(ctx, p.Platform-fee)
	}
	left := p.Total - order.Refunded.Sum() - fee
	p.Held, p.PlatformDue = max(left, 0), p.Platform-fee
	p.credit(split.Supplier, min(left, 0)) // refunds beyond what was held came out of their own money
	return nil
}

// importOwnShare notes what the platform has kept in a merchant account of its own,
// so that a refund takes it back from there and makes no debt of it.
func (p *orderFunds) importOwnShare(ctx context.Context, kept money.Fen) error {
	if p.merchant.PlatformReceiver != nil || kept <= 0 {
		return nil
	}
	share, err := p.addInstruction(ctx, ShareOrder{Kind: Share, Role: split.Platform, Amount: kept, Receipt: importReceipt})
	if err != nil {
		return err
	}
	share.Status = Succeeded
	return p.saveInstruction(ctx, share)
}

// saveImported inserts the position, with all earlier refunds as one.
func (p *orderFunds) saveImported(ctx context.Context, refunded split.Parts) error {
	refund, err := p.importRefund(ctx, refunded)
	if err != nil {
		return err
	}
	var records []Commission
	for _, l := range p.lines() {
		if err := p.identify(ctx, p.tx, &l.Commission); err != nil {
			return err
		}
		records = append(records, l.Commission)
		if part := *refunded.Of(l.Role); part > 0 {
			reversal := l.reversal(&refund, part)
			reversal.CreatedAt = refund.CreatedAt
			if err := p.identify(ctx, p.tx, reversal); err != nil {
				return err
			}
			records = append(records, *reversal)
		}
	}
	if err := db.Insert(ctx, p.tx, "commissions", records...); err != nil {
		return err
	}
	return db.Insert(ctx, p.tx, "payouts", p.Payout)
}

func (p *orderFunds) importRefund(ctx context.Context, parts split.Parts) (r OrderRefund, err error) {
	if parts.Sum() == 0 {
		return r, nil
	}
	identity, err := p.Directory.DeriveOn(ctx, p.tx, idempotency.OrderRefunds, p.OrderNumber, p.LeaderID)
	if err != nil {
		return r, err
	}
	r = OrderRefund{
		LeaderID: p.LeaderID, ID: identity.ID, Number: identity.Number, Application: p.Application, Reference: p.Reference, OrderID: p.ID, OrderNumber: p.OrderNumber,
		Status: Succeeded, Amount: parts.Sum(), Parts: parts, Remark: importReceipt, Actor: p.actor, CreatedAt: p.Funding.PaidAt, UpdatedAt: p.now(),
	}
	return r, db.Insert(ctx, p.tx, "order_refunds", r)
}

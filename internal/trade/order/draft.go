package order

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// Promise is what a new order promises its parties.
type Promise struct {
	Order            Key
	Number           string
	Reference        string
	Caller           idempotency.Caller
	Supplier, Helper leader.Leader // the helper may be nobody
	Parts            split.Parts
	Basis            Basis
	Rates            map[split.Role][]Rate
}

// Draft is a new order's payout and commissions, before they are saved.
type Draft struct{ p *orderFunds }

// Draft lays a promise out, with its commissions pending.
func (m *Service) Draft(tx *db.Tx, promise Promise) Draft { return Draft{m.newPosition(tx, promise)} }

func (m *Service) newPosition(tx *db.Tx, promise Promise) *orderFunds {
	p := &orderFunds{Service: m, tx: tx, actor: promise.Caller.Actor, Payout: Payout{
		Key: promise.Order, OrderNumber: promise.Number, Application: promise.Caller.Application, Reference: promise.Reference,
		HelperID: promise.Helper.ID, Total: promise.Parts.Sum(), Platform: promise.Parts.Platform,
	}}
	p.supplier = promise.line(split.Supplier, promise.Supplier)
	if promise.Helper.ID != 0 {
		p.helper = promise.line(split.Helper, promise.Helper)
	}
	return p
}

func (p Promise) line(role split.Role, earner leader.Leader) *line {
	basis, amount := p.Basis, *p.Parts.Of(role)
	basis.Rates = p.Rates[role]
	return &line{earner: earner, Commission: Commission{
		LeaderID: earner.ID, Leader: earner.Number, Application: p.Caller.Application, Actor: p.Caller.Actor,
		SupplierID: p.Order.LeaderID, OrderID: p.Order.ID, OrderNumber: p.Number,
		Serial: fmt.Sprintf("%s-%s-v%d", p.Number, role, basis.RuleVersion), Role: role, Source: FromOrder, SourceReference: p.Number,
		Amount: amount, Net: amount, Basis: basis, Status: Pending, LineStatus: LineUnpaid,
	}}
}

// Spending is what paying the order from a wallet would post.
func (d Draft) Spending(account string, metadata ledger.Metadata) wallet.Spending {
	return d.p.spending(account, metadata)
}

// Pay takes the order's total out of the buyer's wallet. After a refusal the draft is as it was.
func (d Draft) Pay(till *wallet.SpendBatch, account string, metadata ledger.Metadata) (Funding, error) {
	return d.p.payFromWallet(till, d.Spending(account, metadata))
}

// Record saves drafts. One that has been paid tells of its commissions as pending first, like any other.
func (m *Service) Record(ctx context.Context, tx *db.Tx, drafts ...Draft) error {
	var records []*Commission
	payouts := make([]Payout, len(drafts))
	for i, d := range drafts {
		payouts[i] = d.p.Payout
		for _, l := range slices.Backward(d.p.lines()) {
			records = append(records, &l.Commission)
		}
	}
	if err := m.identify(ctx, tx, records...); err != nil {
		return err
	}
	var promised []StatusChange
	for _, c := range records {
		if change := c.change(); c.Status != Pending {
			change.Status = Pending
			promised = append(promised, change)
		}
	}
	if err := emitCommissions(ctx, tx, promised...); err != nil {
		return err
	}
	if err := m.insert(ctx, tx, records...); err != nil {
		return err
	}
	return db.Insert(ctx, tx, "payouts", payouts...)
}

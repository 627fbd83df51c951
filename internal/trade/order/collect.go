package order

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// paid lays out the posting of an order's total, from where it comes to every party.
func (p *orderFunds) paid(cause, from string, more ...ledger.PostingLeg) ledger.Posting {
	legs := []ledger.PostingLeg{{Account: from, Amount: -p.Total}, {Account: p.Ledger.Platform.CommissionIncome, Amount: p.Platform}}
	for _, l := range p.lines() {
		legs = append(legs, ledger.PostingLeg{Account: l.earner.Account, Amount: l.Net})
	}
	return p.posting(cause, ledger.Order, from, p.supplier.earner.Account, p.Total, append(legs, more...)...)
}

// freeze makes the commissions owed.
func (p *orderFunds) freeze(funding Funding) {
	p.Funding = funding
	for _, l := range p.lines() {
		l.Status = Frozen
	}
}

func (p *orderFunds) spending(account string, metadata ledger.Metadata) wallet.Spending {
	s := wallet.Spending{Posting: p.paid(p.OrderNumber, account), Seller: p.supplier.earner.Wallet}
	s.Metadata = metadata
	return s
}

func (p *orderFunds) payFromWallet(till *wallet.SpendBatch, s wallet.Spending) (Funding, error) {
	if err := till.Spend(s); err != nil {
		return Funding{}, err
	}
	p.freeze(Funding{Account: s.From, Transaction: p.Ledger.PostingNumber(s.Cause), PaidAt: p.now()})
	return p.Funding, nil
}

// collectFromWallet takes a saved order's total out of the buyer's account.
func (m *Service) collectFromWallet(ctx context.Context, tx *db.Tx, order Key, actor, account string, metadata ledger.Metadata) (funding Funding, err error) {
	err = m.withoutHistory(ctx, tx, order, actor, func(p *orderFunds) error {
		spending := p.spending(account, metadata)
		till, err := m.Wallets.NewSpendBatch(ctx, tx, spending)
		if err != nil {
			return err
		}
		if funding, err = p.payFromWallet(till, spending); err != nil {
			return err
		}
		return till.Save(ctx)
	})
	return funding, err
}

// Collection is some locked orders, for which channels have collected money.
type Collection struct {
	orders  map[Key]*orderFunds
	escrows map[string]string // by merchant account
}

// LockForCollection locks orders.
func (m *Service) LockForCollection(ctx context.Context, tx *db.Tx, orders []Key) (Collection, error) {
	locked, err := m.lockPositions(ctx, tx, orders...)
	return Collection{locked, map[string]string{}}, err
}

// Collect saves that a channel holds an order's total, less its fee. The caller must post what it returns.
func (c Collection) Collect(ctx context.Context, order Key, paid payment.PaidPayment) (funding Funding, posting ledger.Posting, err error) {
	p := c.orders[order]
	merchant, err := p.Payments.Merchant(paid.MerchantAccount)
	if err == nil && c.escrows[merchant.Name] == "" {
		c.escrows[merchant.Name], err = p.escrowOf(ctx, merchant)
	}
	if err != nil {
		return funding, posting, err
	}
	fee, escrow := paid.Routing[0].Fee, c.escrows[merchant.Name]
	p.actor = paid.Actor
	posting = p.paid(paid.Number, escrow, ledger.Pair(p.Ledger.Platform.ChannelFees, escrow, fee, ledger.ChannelFee)...)
	p.freeze(Funding{
		Payment: paid.Number, Channel: paid.Channel, MerchantAccount: paid.MerchantAccount, SubMerchant: paid.SubMerchant, ChannelNumber: paid.ChannelNumber,
		Method: paid.Method, Fee: fee, Escrow: escrow, Transaction: p.Ledger.PostingNumber(paid.Number), PaidAt: paid.SucceededAt,
	})
	p.Held, p.PlatformDue = p.Total-fee, p.Platform-fee
	p.Deadline = paid.SucceededAt.Add(merchant.Client.SharingRules(paid.Method).HeldFor)
	return p.Funding, posting, p.saveRecords(ctx)
}

// escrowOf returns the ledger account for what a channel holds in a merchant account, opening it if need be.
func (p *orderFunds) escrowOf(ctx context.Context, merchant payment.Merchant) (string, error) {
	return p.Ledger.PlatformAccount(ctx, p.tx, ledger.EscrowPrefix+merchant.Name, ledger.Clearing, ledger.Yuan)
}

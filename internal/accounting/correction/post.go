package correction

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// ProposedEntry is one entry of a correction.
type ProposedEntry struct {
	Account string      `json:"account" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Name    string      `json:"name" doc:"The account's reference." example:"suspense"`
	Type    ledger.Type `json:"type" example:"suspense"`
	Debit   money.Fen   `json:"debit" example:"0"`
	Credit  money.Fen   `json:"credit" example:"3200"`
}

// withDefaultAmount gives a proposal to book its discrepancy's gap, unless it names an amount.
func (p Proposal) withDefaultAmount(d discrepancy.Discrepancy) Proposal {
	if p.Action == Book {
		p.Amount = cmp.Or(p.Amount, d.Gap)
	}
	return p
}

// post makes a correction's entries, on the current day, and notes them and their effect in it.
// The answer is the channel's, or nil if it was not asked.
func (k *Service) post(ctx context.Context, tx *db.Tx, c *Correction, d discrepancy.Discrepancy, answer *payment.Answer) error {
	s, err := loadTarget(ctx, tx, d)
	if err != nil {
		return err
	}
	c.Proposal = c.withDefaultAmount(d)
	if (c.Action == Reverse || c.Action == Dismiss) && (c.Amount != 0 || c.Account != "") {
		return fault.BadField("action", "%s takes neither amount nor account", c.Action)
	}
	if c.Action == Dismiss {
		c.Entries, c.Effect = []ProposedEntry{}, s.effectOf(c.Proposal, 0)
		return nil
	}
	if err := s.requireUnchanging(ctx, tx); err != nil {
		return err
	}
	if err := s.checkAnswer(ctx, tx, c.Proposal, answer); err != nil {
		return err
	}
	t := ledger.Transaction{Application: c.Application, Reference: c.Reference, Kind: ledger.Correction, Source: c.Number, Remark: c.Reason, Actor: c.DecidedBy}
	if c.Action == Reverse {
		err = k.reverse(ctx, tx, c, t, s.record)
	} else {
		err = k.postThroughSuspense(ctx, tx, c, t, s)
	}
	if err != nil {
		return err
	}
	if err := k.loadPostedEntries(ctx, tx, c); err != nil {
		return err
	}
	c.Effect = s.effectOf(c.Proposal, c.Cleared)
	return nil
}

// requireUnchanging refuses to correct a discrepancy whose record or bill could still change by itself.
func (s target) requireUnchanging(ctx context.Context, tx *db.Tx) error {
	if err := recon.RequireRecordFinal(s.Discrepancy, s.record); err != nil {
		return err
	}
	if err := recon.RequireCheckFinished(ctx, tx, s.Discrepancy); err != nil {
		return err
	}
	if s.record == nil {
		return nil
	}
	refunding, err := db.One[bool](ctx, tx, `SELECT EXISTS (SELECT 1 FROM refunds WHERE payment_id = $1 AND status NOT IN ('succeeded', 'failed'))`, s.record.ID)
	if err != nil {
		return fmt.Errorf("look for refunds of %s: %w", s.record.Number, err)
	}
	if refunding {
		return fault.Refuse("query_first", "a refund of %s is under way; wait for its end", s.record.Number).About(s.record.Number)
	}
	return nil
}

func (k *Service) reverse(ctx context.Context, tx *db.Tx, c *Correction, t ledger.Transaction, record *recon.Record) error {
	if record == nil || !record.Reversible() || record.Application != c.Application {
		return fault.Refuse("not_refundable", "only your own succeeded withdrawal, or payment into a wallet, can be reversed, and only if no bill shows that its money moved; book the gap instead").On("action")
	}
	identity, err := k.Directory.Derive(ctx, tx, idempotency.Postings, c.Number)
	if err != nil {
		return err
	}
	t.ID, t.Number, c.Clearing = identity.ID, identity.Number, record.Clearing
	return k.Wallets.Undo(ctx, tx, record.Posting, t)
}

func (k *Service) postThroughSuspense(ctx context.Context, tx *db.Tx, c *Correction, t ledger.Transaction, s target) error {
	if err := fault.CheckAmount("amount", c.Amount.Abs()); err != nil {
		return err
	}
	move := func(step, from, to string) ledger.Posting {
		p := ledger.Posting{Cause: c.Number + step, Transaction: t}
		if p.From, p.To, p.Amount = from, to, c.Amount.Abs(); c.Amount < 0 {
			p.From, p.To = to, from
		}
		return p
	}
	var postings []ledger.Posting
	suspense := k.Ledger.Platform.Suspense
	if c.Action == Book {
		c.Clearing = s.Clearing
		if c.Clearing == "" {
			return fault.Refuse("not_billed", "no bill has shown this money to be missing from a clearing account; adjust suspense, or wait for the day's bill").On("action")
		}
		postings = append(postings, move("book", c.Clearing, suspense))
	}
	if c.Account != "" || c.Action == Adjust {
		p := move("adjust", suspense, c.Account)
		if err := cmp.Or(checkAccount(ctx, tx, c), s.chargeToSurplus(c, &p)); err != nil {
			return err
		}
		postings = append(postings, p)
	}
	return k.Ledger.Post(ctx, tx, postings...)
}

// checkAccount keeps corrections off the accounts that records of their own must explain, such as leaders' and escrow.
func checkAccount(ctx context.Context, tx *db.Tx, c *Correction) error {
	a, err := ledger.FindAccount(ctx, tx, c.Application, c.Account)
	if fault.From(err) != nil {
		a, err = ledger.FindAccount(ctx, tx, "", c.Account)
	}
	if err := fault.Internal(err); err != nil {
		return err
	}
	free := slices.Contains([]ledger.Type{ledger.Balance, ledger.FeeIncome, ledger.Marketing, ledger.Income, ledger.Expense, ledger.Equity}, a.Type)
	if bank := a.Reference == "clearing" || strings.HasPrefix(a.Reference, "bank:"); a.Unit != ledger.Yuan || !free && (!bank || !a.IsPlatform()) {
		return fault.Refuse("unknown_account", "account: give one of your balance accounts, or one of the platform's for income, expense or its bank").On("account")
	}
	return nil
}

// chargeToSurplus makes money that leaves suspense count against the surplus that brought it there, so that it cannot also be refunded.
func (s target) chargeToSurplus(c *Correction, p *ledger.Posting) error {
	if c.Action != Adjust || s.posting.Kind != ledger.Surplus {
		return nil
	}
	if c.Amount < 0 {
		return fault.BadField("amount", "must be positive: the money of %s is in suspense, and the account gets it from there", s.record.Number)
	}
	if c.Amount > s.posting.Refundable() {
		return wallet.ExceedsOriginal(s.record.Number, c.Amount, s.posting.Refundable())
	}
	p.OriginalID = s.posting.ID
	return nil
}

// loadPostedEntries lists what has just been posted, with the gifts that a reversal reclaimed.
func (k *Service) loadPostedEntries(ctx context.Context, tx *db.Tx, c *Correction) error {
	posted, err := ledger.CausedBy(ctx, tx, c.Number, k.Ledger.PostingNumber(c.Number))
	c.Entries, c.Cleared = nil, 0
	for _, t := range posted {
		for _, line := range t.Entries {
			name, err := db.One[string](ctx, tx, `SELECT reference FROM accounts WHERE number = $1`, line.Account)
			if err != nil {
				return err
			}
			c.Entries, c.DecidedAt = append(c.Entries, ProposedEntry{line.Account, name, line.Type, line.Debit, line.Credit}), t.CreatedAt
			if line.Account == c.Clearing {
				c.Cleared += line.Debit - line.Credit
			}
		}
	}
	return err
}

package correction

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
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

// withDefaultAmount makes a proposal to book that names no amount book its discrepancy's whole gap.
func (p Proposal) withDefaultAmount(d discrepancy.Discrepancy) Proposal {
	if p.Action == Book {
		p.Amount = cmp.Or(p.Amount, d.Gap)
	}
	return p
}

// post makes a correction's entries, on the current day, and notes them and their effect in it.
// The answer is the channel's, or nil if it was not asked.
func (s *Service) post(ctx context.Context, tx *db.Tx, c *Correction, d discrepancy.Discrepancy, answer *payment.ChannelAnswer) error {
	t, err := loadTarget(ctx, tx, d)
	if err != nil {
		return err
	}
	c.Proposal = c.withDefaultAmount(d)
	takesNothing := c.Action == Reverse || c.Action == Dismiss
	if takesNothing && (c.Amount != 0 || c.Account != "") {
		return fault.BadField("action", noAmountOrAccount.With(reason.Term(c.Action)))
	}
	if c.Action == Dismiss {
		c.Entries = []ProposedEntry{}
		c.Effect = t.effectOf(c.Proposal, 0)
		return nil
	}
	if d.OutsideClearing() {
		return fault.Refuse("outside_clearing", outsideClearing.With()).On("action")
	}
	if err := t.requireUnchanging(ctx, tx); err != nil {
		return err
	}
	if err := t.checkAnswer(ctx, tx, c.Proposal, answer); err != nil {
		return err
	}
	if c.Action == Reverse {
		err = s.reverse(ctx, tx, c, t.record)
	} else {
		err = s.postThroughSuspense(ctx, tx, c, t)
	}
	if err != nil {
		return err
	}
	if err := s.loadPostedEntries(ctx, tx, c); err != nil {
		return err
	}
	c.Effect = t.effectOf(c.Proposal, c.Cleared)
	return nil
}

// transaction returns the fields that all of a correction's transactions share.
func (c *Correction) transaction() ledger.Transaction {
	return ledger.Transaction{
		Application: c.Application,
		Reference:   c.Reference,
		Kind:        ledger.Correction,
		Source:      c.Number,
		Remark:      c.Reason,
		Actor:       c.DecidedBy,
	}
}

// requireUnchanging refuses to correct a discrepancy whose record or bill could still change by itself.
func (t target) requireUnchanging(ctx context.Context, tx *db.Tx) error {
	if err := recon.RequireRecordFinal(t.Discrepancy, t.record); err != nil {
		return err
	}
	if err := recon.RequireCheckFinished(ctx, tx, t.Discrepancy); err != nil {
		return err
	}
	if t.record == nil {
		return nil
	}
	refunding, err := t.isBeingRefunded(ctx, tx)
	if err != nil {
		return err
	}
	if refunding {
		return fault.Refuse("query_first", refundUnderWay.With(reason.Record(t.record.Number))).About(t.record.Number)
	}
	return nil
}

// isBeingRefunded reports whether a refund of the target's record, which must exist, is under way.
func (t target) isBeingRefunded(ctx context.Context, tx *db.Tx) (bool, error) {
	refunding, err := db.One[bool](ctx, tx,
		`SELECT EXISTS (SELECT 1 FROM refunds WHERE payment_id = $1 AND status NOT IN ('succeeded', 'failed'))`, t.record.ID)
	if err != nil {
		return false, fmt.Errorf("look for refunds of %s: %w", t.record.Number, err)
	}
	return refunding, nil
}

// reverse posts the mirror of a record's posting.
func (s *Service) reverse(ctx context.Context, tx *db.Tx, c *Correction, record *recon.Record) error {
	if record == nil || !record.Reversible() || record.Application != c.Application {
		return fault.Refuse("not_refundable", notReversible.With()).On("action")
	}
	identity, err := s.Directory.Derive(ctx, tx, idempotency.Postings, c.Number)
	if err != nil {
		return fmt.Errorf("number the reversal of %s: %w", record.Number, err)
	}
	reversal := c.transaction()
	reversal.ID = identity.ID
	reversal.Number = identity.Number
	c.Clearing = record.Clearing
	if err := s.Wallets.ReversePosting(ctx, tx, record.Posting, reversal); err != nil {
		return fmt.Errorf("reverse %s: %w", record.Number, err)
	}
	return nil
}

// postThroughSuspense posts up to two steps: from the clearing account to suspense (book), and from suspense to an account (adjust).
func (s *Service) postThroughSuspense(ctx context.Context, tx *db.Tx, c *Correction, t target) error {
	if err := fault.CheckAmount("amount", c.Amount.Abs()); err != nil {
		return err
	}
	var postings []ledger.Posting
	suspense := s.Ledger.Platform.Suspense
	if c.Action == Book {
		c.Clearing = t.Clearing
		if c.Clearing == "" {
			return fault.Refuse("not_billed", notBilled.With()).On("action")
		}
		postings = append(postings, c.posting("book", c.Clearing, suspense))
	}
	if c.Account != "" || c.Action == Adjust {
		if err := checkAccount(ctx, tx, c); err != nil {
			return err
		}
		adjustment := c.posting("adjust", suspense, c.Account)
		if err := t.chargeToSurplus(c, &adjustment); err != nil {
			return err
		}
		postings = append(postings, adjustment)
	}
	if err := s.Ledger.Post(ctx, tx, postings...); err != nil {
		return fmt.Errorf("post correction %s: %w", c.Number, err)
	}
	return nil
}

// posting returns one step that moves the correction's amount. A negative amount goes the other way.
func (c *Correction) posting(step, from, to string) ledger.Posting {
	if c.Amount < 0 {
		from, to = to, from
	}
	p := ledger.Posting{Cause: c.Number + step, Transaction: c.transaction()}
	p.From = from
	p.To = to
	p.Amount = c.Amount.Abs()
	return p
}

// checkAccount refuses an account that does not exist, or that a correction may not change.
func checkAccount(ctx context.Context, tx *db.Tx, c *Correction) error {
	a, err := ledger.FindAccount(ctx, tx, c.Application, c.Account)
	if fault.From(err) != nil { // it is not the application's, so it may be the platform's
		a, err = ledger.FindAccount(ctx, tx, "", c.Account)
	}
	if fault.Internal(err) != nil {
		return fmt.Errorf("load the account to correct: %w", err)
	}
	if !isCorrectable(a) {
		return fault.Refuse("unknown_account", unusableAccount.With()).On("account")
	}
	return nil
}

// isCorrectable keeps corrections off the accounts that records of their own must explain, such as leaders' and escrow.
func isCorrectable(a ledger.Account) bool {
	if a.Unit != ledger.Yuan {
		return false
	}
	switch a.Type {
	case ledger.Balance, ledger.FeeIncome, ledger.Marketing, ledger.Income, ledger.Expense, ledger.Equity:
		return true
	default:
		isBank := a.Reference == "clearing" || strings.HasPrefix(a.Reference, "bank:")
		return isBank && a.IsPlatform()
	}
}

// chargeToSurplus makes money that leaves suspense count against the surplus that brought it there, so that it cannot also be refunded.
func (t target) chargeToSurplus(c *Correction, p *ledger.Posting) error {
	if c.Action != Adjust || t.posting.Kind != ledger.Surplus {
		return nil
	}
	if c.Amount < 0 {
		return fault.BadField("amount", outOfSuspense.With(reason.Record(t.record.Number)))
	}
	if c.Amount > t.posting.Refundable() {
		return wallet.ExceedsOriginal(t.record.Number, c.Amount, t.posting.Refundable())
	}
	p.OriginalID = t.posting.ID
	return nil
}

// loadPostedEntries puts in c the entries that it has just posted, including those of gifts that a reversal reclaimed.
func (s *Service) loadPostedEntries(ctx context.Context, tx *db.Tx, c *Correction) error {
	posted, err := ledger.CausedBy(ctx, tx, c.Number, s.Ledger.PostingNumber(c.Number))
	if err != nil {
		return fmt.Errorf("load the entries of correction %s: %w", c.Number, err)
	}
	c.Entries = nil
	c.Cleared = 0
	for _, t := range posted {
		for _, e := range t.Entries {
			name, err := db.One[string](ctx, tx, `SELECT reference FROM accounts WHERE number = $1`, e.Account)
			if err != nil {
				return fmt.Errorf("load the name of account %s: %w", e.Account, err)
			}
			c.Entries = append(c.Entries, ProposedEntry{Account: e.Account, Name: name, Type: e.Type, Debit: e.Debit, Credit: e.Credit})
			c.DecidedAt = t.CreatedAt
			if e.Account == c.Clearing {
				c.Cleared += e.Debit - e.Credit
			}
		}
	}
	return nil
}

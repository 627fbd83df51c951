package correction

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/money"
	"github.com/zhangfang-ledger/zhangfang/internal/recon/daily"
	"github.com/zhangfang-ledger/zhangfang/internal/wallet"
)

// ProposedEntry is one entry of a correction.
type ProposedEntry struct {
	Account string      `json:"account" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Name    string      `json:"name" doc:"The account's reference." example:"suspense"`
	Type    ledger.Type `json:"type" example:"suspense"`
	Debit   money.Fen   `json:"debit" example:"0"`
	Credit  money.Fen   `json:"credit" example:"3200"`
}

// completed gives a proposal to book its discrepancy's gap, unless it names an amount.
func (p Proposal) completed(d discrepancy.Discrepancy) Proposal {
	if p.Action == Book {
		p.Amount = cmp.Or(p.Amount, d.Gap)
	}
	return p
}

// post makes a correction's entries, on the current day, and lists them in it.
func (k *Desk) post(ctx context.Context, tx *db.Tx, c *Correction, d discrepancy.Discrepancy) error {
	record, err := daily.RecordOf(ctx, tx, d)
	if err := cmp.Or(err, daily.CheckSettled(d, record)); err != nil {
		return err
	}
	if err := daily.CheckConcluded(ctx, tx, d); err != nil {
		return err
	}
	if record != nil {
		refunding, err := db.One[bool](ctx, tx, `SELECT EXISTS (SELECT 1 FROM refunds WHERE payment_id = $1 AND status NOT IN ('succeeded', 'failed'))`, record.ID)
		if err != nil || refunding {
			return cmp.Or[error](err, fault.Refuse("query_first", "a refund of %s is under way; wait for its end", record.Number).About(record.Number))
		}
	}
	t := ledger.Transaction{Application: c.Application, Reference: c.Reference, Kind: ledger.Correction, Source: c.Number, Remark: c.Reason, Actor: c.DecidedBy}
	if c.Proposal = c.completed(d); c.Action == Reverse {
		err = k.reverse(ctx, tx, c, t, record)
	} else {
		err = k.throughSuspense(ctx, tx, c, t, d, record)
	}
	if err != nil {
		return err
	}
	return k.readBack(ctx, tx, c)
}

func (k *Desk) reverse(ctx context.Context, tx *db.Tx, c *Correction, t ledger.Transaction, record *daily.Record) error {
	switch {
	case c.Amount != 0 || c.Account != "":
		return fault.BadField("action", "reverse takes neither amount nor account")
	case record == nil || !record.Reversible() || record.Application != c.Application:
		return fault.Refuse("not_refundable", "only your own succeeded withdrawal, or payment into a wallet, can be reversed, and only if no bill shows that its money moved; book the gap instead").On("action")
	}
	identity, err := k.Directory.Derive(ctx, tx, directory.Postings, c.Number)
	if err != nil {
		return err
	}
	t.ID, t.Number, c.Clearing = identity.ID, identity.Number, record.Clearing
	return k.Wallets.Undo(ctx, tx, record.Posting, t)
}

func (k *Desk) throughSuspense(ctx context.Context, tx *db.Tx, c *Correction, t ledger.Transaction, d discrepancy.Discrepancy, record *daily.Record) error {
	if err := fault.CheckAmount("amount", c.Amount.Abs()); err != nil {
		return err
	}
	move := func(step, from, to string) wallet.Posting {
		p := wallet.Posting{Cause: c.Number + step, Transaction: t}
		if p.From, p.To, p.Amount = from, to, c.Amount.Abs(); c.Amount < 0 {
			p.From, p.To = to, from
		}
		return p
	}
	var postings []wallet.Posting
	suspense := k.Ledger.Platform.Suspense
	if c.Action == Book {
		if c.Clearing = d.Clearing; c.Clearing == "" {
			return fault.Refuse("not_billed", "no bill has shown this money to be missing from a clearing account; adjust suspense, or wait for the day's bill").On("action")
		}
		postings = append(postings, move("book", c.Clearing, suspense))
	}
	if c.Account != "" || c.Action == Adjust {
		p := move("adjust", suspense, c.Account)
		if err := cmp.Or(checkAccount(ctx, tx, c), shareCap(ctx, tx, c, &p, record)); err != nil {
			return err
		}
		postings = append(postings, p)
	}
	return k.Wallets.Post(ctx, tx, postings...)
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

// shareCap makes money that leaves suspense count against the surplus that brought it there, so that it cannot also be refunded.
func shareCap(ctx context.Context, tx *db.Tx, c *Correction, p *wallet.Posting, record *daily.Record) error {
	if c.Action != Adjust || c.Amount < 0 || record == nil || record.Posting == "" {
		return nil
	}
	found, err := ledger.LockTransactions(ctx, tx, record.Posting)
	if err != nil || len(found) == 0 || found[0].Kind != ledger.Surplus {
		return err
	}
	surplus := found[0]
	if p.OriginalID = surplus.ID; c.Amount > surplus.Refundable() {
		return wallet.ExceedsOriginal(record.Number, c.Amount, surplus.Refundable())
	}
	return nil
}

// readBack lists what has just been posted, with the gifts that a reversal reclaimed.
func (k *Desk) readBack(ctx context.Context, tx *db.Tx, c *Correction) error {
	posted, err := ledger.CausedBy(ctx, tx, c.Number, k.Wallets.PostingNumber(c.Number))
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

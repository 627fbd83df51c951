package report

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// broughtForward takes the other side of the balances before a journal's first day. They add up to zero.
const broughtForward = "equity:brought-forward"

// classes gives hledger's top-level account for each type of the platform's accounts. Any other type is a liability.
var classes = map[ledger.Type]string{
	ledger.Clearing:   "assets",
	ledger.Receivable: "assets",
	ledger.Suspense:   "assets",
	ledger.Equity:     "equity",
	ledger.FeeIncome:  "income",
	ledger.Income:     "income",
	ledger.Marketing:  "expenses",
	ledger.Expense:    "expenses",
}

// WriteHledger writes every application's transactions between two instants as a journal for hledger. It begins with
// the balances brought forward, and ends by asserting the balance that Zhangfang has stored for every account.
func (r *Reporter) WriteHledger(ctx context.Context, since, until time.Time, to io.Writer) error {
	// A transaction that commits during the export must be in neither the postings nor the assertions.
	latest := r.Clock.Now().Add(-ledger.DayEndDelay)
	if until.IsZero() || until.After(latest) {
		until = latest
	}
	if err := ledger.RefuseArchived(ctx, r.DB, since); err != nil {
		return err
	}
	if !since.IsZero() && !since.Before(until) {
		return fault.BadField("since", sinceTooLate.With(reason.Field("until"), reason.Duration(ledger.DayEndDelay)))
	}
	h := hledger{Reporter: r, out: bufio.NewWriterSize(to, 64<<10), names: map[string]string{}}
	if err := h.loadNames(ctx); err != nil {
		return fmt.Errorf("load the platform's accounts: %w", err)
	}
	fmt.Fprintf(h.out, "; Zhangfang's journal until %s. Debits are positive.\ndecimal-mark .\n", until.In(clock.Beijing).Format(time.RFC3339))
	if !since.IsZero() {
		if err := h.writeOpening(ctx, since); err != nil {
			return fmt.Errorf("write the balances brought forward: %w", err)
		}
	}
	list := func(p db.Paging) (db.Page[ledger.JournalItem], error) {
		return ledger.ReadJournal(ctx, r.DB, db.Filter{}, p)
	}
	if err := eachPage(since, until, list, h.transactions); err != nil {
		return fmt.Errorf("write the transactions: %w", err)
	}
	if err := h.writeClosing(ctx, until); err != nil {
		return fmt.Errorf("write the closing balances: %w", err)
	}
	return nil
}

// hledger is a journal being written. Its writer keeps the first error, and Flush returns it.
type hledger struct {
	*Reporter
	out   *bufio.Writer
	names map[string]string // of the platform's accounts, by number
}

func (h hledger) loadNames(ctx context.Context) error {
	return db.Each(ctx, h.DB, func(a ledger.Account) error {
		h.names[a.Number] = cmp.Or(classes[a.Type], "liabilities") + ":" + a.Reference
		return nil
	}, `SELECT number, reference, type FROM accounts WHERE application = ''`)
}

// name returns an account's name in the journal. It holds none of a user's text, which could end the name early.
func (h hledger) name(account string, t ledger.Type) string {
	return cmp.Or(h.names[account], "liabilities:customers:"+string(t)+":"+account)
}

// commodity formats an amount with its unit.
func commodity(debit money.Fen, unit ledger.Unit) string {
	if unit == ledger.Point {
		return fmt.Sprintf("%d points", debit)
	}
	return debit.Yuan() + " CNY"
}

// plainDescription replaces the characters that hledger, in a description, takes for the start of a comment and of a note.
var plainDescription = strings.NewReplacer(";", "；", "|", "｜")

func (h hledger) transactions(page []ledger.JournalItem) error {
	for _, t := range page {
		fmt.Fprintf(h.out, "\n%s (%s) %s | %s\n", clock.Date(t.CreatedAt), t.Number, t.Kind, plainDescription.Replace(tabular.Printable(t.Reference)))
		for _, l := range t.Entries {
			fmt.Fprintf(h.out, "    %s  %s\n", h.name(l.Account, l.Type), commodity(l.Debit-l.Credit, t.Unit))
		}
	}
	return h.out.Flush()
}

// balances calls each with every account that had entries before an instant, and the balance that the last of them left.
func (h hledger) writeOpening(ctx context.Context, since time.Time) error {
	return h.eachBalance(ctx, since, func(name, amount string) {
		fmt.Fprintf(h.out, "\n%s brought forward\n    %s  %s\n    %s\n", clock.Date(since), name, amount, broughtForward)
	})
}

// writeClosing asserts every account's balance, and that the balances brought forward added up to zero.
func (h hledger) writeClosing(ctx context.Context, until time.Time) error {
	lastDay := clock.Date(until.Add(-time.Microsecond))
	assert := func(name, amount string) {
		fmt.Fprintf(h.out, "\n%s closing balance\n    %s  0 == %s\n", lastDay, name, amount)
	}
	if err := h.eachBalance(ctx, until, assert); err != nil {
		return err
	}
	assert(broughtForward, "0")
	return h.out.Flush()
}

// eachBalance calls each with every account that had entries before an instant, and the balance that the last of them left.
func (h hledger) eachBalance(ctx context.Context, before time.Time, each func(name, amount string)) error {
	var lastID int64
	for {
		accounts, err := db.All[ledger.Account](ctx, h.DB,
			db.Select[ledger.Account]("accounts")+` WHERE id > $1 ORDER BY id LIMIT $2`, lastID, db.MaxPageSize)
		if err != nil {
			return fmt.Errorf("load accounts: %w", err)
		}
		if len(accounts) == 0 {
			return nil
		}
		for _, a := range accounts {
			last := ledger.RunningBalance{Sequence: a.Sequence, Balance: a.Total()}
			if !a.UpdatedAt.Before(before) {
				last, err = ledger.RunningBalanceBefore(ctx, h.DB, a.ID, before)
				if err != nil {
					return fmt.Errorf("load the past balance of %s: %w", a.Number, err)
				}
			}
			if last.Sequence > 0 {
				each(h.name(a.Number, a.Type), commodity(-last.Balance, a.Unit))
			}
		}
		lastID = accounts[len(accounts)-1].ID
	}
}

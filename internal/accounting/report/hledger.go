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
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// broughtForward takes the other side of the balances before a journal's first day. They add up to zero.
const broughtForward = "equity:brought-forward"

var classes = map[ledger.Type]string{
	ledger.Clearing: "assets", ledger.Receivable: "assets", ledger.Suspense: "assets", ledger.Equity: "equity",
	ledger.FeeIncome: "income", ledger.Income: "income", ledger.Marketing: "expenses", ledger.Expense: "expenses",
}

// WriteHledger writes every application's transactions between two instants as a journal for hledger. It begins with
// the balances brought forward, and ends by asserting the balance that Zhangfang has stored for every account.
func (r *Reporter) WriteHledger(ctx context.Context, since, until time.Time, to io.Writer) error {
	// A transaction that commits during the export must be in neither the postings nor the assertions.
	if settled := r.Clock.Now().Add(-ledger.Settling); until.IsZero() || until.After(settled) {
		until = settled
	}
	if err := ledger.RefuseArchived(ctx, r.DB, since); err != nil {
		return err
	}
	if !since.IsZero() && !since.Before(until) {
		return fault.BadField("since", "must be before until, and at least %s ago", ledger.Settling)
	}
	h := hledger{Reporter: r, out: bufio.NewWriterSize(to, 64<<10), names: map[string]string{}}
	fmt.Fprintf(h.out, "; Zhangfang's journal until %s. Debits are positive.\ndecimal-mark .\n", until.In(clock.Beijing).Format(time.RFC3339))
	if err := db.Each(ctx, r.DB, func(a ledger.Account) error {
		h.names[a.Number] = cmp.Or(classes[a.Type], "liabilities") + ":" + a.Reference
		return nil
	}, `SELECT number, reference, type FROM accounts WHERE application = ''`); err != nil {
		return err
	}
	if !since.IsZero() {
		if err := h.balances(ctx, since, func(name, amount string) {
			fmt.Fprintf(h.out, "\n%s brought forward\n    %s  %s\n    %s\n", clock.Date(since), name, amount, broughtForward)
		}); err != nil {
			return err
		}
	}
	list := func(p db.Paging) (db.Page[ledger.JournalItem], error) {
		return ledger.ReadJournal(ctx, r.DB, db.Filter{}, p)
	}
	if err := eachPage(since, until, list, h.transactions); err != nil {
		return err
	}
	last := clock.Date(until.Add(-time.Microsecond))
	if err := h.balances(ctx, until, func(name, amount string) {
		fmt.Fprintf(h.out, "\n%s closing balance\n    %s  0 == %s\n", last, name, amount)
	}); err != nil {
		return err
	}
	fmt.Fprintf(h.out, "\n%s closing balance\n    %s  0 == 0\n", last, broughtForward)
	return h.out.Flush()
}

type hledger struct {
	*Reporter
	out   *bufio.Writer
	names map[string]string // of the platform's accounts, by number
}

// name holds none of a user's text, which could end the name early.
func (h hledger) name(account string, t ledger.Type) string {
	return cmp.Or(h.names[account], "liabilities:customers:"+string(t)+":"+account)
}

func commodity(debit money.Fen, unit ledger.Unit) string {
	if unit == ledger.Point {
		return fmt.Sprintf("%d points", debit)
	}
	return debit.Yuan() + " CNY"
}

// In a description, hledger takes these for the start of a comment and of a note.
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
func (h hledger) balances(ctx context.Context, before time.Time, each func(name, amount string)) error {
	for after := int64(0); ; {
		accounts, err := db.All[ledger.Account](ctx, h.DB, db.Select[ledger.Account]("accounts")+` WHERE id > $1 ORDER BY id LIMIT $2`, after, db.MaxPageSize)
		if err != nil || len(accounts) == 0 {
			return err
		}
		for _, a := range accounts {
			last := ledger.Standing{Sequence: a.Sequence, Balance: a.Total()}
			if after = a.ID; !a.UpdatedAt.Before(before) {
				if last, err = ledger.StandingBefore(ctx, h.DB, a.ID, before); err != nil {
					return err
				}
			}
			if last.Sequence > 0 {
				each(h.name(a.Number, a.Type), commodity(-last.Balance, a.Unit))
			}
		}
	}
}

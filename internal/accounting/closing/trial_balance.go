package closing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// The names of the lines that add up many accounts.
const (
	leadersLine    = "leaders"
	customersLines = "customers:" // followed by the type of account
)

// OfCustomers reports whether the line adds up customers' accounts, and not the platform's or leaders'.
func (l TrialLine) OfCustomers() bool { return strings.HasPrefix(l.Name, customersLines) }

// isEmpty reports whether the line has neither an opening balance nor any movement.
func (l TrialLine) isEmpty() bool { return l.Opening == 0 && l.Debit == 0 && l.Credit == 0 }

// platformAccounts are the platform's accounts, leaders' among them, by id.
type platformAccounts map[int64]ledger.Account

func loadPlatformAccounts(ctx context.Context, q db.Querier) (platformAccounts, error) {
	accounts := platformAccounts{}
	err := db.Each(ctx, q, func(a ledger.Account) error {
		accounts[a.ID] = a
		return nil
	}, `SELECT id, number, reference, type, unit FROM accounts WHERE application = ''`)
	if err != nil {
		return nil, fmt.Errorf("load the platform's accounts: %w", err)
	}
	return accounts, nil
}

// line returns the empty line of a trial balance on which an account's entries belong. The id 0 stands for all customers.
func (p platformAccounts) line(accountID int64, t ledger.Type) TrialLine {
	if accountID != 0 {
		a := p[accountID]
		return TrialLine{Name: lineName(a.Reference), Type: t, Unit: a.Unit}
	}
	unit := ledger.Yuan
	if t == ledger.Points {
		unit = ledger.Point
	}
	return TrialLine{Name: customersLines + string(t), Type: t, Unit: unit}
}

// lineName names the line of one of the platform's accounts. All leaders share one line.
func lineName(reference string) string {
	if strings.HasPrefix(reference, ledger.LeaderPrefix) {
		return leadersLine
	}
	return reference
}

// trialBalance returns the trial balance of some days, given the one that came before them.
func (p platformAccounts) trialBalance(before []TrialLine, days ...*dayScan) []TrialLine {
	t := openTrialBalance(before)
	for _, scan := range days {
		for _, total := range scan.entries {
			t.add(p.line(total.AccountID, total.Type), total.Debit, total.Credit)
		}
	}
	return t.lines()
}

// trialBalance (试算平衡表) holds the lines of a trial balance, by name, while they are being added up.
type trialBalance map[string]*TrialLine

// openTrialBalance starts a trial balance from the closing balances of the one before.
func openTrialBalance(before []TrialLine) trialBalance {
	t := trialBalance{}
	for _, line := range before {
		if line.Closing != 0 {
			t.addOpening(line, line.Closing)
		}
	}
	return t
}

// sumOf returns the running sum for a line, making an empty one if it is new.
func (t trialBalance) sumOf(line TrialLine) *TrialLine {
	if t[line.Name] == nil {
		t[line.Name] = &TrialLine{Name: line.Name, Type: line.Type, Unit: line.Unit}
	}
	return t[line.Name]
}

func (t trialBalance) addOpening(line TrialLine, opening money.Fen) {
	sum := t.sumOf(line)
	sum.Opening += opening
	sum.Closing += opening
}

func (t trialBalance) add(line TrialLine, debit, credit money.Fen) {
	sum := t.sumOf(line)
	sum.Debit += debit
	sum.Credit += credit
	sum.Closing += credit - debit
}

// lines returns the lines in a fixed order, which the seal's hash depends on.
func (t trialBalance) lines() []TrialLine {
	lines := values(t)
	slices.SortFunc(lines, func(a, b TrialLine) int {
		return cmp.Or(cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name))
	})
	return lines
}

// isBalanced reports whether debits equal credits, and the balances add up to zero, in each unit.
func isBalanced(lines []TrialLine) bool {
	units := map[ledger.Unit]bool{}
	for _, line := range lines {
		units[line.Unit] = true
	}
	for unit := range units {
		total := Total(lines, unit)
		if total.Debit != total.Credit || total.Closing != 0 {
			return false
		}
	}
	return true
}

// Total adds up the lines of a trial balance that are in one unit.
func Total(lines []TrialLine, unit ledger.Unit) TrialLine {
	sum := TrialLine{Unit: unit}
	for _, line := range lines {
		if line.Unit == unit {
			sum.Opening += line.Opening
			sum.Debit += line.Debit
			sum.Credit += line.Credit
			sum.Closing += line.Closing
		}
	}
	return sum
}

// closingOf adds up the closing balances of the lines in yuan whose names have a prefix.
func closingOf(lines []TrialLine, prefix string) money.Fen {
	var sum money.Fen
	for _, line := range lines {
		if line.Unit == ledger.Yuan && strings.HasPrefix(line.Name, prefix) {
			sum += line.Closing
		}
	}
	return sum
}

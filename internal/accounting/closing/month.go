package closing

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// MonthlyClose (月结) is a month's statement. Its movements are those of its days' closes,
// and its balances are read from the ledger, so the two check each other.
type MonthlyClose struct {
	Month        string         `json:"month" example:"2026-01"`
	Status       string         `json:"status" enum:"open,closed,signed" doc:"open: it covers the days that are closed so far. signed: every day is."`
	Through      string         `json:"through" doc:"The last day that it covers." example:"2026-01-31"`
	Hash         string         `json:"hash" doc:"That day's, which seals all before it."`
	Agrees       bool           `json:"agrees" doc:"Every account's opening and movements give its closing, and the trial balance is that of the daily closes."`
	TrialBalance []TrialLine    `json:"trial_balance"`
	Accounts     []AccountMonth `json:"accounts" doc:"Each of the platform's accounts, leaders' too, that has a balance or has moved."`
}

// AccountMonth is one account's month.
type AccountMonth struct {
	Account    string `json:"account" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Leader     string `json:"leader,omitempty" doc:"The leader whose account it is."`
	LeaderName string `json:"leader_name,omitempty"`
	TrialLine
}

// Month works out the statement of the month that begins at an instant.
func Month(ctx context.Context, q db.Querier, start time.Time) (MonthlyClose, error) {
	m := MonthlyClose{Month: start.In(clock.Beijing).Format("2006-01")}
	end := start.In(clock.Beijing).AddDate(0, 1, 0)
	seals, err := db.All[seal](ctx, q, selectSeals+" WHERE starts_at >= $1 AND starts_at < $2 ORDER BY starts_at", start, end)
	if err != nil {
		return m, fmt.Errorf("load the closes of %s: %w", m.Month, err)
	}
	if len(seals) == 0 {
		return m, fault.New(fault.NotFound, "not_found", noClosedDay.With(reason.Text(m.Month)))
	}
	last := seals[len(seals)-1]
	m.Through = last.Day
	m.Hash = last.Hash

	signed, err := db.One[int](ctx, q, `SELECT COUNT(*) FROM close_signatures WHERE day >= $1 AND day <= $2`, seals[0].Day, last.Day)
	if err != nil {
		return m, fmt.Errorf("count the signed days of %s: %w", m.Month, err)
	}
	until := last.StartsAt.Add(day)
	switch {
	case until.Before(end):
		m.Status = "open"
	case signed == len(seals):
		m.Status = Signed
	default:
		m.Status = "closed"
	}

	var daysAgree bool
	m.TrialBalance, daysAgree, err = addUp(seals)
	if err != nil {
		return m, err
	}
	m.Accounts, err = loadAccountMonths(ctx, q, start, until)
	if err != nil {
		return m, err
	}
	m.Agrees = daysAgree && accountsAgree(m.Accounts, m.TrialBalance)
	return m, nil
}

// addUp joins days' trial balances, and reports whether each balanced and went on from the one before.
func addUp(seals []seal) (lines []TrialLine, agrees bool, err error) {
	sum := trialBalance{}
	agrees = true
	for i, s := range seals {
		sealed, err := s.decode()
		if err != nil {
			return nil, false, err
		}
		if !sealed.Balanced {
			agrees = false
		}
		for _, line := range sealed.TrialBalance {
			if i == 0 {
				sum.addOpening(line, line.Opening)
			}
			sum.add(line, line.Debit, line.Credit)
			if sum[line.Name].Closing != line.Closing {
				agrees = false
			}
		}
	}
	return sum.lines(), agrees, nil
}

// loadAccountMonths returns each of the platform's accounts that has a balance or has moved.
// The movements come from the daily roll-ups, and the balances from the ledger.
func loadAccountMonths(ctx context.Context, q db.Querier, start, until time.Time) ([]AccountMonth, error) {
	const inMonth = ` FROM daily_entries WHERE account_id = a.id AND starts_at >= $1 AND starts_at < $2`
	type row struct {
		AccountMonth
		ID int64
	}
	rows, err := db.All[row](ctx, q, `SELECT a.id, a.number AS account, a.reference AS name, a.type, a.unit,
		COALESCE(l.number, '') AS leader, COALESCE(l.name, '') AS leader_name,
		(SELECT COALESCE(SUM(debit), 0)`+inMonth+`) AS debit, (SELECT COALESCE(SUM(credit), 0)`+inMonth+`) AS credit
		FROM accounts a LEFT JOIN leaders l ON l.account = a.number
		WHERE a.application = '' AND a.sequence > 0 ORDER BY a.type, a.id`, start, until)
	if err != nil {
		return nil, fmt.Errorf("add up the month by account: %w", err)
	}
	accounts := []AccountMonth{}
	for _, r := range rows {
		opening, err := ledger.RunningBalanceBefore(ctx, q, r.ID, start)
		if err != nil {
			return nil, fmt.Errorf("load the opening balance of %s: %w", r.Account, err)
		}
		closing, err := ledger.RunningBalanceBefore(ctx, q, r.ID, until)
		if err != nil {
			return nil, fmt.Errorf("load the closing balance of %s: %w", r.Account, err)
		}
		r.Opening = opening.Balance
		r.Closing = closing.Balance
		if !r.isEmpty() || r.Closing != 0 {
			accounts = append(accounts, r.AccountMonth)
		}
	}
	return accounts, nil
}

// accountsAgree reports whether each account's movements lead from its opening balance
// to its closing one, and the accounts add up to the platform's lines of the trial balance.
func accountsAgree(accounts []AccountMonth, lines []TrialLine) bool {
	sum := trialBalance{}
	for _, a := range accounts {
		if a.Opening+a.Credit-a.Debit != a.Closing {
			return false
		}
		line := TrialLine{Name: lineName(a.Name), Type: a.Type, Unit: a.Unit}
		sum.addOpening(line, a.Opening)
		sum.add(line, a.Debit, a.Credit)
	}
	return slices.Equal(platformLines(lines), platformLines(sum.lines()))
}

// platformLines leaves out customers' lines and empty ones. Leaders who owe only each other add up to an empty one.
func platformLines(lines []TrialLine) []TrialLine {
	return slices.DeleteFunc(slices.Clone(lines), func(line TrialLine) bool {
		return line.OfCustomers() || line.isEmpty()
	})
}

package closing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// MonthlyClose is a month's statement. Its movements are those of its days' closes, and its balances are read from the ledger, so the two check each other.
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

// Month draws up the statement of the month that begins at an instant.
func Month(ctx context.Context, q db.Querier, start time.Time) (m MonthlyClose, err error) {
	m.Month = start.In(clock.Beijing).Format("2006-01")
	end := start.In(clock.Beijing).AddDate(0, 1, 0)
	seals, err := db.All[seal](ctx, q, selectSeals+" WHERE starts_at >= $1 AND starts_at < $2 ORDER BY starts_at", start, end)
	if err != nil || len(seals) == 0 {
		return m, cmp.Or[error](err, fault.New(fault.NotFound, "not_found", "no day of %s has been closed", m.Month))
	}
	last := seals[len(seals)-1]
	until := last.StartsAt.Add(day)
	signed, err := db.One[int](ctx, q, `SELECT COUNT(*) FROM close_signatures WHERE day >= $1 AND day <= $2`, seals[0].Day, last.Day)
	switch m.Through, m.Hash, m.Status = last.Day, last.Hash, "closed"; {
	case err != nil:
		return m, err
	case until.Before(end):
		m.Status = "open"
	case signed == len(seals):
		m.Status = Signed
	}
	if m.TrialBalance, m.Agrees, err = addUp(seals); err != nil {
		return m, err
	}
	err = m.listAccounts(ctx, q, start, until)
	return m, err
}

// addUp joins days' trial balances, and reports whether each balanced and went on from the one before.
func addUp(seals []seal) (lines []TrialLine, agrees bool, err error) {
	sum, agrees := trialBalance{}, true
	for i, s := range seals {
		f, err := s.decode()
		if err != nil {
			return nil, false, err
		}
		agrees = agrees && f.Balanced
		for _, line := range f.TrialBalance {
			if i == 0 {
				sum[line.Name] = &TrialLine{Name: line.Name, Type: line.Type, Unit: line.Unit, Opening: line.Opening, Closing: line.Opening}
			}
			sum.add(line, line.Debit, line.Credit)
			agrees = agrees && sum[line.Name].Closing == line.Closing
		}
	}
	return sum.lines(), agrees, nil
}

func (m *MonthlyClose) listAccounts(ctx context.Context, q db.Querier, start, until time.Time) error {
	const moved = `(SELECT COALESCE(SUM(%s), 0) FROM daily_entries WHERE account_id = a.id AND starts_at >= $1 AND starts_at < $2)`
	type row struct {
		AccountMonth
		ID int64
	}
	rows, err := db.All[row](ctx, q, `SELECT a.id, a.number AS account, a.reference AS name, a.type, a.unit, COALESCE(l.number, '') AS leader, COALESCE(l.name, '') AS leader_name,
		`+fmt.Sprintf(moved, "debit")+` AS debit, `+fmt.Sprintf(moved, "credit")+` AS credit
		FROM accounts a LEFT JOIN leaders l ON l.account = a.number WHERE a.application = '' AND a.sequence > 0 ORDER BY a.type, a.id`, start, until)
	if err != nil {
		return err
	}
	sum := trialBalance{}
	m.Accounts = []AccountMonth{}
	for _, r := range rows {
		opening, openingErr := ledger.StandingBefore(ctx, q, r.ID, start)
		closing, closingErr := ledger.StandingBefore(ctx, q, r.ID, until)
		if err := cmp.Or(openingErr, closingErr); err != nil {
			return err
		}
		if r.Opening, r.Closing = opening.Balance, closing.Balance; r.Opening == 0 && r.Debit == 0 && r.Credit == 0 && r.Closing == 0 {
			continue
		}
		line := platformAccounts{r.ID: {Reference: r.Name, Unit: r.Unit}}.line(r.ID, r.Type)
		sum.add(line, r.Debit, r.Credit)
		sum[line.Name].Opening, sum[line.Name].Closing = sum[line.Name].Opening+r.Opening, sum[line.Name].Closing+r.Opening
		m.Accounts, m.Agrees = append(m.Accounts, r.AccountMonth), m.Agrees && r.Opening+r.Credit-r.Debit == r.Closing
	}
	m.Agrees = m.Agrees && slices.Equal(platformLines(m.TrialBalance), platformLines(sum.lines()))
	return nil
}

// platformLines leaves out customers' lines and empty ones. Leaders who owe only each other add up to an empty one.
func platformLines(lines []TrialLine) []TrialLine {
	return slices.DeleteFunc(slices.Clone(lines), func(line TrialLine) bool {
		return line.OfCustomers() || line.Opening == 0 && line.Debit == 0 && line.Credit == 0
	})
}

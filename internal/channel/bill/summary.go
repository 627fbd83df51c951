package bill

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Heading is whose bill it is, and of which days.
type Heading struct {
	Channel  channel.Name
	Accounts []string // merchant numbers, where the bill names any
	Period   Period
}

// Summary is what a whole trade bill says.
type Summary struct {
	Heading
	Kinds []Kind // what its layout lists; WeChat has bills of payments or refunds alone
	Totals
	Notes []string // on a file that holds more than one table
}

// Tally is a number of lines and their amount.
type Tally struct {
	Count  int       `json:"count"`
	Amount money.Fen `json:"amount"`
}

// Add counts one more line.
func (t *Tally) Add(amount money.Fen) (err error) {
	t.Count++
	t.Amount, err = t.Amount.Add(amount)
	return err
}

// Plus adds two tallies that are known to fit.
func (t Tally) Plus(u Tally) Tally { return Tally{t.Count + u.Count, t.Amount + u.Amount} }

// Totals adds up lines. Payments, Refunds and Fee cover every line, whatever its status.
type Totals struct {
	Payments, Refunds          Tally
	Succeeded, Pending, Failed int // abnormal counts as failed
	Fee                        Fee
}

// Count returns the number of lines.
func (t Totals) Count() int { return t.Payments.Count + t.Refunds.Count }

// Add counts one more line, or returns money.ErrOverflow.
func (t *Totals) Add(line Line) (err error) {
	switch line.Status {
	case Succeeded:
		t.Succeeded++
	case Pending:
		t.Pending++
	case Failed, Abnormal:
		t.Failed++
	}
	if t.Fee, err = t.Fee.add(line.Fee); err != nil {
		return err
	}
	if line.Kind == Refund {
		return t.Refunds.Add(line.Amount)
	}
	return t.Payments.Add(line.Amount)
}

const maxAccounts = 100

func (s *Heading) addAccount(account string) {
	if account != "" && len(s.Accounts) < maxAccounts && !slices.Contains(s.Accounts, account) {
		s.Accounts = append(s.Accounts, account)
	}
}

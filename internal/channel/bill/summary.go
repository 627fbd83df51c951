package bill

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Heading says which channel, merchant numbers and days a bill covers.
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
	Notes []reason.Reason // on a file that holds more than one table
}

// Tally is a number of lines and their amount.
type Tally struct {
	Count  int       `json:"count"`
	Amount money.Fen `json:"amount"`
}

// Add counts one more line, or returns money.ErrOverflow.
func (t *Tally) Add(amount money.Fen) (err error) {
	t.Count++
	t.Amount, err = t.Amount.Add(amount)
	return err
}

// Plus adds two tallies that are known to fit.
func (t Tally) Plus(u Tally) Tally { return Tally{t.Count + u.Count, t.Amount + u.Amount} }

// Totals (汇总) adds up lines. Payments, Refunds and Fee cover every line, whatever its status.
type Totals struct {
	Payments  Tally
	Refunds   Tally
	Succeeded int
	Pending   int
	Failed    int // abnormal counts as failed
	Fee       Fee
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
	t.Fee, err = t.Fee.add(line.Fee)
	if err != nil {
		return err
	}
	if line.Kind == Refund {
		return t.Refunds.Add(line.Amount)
	}
	return t.Payments.Add(line.Amount)
}

// maxAccounts bounds the list of merchant numbers, since each row of a file could name another.
const maxAccounts = 100

func (h *Heading) addAccount(account string) {
	if account == "" || len(h.Accounts) >= maxAccounts {
		return
	}
	if !slices.Contains(h.Accounts, account) {
		h.Accounts = append(h.Accounts, account)
	}
}

package importer

import (
	"cmp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Total is a control total (控制总数), to compare with the other system.
type Total struct {
	Name   string      `json:"name"` // in English whatever the language, since programs read it
	Rows   int         `json:"rows"`
	Amount money.Fen   `json:"amount"`
	Unit   ledger.Unit `json:"unit"`
}

// totalName names a control total. Every row needs one, so it is not yet a reason.
type totalName struct {
	entry *reason.Entry

	// The entry takes at most one of these.
	accountType     ledger.Type
	merchantAccount string
}

func (n totalName) worded() reason.Reason {
	switch {
	case n.accountType != "":
		return n.entry.With(reason.Term(n.accountType))
	case n.merchantAccount != "":
		return n.entry.With(reason.Text(n.merchantAccount))
	default:
		return n.entry.With()
	}
}

// add adds a row's amount to a control total, or returns money.ErrOverflow. The totals stay sorted by Name.
func (r *Report) add(name totalName, unit ledger.Unit, amount money.Fen) error {
	i := slices.Index(r.totalNames, name)
	if i < 0 {
		english := name.worded().String()
		i, _ = slices.BinarySearchFunc(r.Totals, english, func(t Total, english string) int { return cmp.Compare(t.Name, english) })
		r.Totals = slices.Insert(r.Totals, i, Total{Name: english, Unit: unit})
		r.totalNames = slices.Insert(r.totalNames, i, name)
	}
	total := &r.Totals[i]
	sum, err := total.Amount.Add(amount)
	if err != nil {
		return err
	}
	total.Rows++
	total.Amount = sum
	return nil
}

package console

import "github.com/zhangfang-ledger/zhangfang/internal/base/money"

// withTotals adds up each column of amounts, for somebody who is about to confirm all the rows at once.
// The first column must be a name or a number.
func (t table) withTotals() table {
	if len(t.rows) < 2 {
		return t
	}
	totals := make([]cell, len(t.headings))
	for column := 1; column < len(totals); column++ {
		totals[column] = t.totalOf(column)
		if totals[column].text.en != "" {
			totals[0] = translated("Total", "合计")
			t.totals = totals
		}
	}
	return t
}

// totalOf sums a column's yuan. Amounts of opposite signs are summed apart, since ¥200 and −¥200 are not nothing.
func (t table) totalOf(column int) cell {
	var positive, negative money.Fen
	for _, r := range t.rows {
		positive += max(r.cells[column].amount, 0)
		negative += min(r.cells[column].amount, 0)
	}
	if positive != 0 && negative != 0 {
		return cell{text: plain(positive.Display() + " / " + negative.Display()), look: asFigure}
	}
	return yuanOrBlank(positive + negative)
}

// firstTotal names the first total of a table, for a heading. On a phone, the table's own last row is out of sight.
func (t table) firstTotal() words {
	for column := 1; column < len(t.totals); column++ {
		if total := t.totals[column].text; total.en != "" {
			return t.headings[column].joinedBy(words{" in all: ", "合计 "}, total)
		}
	}
	return words{}
}

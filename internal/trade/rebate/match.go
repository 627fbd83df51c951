package rebate

import (
	"cmp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// likenesses tell which stored line a row without an id is about, the surest first.
// An order can hold one item several times, and exports list those rows in any order.
var likenesses = []func(row network.OrderRow, l *line) bool{
	identical,
	func(row network.OrderRow, l *line) bool { return settledTogether(row, l) && row.Price == l.Price },
	settledTogether,
	func(row network.OrderRow, l *line) bool { return row.State == l.State && row.Price == l.Price },
	func(row network.OrderRow, l *line) bool { return row.Price == l.Price },
	func(row network.OrderRow, l *line) bool { return row.State == l.State },
	// A void row has lost its amounts. Of what is left, it is likelier the line that was never settled.
	func(_ network.OrderRow, l *line) bool { return l.State != network.Settled },
	func(network.OrderRow, *line) bool { return true },
}

func identical(row network.OrderRow, l *line) bool { return l.Equal(row.Facts) }

func settledTogether(row network.OrderRow, l *line) bool {
	return !row.SettledAt.IsZero() && row.SettledAt.Equal(l.SettledAt)
}

// match pairs an order's rows with its stored lines, each line at most once. A row that is new gets nil.
func match(rows []network.OrderRow, known []*line) []*line {
	matched, free := make([]*line, len(rows)), slices.Clone(known)
	// Among equals, the largest goes with the largest. Crossed over, a lowered commission would look like a rise, and so stale.
	turns := make([]int, len(rows))
	for i := range turns {
		turns[i] = i
	}
	slices.SortStableFunc(turns, func(i, j int) int { return cmp.Compare(rows[j].Net(), rows[i].Net()) })
	slices.SortStableFunc(free, func(x, y *line) int { return cmp.Compare(y.Net(), x.Net()) })
	pair := func(fits func(network.OrderRow, *line) bool) {
		for _, i := range turns {
			row := rows[i]
			if matched[i] != nil {
				continue
			}
			if j := slices.IndexFunc(free, func(l *line) bool { return fits(row, l) }); j >= 0 {
				matched[i] = free[j]
				free = slices.Delete(free, j, j+1)
			}
		}
	}
	pair(func(row network.OrderRow, l *line) bool { return row.RowID != "" && row.RowID == l.RowID })
	pair(func(row network.OrderRow, l *line) bool { return couldBe(row, l) && identical(row, l) })
	// Settled rows choose first. They fit the fewest lines, and one that is left over is booked as new.
	for _, alike := range likenesses {
		pair(func(row network.OrderRow, l *line) bool {
			return row.State == network.Settled && couldBe(row, l) && alike(row, l)
		})
	}
	for _, alike := range likenesses {
		pair(func(row network.OrderRow, l *line) bool { return couldBe(row, l) && alike(row, l) })
	}
	// Taobao's older exports and its newer reports spell item ids differently. Where one side
	// has sub-order ids and the other has none, a guess within the order is safer than a second booking.
	for _, alike := range likenesses {
		pair(func(row network.OrderRow, l *line) bool { return (row.RowID == "") != (l.RowID == "") && alike(row, l) })
	}
	return matched
}

// couldBe rules out the lines that a row cannot be about. Two that were settled on different days
// are two rows, which is what shows when exports by settlement date cut through an order.
func couldBe(row network.OrderRow, l *line) bool {
	bothSettled := row.State == network.Settled && l.State == network.Settled && !row.SettledAt.IsZero() && !l.SettledAt.IsZero()
	return (row.RowID == "" || l.RowID == "") && row.Item == l.Item && (!bothSettled || clock.Date(row.SettledAt) == clock.Date(l.SettledAt))
}

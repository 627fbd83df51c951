package rebate

import (
	"cmp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// matchTest reports whether a row may be about a stored sub-order.
type matchTest func(row network.OrderRow, sub *workingOrder) bool

// similarityTests decide which sub-order a row without an id is about. The surest test comes first.
// An order can hold one item several times, and exports list those rows in any order.
var similarityTests = []matchTest{
	sameFacts,
	allOf(sameSettlementTime, samePrice),
	sameSettlementTime,
	allOf(sameState, samePrice),
	samePrice,
	sameState,
	// A void row has lost its amounts. Of the sub-orders that are left, it is more likely one that was never settled.
	subOrderIsUnsettled,
	anySubOrder,
}

// matchRounds are the tests that match applies, in order.
var matchRounds = slices.Concat(
	[]matchTest{sameRowID, allOf(couldBeSame, sameFacts)},
	// Settled rows choose first. They fit the fewest sub-orders, and one that is left over is booked as new.
	bySimilarity(allOf(rowIsSettled, couldBeSame)),
	bySimilarity(couldBeSame),
	// Taobao's older exports and its newer reports spell item ids differently. Where only one side
	// has row ids, a guess within the order is safer than a second booking.
	bySimilarity(onlyOneHasRowID),
)

// match returns the stored sub-order for each row of one order, or nil for a row that is new. It uses each sub-order at most once.
func match(rows []network.OrderRow, known []*workingOrder) []*workingOrder {
	// Both sides are sorted by commission, so that among equally good matches the largest goes with the largest.
	// If they crossed over, a lowered commission would look like a rise, and be ignored as stale.
	largestFirst := make([]int, len(rows))
	for i := range largestFirst {
		largestFirst[i] = i
	}
	slices.SortStableFunc(largestFirst, func(i, j int) int { return cmp.Compare(rows[j].Net(), rows[i].Net()) })
	unmatched := slices.Clone(known)
	slices.SortStableFunc(unmatched, func(x, y *workingOrder) int { return cmp.Compare(y.Net(), x.Net()) })

	matched := make([]*workingOrder, len(rows))
	for _, fits := range matchRounds {
		for _, i := range largestFirst {
			if matched[i] != nil {
				continue
			}
			j := slices.IndexFunc(unmatched, func(sub *workingOrder) bool { return fits(rows[i], sub) })
			if j >= 0 {
				matched[i] = unmatched[j]
				unmatched = slices.Delete(unmatched, j, j+1)
			}
		}
	}
	return matched
}

// bySimilarity returns a round for each similarity test, among the pairs that pass the required test.
func bySimilarity(required matchTest) []matchTest {
	rounds := make([]matchTest, len(similarityTests))
	for i, similar := range similarityTests {
		rounds[i] = allOf(required, similar)
	}
	return rounds
}

func allOf(first, second matchTest) matchTest {
	return func(row network.OrderRow, sub *workingOrder) bool { return first(row, sub) && second(row, sub) }
}

// couldBeSame rules out the sub-orders that a row cannot be about, short of comparing row ids.
func couldBeSame(row network.OrderRow, sub *workingOrder) bool {
	if row.RowID != "" && sub.RowID != "" {
		return false
	}
	if row.Item != sub.Item {
		return false
	}
	// Rows that were settled on different days are different rows. An export by settlement date can hold just one of them.
	if hasSettlementDate(row.Facts) && hasSettlementDate(sub.Facts) {
		return clock.Date(row.SettledAt) == clock.Date(sub.SettledAt)
	}
	return true
}

func hasSettlementDate(f network.Facts) bool {
	return f.State == network.Settled && !f.SettledAt.IsZero()
}

func sameRowID(row network.OrderRow, sub *workingOrder) bool {
	return row.RowID != "" && row.RowID == sub.RowID
}

func onlyOneHasRowID(row network.OrderRow, sub *workingOrder) bool {
	return (row.RowID == "") != (sub.RowID == "")
}

func sameSettlementTime(row network.OrderRow, sub *workingOrder) bool {
	return !row.SettledAt.IsZero() && row.SettledAt.Equal(sub.SettledAt)
}

func sameFacts(row network.OrderRow, sub *workingOrder) bool  { return sub.Equal(row.Facts) }
func samePrice(row network.OrderRow, sub *workingOrder) bool  { return row.Price == sub.Price }
func sameState(row network.OrderRow, sub *workingOrder) bool  { return row.State == sub.State }
func rowIsSettled(row network.OrderRow, _ *workingOrder) bool { return row.State == network.Settled }
func subOrderIsUnsettled(_ network.OrderRow, sub *workingOrder) bool {
	return sub.State != network.Settled
}
func anySubOrder(network.OrderRow, *workingOrder) bool { return true }

package billcheck_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/billcheck"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

var midnight = time.Date(2024, time.March, 5, 0, 0, 0, 0, clock.Beijing)

type record billcheck.Record

type records []record

func pay(order string, amount money.Fen) record {
	return record{Line: bill.Line{Kind: bill.Payment, Status: bill.Succeeded, OrderNo: order, Amount: amount, Time: midnight}}
}

func refund(order, number string, amount money.Fen) record {
	r := pay(order, amount)
	r.Kind, r.RefundNo = bill.Refund, number
	return r
}

func (r record) is(status bill.Status) record {
	r.Status = status
	return r
}

func (r record) as(kind bill.Kind) record {
	r.Kind = kind
	return r
}

func (r record) fee(fee bill.Fee) record {
	r.Fee, r.HasFee = fee, true
	return r
}

func (r record) by(name channel.Name) record {
	r.Channel = name
	return r
}

func (r record) revoked() record {
	r.Revoked = true
	return r
}

func (r record) dayBefore() record {
	r.Time = midnight.Add(-time.Second).UTC()
	return r
}

func match(t require.TestingT, name channel.Name, lines, ours records) *billcheck.Result {
	var sides [2]billcheck.Side
	for i, list := range []records{lines, ours} {
		for row, r := range list {
			r.Row = row + 1
			require.NoError(t, sides[i].Add(billcheck.Record(r)))
		}
	}
	scope := billcheck.Scope{Channel: name, Kinds: []bill.Kind{bill.Payment, bill.Refund}, Period: bill.Period{}.Including(midnight)}
	return billcheck.Match(&sides[0], &sides[1], scope)
}

// outcome writes a result as "matched, then each difference and each reason".
func outcome(result *billcheck.Result) string {
	parts := []string{fmt.Sprint(result.Matched)}
	for d := range result.Differences() {
		parts = append(parts, string(d.Kind))
	}
	for reason := range result.SetAside() {
		parts = append(parts, "("+string(reason)+")")
	}
	return strings.Join(parts, " ")
}

func TestMatchingRules(t *testing.T) {
	a, r1 := pay("A", 100), refund("A", "R1", 30)
	for name, c := range map[string]struct {
		lines, ours records
		want        string
	}{
		"each kind of difference": {
			records{a, pay("B", 1), pay("C", 1), pay("D", 1), pay("E", 1).fee(1000)},
			records{pay("B", 2), pay("C", 1).is(bill.Pending), refund("D", "", 1), pay("E", 1).fee(2000), pay("F", 1)},
			"0 channel_only amount_mismatch status_mismatch direction_mismatch fee_mismatch local_only",
		},
		"processing refund has since succeeded":   {records{r1.is(bill.Pending)}, records{r1}, "1"},
		"processing refund that we gave up":       {records{r1.is(bill.Pending)}, records{r1.is(bill.Failed)}, "0 status_mismatch"},
		"abnormal refund that we think paid":      {records{r1.is(bill.Abnormal)}, records{r1}, "0 status_mismatch"},
		"refund failed on both sides":             {records{r1.is(bill.Failed)}, records{r1.is(bill.Failed)}, "1"},
		"fraction of a fen may go either way":     {records{a.fee(600), r1.fee(-600)}, records{a.fee(0), r1.fee(1000)}, "2"},
		"copy of ours":                            {records{a}, records{a, a}, "1 duplicate"},
		"copy in the bill":                        {records{r1, r1}, records{r1}, "1 duplicate"},
		"copy on both sides":                      {records{a, a}, records{a, a}, "1 duplicate"},
		"copy with another amount comes first":    {records{a}, records{pay("A", 5), a}, "1 duplicate"},
		"copies that the bill lacks":              {nil, records{a, a}, "0 local_only duplicate"},
		"copy from the day before":                {records{a}, records{a, a.dayBefore()}, "1 duplicate"},
		"copies of other days are left to them":   {nil, records{a.dayBefore(), a.dayBefore()}, "0 (other_day) (other_day)"},
		"failed attempt is no copy":               {records{a}, records{a.is(bill.Failed), a}, "1 (not_completed)"},
		"number matches across midnight":          {records{a}, records{a.dayBefore()}, "1"},
		"free order":                              {nil, records{pay("A", 0)}, "0 (zero_amount)"},
		"booked to the wrong channel":             {records{a}, records{a.by(channel.Alipay)}, "0 channel_only (other_channel)"},
		"refunds without numbers go by amount":    {records{r1, refund("A", "R2", 40)}, records{refund("A", "", 40), refund("A", "", 30)}, "2"},
		"refund known by its number alone":        {records{r1}, records{refund("", "R1", 30)}, "1"},
		"refund number in the order column":       {records{r1}, records{refund("R1", "", 30)}, "1"},
		"refunds with other numbers stay apart":   {records{r1}, records{refund("A", "R2", 30)}, "0 channel_only local_only"},
		"earlier refund hides no missing one":     {records{r1}, records{refund("A", "", 30).dayBefore()}, "0 channel_only (other_day)"},
		"earlier payment is not the refund":       {records{refund("A", "R1", 100)}, records{a.dayBefore()}, "0 channel_only (other_day)"},
		"refund filed as a payment":               {records{a, r1}, records{a, r1.as(bill.Payment)}, "1 direction_mismatch"},
		"revoked payment that we hold as failed":  {records{a, refund("A", "", 100).revoked()}, records{a.is(bill.Failed)}, "2"},
		"revoked payment that we hold as paid":    {records{a, refund("A", "", 100).revoked()}, records{a}, "1 channel_only"},
		"lines without an order number stay each": {records{pay("", 1), pay("", 1)}, nil, "0 channel_only channel_only"},
	} {
		require.Equal(t, c.want, outcome(match(t, channel.WeChat, c.lines, c.ours)), name)
	}
}

func TestAlipayRefundNumberCountsOnlyWithinItsTrade(t *testing.T) {
	lines := records{refund("A", "1", 30), refund("B", "1", 30)}
	require.Equal(t, "2", outcome(match(t, channel.Alipay, lines, lines)))
	require.Equal(t, "2", outcome(match(t, channel.Alipay, lines, records{refund("", "1", 30), refund("", "1", 30)})))
	require.Equal(t, "1 channel_only local_only", outcome(match(t, channel.Alipay, lines, records{lines[0], refund("C", "1", 30)})))
}

func TestEveryRecordIsAccountedForOnce(t *testing.T) {
	anyRecord := rapid.Custom(func(t *rapid.T) record {
		r := refund(rapid.SampledFrom([]string{"A", "B", "R1", ""}).Draw(t, "order"), rapid.SampledFrom([]string{"R1", "R2", ""}).Draw(t, "refund"), money.Fen(rapid.IntRange(0, 2).Draw(t, "amount")))
		r = r.as(rapid.SampledFrom([]bill.Kind{bill.Payment, bill.Refund}).Draw(t, "kind"))
		r = r.is(rapid.SampledFrom([]bill.Status{bill.Succeeded, bill.Succeeded, bill.Pending, bill.Failed}).Draw(t, "status"))
		return rapid.SampledFrom(records{r, r, r.dayBefore()}).Draw(t, "day")
	})
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		lines, ours := rapid.SliceOf(anyRecord).Draw(t, "bill"), rapid.SliceOf(anyRecord).Draw(t, "ours")
		result := match(t, rapid.SampledFrom([]channel.Name{channel.WeChat, channel.Alipay}).Draw(t, "channel"), lines, ours)

		var lineRows, ourRows []int
		for d := range result.Differences() {
			// A duplicate also shows, for reference, a record that is counted elsewhere.
			if d.Channel != nil && (d.Kind != discrepancy.Duplicate || d.Repeated.Channel != nil) {
				lineRows = append(lineRows, d.Channel.Row)
			}
			if d.Local != nil && (d.Kind != discrepancy.Duplicate || d.Repeated.Local != nil) {
				ourRows = append(ourRows, d.Local.Row)
			}
			require.NotEmpty(t, d.Message(reason.English))
		}
		for _, sides := range result.SetAside() {
			ourRows = append(ourRows, sides.Local.Row)
		}
		duplicates := result.ByKind[discrepancy.Duplicate]
		for _, side := range []struct {
			rows  []int
			total int
		}{{lineRows, len(lines)}, {ourRows, len(ours)}} {
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(side.rows))), len(side.rows))
			// What is left is matched, or was paired with the other side's copy.
			require.GreaterOrEqual(t, side.total-len(side.rows), result.Matched)
			require.LessOrEqual(t, side.total-len(side.rows), result.Matched+duplicates)
		}
	})
}

func TestRecordsSurviveAcrossPages(t *testing.T) {
	var lines records
	for i := range 12_000 {
		lines = append(lines, pay(fmt.Sprintf("%0200d", i), money.Fen(i)))
	}
	ours := slices.Clone(lines[:len(lines)-1])
	slices.Reverse(ours)
	result := match(t, channel.WeChat, lines, ours)
	require.Equal(t, "11999 channel_only", outcome(result))
	require.Equal(t, lines[11_999].OrderNo, slices.Collect(result.Differences())[0].Channel.OrderNo)
}

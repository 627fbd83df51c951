package bill

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// Purpose is why a merchant's balance moved.
type Purpose string

// The purposes. The channels' own lists are open, so whatever is not known is Other.
const (
	ForTrade    Purpose = "trade" // a payment
	ForFee      Purpose = "fee"
	ForRefund   Purpose = "refund"
	ForTransfer Purpose = "transfer"
	ForShare    Purpose = "share"
	ForReturn   Purpose = "return"  // of a share
	ForSubsidy  Purpose = "subsidy" // or the return of one
	ForBank     Purpose = "bank"    // a top-up, or a withdrawal to the merchant's bank
	ForOther    Purpose = "other"
)

// purposeWords are parts of 业务类型. The first that fits decides.
var purposeWords = []struct {
	purpose Purpose
	words   []string
}{
	{ForFee, []string{"手续费", "收费", "退费", "服务费"}},
	{ForSubsidy, []string{"补差"}},
	{ForReturn, []string{"分账回退", "退分账", "退分润"}},
	{ForShare, []string{"分账", "分润"}},
	{ForRefund, []string{"退款"}},
	{ForTransfer, []string{"转账", "企业付款"}},
	{ForBank, []string{"充值", "提现"}},
	{ForTrade, []string{"交易", "在线支付"}},
}

func purposeOf(word string) Purpose {
	for _, known := range purposeWords {
		if slices.ContainsFunc(known.words, func(part string) bool { return strings.Contains(word, part) }) {
			return known.purpose
		}
	}
	return ForOther
}

// Flow (资金流水) is one line of a fund-flow bill.
type Flow struct {
	Purpose   Purpose
	Word      string    // 业务类型, the channel's own word for the purpose
	Number    string    // 业务凭证号 or 商户订单号: the merchant's number, or for a share WeChat's detail_id or Alipay's payment
	ChannelNo string    // the channel's number for the business
	Amount    money.Fen // negative where money left
	Balance   money.Fen // the balance after this line
	Time      time.Time
	Row       int // its line number in the file
}

// Funds is what a whole fund-flow bill (资金账单) says. With no lines, it says nothing of the balance.
type Funds struct {
	Heading
	In, Out          Tally // both positive
	Opening, Closing money.Fen
}

// Count returns the number of lines.
func (f Funds) Count() int { return f.In.Count + f.Out.Count }

// ReadFunds streams the lines of the fund-flow bill in source to each, and returns its
// summary. As with [Read], every line must be discarded after an error.
func ReadFunds(ctx context.Context, source tabular.Source, each func(Flow) error) (Funds, error) {
	r := fundsReader{each: each}
	if err := source.Each(ctx, r.readTable); err != nil {
		return Funds{}, err
	}
	if r.Channel == "" {
		return Funds{}, notABillError(source, wantedFunds.With(), r.others)
	}
	if r.Count() > 0 && !r.findBalances() {
		return Funds{}, source.Refuse(balancesBroken.With())
	}
	return r.Funds, nil
}

// fundsReader is the state of one ReadFunds.
type fundsReader struct {
	Funds
	each        func(Flow) error
	others      []reason.Reason   // what each table that is not a fund-flow bill holds
	openings    balanceCandidates // the balance before each line of the earliest second
	closings    balanceCandidates // the balance after each line of the latest second
	newestFirst bool
}

// balanceCandidates are the balances around the lines of a bill's earliest or latest second.
// The order of lines within a second is not known, so any of them may open or close the bill.
type balanceCandidates struct {
	at       time.Time
	balances []money.Fen
}

// add keeps a balance of the same second, and starts again from one whose time is beyond that second.
func (c *balanceCandidates) add(at time.Time, balance money.Fen, beyond func(time.Time, time.Time) bool) {
	if len(c.balances) == 0 || beyond(at, c.at) {
		c.at = at
		c.balances = c.balances[:0]
	}
	if at.Equal(c.at) {
		c.balances = append(c.balances, balance)
	}
}

func (r *fundsReader) readTable(table *tabular.Table) error {
	found, err := table.FindHeader(func(h tabular.Header) bool {
		return isWeChatFunds(h) || isAlipayFunds(h) || IsHeader(h)
	})
	switch {
	case err != nil:
		return err
	case !found:
		r.others = append(r.others, table.Describe())
	case isWeChatFunds(table.Header):
		return r.readWeChat(table)
	case isAlipayFunds(table.Header):
		return r.readAlipay(table)
	default:
		r.others = append(r.others, isTradeBill.With(table.Title))
	}
	return nil
}

// deliver adds a row's flow to the totals of the file and of its own table, and passes it on unless the row is bad.
func (r *fundsReader) deliver(row *tabular.Row, flow Flow, tableTotals *Funds) error {
	for _, totals := range []*Funds{&r.Funds, tableTotals} {
		if err := totals.add(flow); err != nil {
			row.Fail(totalTooLarge.With())
		}
	}
	if err := row.Err(); err != nil {
		return err
	}
	if flow.Time.Before(r.openings.at) {
		r.newestFirst = true
	}
	r.openings.add(flow.Time, flow.Balance-flow.Amount, time.Time.Before)
	r.closings.add(flow.Time, flow.Balance, time.Time.After)
	flow.Purpose = purposeOf(flow.Word)
	flow.Row = row.Line
	return r.each(flow)
}

func (f *Funds) add(flow Flow) error {
	if flow.Amount < 0 {
		return f.Out.Add(-flow.Amount)
	}
	return f.In.Add(flow.Amount)
}

// findBalances looks for an opening and a closing balance that differ by the sum of the lines,
// and reports whether there are such. No bill states them, and some bills list the newest line first.
func (r *fundsReader) findBalances() bool {
	slices.Sort(r.closings.balances)
	if r.newestFirst {
		slices.Reverse(r.openings.balances)
	}
	for _, opening := range r.openings.balances {
		closing := opening + r.In.Amount - r.Out.Amount
		if _, found := slices.BinarySearch(r.closings.balances, closing); found {
			r.Opening = opening
			r.Closing = closing
			return true
		}
	}
	return false
}

// checkTally fails a summary row that disagrees with the lines in one direction.
func checkTally(row *tabular.Row, direction string, stated, lines Tally) {
	if stated.Count != lines.Count {
		row.Fail(summaryDisagrees.With(reason.Text(direction+"笔数"), reason.Count(stated.Count), reason.Count(lines.Count)))
	}
	if stated.Amount != lines.Amount {
		row.Fail(summaryDisagrees.With(reason.Text(direction+"金额"), reason.Text(stated.Amount.Yuan()), reason.Text(lines.Amount.Yuan())))
	}
}

package bill

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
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
	ForReturn   Purpose = "return" // of a share
	ForBank     Purpose = "bank"   // a top-up, or a withdrawal to the merchant's bank
	ForOther    Purpose = "other"
)

// purposeWords are parts of 业务类型. The first that fits decides.
var purposeWords = []struct {
	purpose Purpose
	words   []string
}{
	{ForFee, []string{"手续费", "收费", "退费", "服务费"}},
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

// Flow is one line of a fund-flow bill.
type Flow struct {
	Purpose   Purpose
	Word      string    // the channel's own for the purpose
	Number    string    // 业务凭证号 or 商户订单号: the merchant's number, or for a share WeChat's detail_id or Alipay's payment
	ChannelNo string    // the channel's number for the business
	Amount    money.Fen // negative where money left
	Balance   money.Fen // afterwards
	Time      time.Time
	Row       int
}

// Funds is what a whole fund-flow bill says. With no lines, it says nothing of the balance.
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
	r := fundsReading{each: each}
	if err := source.Each(ctx, r.table); err != nil {
		return Funds{}, err
	}
	if r.Channel == "" {
		return Funds{}, notABill(source, "fund-flow bill (资金账单, 账务明细)", r.others)
	}
	if r.Count() > 0 && !r.findBalances() {
		return Funds{}, tabular.Errorf(source.Name, "its first and last balances do not follow from its lines: some are missing or repeated, or it covers several accounts")
	}
	return r.Funds, nil
}

type fundsReading struct {
	Funds
	each        func(Flow) error
	others      []string
	first, last edge
	newestFirst bool
}

// edge is the lines of a bill's first or last second, among which their order is not known.
type edge struct {
	at       time.Time
	balances []money.Fen
}

func (e *edge) add(at time.Time, balance money.Fen, beyond func(time.Time, time.Time) bool) {
	if len(e.balances) == 0 || beyond(at, e.at) {
		e.at, e.balances = at, e.balances[:0]
	}
	if at.Equal(e.at) {
		e.balances = append(e.balances, balance)
	}
}

func (r *fundsReading) table(table *tabular.Table) error {
	found, err := table.FindHeader(func(h tabular.Header) bool { return isWeChatFunds(h) || isAlipayFunds(h) || IsHeader(h) })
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
		r.others = append(r.others, table.Name+" is a trade bill")
	}
	return nil
}

// deliver counts a row's flow, in the bill and in its table's part, and passes it on unless the row is bad.
func (r *fundsReading) deliver(row *tabular.Row, flow Flow, part *Funds) error {
	if r.add(flow) != nil || part.add(flow) != nil {
		row.Fail("the bill's total is too large")
	}
	if row.Err() != nil {
		return row.Err()
	}
	r.newestFirst = r.newestFirst || flow.Time.Before(r.first.at)
	r.first.add(flow.Time, flow.Balance-flow.Amount, time.Time.Before)
	r.last.add(flow.Time, flow.Balance, time.Time.After)
	flow.Purpose, flow.Row = purposeOf(flow.Word), row.Line
	return r.each(flow)
}

func (f *Funds) add(flow Flow) error {
	if flow.Amount < 0 {
		return f.Out.Add(-flow.Amount)
	}
	return f.In.Add(flow.Amount)
}

// findBalances looks for the opening and closing balances that the lines lead from and to.
// No bill states them, and some run newest first.
func (r *fundsReading) findBalances() bool {
	slices.Sort(r.last.balances)
	if r.newestFirst {
		slices.Reverse(r.first.balances)
	}
	for _, r.Opening = range r.first.balances {
		r.Closing = r.Opening + r.In.Amount - r.Out.Amount
		if _, found := slices.BinarySearch(r.last.balances, r.Closing); found {
			return true
		}
	}
	return false
}

// checkTally fails a summary row that disagrees with the lines in one direction.
func checkTally(row *tabular.Row, direction string, stated, lines Tally) {
	if stated.Count != lines.Count {
		row.Fail(disagrees, direction+"笔数", stated.Count, lines.Count)
	}
	if stated.Amount != lines.Amount {
		row.Fail(disagrees, direction+"金额", stated.Amount.Yuan(), lines.Amount.Yuan())
	}
}

package bill

import (
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// wechatSums pairs each column with the names of its total, new layout and old.
var wechatSums = []struct{ columns, totals []string }{
	{[]string{"应结订单金额", "总金额"}, []string{"应结订单总金额", "总交易额"}},
	{[]string{"退款金额"}, []string{"退款总金额", "总退款金额"}},
	{
		[]string{"充值券退款金额", "企业红包退款金额", "代金券或立减优惠退款金额"},
		[]string{"充值券退款总金额", "总企业红包退款金额", "总代金券或立减优惠退款金额"},
	},
	{[]string{"手续费"}, []string{"手续费总金额"}},
	{[]string{"订单金额"}, []string{"订单总金额"}},
	{[]string{"申请退款金额"}, []string{"申请退款总金额"}},
}

// wechatSummary checks the two rows that end a bill against the rows above them.
type wechatSummary struct {
	rows    int
	sums    []columnSum
	titles  tabular.Header // of the summary, once it has begun
	checked bool
}

// columnSum is the sum of a column so far, and the titles that its total can have in the summary.
type columnSum struct {
	column tabular.Column
	totals []string
	sum    Fee // every column is summed in this unit, since it is the finest
}

func newWeChatSummary(table *tabular.Table) *wechatSummary {
	var s wechatSummary
	for _, names := range wechatSums {
		s.sums = append(s.sums, columnSum{column: table.Column(names.columns...), totals: names.totals})
	}
	return &s
}

// add counts a row of the bill's body.
func (s *wechatSummary) add(row *tabular.Row) {
	s.rows++
	for i := range s.sums {
		c := &s.sums[i]
		if text := row.Text(c.column); text == "" || text == "0.00" {
			continue
		}
		sum, err := c.sum.add(ReadFee(row, c.column))
		if err != nil {
			row.Reject(c.column, overflowsTotal.With())
		}
		c.sum = sum
	}
}

// read handles a row that lies past the bill's body, and fails it if it is wrong.
// For a row of the body, it does nothing and returns false.
func (s *wechatSummary) read(row *tabular.Row) bool {
	switch {
	case s.checked:
		row.Fail(rowAfterSummary.With())
	case s.titles != nil:
		s.check(row)
		s.checked = true
	case strings.Contains(row.First(), "总") && tabular.NewHeader(row.Cells).Has("总交易单数"):
		s.titles = tabular.NewHeader(row.Cells)
	default:
		return false
	}
	return true
}

// check compares the row of totals with the rows of the body.
func (s *wechatSummary) check(row *tabular.Row) {
	for _, total := range s.titles {
		if total.Title != "" && row.Text(total) == "" {
			row.Fail(summaryCutOff.With(tabular.Shown(total.Title)))
		}
		if total.Is("总交易单数") {
			total.Unit = tabular.Fen // a whole number, though some bills write 45.0
			if stated := int(row.Amount(total)); stated != s.rows {
				row.Fail(summaryDisagrees.With(numberOfRows.With(), reason.Count(stated), reason.Count(s.rows)))
			}
		}
		i := slices.IndexFunc(s.sums, func(c columnSum) bool { return total.Is(c.totals...) })
		if i < 0 {
			continue
		}
		stated := ReadFee(row, total)
		sum := s.sums[i].sum
		// A total may be rounded to the fen where its rows are not.
		rounded := Fee(sum.Fen()) * OneFen
		if stated != sum && stated != rounded {
			row.Fail(summaryDisagrees.With(tabular.Shown(total.Title), reason.Text(stated.Yuan()), reason.Text(sum.Yuan())))
		}
	}
}

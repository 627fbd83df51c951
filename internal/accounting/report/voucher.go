package report

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Subject (科目) is an account in the company's own books.
type Subject struct {
	Code string `toml:"code"`
	Name string `toml:"name"`
}

// Chart gives the subjects of the trial balance's lines, by their names.
type Chart map[string]Subject

// DefaultChart follows the general codes of the Accounting Standards for Business Enterprises (企业会计准则).
var DefaultChart = Chart{
	"clearing":          {"1002", "银行存款"},
	"clearing:*":        {"1012", "其他货币资金"},
	"escrow:*":          {"1012", "其他货币资金"},
	"receipts":          {"1012", "其他货币资金"},
	"bank:*":            {"1002", "银行存款"},
	"receivable:*":      {"1122", "应收账款"},
	"suspense":          {"1901", "待处理财产损溢"},
	"customers:*":       {"2241", "其他应付款"},
	"leaders":           {"2241", "其他应付款"},
	"promoter_debts":    {"1221", "其他应收款"},
	"rebate_expense":    {"6401", "主营业务成本"},
	"opening":           {"4104", "利润分配"},
	"fee_income":        {"6001", "主营业务收入"},
	"commission_income": {"6001", "主营业务收入"},
	"rebate_income":     {"6001", "主营业务收入"},
	"marketing":         {"6601", "销售费用"},
	"channel_fees":      {"6603", "财务费用"},
}

// subjectOf takes the line's own entry, or else the nearest with a star: "clearing:wechat:*", then "clearing:*".
func (c Chart) subjectOf(line string) (Subject, error) {
	name := line
	for {
		subject := cmp.Or(c[name], DefaultChart[name])
		if subject.Code != "" {
			return subject, nil
		}
		last := strings.LastIndex(strings.TrimSuffix(name, ":*"), ":")
		if last < 0 {
			return Subject{}, fault.Refuse("no_subject", noSubject.With(reason.Text(line)))
		}
		name = name[:last] + ":*"
	}
}

// kindNames are vouchers' summaries (摘要).
var kindNames = map[ledger.Kind]string{
	ledger.Recharge:          "充值",
	ledger.Consume:           "消费",
	ledger.Transfer:          "转账",
	ledger.Gift:              "赠送",
	ledger.Refund:            "退款",
	ledger.Reversal:          "冲正",
	ledger.Reclaim:           "收回赠送",
	ledger.Withdrawal:        "提现",
	ledger.Surplus:           "待处理收款",
	ledger.Shortfall:         "待处理付款",
	ledger.Order:             "团购订单",
	ledger.OrderRefund:       "订单退款",
	ledger.Payout:            "佣金结算",
	ledger.Clawback:          "佣金追回",
	ledger.Subsidy:           "平台补差",
	ledger.SubsidyReturn:     "补差回退",
	ledger.RefundAdvance:     "平台垫付退款",
	ledger.AdvanceRecovery:   "垫付回补",
	ledger.Adjustment:        "佣金调整",
	ledger.Repayment:         "欠款归还",
	ledger.WriteOff:          "欠款核销",
	ledger.Opening:           "期初余额",
	ledger.Rebate:            "返利",
	ledger.RebateClawback:    "返利扣回",
	ledger.NetworkCommission: "联盟佣金",
	ledger.NetworkPayout:     "联盟结算",
	ledger.ChannelFlow:       "渠道账单入账",
	ledger.Correction:        "差异调账",
	ledger.Fee:               "平台手续费",
	ledger.ChannelFee:        "渠道手续费",
	ledger.Coupon:            "商家承担的渠道优惠",
	ledger.Advance:           "供货方垫付退款",
}

// vouchers has the columns of the import template of 金蝶's cloud accounting (精斗云·云会计).
var vouchers = Report{
	Name:      "vouchers",
	Title:     "summary vouchers",
	Worksheet: "凭证模版",
	Audit:     true,
	WholeDays: true,
	Filters:   []string{"by"},
	headings:  voucherHeadings(),
	rows:      writeVouchers,
}

func voucherHeadings() []tabular.Heading {
	const titles = `日期 凭证字 凭证号 附件数 分录序号 摘要 科目代码 科目名称 借方金额 贷方金额
		客户 供应商 职员 项目 部门 存货 自定义辅助核算类别 自定义辅助核算编码 自定义辅助核算类别1 自定义辅助核算编码1 数量 单价
		原币金额 币别 汇率`
	var headings []tabular.Heading
	for title := range strings.FieldsSeq(titles) {
		headings = append(headings, column(title, short))
	}
	return headings
}

// unusedVoucherColumns is how many columns, from 客户 to 单价, stay empty.
const unusedVoucherColumns = 12

// voucherKey names a voucher: one kind of entry over one period. The entries of one kind balance by themselves.
type voucherKey struct {
	period string
	kind   ledger.Kind
}

// voucher (凭证) is a summary voucher for the company's own books.
type voucher struct {
	voucherKey
	number int // counted from 1 in each month
	lines  []voucherLine
}

// voucherLine (分录) has either a debit or a credit.
type voucherLine struct {
	subject       Subject
	debit, credit money.Fen
}

// voucherEnd is where the vouchers stop. It is the end of a closed period, so that nobody books a part for the whole.
func (e *export) voucherEnd(ctx context.Context) (time.Time, error) {
	if e.By == Quarter {
		return time.Time{}, fault.BadField("by", voucherPeriod.With())
	}
	for _, at := range []time.Time{e.Since, e.Until} {
		if e.By == Month && !at.IsZero() && !at.Equal(clock.StartOfMonth(at)) {
			return time.Time{}, fault.BadField("by", needsWholeMonths.With())
		}
	}
	closed, err := closing.ClosedUntil(ctx, e.DB)
	switch {
	case err != nil:
		return closed, err
	case closed.Before(e.Until):
		return closed, fault.Refuse("not_closed", voucherNotClosed.With(reason.Text(clock.Date(cmp.Or(closed, e.Clock.Now())))))
	case e.By == Month:
		closed = clock.StartOfMonth(closed)
	}
	return cmp.Or(e.Until, closed), nil
}

func writeVouchers(ctx context.Context, e *export) error {
	e.By = cmp.Or(e.By, Day)
	until, err := e.voucherEnd(ctx)
	if err != nil {
		return err
	}
	// Vouchers are counted from the first of their month, so that the exports of two days share no number.
	movements, err := closing.Movements(ctx, e.DB, clock.StartOfMonth(e.Since), until)
	if err != nil {
		return err
	}
	all, err := makeVouchers(movements, e.By, e.Subjects)
	if err != nil {
		return err
	}
	firstPeriod := e.By.of(e.Since)
	for _, v := range all {
		if v.period < firstPeriod {
			continue
		}
		if err := e.writeVoucher(v); err != nil {
			return err
		}
	}
	return nil
}

// makeVouchers adds up movements into one voucher for each period and kind. Points have no vouchers.
func makeVouchers(movements []closing.Movement, by Period, chart Chart) ([]voucher, error) {
	sorted := slices.SortedFunc(slices.Values(movements), func(a, b closing.Movement) int {
		return cmp.Or(cmp.Compare(by.of(a.StartsAt), by.of(b.StartsAt)), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	var totals sums[voucherKey, sums[Subject, voucherLine]]
	for _, m := range sorted {
		if m.Unit != ledger.Yuan {
			continue
		}
		subject, err := chart.subjectOf(m.Name)
		if err != nil {
			return nil, err
		}
		total := totals.of(voucherKey{by.of(m.StartsAt), m.Kind}).of(subject)
		total.debit += m.Debit
		total.credit += m.Credit
	}
	var all []voucher
	countByMonth := map[string]int{}
	for _, key := range totals.keys {
		month := key.period[:len("2006-01")]
		countByMonth[month]++
		all = append(all, voucher{voucherKey: key, number: countByMonth[month], lines: voucherLines(totals.of(key))})
	}
	return all, nil
}

// voucherLines puts the debits first. It does not net a subject's two sides, so that turnover shows.
func voucherLines(totals *sums[Subject, voucherLine]) []voucherLine {
	var debits, credits []voucherLine
	for _, subject := range totals.keys {
		total := totals.of(subject)
		if total.debit != 0 {
			debits = append(debits, voucherLine{subject: subject, debit: total.debit})
		}
		if total.credit != 0 {
			credits = append(credits, voucherLine{subject: subject, credit: total.credit})
		}
	}
	return slices.Concat(debits, credits)
}

// lastDay is the voucher's date.
func (v voucher) lastDay() string {
	start, err := time.ParseInLocation("2006-01", v.period, clock.Beijing)
	if err != nil { // the period is a day
		return v.period
	}
	return clock.Date(start.AddDate(0, 1, -1))
}

// voucher writes debits first, and leaves both sides gross so that turnover shows.
func (e *export) writeVoucher(v voucher) error {
	summary := v.period + " " + cmp.Or(kindNames[v.kind], string(v.kind)) + "汇总"
	for i, line := range v.lines {
		var debit, credit tabular.Cell
		if line.debit != 0 {
			debit = yuan(line.debit)
		} else {
			credit = yuan(line.credit)
		}
		row := []tabular.Cell{
			tabular.DayCell(v.lastDay()), text("记"), tabular.CountCell(v.number), tabular.CountCell(0), tabular.CountCell(i + 1),
			text(summary), text(line.subject.Code), text(line.subject.Name), debit, credit,
		}
		row = append(row, make([]tabular.Cell, unusedVoucherColumns)...)
		row = append(row, yuan(line.debit+line.credit), text("RMB"), tabular.CountCell(1))
		if err := e.Row(row...); err != nil {
			return err
		}
	}
	return nil
}

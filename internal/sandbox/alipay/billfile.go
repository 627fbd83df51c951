package alipay

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/transform"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

const (
	tradeColumns = "支付宝交易号,商户订单号,业务类型,商品名称,创建时间,完成时间,门店编号,门店名称,操作员,终端号,对方账户,订单金额（元）,商家实收（元）," +
		"支付宝红包（元）,集分宝（元）,支付宝优惠（元）,商家优惠（元）,券核销金额（元）,券名称,商家红包消费金额（元）,卡消费金额（元）,退款批次号/请求号,服务费（元）,分润（元）,备注"
	tradeSummaryColumns = "门店编号,门店名称,交易订单总笔数,退款订单总笔数,订单金额（元）,商家实收（元）,支付宝优惠（元）,商家优惠（元）,卡消费金额（元）,服务费（元）,分润（元）,实收净额（元）"
	flowColumns         = "账务流水号,业务流水号,商户订单号,商品名称,发生时间,对方账号,收入金额（+元）,支出金额（-元）,账户余额（元）,交易渠道,业务类型,备注"
	flowSummaryColumns  = "类型,收入笔数,收入金额（+元）,支出笔数,支出金额（-元）,总金额（元）"
)

var (
	billTitles = map[string]string{"trade": "业务", "signcustomer": "账务"}
	flowNames  = map[books.FlowKind]string{
		books.PaymentFlow: "在线支付", books.FeeFlow: "收费", books.RefundFlow: "交易退款", books.RefundUndoneFlow: "交易退款",
		books.TransferFlow: "转账", books.TransferUndoneFlow: "转账", books.TopUpFlow: "充值", books.WithdrawalFlow: "提现",
		books.ShareFlow: "交易分账", books.ShareReceivedFlow: "交易分账", books.ReturnFlow: "退分账", books.ReturnPaidFlow: "退分账",
	}
	// How Alipay writes these is not published, so the stand-in keeps them out of the way.
	replaceSeparators = strings.NewReplacer(",", "，", `"`, "＂", "\r", " ", "\n", " ", "\t", " ")
)

// billFile writes Alipay's kind of CSV, in GBK. A failed write shows at finish.
type billFile struct {
	buffer  *bufio.Writer
	encoder io.Closer
	title   string
	order   billSpec
}

func newBillFile(to io.Writer, order billSpec, part, columns string) billFile {
	encoder := transform.NewWriter(to, gbk())
	f := billFile{bufio.NewWriter(encoder), encoder, billTitles[order.Type] + part, order}
	f.line("#支付宝" + f.title + "查询")
	f.line("#账号：[" + order.account() + "]")
	f.line("#起始日期：[" + longTime(order.Day) + "]   终止日期：[" + longTime(order.Day.Add(books.Day)) + "]")
	f.rule("列表")
	f.line(columns)
	return f
}

func (f billFile) line(text string) { _, _ = f.buffer.WriteString(text + "\r\n") }

func (f billFile) row(cells ...string) { f.line(strings.Join(cells, ",")) }

func (f billFile) rule(text string) {
	f.line("#" + strings.Repeat("-", 41) + f.title + text + strings.Repeat("-", 40))
}

func (f billFile) finish(totals ...string) error {
	f.rule("列表结束")
	for _, total := range totals {
		f.line("#" + total)
	}
	f.line("#导出时间：[" + longTime(f.order.Day.Add(billReady)) + "]")
	err := f.buffer.Flush()
	return errors.Join(err, f.encoder.Close())
}

func longTime(t time.Time) string { return t.In(clock.Beijing).Format("2006年01月02日 15:04:05") }

// writeDetail writes a bill's detail file, and returns the header and rows of its summary file.
func (s *Server) writeDetail(ctx context.Context, to io.Writer, order billSpec) (rows int, summary []string, err error) {
	if order.Type == "trade" {
		return s.writeTrades(ctx, to, order)
	}
	return s.writeFlows(ctx, to, order)
}

// tradeSums are signed as the bill has them: refunds and fees are negative.
type tradeSums struct {
	count                                                int
	ordered, received, alipayCoupon, merchantCoupon, fee money.Fen
}

func (s tradeSums) plus(t tradeSums) tradeSums {
	return tradeSums{
		s.count + t.count, s.ordered + t.ordered, s.received + t.received,
		s.alipayCoupon + t.alipayCoupon, s.merchantCoupon + t.merchantCoupon, s.fee + t.fee,
	}
}

func (s *Server) writeTrades(ctx context.Context, to io.Writer, order billSpec) (int, []string, error) {
	f := newBillFile(to, order, "明细", tradeColumns)
	var paid, refunded tradeSums
	write := func(t books.Trade) error {
		p := t.Payment
		kind := "交易"
		total := &paid
		at := p.PaidAt
		request := ""
		amount := p.Amount
		coupon := p.Coupon
		fee := -p.Fee
		if r := t.Refund; r != nil {
			if r.StatusAt(order.Day.Add(billReady)) == books.Failed {
				return nil
			}
			kind = "退款"
			total = &refunded
			at = r.CreatedAt
			request = r.Number
			amount = -r.Amount
			coupon = -r.Coupon
			fee = r.Fee
		}
		borne := p.MerchantFunded(coupon)
		row := tradeSums{1, amount, amount - borne, coupon - borne, borne, fee}
		*total = total.plus(row)
		f.row(p.ChannelNumber+"\t", p.Number+"\t", kind+"\t", replaceSeparators.Replace(p.Description), stamp(p.OpenedAt), stamp(at),
			"\t", "\t", "\t", "\t", "*某("+buyerLogin+")\t", row.ordered.Yuan(), row.received.Yuan(), "0.00", "0.00",
			row.alipayCoupon.Yuan(), row.merchantCoupon.Yuan(), "0.00", "", "0.00\t", "0.00", request+"\t", row.fee.Yuan(), "0.00", "")
		return nil
	}
	if err := s.books.Payments(ctx, order.BillScope, write); err != nil {
		return 0, nil, fmt.Errorf("write the payments: %w", err)
	}
	if err := s.books.Refunds(ctx, order.BillScope, write); err != nil {
		return 0, nil, fmt.Errorf("write the refunds: %w", err)
	}
	all := paid.plus(refunded)
	figures := fmt.Sprintf("%d,%d,%s,%s,%s,%s,0.00,%s,0.00,%s", paid.count, refunded.count, all.ordered.Yuan(), all.received.Yuan(),
		all.alipayCoupon.Yuan(), all.merchantCoupon.Yuan(), all.fee.Yuan(), (all.received + all.fee).Yuan())
	return all.count, []string{tradeSummaryColumns, "\t,\t," + figures, "合计    ,    ," + figures}, f.finish(
		fmt.Sprintf("交易合计：%d笔，商家实收共%s元，商家优惠共%s元", paid.count, paid.received.Yuan(), paid.merchantCoupon.Yuan()),
		fmt.Sprintf("退款合计：%d笔，商家实收退款共%s元，商家优惠退款共%s元", refunded.count, refunded.received.Yuan(), refunded.merchantCoupon.Yuan()))
}

type flowSums struct {
	ins, outs int
	in, out   money.Fen
}

func (s flowSums) with(amount money.Fen) flowSums {
	if amount > 0 {
		s.ins, s.in = s.ins+1, s.in+amount
	} else {
		s.outs, s.out = s.outs+1, s.out+amount
	}
	return s
}

func (s flowSums) line(name string) string {
	return fmt.Sprintf("%s,%d,%s,%d,%s,%s", name, s.ins, s.in.Yuan(), s.outs, s.out.Yuan(), (s.in + s.out).Yuan())
}

func (s *Server) writeFlows(ctx context.Context, to io.Writer, order billSpec) (int, []string, error) {
	f := newBillFile(to, order, "明细", flowColumns)
	var all flowSums
	byName := map[string]flowSums{}
	err := s.books.Flows(ctx, order.BillScope, books.BasicPurse, func(flow books.Flow) error {
		name := flowNames[flow.Kind]
		number := flow.Number
		remark := ""
		if flow.PaymentNumber != "" && flow.PaymentNumber != number { // a refund or a share goes under its trade's number
			number, remark = flow.PaymentNumber, flow.Number
		}
		all, byName[name] = all.with(flow.Amount), byName[name].with(flow.Amount)
		f.row(fmt.Sprintf("3%014d\t", flow.ID), flow.ChannelNumber+"\t", number+"\t", replaceSeparators.Replace(flow.Description)+"\t", stamp(flow.MovedAt),
			replaceSeparators.Replace(flow.Party)+"\t", max(flow.Amount, 0).Yuan(), min(flow.Amount, 0).Yuan(), flow.Balance.Yuan(), "支付宝", name, remark)
		return nil
	})
	if err != nil {
		return 0, nil, err
	}
	summary := []string{flowSummaryColumns}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		summary = append(summary, byName[name].line(name))
	}
	return all.ins + all.outs, append(summary, all.line("合计")), f.finish(
		fmt.Sprintf("支出合计：%d笔，共%s元", all.outs, all.out.Yuan()),
		fmt.Sprintf("收入合计：%d笔，共%s元", all.ins, all.in.Yuan()))
}

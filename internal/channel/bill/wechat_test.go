package bill_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// A payment of 10.00 with a coupon of 1.00, and a refund of 5.00 that is still
// under way, in each of WeChat's layouts.
const (
	sharedTitles  = "交易时间,公众账号ID,商户号,特约商户号,设备号,微信订单号,商户订单号,用户标识,交易类型,交易状态,付款银行,货币种类,"
	sharedPayment = "2024-03-05 23:59:59,wx1,1600000001,0,,4201,A1,o1,JSAPI,SUCCESS,OTHERS,CNY,"
	sharedRefund  = "2024-03-01 08:00:00,wx1,1600000001,0,,4202,A2,o1,JSAPI,REFUND,OTHERS,CNY,"
	refundTimes   = "2024-03-05 10:00:00,,"
	newSummary    = "总交易单数,应结订单总金额,退款总金额,充值券退款总金额,手续费总金额,订单总金额,申请退款总金额"
	oldSummary    = "总交易单数,总交易额,总退款金额,总企业红包退款金额,手续费总金额"
	newRefundTail = "微信退款单号,商户退款单号,退款金额,充值券退款金额,退款类型,退款状态,商品名称,商户数据包,手续费,费率,订单金额,申请退款金额,费率备注"
	oldRefundTail = "微信退款单号,商户退款单号,退款金额,企业红包退款金额,退款类型,退款状态,商品名称,商户数据包,手续费,费率"
	newRefund     = "5001,R1,4.50,0.00,ORIGINAL,PROCESSING,茶,,-0.03000,0.60%,0.00,5.00,"
	oldRefund     = "5001,R1,5.00,0.00,ORIGINAL,PROCESSING,茶,,-0.03000,0.60%"
)

var (
	newAll = wechatBill("应结订单金额,代金券金额,"+newRefundTail, newSummary, "2.0,9.00,4.50,0.0,0.02020,10.00,5.00",
		sharedPayment+"9.00,1.00,0,0,0.00,0.00,,,茶,,0.05020,0.60%,10.00,0.00,", sharedRefund+"0.00,0.00,"+newRefund)
	newSuccess = wechatBill("应结订单金额,代金券金额,商品名称,商户数据包,手续费,费率,订单金额,费率备注", "总交易单数,应结订单总金额,手续费总金额,订单总金额", "1,9.00,0.05,10.00",
		sharedPayment+"9.00,1.00,茶,,0.05020,0.60%,10.00,")
	newRefunds = wechatBill("应结订单金额,代金券金额,退款申请时间,退款成功时间,"+newRefundTail, newSummary, "1,0,4.50,0,-0.03,0,5.00",
		sharedRefund+"0.00,0.00,"+refundTimes+newRefund)
	oldAll = wechatBill("总金额,企业红包金额,"+oldRefundTail, oldSummary, "2,10.00,5.00,0.00,0.02020",
		sharedPayment+"10.00,1.00,0,0,0,0,,,茶,,0.05020,0.60%", sharedRefund+"0.00,0.00,"+oldRefund)
	oldSuccess = wechatBill("总金额,企业红包金额,商品名称,商户数据包,手续费,费率", oldSummary, "1,10.00,0.00,0.00,0.05020",
		sharedPayment+"10.00,1.00,茶,,0.05020,0.60%")
	oldRefunds = wechatBill("总金额,企业红包金额,退款申请时间,退款成功时间,"+oldRefundTail, oldSummary, "1,0.00,5.00,0.00,-0.03000",
		sharedRefund+"0.00,0.00,"+refundTimes+oldRefund)
)

func wechatBill(titles, summaryTitles, summary string, rows ...string) string {
	mark := func(row string) string { return "`" + strings.ReplaceAll(row, ",", ",`") + "\r\n" }
	text := "\ufeff" + sharedTitles + titles + "\r\n"
	for _, row := range rows {
		text += mark(row)
	}
	return text + summaryTitles + "\r\n" + mark(summary)
}

// briefLine is a line without its place and time.
type briefLine struct {
	kind          bill.Kind
	status        bill.Status
	order, refund string
	amount        money.Fen
	fee           bill.Fee
}

var (
	payment = briefLine{bill.Payment, bill.Succeeded, "A1", "", 1000, 5020}
	refund  = briefLine{bill.Refund, bill.Pending, "A2", "R1", 500, -3000}
)

func read(t *testing.T, content string) (summary bill.Summary, lines []briefLine, err error) {
	t.Helper()
	summary, err = bill.Read(t.Context(), tabular.Source{Name: "bill", Reader: strings.NewReader(content)}, func(l bill.Line) error {
		lines = append(lines, briefLine{l.Kind, l.Status, l.OrderNo, l.RefundNo, l.Amount, l.Fee})
		return nil
	})
	return summary, lines, err
}

func TestSixWeChatLayoutsAreReadByColumnName(t *testing.T) {
	for name, c := range map[string]struct {
		content string
		lines   []briefLine
	}{
		"ALL": {newAll, []briefLine{payment, refund}}, "old ALL": {oldAll, []briefLine{payment, refund}},
		"SUCCESS": {newSuccess, []briefLine{payment}}, "old SUCCESS": {oldSuccess, []briefLine{payment}},
		"REFUND": {newRefunds, []briefLine{refund}}, "old REFUND": {oldRefunds, []briefLine{refund}},
		"older names":           {strings.NewReplacer("特约商户号", "子商户号", "企业红包", "代金券或立减优惠").Replace(oldAll), []briefLine{payment, refund}},
		"escapes in a name":     {strings.ReplaceAll(newAll, "茶", "\\\"茶\\\"\\ 5\\'\\`"), []briefLine{payment, refund}},
		"bare comma in a name":  {strings.ReplaceAll(newAll, "茶", `茶,大杯"`), []briefLine{payment, refund}},
		"backticks taken out":   {strings.ReplaceAll(newAll, "`", ""), []briefLine{payment, refund}},
		"padded out by a sheet": {"微信支付账单,,\r\n" + strings.ReplaceAll(newAll, "\r\n", ",,\r\n"), []briefLine{payment, refund}},
	} {
		summary, lines, err := read(t, c.content)
		require.NoError(t, err, name)
		require.Equal(t, c.lines, lines, name)
		require.Len(t, summary.Kinds, len(c.lines), name)
		require.Equal(t, c.lines[0].kind, summary.Kinds[0], name)
		require.Equal(t, "2024-03-05", summary.Period.String(), name)
	}
}

func TestBillCutOffAnywhereIsRefusedOrWhole(t *testing.T) {
	for _, content := range []string{newAll, newSuccess, newRefunds, oldAll, oldSuccess, oldRefunds, alipayBill} {
		whole, _, err := read(t, content)
		require.NoError(t, err)
		// All that may go unnoticed is the zeros of the last total, and what follows it.
		needed := len(strings.TrimRight(content, "0.\r\n"))
		if content == alipayBill {
			needed = strings.LastIndex(content, "，商家优惠退款")
		}
		for cut := range len(content) {
			summary, _, err := read(t, content[:cut])
			if cut < needed-len("02") {
				require.Error(t, err, content[:cut])
			} else if err == nil {
				require.Equal(t, whole, summary)
			}
		}
	}
}

func TestEditedWeChatBillIsRefused(t *testing.T) {
	for _, c := range []struct{ old, new, message string }{
		{"`10.00,`0.00", "`10.01,`0.00", "line 5: the bill's summary says 订单总金额 is 10.00, but its rows give 10.01"},
		{"`0.05020", "`0.05030", "手续费总金额 is 0.0202, but its rows give 0.0203"},
		{"`2.0,", "`3,", "(总交易单数) is 3, but its rows give 2"},
		{"`A1,", "4.2E+27,", `line 2: 商户订单号 "4.2E+27" has lost digits`},
		{"`SUCCESS", "`NOTPAY", `line 2: 交易状态 "NOTPAY"`},
		{"PROCESSING", "LATER", `line 3: 退款状态 "LATER"`},
		{"茶", `茶,"大杯`, "line 2: a quotation mark opens here"},
		{"CNY", "HKD", "only CNY"},
		{",申请退款金额,", ",x,", "the column 申请退款金额 is missing"},
		{"商户订单号", "x", "the column 商户订单号 is missing"},
		{"`10.00,`5.00\r\n", "`10.00,`5.00\r\n" + newAll, "line 6: there is more after the bill's summary"},
	} {
		_, _, err := read(t, strings.Replace(newAll, c.old, c.new, 1))
		require.ErrorContains(t, err, c.message)
	}
}

func TestRevokedPaymentIsARefund(t *testing.T) {
	_, lines, err := read(t, strings.NewReplacer("`REFUND", "`REVOKED", "`R1", "`0", "PROCESSING", "").Replace(newAll))
	require.NoError(t, err)
	require.Equal(t, briefLine{bill.Refund, bill.Succeeded, "A2", "", 500, -3000}, lines[1])
}

func TestFeeKeepsItsFractionOfAFen(t *testing.T) {
	require.Equal(t, "0.0002", bill.Fee(20).Yuan())
	require.Equal(t, "-¥1,200.505", bill.Fee(-120050500).Display())
	require.Equal(t, []money.Fen{0, 1, -1}, []money.Fen{bill.Fee(499).Fen(), bill.Fee(500).Fen(), bill.Fee(-500).Fen()})
}

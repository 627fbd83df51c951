package billcheck_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/billcheck"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

const (
	fullBill = `交易时间,公众账号ID,微信订单号,商户订单号,交易状态,总金额,商户退款单号,退款金额,退款状态,手续费
2024-03-05 09:00:00,wx1,4201,A1,SUCCESS,1200.50,0,0,,7.20300
2024-03-05 10:00:00,wx1,4202,A2,SUCCESS,10.00,0,0,,0.06000
2024-03-05 11:00:00,wx1,4202,A2,REFUND,0.00,R1,3.00,PROCESSING,-0.02000
总交易单数,总交易额
3,1210.50
`
	successBill = `交易时间,公众账号ID,微信订单号,商户订单号,交易状态,总金额,手续费
2024-03-05 09:00:00,wx1,4201,A1,SUCCESS,1200.50,7.20300
总交易单数,总交易额
1,1200.50
`
	titles      = "商户订单号,类型,商户退款单号,金额（元）,状态,交易时间\n"
	cleanOrders = titles + "A1,支付,,1200.50,成功,2024-03-05 09:00:00\nA2,支付,,10,成功,2024-03-05 10:00:00\nA2,退款,R1,3,成功,2024-03-05 11:00:00\n"
)

func reconcile(t *testing.T, files billcheck.Files, billText, orders string) (*billcheck.Report, error) {
	t.Helper()
	files.Bill = tabular.Source{Name: "bill", Reader: strings.NewReader(billText)}
	files.Orders = tabular.Source{Name: "orders", Reader: strings.NewReader(orders)}
	return files.Reconcile(t.Context())
}

func sheets(t *testing.T, tables ...string) string {
	t.Helper()
	book := tabular.NewWorkbook()
	defer book.Close()
	for i, table := range tables {
		book.Sheet(string(rune('a' + i)))
		for line := range strings.Lines(table) {
			var cells []tabular.Cell
			for cell := range strings.SplitSeq(line, ",") {
				cells = append(cells, tabular.TextCell(cell))
			}
			book.Row(cells...)
		}
	}
	var out strings.Builder
	require.NoError(t, book.Save(&out))
	return out.String()
}

func TestExportsAsFinanceStaffBringThem(t *testing.T) {
	type pairs = map[string]string
	for name, c := range map[string]struct {
		files              billcheck.Files
		orders, want, note string
	}{
		"clean":            {orders: cleanOrders, want: "3", note: "amount=金额（元）"},
		"English, in fen":  {orders: "Order No.,Type,Refund ID,amount_cents,Status\nA1,Payment,,120050,PAID\nA2,pay,0,1000,refunded\nA2,refund,R1,-300,refunding\n", want: "3", note: "amounts in fen"},
		"negative refunds": {orders: "订单号,金额\nA1,\"¥1,200.50\"\nA2,10\nA2,-3\n", want: "3", note: "has no status column"},
		"refund by number": {orders: "订单号,退款单号,金额\nA1,,1200.5\nA2,NULL,10\nA2,R1,3\n", want: "3", note: "has no type column"},
		"negative payment": {orders: strings.Replace(cleanOrders, "退款,R1,3", "支付,R1,-3", 1), want: "3", note: "orders line 4 is a payment with a negative amount"},
		"one row an order": {orders: "订单号,订单金额,实付金额,订单状态,退款金额\nA1,1300,1200.5,已发货,0\nA2,10,10,退款中,3\nA3,5,,待付款,\n", want: "3 (not_completed)", note: "its 退款金额 as a refund"},
		"whole month":      {orders: cleanOrders + "B1,支付,,1,成功,2024-03-04 23:59:59\nB2,支付,,1,成功,2024-03-05T16:00:00Z\nB3,支付,,1,成功,2024/3/5\n", want: "3 local_only (other_day) (other_day)"},
		"days given":       {files: billcheck.Files{Period: bill.Period{}.Including(midnight.AddDate(0, 0, -1))}, orders: cleanOrders + "B1,支付,,1,成功,2024-03-04\n", want: "3 local_only"},
		"wrong day":        {orders: titles + "B1,支付,,1,成功,2024-04-01\n", want: "0 channel_only channel_only channel_only local_only", note: "the orders are of 2024-04-01"},
		"several channels": {orders: "订单号,金额,支付方式\nA1,1200.5,微信小程序\nA2,10,微信+余额\nA2,-3,\nB1,1,支付宝\nB2,1,渠道7\n", want: "3 local_only (other_channel)"},
		"no refunds":       {orders: "订单号,金额\nA1,1200.5\nA2,10\n", want: "2 channel_only", note: "--only payments"},
		"payments alone":   {files: billcheck.Files{Only: bill.Payment}, orders: "订单号,金额\nA1,1200.5\nA2,10\n", want: "2 (other_kind)"},
		"fees":             {orders: "订单号,金额,手续费\nA1,1200.5,7.20\nA2,10,0.07\nA2,-3,0.02\n", want: "2 fee_mismatch"},
		"unmarked fen":     {orders: "订单号,金额\nA1,120050\nA2,10\nA2,-3\n", want: "2 amount_mismatch", note: "add --fen"},
		"refund elsewhere": {orders: strings.Replace(cleanOrders, "A2,退款", "A1,退款", 1), want: "3", note: "the bill has it on order A2"},
		"totals and remarks": {
			orders: "三月订单\n\n" + cleanOrders + titles + "合计,,,1213.50,,\n,小计：,,3,,\nTotal,,,1,,\n制表人：会计,,,,,\n",
			want:   "3", note: `orders line 7 was left out as a repeated header: "商户订单号". There are 4 more like it.`,
		},
		"orders named like totals": {orders: cleanOrders + "total_1,支付,,1,成功,\nSUM1,支付,,1,成功,\n", want: "3 local_only local_only"},
		"sheets": {
			orders: sheets(t, "说明", "订单号,金额\nA1,1200.5\nA2,10", "订单号,订单金额,退款单号,退款金额,退款状态\nA2,10,R1,3,退款成功", fullBill),
			want:   "3", note: `Not read, as it has no orders: orders > a has "说明".`,
		},
		"own titles and words": {
			files: billcheck.Files{Format: billcheck.OrderFormat{
				Columns: pairs{"order_no": "流水", "amount": "钱", "time": ""}, Fen: true,
				Statuses: pairs{"1": "succeeded", "-1": "failed", "blank": "pending"}, Types: pairs{"团购": "payment"},
			}},
			orders: "流水,订单号,钱,类型,状态,时间\nA1,x,120050,团购,1,?\nA2,x,1000,团购,1,?\nA2,x,300,退款,1,?\nB1,x,1,团购,-1,?\nB2,x,1,团购,,?\n",
			want:   "3 (not_completed) (not_completed)",
		},
	} {
		report, err := reconcile(t, c.files, fullBill, c.orders)
		require.NoError(t, err, name)
		require.Equal(t, c.want, outcome(report.Result), name)
		require.Contains(t, strings.Join(report.Notes, "\n"), c.note, name)
	}
}

func TestBillOfPaymentsSaysNothingOfRefunds(t *testing.T) {
	report, err := reconcile(t, billcheck.Files{}, successBill, cleanOrders)
	require.NoError(t, err)
	require.Equal(t, "1 local_only (other_kind)", outcome(report.Result))
	require.Contains(t, report.Notes, "This bill lists only payments, so no refunds were compared.")

	_, err = reconcile(t, billcheck.Files{Only: bill.Refund}, successBill, cleanOrders)
	require.EqualError(t, err, "--only refunds: this bill lists only payments")
}

func TestDigitsLostWithoutATraceAreFoundBesideTheBill(t *testing.T) {
	for original, damaged := range map[string]string{"202403050900001234": "202403050900001000", "00731": "731"} {
		report, err := reconcile(t, billcheck.Files{}, strings.Replace(successBill, "A1", original, 1), "订单号,金额\n"+damaged+",1200.50\n")
		require.NoError(t, err)
		require.Equal(t, "0 channel_only local_only", outcome(report.Result))
		require.Contains(t, report.Notes[0], "orders line 2: order "+damaged+" looks like the bill's order "+original+" with digits lost")
	}
}

func TestEveryBadRowAndUnknownWordIsReportedAtOnce(t *testing.T) {
	_, err := reconcile(t, billcheck.Files{}, fullBill, titles+"A1,支付,,1,2,\nA2,支付,,1,2,\nA3,团购,,1,成功,\n4.2E+27,支付,,1,成功,\n,支付,,1,成功,\nA4,支付,,,成功,\nA5,支付,,1,,\nA6,支付,,1,成功,03/04/2024\nA7\n")
	require.Error(t, err)
	lines := strings.Split(err.Error(), "\n")
	want := []string{
		`line 2: 状态 "2" is not a known status: add --status 2=succeeded`, `line 4: 类型 "团购" is not a known type`,
		`line 5: 商户订单号 "4.2E+27" has lost digits`, "line 6: 商户订单号 is empty", "line 7: 金额（元） is empty",
		"line 8: 状态 \"\" is not a known status: add --status blank=", "line 9: 交易时间 \"03/04/2024\" could be day first", "line 10: 金额（元） is empty",
	}
	require.Len(t, lines, len(want))
	for i := range want {
		require.Contains(t, lines[i], want[i])
	}
}

func TestWrongFilesAndOptionsAreNamed(t *testing.T) {
	type pairs = map[string]string
	for _, c := range []struct {
		format                billcheck.OrderFormat
		bill, orders, message string
	}{
		{bill: cleanOrders, orders: fullBill, message: "swap --bill and --orders"},
		{bill: fullBill, orders: fullBill, message: "orders: this is a channel's bill"},
		{bill: fullBill, orders: "流水,钱\nA1,1\n", message: `orders has "流水,钱". Name the columns with --column`},
		{bill: fullBill, orders: "订单号,金额（万元）\nA1,1\n", message: "no header with an order number"},
		{billcheck.OrderFormat{Fen: true}, fullBill, cleanOrders, "金额（元） says yuan, but --fen"},
		{billcheck.OrderFormat{Columns: pairs{"amount": "实收"}}, fullBill, cleanOrders, `no column is called "实收"`},
		{billcheck.OrderFormat{Columns: pairs{"price": "x"}}, fullBill, cleanOrders, "--column price: the fields are"},
		{billcheck.OrderFormat{Statuses: pairs{"1": "ok"}}, fullBill, cleanOrders, "--status 1=ok: the meaning must be"},
	} {
		_, err := reconcile(t, billcheck.Files{Format: c.format}, c.bill, c.orders)
		require.ErrorContains(t, err, c.message)
	}
}

func TestReportsKeepAFilesTextAsText(t *testing.T) {
	const hostile = "=1+1\nMatched 9\x1b[2J"
	report, err := reconcile(t, billcheck.Files{}, fullBill, cleanOrders+`"`+hostile+"\",支付,,12.50,成功,\nA1,支付,,1200.50,成功,\nB1,支付,,1,已关闭,\n")
	require.NoError(t, err)

	var out bytes.Buffer
	require.NoError(t, report.WriteText(&out))
	require.Contains(t, out.String(), `local_only (本地有渠道无): order =1+1\nMatched 9\x1b[2J`+"\n  The orders have a payment of ¥12.50 that the bill does not.\n")
	require.Contains(t, out.String(), "orders line 7 repeats orders line 2.\n  bill:   payment of ¥1,200.50, succeeded, fee ¥7.203,")

	out.Reset()
	require.NoError(t, report.WriteJSON(&out))
	var decoded struct {
		Differences []struct {
			OrderNo string `json:"order_no"`
		}
	}
	require.NoError(t, json.Unmarshal(out.Bytes(), &decoded))
	require.Len(t, decoded.Differences, 2)
	require.Equal(t, hostile, decoded.Differences[0].OrderNo)

	out.Reset()
	require.NoError(t, report.WriteXLSX(t.Context(), &out))
	book, err := excelize.OpenReader(&out)
	require.NoError(t, err)
	differences, err := book.GetRows("差异 Differences")
	require.NoError(t, err)
	require.Len(t, differences, 3)
	require.True(t, strings.HasPrefix(differences[1][1], "=1+1\nMatched 9"))
	require.Equal(t, []string{"本地金额 Orders amount", "12.50"}, []string{differences[0][12], differences[1][12]})
	aside, err := book.GetRows("未比对 Set aside")
	require.NoError(t, err)
	require.Equal(t, "B1", aside[1][1])
}

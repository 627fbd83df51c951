package billcheck_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/billcheck"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

const refundTitles = "订单号,交易类型,金额,状态,退款单号,退款金额,退款状态\n"

func TestRefundOnAPaymentsRowIsComparedWhateverTheType(t *testing.T) {
	for _, word := range []string{"JSAPI", "native", "APP", "MWEB", "MICROPAY", "支付", "sale"} {
		orders := refundTitles + "A1,?,1200.5,成功,,0.01,退款成功\nA2,?,10,成功,R1,3,退款成功\n"
		report, err := reconcile(t, billcheck.Files{}, fullBill, strings.ReplaceAll(orders, "?", word))
		require.NoError(t, err, word)
		require.Equal(t, "3 local_only", outcome(report.Result), word)
		require.Equal(t, bill.Tally{Count: 2, Amount: 301}, report.Orders.Refunds, word)
	}
}

func TestNoAmountIsDroppedWithoutANote(t *testing.T) {
	for name, c := range map[string]struct{ rows, note string }{
		"trade type, refund by number": {"A2,JSAPI,10,成功,,,\nA2,JSAPI,3,成功,R1,,\n", ""},
		"trade type, refund by amount": {"A2,JSAPI,10,成功,,,\nA2,JSAPI,0,成功,,3,\n", ""},
		"refund repeated on payment":   {"A2,支付,10,成功,,3,\nA2,退款,3,成功,R1,,\n", "line 3 is a payment with a refund amount of ¥3.00, which was taken to repeat"},
		"refund rows fall short":       {"A2,退款,3,成功,R1,,\nA2,支付,10,成功,,5,\n", "¥5.00, but the order's refund rows come to ¥3.00"},
		"two amounts on a refund":      {"A2,支付,10,成功,,,\nA2,退款,10,成功,R1,3,\n", "line 4 was taken as a refund of ¥3.00, so its 金额 of ¥10.00 was not compared"},
	} {
		report, err := reconcile(t, billcheck.Files{}, fullBill, refundTitles+"A1,支付,1200.5,成功,,,\n"+c.rows)
		require.NoError(t, err, name)
		require.Equal(t, "3", outcome(report.Result), name)
		require.Equal(t, bill.Tally{Count: 1, Amount: 300}, report.Orders.Refunds, name)
		require.Contains(t, strings.Join(report.Notes, "\n"), c.note, name)
	}
}

func TestPlaceholderTimeHidesNoMoney(t *testing.T) {
	for _, when := range []string{
		"0", "-1", "1", "25569.3333333", "2958465", "0000-00-00", "1900/1/0 0:00", "1970-01-01 08:00:00", "1970-01-01T00:00:00Z", "1900-01-01",
		"0001-01-01", "0001-01-01T00:00:00Z", "1753-01-01", "1899-12-30", "2000-01-01", "2038-01-19 11:14:07", "2099-12-31", "9999-12-31 23:59:59",
	} {
		report, err := reconcile(t, billcheck.Files{}, fullBill, cleanOrders+"B1,支付,,1,成功,"+when+"\nB2,退款,R2,1,成功,"+when+"\n")
		require.NoError(t, err, when)
		require.Equal(t, "3 local_only local_only", outcome(report.Result), when)
		require.Contains(t, strings.Join(report.Notes, "\n"), `line 5: 交易时间 "`+when+`" was taken as no time`)
	}
}

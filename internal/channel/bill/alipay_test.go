package bill_test

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

const alipayBill = "#支付宝业务明细查询\r\n#账号：[20881111222233330156]\r\n" +
	"#起始日期：[2024年03月05日 00:00:00]   终止日期：[2024年03月06日 00:00:00]\r\n#---业务明细列表---\r\n" +
	"支付宝交易号,商户订单号,业务类型,商品名称,创建时间,完成时间,门店名称,订单金额（元）,商家实收（元）,商家优惠（元）,退款批次号/请求号,服务费（元）,备注\r\n" +
	"2401\t,A1\t,交易\t,茶,2024-03-04 23:59:50,2024-03-05 00:00:02,店\t,10.00,9.00,1.00,\t,-0.05,\r\n" +
	"2402\t,A2\t,退款\t,茶,2024-03-01 08:00:00,2024-03-05 10:00:00,店\t,-5.00,-5.00,0.00,1\t,0.03,注\r\n" +
	"#---业务明细列表结束---\r\n#交易合计：1笔，商家实收共9.00元，商家优惠共1.00元\r\n" +
	"#退款合计：1笔，商家实收退款共-5.00元，商家优惠退款共0.00元\r\n#导出时间：[2024年03月06日 05:00:00]\r\n"

const alipayStoreSummary = "#支付宝业务汇总查询\r\n门店编号,门店名称,交易订单总笔数,退款订单总笔数,商家实收（元）\r\n合计,,1,1,4.00\r\n"

// gbkZip packs files as Alipay does: names and contents in GBK.
func gbkZip(t *testing.T, contents ...string) string {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	gbk := simplifiedchinese.GBK.NewEncoder()
	for i, content := range contents {
		name, err := gbk.String("业务明细" + string(rune('1'+i)) + ".csv")
		require.NoError(t, err)
		member, err := w.CreateHeader(&zip.FileHeader{Name: name, NonUTF8: true})
		require.NoError(t, err)
		_, err = gbk.Writer(member).Write([]byte(strings.TrimPrefix(content, "\ufeff")))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.String()
}

func TestAlipayBillGivesOrderAmountsAndFeesAsCharges(t *testing.T) {
	for name, content := range map[string]string{
		"plain":                  alipayBill,
		"zip, summary first":     gbkZip(t, alipayStoreSummary, alipayBill),
		"commas in free text":    strings.NewReplacer("茶", "茶,20240301,大杯", ",注", ",a,b").Replace(alipayBill),
		"quotes in free text":    strings.ReplaceAll(alipayBill, "茶", `"好"茶`),
		"re-saved by Excel":      strings.NewReplacer("\r\n", ",,\r\n", "2024-03-05 00:00:02", "2024/3/5 0:00").Replace(alipayBill),
		"without its title rows": strings.SplitN(alipayBill, "\n", 5)[4],
	} {
		summary, lines, err := read(t, content)
		require.NoError(t, err, name)
		require.Equal(t, []briefLine{{bill.Payment, bill.Succeeded, "A1", "", 1000, 5000}, {bill.Refund, bill.Succeeded, "A2", "1", 500, -3000}}, lines, name)
		require.Equal(t, "2024-03-05", summary.Period.String(), name)
	}
}

func TestEditedAlipayBillIsRefused(t *testing.T) {
	for _, c := range []struct{ old, new, message string }{
		{"交易合计：1笔", "交易合计：2笔", "line 9: the bill's summary says the number of 交易 rows is 2, but its rows give 1"},
		{"-5.00,-5.00", "-5.00,-4.00", "商家实收 of 退款 rows is -5.00, but its rows give -4.00"},
		{"-5.00,-5.00", "5.00,-5.00", "wrong sign for a refund"},
		{"2401\t", "2.40305E+27", `line 6: 支付宝交易号 "2.40305E+27" has lost digits`},
		{"交易\t", "转账\t", "neither 交易 nor 退款"},
		{"店\t", "一,二\t", "line 6"},
	} {
		_, _, err := read(t, strings.Replace(alipayBill, c.old, c.new, 1))
		require.ErrorContains(t, err, c.message)
	}
}

func TestBillsInOneArchiveAreReadAsOne(t *testing.T) {
	summary, lines, err := read(t, gbkZip(t, newRefunds, "说明", newSuccess))
	require.NoError(t, err)
	require.Equal(t, []briefLine{refund, payment}, lines)
	require.Equal(t, []bill.Kind{bill.Payment, bill.Refund}, summary.Kinds)
	require.Equal(t, []string{
		"These bills were read as one: bill > 业务明细1.csv, bill > 业务明细3.csv.",
		`Not read, as it is no trade bill: bill > 业务明细2.csv has "说明".`,
	}, strings.Split(reason.Lines(summary.Notes...).String(), "\n"))

	_, _, err = read(t, gbkZip(t, newAll, newSuccess))
	require.ErrorContains(t, err, "give the full bill alone")
	_, _, err = read(t, gbkZip(t, newAll, alipayBill))
	require.ErrorContains(t, err, "one channel at a time")
}

func TestWhatIsNoTradeBillIsNamed(t *testing.T) {
	for content, message := range map[string]string{
		"":                 "bill is empty",
		alipayStoreSummary: "summary by store",
		"记账时间,微信支付业务单号,资金流水单号\n": "fund-flow bill",
		"<html><table>":                 "web page",
		`{"code":"NO_STATEMENT_EXIST"}`: "NO_STATEMENT_EXIST",
	} {
		_, _, err := read(t, content)
		require.ErrorContains(t, err, message)
		require.Equal(t, bill.CodeNotABill, fault.Code(err))
	}
}

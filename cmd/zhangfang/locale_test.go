package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

func TestBillCommandsSpeakTheTerminalsLanguage(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"账单": "交易时间,公众账号ID,微信订单号,商户订单号,交易状态,总金额,手续费\n" +
			"2024-03-05 09:00:00,1,4201,A1,SUCCESS,1.00,0\n2024-03-05 09:00:00,1,4202,A2,SUCCESS,2.00,0\n总交易单数\n2\n",
		"订单": "订单号,金额,状态\nA1,1.50,成功\nA1,1.50,成功\nA3,3,已支付\nA4,4,已关闭\n合计,10,\n",
		"坏行": "订单号,金额\nA1,一元\n",
	} {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	const englishWord = `[A-Za-z]{2}`
	reconcile := func(args ...string) (string, error) {
		return runOfflineIn(t, reason.Chinese, append([]string{"reconcile", "--bill", "账单"}, args...)...)
	}

	out, err := reconcile("--orders", "订单", "--xlsx", "结果.xlsx")
	require.ErrorIs(t, err, errFindings)
	require.Contains(t, out, "金额不一致：订单 A1\n  账单金额是 ¥1.00，订单金额是 ¥1.50。\n")
	require.Contains(t, out, "\n一致               0\n未比对             1  未付款、已关闭或失败，且不在账单中\n差异               4\n")
	withoutFields := strings.NewReplacer("order_no=", "", "amount=", "", "status=", "") // as --column spells them
	require.NotRegexp(t, englishWord, withoutFields.Replace(out))

	book, err := excelize.OpenFile("结果.xlsx")
	require.NoError(t, err)
	require.Equal(t, []string{"汇总", "差异", "未比对"}, book.GetSheetList())
	for _, sheet := range book.GetSheetList() {
		rows, err := book.GetRows(sheet)
		require.NoError(t, err)
		require.NotRegexp(t, englishWord, withoutFields.Replace(strings.Join(slices.Concat(rows...), " ")))
	}

	out, err = reconcile("--orders", "订单", "--json")
	require.ErrorIs(t, err, errFindings)
	require.Contains(t, out, `{"kind":"amount_mismatch","order_no":"A1","message":"账单金额是 ¥1.00，订单金额是 ¥1.50。","channel":{"type":"payment"`)

	_, err = reconcile("--orders", "坏行")
	require.Equal(t, "坏行 第 2 行：「金额」列的“一元”不是金额", wordError(err, reason.Chinese))
	require.Equal(t, `坏行 line 2: 金额 "一元" is not an amount`, wordError(err, reason.English))
	_, err = reconcile("--orders", "没有")
	require.Equal(t, "找不到文件 没有，请核对路径", wordError(err, reason.Chinese))

	out, err = runOfflineIn(t, reason.Chinese, "bill", "账单")
	require.NoError(t, err)
	require.Contains(t, out, "微信支付交易账单，2024-03-05，仅支付\n")
	require.NotRegexp(t, englishWord, out)
}

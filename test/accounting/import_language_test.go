package accounting_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestImportReportsInChinese(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		request := importRequest(importer.Balances, "用户,类型,可用余额,昵称", "张三,余额,12.50,", "李四,余额,-1,", "张三,余额,1,")
		request.Language = reason.Chinese
		report := tryImport(s, request)
		require.Equal(t, map[string]money.Fen{"balance available": 1350}, controlTotals(report), "programs read these names")

		var out strings.Builder
		require.NoError(t, report.WriteText(&out))
		for _, line := range []string{
			"old.csv 第 3 行：「可用余额」列的“-1”是负数",
			"old.csv 第 4 行：「用户」列与 old.csv 第 2 行重复",
			"共 3 行：新增 1 行，此前已导入 0 行，有误 2 行",
			"控制总数                              行数               合计",
			"余额（可用）                             2              13.50",
			"说明：old.csv：这些列未读取：昵称。",
			"未导入任何数据。请改正上面有误的行，再重新运行。",
		} {
			require.Contains(t, out.String(), line+"\n")
		}
	})
}

package bill_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// Both bills are made up. Each goes from 100.00 to 84.94.
var (
	wechatFunds = strings.Join([]string{
		"\ufeff记账时间,微信支付业务单号,资金流水单号,业务名称,业务类型,收支类型,收支金额（元）,账户结余（元）,资金变更提交申请人,备注,业务凭证号",
		"`2026-01-05 09:00:00,`4200000001202601050000000001,`1,`交易,`交易,`收入,`10.00,`110.00,`system,`米,面,`PY1",
		"`2026-01-05 09:00:00,`4200000001202601050000000001,`2,`扣除交易手续费,`扣除交易手续费,`支出,`0.06,`109.94,`system,`,`PY1",
		"`2026-01-05 10:00:00,`1330000001202601050000000002,`3,`商家转账,`商家转账,`支出,`5.00,`104.94,`system,`,`WD1",
		"`2026-01-05 11:00:00,`1000000001202601050000000003,`4,`充值/提现,`提现,`支出,`20.00,`84.94,`admin,`,`",
		"资金流水总笔数,收入笔数,收入金额,支出笔数,支出金额",
		"`4,`1,`10.00,`3,`25.06", "",
	}, "\r\n")

	alipayFunds = strings.Join([]string{
		"#支付宝账务明细查询", "#账号：[20880000000000010156]", "#起始日期：[2026年01月05日 00:00:00]   终止日期：[2026年01月06日 00:00:00]",
		"#----------账务明细列表----------",
		"账务流水号,业务流水号,商户订单号,商品名称,发生时间,对方账号,收入金额（+元）,支出金额（-元）,账户余额（元）,交易渠道,业务类型,备注",
		"4\t,2026010522001000000000000003\t,\t,\t,2026-01-05 11:00:00,\t,0.00,-20.00,84.94,支付宝,提现,",
		"3\t,2026010522001000000000000002\t,WD1\t,\t,2026-01-05 10:00:00,\t,0.00,-5.00,104.94,支付宝,转账,",
		"2\t,2026010522001000000000000001\t,PY1\t,米\t,2026-01-05 09:00:00,\t,0.00,-0.06,109.94,支付宝,收费,",
		"1\t,2026010522001000000000000001\t,PY1\t,米\t,2026-01-05 09:00:00,\t,10.00,0.00,110.00,支付宝,在线支付,",
		"#----------账务明细列表结束----------", "#支出合计：3笔，共-25.06元", "#收入合计：1笔，共10.00元", "#导出时间：[2026年01月06日 05:46:49]", "",
	}, "\r\n")
)

func readFunds(t *testing.T, content string) (funds bill.Funds, flows []string, err error) {
	t.Helper()
	funds, err = bill.ReadFunds(t.Context(), tabular.Source{Name: "funds", Reader: strings.NewReader(content)}, func(f bill.Flow) error {
		flows = append(flows, fmt.Sprint(f.Purpose, " ", f.Number, " ", f.Amount.Yuan()))
		return nil
	})
	return funds, flows, err
}

func TestFundFlowBillsGiveTheirLinesAndBalancesInEitherOrder(t *testing.T) {
	for name, content := range map[string]string{
		"wechat": wechatFunds, "wechat through a spreadsheet": resaved(t, strings.Replace(wechatFunds, "米,面", "米", 1)),
		"alipay": alipayFunds, "alipay as downloaded": gbkZip(t, alipayFunds), "alipay through a spreadsheet": resaved(t, alipayFunds),
	} {
		funds, flows, err := readFunds(t, content)
		require.NoError(t, err, name)
		require.ElementsMatch(t, []string{"trade PY1 10.00", "fee PY1 -0.06", "transfer WD1 -5.00", "bank  -20.00"}, flows, name)
		require.Equal(t, []money.Fen{10000, 1000, 2506, 8494}, []money.Fen{funds.Opening, funds.In.Amount, funds.Out.Amount, funds.Closing}, name)
		require.Equal(t, "2026-01-05", funds.Period.String(), name)
	}
}

func TestFundFlowBillThatIsNotWholeIsRefused(t *testing.T) {
	for _, c := range []struct{ content, old, new, message string }{
		{wechatFunds, "资金流水总笔数,收入笔数,收入金额,支出笔数,支出金额\r\n`4,`1,`10.00,`3,`25.06\r\n", "", "cut off"},
		{wechatFunds, ",`3,`25.06", "", "cut off"},
		{wechatFunds, "`5.00", "`5.01", "支出金额"},
		{wechatFunds, "`84.94", "`84.95", "balances do not follow"},
		{wechatFunds, "`收入,`10.00", "`入账,`10.00", "neither 收入 nor 支出"},
		{alipayFunds, "#收入合计：1笔，共10.00元", "", "cut off"},
		{alipayFunds, "#支出合计：3笔", "#支出合计：4笔", "支出笔数"},
		{alipayFunds, "账务流水号", "流水号", "no fund-flow bill"},
	} {
		require.Contains(t, c.content, c.old)
		_, _, err := readFunds(t, strings.Replace(c.content, c.old, c.new, 1))
		require.ErrorContains(t, err, c.message, c.old)
	}
}

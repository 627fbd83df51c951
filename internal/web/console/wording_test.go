package console

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

func TestAMistakeNamesItsFieldAsTheFormDoes(t *testing.T) {
	form := []field{yuanInput("amount", "Amount", "金额", 0), input("tiers", "Tiers", "阶梯"), input("account", "Payee", "收款账号")}
	for name, want := range map[string]words{
		"amount":          {"“Amount (¥)” is required", "「金额（元）」必须填写"},
		"tiers[1].amount": {"“Tiers” is required", "「阶梯」必须填写"},
		"payee.account":   {"“Payee” is required", "「收款账号」必须填写"},
		"reference":       {"reference is required", "「业务单号」必须填写"},
	} {
		require.Equal(t, want, wordedFor(fault.Required(name).Reason, form, nil))
	}
}

func TestAReasonShowsARecordByItsName(t *testing.T) {
	why := fault.WrongStatus("LD1", "suspended").Reason
	require.Equal(t, []string{"LD1"}, recordsIn(why))
	require.Contains(t, wordedFor(why, nil, map[string]string{"LD1": "王芳"}).zh, "王芳 的状态是“已暂停”")
	require.Contains(t, worded(why).en, "LD1 is suspended")
}

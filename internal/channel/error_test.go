package channel_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func TestAnErrorSaysWhatItMeansBesideTheChannelsWords(t *testing.T) {
	for _, c := range []struct {
		err              channel.Error
		english, chinese string
	}{
		{
			channel.Error{Outcome: channel.Throttled, Code: "FREQUENCY_LIMITED", Message: "频率超限", RequestID: "08F7"},
			"FREQUENCY_LIMITED: 频率超限 (request 08F7)",
			"渠道限流或暂不受理，需稍后重试（FREQUENCY_LIMITED：频率超限），渠道请求编号 08F7",
		},
		{
			channel.Error{Outcome: channel.Rejected, Code: "TRADE_OVERDUE", Message: "订单已超过退款期限"},
			"TRADE_OVERDUE: 订单已超过退款期限",
			"渠道拒绝（TRADE_OVERDUE：订单已超过退款期限）",
		},
		{
			channel.Error{Outcome: channel.Unknown, Claimed: channel.Rejected, Code: "TRADE_OVERDUE"},
			"TRADE_OVERDUE (not signed, and so not final)",
			"渠道的拒绝未带签名，不能作为最终结果（TRADE_OVERDUE）",
		},
		{
			channel.Error{Outcome: channel.Unknown, Claimed: channel.Unknown, Code: "SYSTEM_ERROR", Message: "系统繁忙"},
			"SYSTEM_ERROR: 系统繁忙",
			"渠道未给出明确结果（SYSTEM_ERROR：系统繁忙）",
		},
	} {
		stored := reason.Of(fmt.Errorf("a step of ours: %w", &c.err)).Stored()
		assert.Equal(t, c.english, reason.FromStored(stored).In(reason.English))
		assert.Equal(t, c.chinese, reason.FromStored(stored).In(reason.Chinese))
	}
}

// Alerts name calls and banks.
func TestCallsAndBanksHaveChineseNames(t *testing.T) {
	for _, b := range channel.Banks {
		assert.NotEmpty(t, reason.ChineseTerm(string(b.Bank)), b.Bank)
	}

	files, err := filepath.Glob("*/*.go")
	require.NoError(t, err)
	callName := regexp.MustCompile(`\bcall: +"([^"]+)"`)
	var calls []string
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, found := range callName.FindAllStringSubmatch(string(source), -1) {
			calls = append(calls, found[1])
		}
	}
	require.Contains(t, calls, "refund query")
	for _, call := range calls {
		assert.NotEmpty(t, reason.ChineseTerm(call), call)
	}
}

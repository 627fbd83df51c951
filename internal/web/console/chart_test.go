package console

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func TestChartsHoldAnyAmounts(t *testing.T) {
	for _, values := range [][]int64{{0, 0}, {1, 399}, {-5000, 20}, {-7, -300}, {int64(money.Max), -int64(money.Max)}} {
		c := barChart(words{}, []string{"2026-01-01", "2026-01-02"}, series{values: values})
		require.Contains(t, c.grid(), int64(0))
		for _, bar := range c.bars {
			require.True(t, bar.y >= plotTop && bar.y+bar.height <= plotTop+plotHeight+1, "%v: %+v", values, bar)
		}
	}
}

func TestAmountAxisIsInRoundYuan(t *testing.T) {
	tests := []struct {
		name        string
		least, most int64
		low, high   int64
	}{
		{name: "nothing: steps of ¥1", high: 400},
		{name: "exactly ¥4: steps of ¥1", most: 400, high: 400},
		{name: "¥4.01: steps of ¥2", most: 401, high: 800},
		{name: "¥1,900: steps of ¥500", most: 190000, high: 200000},
		{name: "from -¥50 to ¥0.20: steps of ¥20", least: -5000, most: 20, low: -6000, high: 2000},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			low, high := amountAxis(test.least, test.most)
			require.Equal(t, test.low, low)
			require.Equal(t, test.high, high)
		})
	}
}

package tabular

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTotalsAddUpYuanAndLeaveOutPointsAndBalances(t *testing.T) {
	var out strings.Builder
	file := NewWriter(CSV, &out, "", Heading{Title: "kind"}, Heading{Title: "amount"}, Heading{Title: "balance"})
	file = WithTotals(file, "合计", func(column int) bool { return column != 2 })
	require.NoError(t, file.Row(TextCell("recharge"), AmountCell(100_00), AmountCell(100_00)))
	require.NoError(t, file.Row(TextCell("consume"), AmountCell(-30_05), AmountCell(69_95)))
	require.NoError(t, file.Row(TextCell("gift"), CountCell(500), CountCell(500)))
	require.NoError(t, file.Finish())
	require.True(t, strings.HasSuffix(out.String(), "gift,500,500\r\n合计,69.95,\r\n"), out.String())
}

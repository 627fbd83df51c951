package export

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

func report(rows int) tabular.Source {
	var text strings.Builder
	text.WriteString("订单编号,商品ID,订单状态,效果预估,预估收入,结算时间\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,5,订单付款,1.00,0,\n", i)
	}
	return tabular.Source{Name: "f", Reader: strings.NewReader(text.String())}
}

func TestOnlyOneLargeExportIsHeldAtATime(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 60,000 rows")
	}
	_, releaseFirst, err := Read(t.Context(), network.Taobao, report(smallRows+1))
	require.NoError(t, err)

	parts, release, err := Read(t.Context(), network.Taobao, report(smallRows))
	release()
	require.NoError(t, err, "a small one does not wait")
	require.Len(t, parts[0], smallRows)

	ctx, cancel := context.WithCancel(t.Context())
	second := &reader{ctx: ctx, rows: smallRows + 1}
	cancel()
	require.ErrorContains(t, second.acquireLargeSlot(), "another large export")

	releaseFirst()
	_, release, err = Read(t.Context(), network.Taobao, report(smallRows+1))
	release()
	require.NoError(t, err)
}

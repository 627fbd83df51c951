package discrepancy

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

func TestACauseStoredWithoutACodeKeepsItsChinese(t *testing.T) {
	old := Discrepancy{Cause: reason.FromStored("Query again."), CauseZh: "请重新查询。"}
	require.Equal(t, "Query again.", old.CauseIn(reason.English))
	require.Equal(t, "请重新查询。", old.CauseIn(reason.Chinese))

	coded := Discrepancy{Cause: fullyBooked.With(), CauseZh: "旧的措辞"}
	require.Equal(t, "双方现在的差额恰好等于已调账的金额。", coded.CauseIn(reason.Chinese))
}

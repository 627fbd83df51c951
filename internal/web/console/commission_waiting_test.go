package console

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func TestEachWaitingCodeIsInTheAPIAndInBothLanguages(t *testing.T) {
	field, _ := reflect.TypeFor[order.Commission]().FieldByName("WaitingCode")
	var published []order.WaitingCode
	for code := range strings.SplitSeq(field.Tag.Get("enum"), ",") {
		published = append(published, order.WaitingCode(code))
	}
	require.ElementsMatch(t, published, slices.Collect(maps.Keys(order.WaitingTexts)))
	require.ElementsMatch(t, published, slices.Collect(maps.Keys(waitingInChinese)))
	for code, english := range order.WaitingTexts {
		require.Equal(t, strings.Contains(english, "{}"), strings.Contains(waitingInChinese[code], "{}"), code)
	}
	closed := order.Commission{WaitingCode: order.WaitsForWallet, WaitingDetail: "closed"}
	require.NotContains(t, whyWaiting(closed).text.zh, "closed")
}

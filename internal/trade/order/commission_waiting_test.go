package order

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

func TestEachWaitingCodeOfTheAPIHasAReason(t *testing.T) {
	field, _ := reflect.TypeFor[Commission]().FieldByName("WaitingCode")
	var published []WaitingCode
	for code := range strings.SplitSeq(field.Tag.Get("enum"), ",") {
		published = append(published, WaitingCode(code))
	}
	require.ElementsMatch(t, published, slices.Collect(maps.Keys(waitingReasons)))
	for _, code := range published {
		require.NotContains(t, code.About(reason.Text("closed")).String(), "?", "%s lacks a value", code)
	}
}

func TestACommissionSaysWhyItWaitsInBothLanguages(t *testing.T) {
	closed := Commission{WaitingCode: WaitsForWallet, WaitingDetail: reason.Text("closed")}
	require.Equal(t, "the leader's wallet is closed", closed.WhyWaiting().In(reason.English))
	require.Equal(t, "团长的钱包已关闭", closed.WhyWaiting().In(reason.Chinese))
	require.Zero(t, Commission{}.WhyWaiting())
}

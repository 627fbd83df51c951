package rebates_test

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// rebatesOf describes an order's rebates as type, status, amount and what is booked.
func rebatesOf(s *harness.Service, orderNo string) (all []string) {
	s.T.Helper()
	for _, r := range harness.Items[rebate.Rebate](s, "/v1/rebates?order_no="+orderNo) {
		all = append(all, fmt.Sprint(r.Type, " ", r.Status, " ", r.Amount, " ", r.Booked))
	}
	slices.Sort(all)
	return all
}

// openRebateDifferences lists the kinds of the open discrepancies.
func openRebateDifferences(s *harness.Service) (kinds []discrepancy.Kind) {
	s.T.Helper()
	for _, d := range harness.Items[discrepancy.Discrepancy](s, "/v1/discrepancies?status=open&sort=oldest") {
		require.Equal(s.T, discrepancy.Rebate, d.RecordType)
		require.Regexp(s.T, `^\p{Han}.*。$`, d.CauseZh, d.Cause)
		kinds = append(kinds, d.Kind)
	}
	return kinds
}

func requirePlatformTotal(s *harness.Service, reference string, balance money.Fen) {
	s.T.Helper()
	account, err := ledger.FindAccount(s.T.Context(), s.DB, "", s.PlatformAccount(reference))
	require.NoError(s.T, err)
	require.Equal(s.T, balance, account.Total(), reference)
}

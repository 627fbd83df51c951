package accounting_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func hashOf(file string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(file))) }

func restoring(file string) harness.Raw {
	return harness.Raw(`{"sha256":"` + hashOf(file) + `","reason":"传错了文件"}`)
}

func TestReplacedBillStaysDownloadableAndCanBePutBack(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, today string) {
		s.PaidPayment(s.FundedAccount("buyer", 0), channel.WeChat, 1000)
		s.ReconcileTomorrow()
		honest := channelBill(s, channel.TradeBill, today)
		doctored := tradeBillPaying(s, today, "15.00")
		bills := "/v1/reconciliations/" + reconciliationOf(s, "wechat", today).Number + "/bills/"
		download := func(path string) harness.Response { return s.Call(http.MethodGet, bills+path, nil) }
		replaced := func() (all []string) {
			for _, f := range reconciliationOf(s, "wechat", today).Bills[0].Replaced {
				all = append(all, f.Hash)
			}
			return all
		}

		replaceTradeBill(s, today, doctored)
		require.NotEmpty(t, openDiscrepancies(s))
		require.Equal(t, []string{hashOf(honest)}, replaced())
		require.Equal(t, honest, string(download("trade/replaced/"+hashOf(honest)).Body))
		require.Equal(t, doctored, string(download("trade").Body))
		require.Equal(t, http.StatusNotFound, download("funds/replaced/"+hashOf(honest)).Status)
		s.Fails(http.StatusNotFound, "not_found", bills+"funds/restore", restoring(honest))

		s.PostOK(bills+"trade/restore", restoring(honest))
		s.PostOK(bills+"trade/restore", restoring(honest))
		require.Empty(t, openDiscrepancies(s))
		requireBalanced(s, "wechat", today)
		require.Equal(t, []string{hashOf(doctored)}, replaced())
		require.Equal(t, honest, string(download("trade").Body))
		require.Equal(t, doctored, string(download("trade/replaced/"+hashOf(doctored)).Body))
		require.Len(t, harness.Items[audit.Record](s, "/v1/audit-log?action=bill.restored"), 1)
	})
}

package app_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

func hashOf(file string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(file))) }

func restoring(file string) raw {
	return raw(`{"sha256":"` + hashOf(file) + `","reason":"传错了文件"}`)
}

func TestReplacedBillStaysDownloadableAndCanBePutBack(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		s.paid(s.funded("buyer", 0), channel.WeChat, 1000)
		s.reconcileTomorrow()
		honest, doctored := s.channelBill(channel.TradeBill, today), s.tradeBillPaying(today, "15.00")
		bills := reconciliations + "/" + s.reconciliation("wechat", today).Number + "/bills/"
		download := func(path string) response { return s.call(http.MethodGet, bills+path, nil) }
		replaced := func() (all []string) {
			for _, f := range s.reconciliation("wechat", today).Bills[0].Replaced {
				all = append(all, f.Hash)
			}
			return all
		}

		s.replaceTradeBill(today, doctored)
		require.NotEmpty(t, s.openDiscrepancies())
		require.Equal(t, []string{hashOf(honest)}, replaced())
		require.Equal(t, honest, string(download("trade/replaced/"+hashOf(honest)).body))
		require.Equal(t, doctored, string(download("trade").body))
		require.Equal(t, http.StatusNotFound, download("funds/replaced/"+hashOf(honest)).status)
		s.fails(http.StatusNotFound, "not_found", bills+"funds/restore", restoring(honest))

		s.do(bills+"trade/restore", restoring(honest))
		s.do(bills+"trade/restore", restoring(honest))
		require.Empty(t, s.openDiscrepancies())
		s.balanced("wechat", today)
		require.Equal(t, []string{hashOf(doctored)}, replaced())
		require.Equal(t, honest, string(download("trade").body))
		require.Equal(t, doctored, string(download("trade/replaced/"+hashOf(doctored)).body))
		require.Len(t, items[audit.Record](s, "/v1/audit-log?action=bill.restored"), 1)
	})
}

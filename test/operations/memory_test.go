package operations_test

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestBatchOfAMillionEmptyRowsIsRefusedUnparsed(t *testing.T) {
	s := harness.StartOnSQLite(t, app.Options{Clock: clock.Wall{}})
	problem := s.Refused("invalid_request", "/v1/transactions/batch", harness.Raw(`{"transactions":[`+strings.Repeat("{},", 1_390_000)+`{}]}`))
	require.Equal(t, []api.FieldProblem{{Field: "transactions", Detail: "is too long: no list may have more than 1000 items"}}, problem.Errors)
}

// rechargeWithLabels makes transactions whose metadata is as large as it may be: 30 kB each.
func rechargeWithLabels(s *harness.Service, account string, hundreds int) {
	labels := ledger.Metadata{}
	for i := range ledger.MaxLabels {
		labels[fmt.Sprint("label", i)] = strings.Repeat("账", ledger.MaxLabelValue)
	}
	for range hundreds {
		batch := make([]wallet.TransactionRequest, 100)
		for i := range batch {
			batch[i] = harness.TransactionRequest(ledger.Recharge, "", account, 1)
			batch[i].Metadata = labels
		}
		answer := s.Post("/v1/transactions/batch", map[string][]wallet.TransactionRequest{"transactions": batch})
		require.Less(s.T, answer.Status, 300, "%.200s", answer.Body)
	}
}

// unreadList asks for a list, and takes only the start of its answer.
func unreadList(s *harness.Service, path string) net.Conn {
	conn, err := new(net.Dialer).DialContext(s.T.Context(), "tcp", strings.TrimPrefix(s.URL(), "http://"))
	require.NoError(s.T, err)
	s.T.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n", path, s.Key)
	require.NoError(s.T, err)
	start := make([]byte, len("HTTP/1.1 200"))
	_, err = conn.Read(start)
	require.NoError(s.T, err)
	require.Equal(s.T, "HTTP/1.1 200", string(start))
	return conn
}

func TestListsBeyondTheirMemoryAreTurnedAwayAndPaymentsGoOn(t *testing.T) {
	s := harness.StartOnSQLite(t, app.Options{Clock: clock.Wall{}})
	account := s.FundedAccount("buyer", 0)
	rechargeWithLabels(s, account, 10)
	const long = "/v1/transactions?limit=1000"

	first := unreadList(s, long)
	second := unreadList(s, long)
	turnedAway(s.Call(http.MethodGet, long, nil), http.StatusServiceUnavailable, "overloaded")
	turnedAway(s.Call(http.MethodGet, "/v1/events?limit=1000", nil), http.StatusServiceUnavailable, "overloaded")
	s.Transact(ledger.Recharge, "", account, 1)
	require.Len(t, harness.Items[ledger.Transaction](s, "/v1/transactions?limit=10"), 10)

	require.NoError(t, first.Close())
	require.NoError(t, second.Close())
	s.Eventually(func() bool { return s.Load() == 0 })
	page := harness.Get[db.Page[ledger.Transaction]](s, long)
	require.Len(t, page.Items, 1000)
	require.Len(t, harness.Items[ledger.Transaction](s, long+"&cursor="+page.NextCursor), 1)
}

package app_test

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
)

func TestBatchOfAMillionEmptyRowsIsRefusedUnparsed(t *testing.T) {
	s := sqliteService(t, app.Options{Clock: clock.Wall{}})
	problem := s.refused("invalid_request", batches, raw(`{"transactions":[`+strings.Repeat("{},", 1_390_000)+`{}]}`))
	require.Equal(t, []api.FieldProblem{{Field: "transactions", Detail: "is too long: no list may have more than 1000 items"}}, problem.Errors)
}

// rechargeWithLabels makes transactions whose metadata is as large as it may be: 30 kB each.
func (s *service) rechargeWithLabels(account string, hundreds int) {
	labels := ledger.Metadata{}
	for i := range ledger.MaxLabels {
		labels[fmt.Sprint("label", i)] = strings.Repeat("账", ledger.MaxLabelValue)
	}
	for range hundreds {
		batch := make([]wallet.TransactionRequest, 100)
		for i := range batch {
			batch[i] = moving(ledger.Recharge, "", account, 1)
			batch[i].Metadata = labels
		}
		answer := s.post(batches, map[string][]wallet.TransactionRequest{"transactions": batch})
		require.Less(s.t, answer.status, 300, "%.200s", answer.body)
	}
}

// unreadList asks for a list, and takes only the start of its answer.
func (s *service) unreadList(path string) net.Conn {
	conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", strings.TrimPrefix(s.URL(), "http://"))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n", path, s.key)
	require.NoError(s.t, err)
	start := make([]byte, len("HTTP/1.1 200"))
	_, err = conn.Read(start)
	require.NoError(s.t, err)
	require.Equal(s.t, "HTTP/1.1 200", string(start))
	return conn
}

func TestListsBeyondTheirMemoryAreTurnedAwayAndPaymentsGoOn(t *testing.T) {
	s := sqliteService(t, app.Options{Clock: clock.Wall{}})
	account := s.funded("buyer", 0)
	s.rechargeWithLabels(account, 10)
	const long = transactions + "?limit=1000"

	first, second := s.unreadList(long), s.unreadList(long)
	turnedAway(s.call(http.MethodGet, long, nil), http.StatusServiceUnavailable, "overloaded")
	turnedAway(s.call(http.MethodGet, "/v1/events?limit=1000", nil), http.StatusServiceUnavailable, "overloaded")
	s.move(ledger.Recharge, "", account, 1)
	require.Len(t, items[ledger.Transaction](s, transactions+"?limit=10"), 10)

	require.NoError(t, first.Close())
	require.NoError(t, second.Close())
	s.eventually(func() bool { return s.Load() == 0 })
	page := get[db.Page[ledger.Transaction]](s, long)
	require.Len(t, page.Items, 1000)
	require.Len(t, items[ledger.Transaction](s, long+"&cursor="+page.NextCursor), 1)
}

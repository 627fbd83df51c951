package app_test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

func sqliteService(t *testing.T, options app.Options) *service {
	t.Parallel()
	options.Database, options.NoTimetable = filepath.Join(t.TempDir(), "books.db"), true
	return start(t, options)
}

// stall sends the start of a request, and keeps its connection open.
func (s *service) stall(path, key string, length int, sent string) net.Conn {
	s.t.Helper()
	conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", strings.TrimPrefix(s.URL(), "http://"))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	go func() { // the service may stop reading
		_, _ = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, key, length, sent)
	}()
	return conn
}

func (s *service) answerOn(conn net.Conn) response {
	s.t.Helper()
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(s.t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	require.NoError(s.t, err)
	return response{s.t, answer.StatusCode, answer.Header, body}
}

func turnedAway(r response, status int, code string) {
	r.t.Helper()
	require.Equal(r.t, code, decode[api.Problem](r, status).Code)
	require.Equal(r.t, "1", r.header.Get("Retry-After"))
}

func TestApplicationThatCallsTooOftenIsToldToWaitAndHoldsUpNoOther(t *testing.T) {
	s := sqliteService(t, app.Options{Clock: clock.Wall{}, Rate: 1})
	var refusal response
	s.eventually(func() bool {
		refusal = s.call(http.MethodGet, "/v1/accounts", nil)
		return refusal.status != http.StatusOK
	})
	turnedAway(refusal, http.StatusTooManyRequests, "rate_limited")
	require.Empty(t, items[ledger.Account](s.as("other"), "/v1/accounts"))
	s.eventually(func() bool { return s.call(http.MethodGet, "/v1/accounts", nil).status == http.StatusOK })
}

func TestBodyThatIsTooLargeIsRefusedBeforeItIsSent(t *testing.T) {
	s := sqliteService(t, app.Options{Sandbox: true})
	for path, most := range map[string]int{
		transactions: 64 << 10, batches: 4 << 20, "/v1/rebates/imports?network=jd": 64 << 20, "/v1/bills?merchant_account=wechat&day=2026-01-05": 2 << 30,
	} {
		// Go reads a short rest of a body before it answers, to keep the connection.
		problem := decode[api.Problem](s.answerOn(s.stall(path, s.key, most+1<<20, "")), http.StatusRequestEntityTooLarge)
		require.Equal(t, "body_too_large", problem.Code)
		require.Contains(t, problem.Detail, fmt.Sprint(most))
	}
}

func TestBodiesBeyondTheMemoryForCallsAreTurnedAwayUntilItIsFree(t *testing.T) {
	s := sqliteService(t, app.Options{Clock: clock.Wall{}})
	large := raw(`{"transactions":[]}` + strings.Repeat(" ", 3<<20))
	stalled := []net.Conn{s.stall(batches, s.key, 4<<20, string(large)), s.stall(batches, s.key, 4<<20, string(large))}
	// Until both have been read, the third could take the place of one.
	s.eventually(func() bool { return s.Load() >= 2*16*len(large) })
	turnedAway(s.post(batches, large), http.StatusServiceUnavailable, "overloaded")
	s.funded("buyer", 100)

	for _, conn := range stalled {
		require.NoError(t, conn.Close())
	}
	s.eventually(func() bool { return s.Load() == 0 })
	require.Equal(t, "transactions", decode[api.Problem](s.post(batches, large), http.StatusUnprocessableEntity).Field)
}

func TestFloodOfCallbacksLeavesCallsWithAKeyAlone(t *testing.T) {
	s := sqliteService(t, app.Options{Sandbox: true, Log: slog.New(slog.DiscardHandler)})
	junk := strings.Repeat("x", 2_000_000)
	for range 4 {
		s.stall("/notices/alipay", "", len(junk)+1, junk)
	}
	s.eventually(func() bool { return s.Load() >= 4*16*len(junk) })
	turnedAway(s.answerOn(s.stall("/notices/alipay", "", len(junk), junk)), http.StatusServiceUnavailable, "overloaded")
	require.Equal(t, "transactions", decode[api.Problem](s.post(batches, raw(`{"transactions":[]}`+strings.Repeat(" ", 3<<20))), http.StatusUnprocessableEntity).Field)
}

func TestThirdUploadWaitsItsTurn(t *testing.T) {
	s := sqliteService(t, app.Options{Sandbox: true, Log: slog.New(slog.DiscardHandler)})
	const upload = "/v1/rebates/imports?network=jd"
	first := s.stall(upload, s.key, 100, "")
	s.stall(upload, s.key, 100, "")
	var refusal response
	s.eventually(func() bool { return s.Load() == 2*32<<10 })
	s.eventually(func() bool {
		refusal = s.post(upload, raw("a,b"))
		return refusal.status == http.StatusServiceUnavailable
	})
	turnedAway(refusal, http.StatusServiceUnavailable, "overloaded")
	require.NoError(t, first.Close())
	s.eventually(func() bool { return s.post(upload, raw("a,b")).status == http.StatusUnprocessableEntity })
}

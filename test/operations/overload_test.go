package operations_test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// startStalledRequest sends the start of a request, and keeps its connection open.
func startStalledRequest(s *harness.Service, path, key string, length int, sent string) net.Conn {
	s.T.Helper()
	conn, err := new(net.Dialer).DialContext(s.T.Context(), "tcp", strings.TrimPrefix(s.URL(), "http://"))
	require.NoError(s.T, err)
	s.T.Cleanup(func() { _ = conn.Close() })
	go func() { // the service may stop reading
		_, _ = fmt.Fprintf(
			conn,
			"POST %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
			path,
			key,
			length,
			sent,
		)
	}()
	return conn
}

func answerOn(s *harness.Service, conn net.Conn) harness.Response {
	s.T.Helper()
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(s.T, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	require.NoError(s.T, err)
	return harness.Response{T: s.T, Status: answer.StatusCode, Header: answer.Header, Body: body}
}

func turnedAway(r harness.Response, status int, code string) {
	r.T.Helper()
	require.Equal(r.T, code, harness.Decode[api.Problem](r, status).Code)
	require.Equal(r.T, "1", r.Header.Get("Retry-After"))
}

func TestApplicationThatCallsTooOftenIsToldToWaitAndHoldsUpNoOther(t *testing.T) {
	s := harness.StartOnSQLite(t, app.Options{Clock: clock.Wall{}, Rate: 1})
	var refusal harness.Response
	s.Eventually(func() bool {
		refusal = s.Call(http.MethodGet, "/v1/accounts", nil)
		return refusal.Status != http.StatusOK
	})
	turnedAway(refusal, http.StatusTooManyRequests, "rate_limited")
	require.Empty(t, harness.Items[ledger.Account](s.As("other"), "/v1/accounts"))
	s.Eventually(func() bool { return s.Call(http.MethodGet, "/v1/accounts", nil).Status == http.StatusOK })
}

func TestBodyThatIsTooLargeIsRefusedBeforeItIsSent(t *testing.T) {
	s := harness.StartOnSQLite(t, app.Options{Sandbox: true})
	for path, most := range map[string]int{
		"/v1/transactions":                                 64 << 10,
		"/v1/transactions/batch":                           4 << 20,
		"/v1/rebates/imports?network=jd":                   64 << 20,
		"/v1/bills?merchant_account=wechat&day=2026-01-05": 2 << 30,
	} {
		// Go reads a short rest of a body before it answers, to keep the connection.
		problem := harness.Decode[api.Problem](answerOn(s, startStalledRequest(s, path, s.Key, most+1<<20, "")), http.StatusRequestEntityTooLarge)
		require.Equal(t, "body_too_large", problem.Code)
		require.Contains(t, problem.Detail, fmt.Sprint(most))
	}
}

func TestBodiesBeyondTheMemoryForCallsAreTurnedAwayUntilItIsFree(t *testing.T) {
	s := harness.StartOnSQLite(t, app.Options{Clock: clock.Wall{}})
	large := harness.Raw(`{"transactions":[]}` + strings.Repeat(" ", 3<<20))
	stalled := []net.Conn{
		startStalledRequest(s, "/v1/transactions/batch", s.Key, 4<<20, string(large)),
		startStalledRequest(s, "/v1/transactions/batch", s.Key, 4<<20, string(large)),
	}
	// Until both have been read, the third could take the place of one.
	s.Eventually(func() bool { return s.Load() >= 2*16*len(large) })
	turnedAway(s.Post("/v1/transactions/batch", large), http.StatusServiceUnavailable, "overloaded")
	s.FundedAccount("buyer", 100)

	for _, conn := range stalled {
		require.NoError(t, conn.Close())
	}
	s.Eventually(func() bool { return s.Load() == 0 })
	require.Equal(t, "transactions", harness.Decode[api.Problem](s.Post("/v1/transactions/batch", large), http.StatusUnprocessableEntity).Field)
}

func TestFloodOfCallbacksLeavesCallsWithAKeyAlone(t *testing.T) {
	s := harness.StartOnSQLite(t, app.Options{Sandbox: true, Log: slog.New(slog.DiscardHandler)})
	junk := strings.Repeat("x", 2_000_000)
	for range 4 {
		startStalledRequest(s, "/notices/alipay", "", len(junk)+1, junk)
	}
	s.Eventually(func() bool { return s.Load() >= 4*16*len(junk) })
	turnedAway(answerOn(s, startStalledRequest(s, "/notices/alipay", "", len(junk), junk)), http.StatusServiceUnavailable, "overloaded")
	require.Equal(t,
		"transactions",
		harness.Decode[api.Problem](
			s.Post("/v1/transactions/batch", harness.Raw(`{"transactions":[]}`+strings.Repeat(" ", 3<<20))),
			http.StatusUnprocessableEntity,
		).Field,
	)
}

func TestThirdUploadWaitsItsTurn(t *testing.T) {
	s := harness.StartOnSQLite(t, app.Options{Sandbox: true, Log: slog.New(slog.DiscardHandler)})
	const upload = "/v1/rebates/imports?network=jd"
	first := startStalledRequest(s, upload, s.Key, 100, "")
	startStalledRequest(s, upload, s.Key, 100, "")
	var refusal harness.Response
	s.Eventually(func() bool { return s.Load() == 2*32<<10 })
	s.Eventually(func() bool {
		refusal = s.Post(upload, harness.Raw("a,b"))
		return refusal.Status == http.StatusServiceUnavailable
	})
	turnedAway(refusal, http.StatusServiceUnavailable, "overloaded")
	require.NoError(t, first.Close())
	s.Eventually(func() bool { return s.Post(upload, harness.Raw("a,b")).Status == http.StatusUnprocessableEntity })
}

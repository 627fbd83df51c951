package operations_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestCallsAreLoggedUnderTheirRequestID(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	s := harness.Start(t, app.Options{
		Database: filepath.Join(t.TempDir(), "账 房?.db"),
		Clock:    clock.Wall{},
		Log:      slog.New(slog.NewJSONHandler(&log, nil)),
	})
	answer := s.Call(http.MethodGet, "/v1/accounts/AC0", nil)
	id := harness.Decode[api.Problem](answer, http.StatusNotFound).RequestID
	require.Equal(t, id, answer.Header.Get("X-Request-Id"))
	require.Equal(t, http.StatusOK, s.Call(http.MethodGet, "/healthz", nil).Status)

	s.Stop()
	require.Contains(t, log.String(), `"request_id":"`+id+`","method":"GET","path":"/v1/accounts/AC0","status":404`)
	require.NotContains(t, log.String(), s.Key)
}

func TestShutdownFinishesTheWritesUnderWay(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		answered := make(chan harness.Response)
		stopped := make(chan struct{})
		require.NoError(t, s.DB.Write(t.Context(), func(tx *db.Tx) error {
			_, err := s.Ledger.Lock(t.Context(), tx, buyer)
			go func() {
				answered <- s.Post("/v1/transactions", harness.TransactionRequest(ledger.Recharge, "", buyer, 100))
			}()
			s.Eventually(func() bool { return s.Wallets.Waiting() > 0 })
			go func() { s.Stop(); close(stopped) }()
			s.Eventually(func() bool { return !isListening(s) })
			return err
		}))
		require.Equal(t, http.StatusCreated, (<-answered).Status)
		<-stopped
		s.Restart()
		s.RequireBalance(buyer, 100, 0)
	})
}

func isListening(s *harness.Service) bool {
	answer, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(s.URL() + "/healthz")
	if err != nil {
		return false
	}
	return answer.Body.Close() == nil
}

func TestJobRunsAreListed(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		require.NotEmpty(t, harness.Items[api.Job](s, "/v1/jobs"))
		s.Fails(http.StatusNotFound, "not_found", "/v1/jobs/nothing/run", nil)
		for range 3 {
			s.RunJobThroughQueue("expire-holds")
		}
		page := harness.Get[db.Page[job.Run]](s, "/v1/jobs/expire-holds/runs?limit=2")
		require.Len(t, page.Items, 2)
		require.Equal(t, job.Succeeded, page.Items[0].Status)
		require.Len(t, harness.Items[job.Run](s, "/v1/jobs/expire-holds/runs?cursor="+page.NextCursor), 1)
	})
}

package app_test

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
)

func TestCallsAreLoggedUnderTheirRequestID(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	s := start(t, app.Options{Database: filepath.Join(t.TempDir(), "账 房?.db"), Clock: clock.Wall{}, Log: slog.New(slog.NewJSONHandler(&log, nil))})
	answer := s.call(http.MethodGet, "/v1/accounts/AC0", nil)
	id := decode[api.Problem](answer, http.StatusNotFound).RequestID
	require.Equal(t, id, answer.header.Get("X-Request-Id"))
	require.Equal(t, http.StatusOK, s.call(http.MethodGet, "/healthz", nil).status)

	s.stop()
	require.Contains(t, log.String(), `"request_id":"`+id+`","method":"GET","path":"/v1/accounts/AC0","status":404`)
	require.NotContains(t, log.String(), s.key)
}

func TestShutdownFinishesTheWritesUnderWay(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		answered, stopped := make(chan response), make(chan struct{})
		require.NoError(t, s.DB.Write(t.Context(), func(tx *db.Tx) error {
			_, err := s.Ledger.Lock(t.Context(), tx, buyer)
			go func() { answered <- s.post(transactions, moving(ledger.Recharge, "", buyer, 100)) }()
			s.eventually(func() bool { return s.Wallets.Waiting() > 0 })
			go func() { s.stop(); close(stopped) }()
			s.eventually(func() bool { return !s.listening() })
			return err
		}))
		require.Equal(t, http.StatusCreated, (<-answered).status)
		<-stopped
		s.restart()
		s.has(buyer, 100, 0)
	})
}

func (s *service) listening() bool {
	answer, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(s.URL() + "/healthz")
	return err == nil && answer.Body.Close() == nil
}

func TestJobRunsAreListed(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		require.NotEmpty(t, items[api.Job](s, "/v1/jobs"))
		s.fails(http.StatusNotFound, "not_found", "/v1/jobs/nothing/run", nil)
		for range 3 {
			s.run("expire-holds")
		}
		page := get[db.Page[job.Run]](s, "/v1/jobs/expire-holds/runs?limit=2")
		require.Len(t, page.Items, 2)
		require.Equal(t, job.Succeeded, page.Items[0].Status)
		require.Len(t, items[job.Run](s, "/v1/jobs/expire-holds/runs?cursor="+page.NextCursor), 1)
	})
}

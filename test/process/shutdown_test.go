//go:build unix

package process_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestShutdownDoesNotWaitForAJobThatWasAskedFor(t *testing.T) {
	harness.EachEmptyDatabase(t, func(t *testing.T, location string) {
		p := program{t, location}
		s := p.serve(p.run(0, "key", "create", "shop", "--scope", "all"), "--sandbox")
		slow := func() error {
			answered := make(chan answer, 1)
			go func() {
				a, _ := s.try("POST", "/v1/jobs/payout/run", "")
				answered <- a
			}()
			eventually(t, func() bool { return s.hasRunByKey("payout") })
			s.terminate()
			require.Equal(t, http.StatusServiceUnavailable, (<-answered).Code)
			return nil
		}
		// To the service, this is a run on another instance that does not end.
		require.NoError(t, dbtest.Open(t, location, clock.Wall{}).Exclusively(t.Context(), "job-payout", slow))
	})
}

func (s *server) hasRunByKey(job string) bool {
	return strings.Contains(s.text("/v1/jobs/"+job+"/runs"), `"actor":"key:`)
}

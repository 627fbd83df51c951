package process_test

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestFirstStartToVerifiedBooks(t *testing.T) {
	harness.EachEmptyDatabase(t, func(t *testing.T, location string) {
		p := program{t, location}
		s := p.serve("")
		s.call(401, "GET", "/v1/accounts", "")

		s.key = p.fullKey()
		require.Regexp(t, `^zf_\w+$`, s.key)
		s.fundedAccount()
		require.Contains(t, p.run(0, "verify"), "ok      each balance equals its entries")

		require.Contains(t, p.run(exitError, "key", "create", "shop", "--scope", "read,wrte"), `"wrte" is none of`)
		require.Contains(t, p.run(exitError, "key", "create", "shop", "--scope", ""), "scope")
		require.Contains(t, p.run(exitError, "serve", "--listen", ""), "--listen is empty")
		require.NotContains(t, p.run(0, "key", "list"), s.key)
		p.run(0, "key", "revoke", s.key)
		s.call(401, "GET", "/v1/accounts", "")

		require.NoError(t, s.Process.Signal(syscall.SIGTERM))
		require.NoError(t, s.Wait())
		require.Contains(t, s.stdout.String(), "zhangfang key create")

		_, err := dbtest.Open(t, location, clock.Wall{}).Pool().ExecContext(t.Context(), `UPDATE accounts SET available = 999 WHERE owner = 'a'`)
		require.NoError(t, err)
		require.Regexp(t, `BROKEN  each balance equals its entries\s+account AC\w+ shows 999`, p.run(exitFindings, "verify"))
	})
}

func TestVerifyDoesNotPassAMissingDatabase(t *testing.T) {
	t.Parallel()
	require.Contains(t, program{t, filepath.Join(t.TempDir(), "typo.db")}.run(exitError, "verify"), "no database")
}

func TestKillBetweenSendingATransferAndSavingItsAnswerPaysOnce(t *testing.T) {
	harness.EachEmptyDatabase(t, func(t *testing.T, location string) {
		p := program{t, location}
		s := p.serve(p.fullKey(), "--sandbox")
		account := s.fundedAccount()
		withdrawal := `{"reference":"w","account":"` + account + `","amount":300,"channel":"alipay","payee":{"account":"2088000000000042"}}`
		s.call(200, "POST", "/sandbox/faults", `{"operation":"transfer","effect":"execute_then_hang"}`)
		unanswered := make(chan error)
		go func() {
			_, err := s.try("POST", "/v1/withdrawals", withdrawal)
			unanswered <- err
		}()
		eventually(t, s.hasHangingCall)
		s.kill()
		require.Error(t, <-unanswered)

		s = p.serve(s.key, "--sandbox")
		w := s.call(200, "POST", "/v1/withdrawals", withdrawal)
		require.JSONEq(t, `"processing"`, string(w.Status))
		require.Equal(t, 300, s.call(200, "GET", "/v1/accounts/"+account, "").Frozen)

		s.call(200, "POST", "/sandbox/clock", `{"advance":"5m"}`)
		s.call(200, "POST", "/v1/jobs/query-pending/run", "")
		require.JSONEq(t, `"succeeded"`, string(s.call(200, "GET", "/v1/withdrawals/"+w.Number, "").Status))
		require.Equal(t, 1, s.call(200, "GET", "/sandbox/movements/"+w.Number, "").Count)
		after := s.call(200, "GET", "/v1/accounts/"+account, "")
		require.Equal(t, []int{700, 0}, []int{after.Available, after.Frozen})
		p.run(0, "verify")
	})
}

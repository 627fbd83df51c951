package process_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestBackupUnderLoadHasAllThatWasAcknowledgedBeforeIt(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	p := program{t, filepath.Join(folder, "books.db")}
	backup := filepath.Join(folder, "备份 1.db")
	s := p.serve(p.fullKey(), "--sandbox")
	load := startTraffic(t, s)
	load.awaitWrites(200)
	before, _ := load.counts()
	p.run(0, "backup", backup)
	require.Contains(t, p.run(exitError, "backup", backup), "never overwritten")
	load.awaitWrites(20)
	load.audit(p)
	info, err := os.Stat(backup)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())

	s.kill()
	require.Contains(t, p.run(exitError, "restore", backup), "never overwritten")
	require.NoError(t, os.Remove(p.database))
	require.Contains(t, p.run(exitError, "restore", backup), "books.db-wal exists")
	require.NoError(t, os.Remove(p.database+"-wal"))
	p.run(0, "restore", backup)
	s = p.serve(s.key, "--sandbox")
	for _, w := range load.acknowledged[:before] {
		require.Equal(t, w.number, s.call(200, "POST", w.path, w.body).Number)
	}
	last := load.acknowledged[len(load.acknowledged)-1]
	again, err := s.try("POST", last.path, last.body)
	require.NoError(t, err)
	require.True(t,
		again.Code == 404 || again.Number == last.number,
		"what was lost gets its old number again, unless it needs something else that was lost",
	)
	require.Len(t, s.call(200, "GET", "/v1/recoveries?status=open", "").Items, 1)
	p.run(0, "verify")
}

func TestOnlyAWholeBackupOfKnownBooksIsRestored(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	p := program{t, filepath.Join(folder, "books.db")}
	target := program{t, filepath.Join(folder, "new.db")}
	file := filepath.Join(folder, "backup")
	p.run(0, "key", "create", "shop")
	p.run(0, "backup", file)
	whole, err := os.ReadFile(file)
	require.NoError(t, err)
	for _, bad := range [][]byte{nil, []byte("订单号,金额"), whole[:len(whole)/2], slices.Concat(whole[:len(whole)-8192], make([]byte, 8192))} {
		require.NoError(t, os.WriteFile(file, bad, 0o600))
		require.Regexp(t, "not a database|malformed|damaged|does not seem to be", target.run(exitError, "restore", file))
		require.NoFileExists(t, target.database)
	}
}

func TestDatabaseNewerThanTheProgramIsRefused(t *testing.T) {
	harness.EachEmptyDatabase(t, func(t *testing.T, location string) {
		p := program{t, location}
		p.run(0, "key", "create", "shop")
		_, err := dbtest.Open(t, location, clock.Wall{}).
			Pool().
			ExecContext(t.Context(), `INSERT INTO schema_versions (version_id, is_applied) VALUES (999, true)`)
		require.NoError(t, err)
		for _, command := range [][]string{{"serve", "--listen", "127.0.0.1:0"}, {"verify"}, {"key", "create", "shop"}, {"backup", filepath.Join(t.TempDir(), "backup")}} {
			require.Contains(t, p.run(exitError, command...), "run a newer zhangfang")
		}
	})
}

func TestRecoverPausesARunningService(t *testing.T) {
	harness.EachEmptyDatabase(t, func(t *testing.T, location string) {
		p := program{t, location}
		s := p.serve(p.fullKey(), "--sandbox")
		require.Contains(t, p.run(0, "recover", "the disk was rolled back"), "Payouts are paused")
		w := s.call(
			201,
			"POST",
			"/v1/withdrawals",
			`{"reference":"w","account":"`+s.fundedAccount()+`","amount":300,"channel":"alipay","payee":{"account":"2088000000000042"}}`,
		)
		require.JSONEq(t, `"created"`, string(w.Status))
		require.Zero(t, s.call(200, "GET", "/sandbox/movements/"+w.Number, "").Count)
	})
}

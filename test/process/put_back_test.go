//go:build unix

package process_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

func (s *server) terminate() {
	s.t.Helper()
	require.NoError(s.t, errors.Join(s.Process.Signal(syscall.SIGTERM), s.Wait()))
}

func (s *server) openRecoveries() int {
	s.t.Helper()
	return len(s.call(200, "GET", "/v1/recoveries?status=open", "").Items)
}

// withdrawAll empties the account that fundedAccount made, and returns the withdrawal's status.
func (s *server) withdrawAll(account, reference string) string {
	s.t.Helper()
	body := `{"reference":"` + reference + `","account":"` + account + `","amount":1000,"channel":"alipay","payee":{"account":"2088000000000042"}}`
	return string(s.call(201, "POST", "/v1/withdrawals", body).Status)
}

func shell(t *testing.T, folder, script string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir = folder
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// booksInFolder makes live/books.db in a new folder, and a key for it.
func booksInFolder(t *testing.T) (p program, folder, key string) {
	folder = t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(folder, "live"), 0o700))
	p = program{t, filepath.Join(folder, "live", "books.db")}
	return p, folder, p.run(0, "key", "create", "shop", "--scope", "all")
}

func TestFileThatIsPutBackBeginsARecovery(t *testing.T) {
	t.Parallel()
	for name, how := range map[string]struct {
		away, back   string
		whileRunning bool // the copy is taken from an idle service, which is later killed
		commandFirst bool
	}{
		"over the file":         {away: "cp live/books.db away", back: "cp away live/books.db"},
		"with its times":        {away: "cp -p live/books.db away", back: "cp -p away live/books.db"},
		"with nothing beside":   {away: "cp live/books.db away", back: "rm -r live/*; mv away live/books.db"},
		"over the whole folder": {away: "cp -Rp live away", back: "cp -Rp away/. live"},
		"as a new folder":       {away: "cp -Rp live away", back: "rm -r live; cp -Rp away live"},
		"taken while it ran": {
			away:         "mkdir away; cp live/books.db live/books.db-wal away",
			back:         "rm live/books.db-shm; cp away/* live",
			whileRunning: true,
		},
		"and written to first": {away: "cp live/books.db away", back: "cp away live/books.db", commandFirst: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, folder, key := booksInFolder(t)
			s := p.serve(key, "--sandbox")
			account := s.fundedAccount()
			if how.whileRunning {
				shell(t, folder, how.away)
				require.Equal(t, `"succeeded"`, s.withdrawAll(account, "first"))
				s.kill()
			} else {
				s.terminate()
				shell(t, folder, how.away)
				s = p.serve(key, "--sandbox")
				require.Equal(t, `"succeeded"`, s.withdrawAll(account, "first"))
				s.terminate()
			}

			shell(t, folder, how.back)
			if how.commandFirst {
				p.run(0, "key", "create", "other")
			}
			s = p.serve(key, "--sandbox")
			require.Equal(t, `"created"`, s.withdrawAll(account, "again"))
			require.Equal(t, 1, s.openRecoveries())
			s.kill()
			require.Equal(t, 1, p.serve(key, "--sandbox").openRecoveries(), "a restart begins no second one")
		})
	}
}

func TestFileThatLostNothingBeginsNoRecovery(t *testing.T) {
	t.Parallel()
	p, folder, key := booksInFolder(t)
	s := p.serve(key, "--sandbox")
	account := s.fundedAccount()
	p.run(0, "key", "create", "other")
	p.run(0, "backup", filepath.Join(folder, "backup"))
	s.kill()

	for _, script := range []string{"true", "chmod -R g+r live; touch live/*", "rm -r live/books.db-locks", "mv live moved; ln -s moved live"} {
		shell(t, folder, script)
		s = p.serve(key, "--sandbox")
		require.Zero(t, s.openRecoveries(), script)
		s.terminate()
	}

	shell(t, folder, "ln -s live/books.db link.db")
	s = program{t, filepath.Join(folder, "link.db")}.serve(key, "--sandbox")
	require.Equal(t, `"succeeded"`, s.withdrawAll(account, "first"))
	s.terminate()

	shell(t, folder, "rm live/books.db")
	require.Zero(t, p.serve(p.run(0, "key", "create", "shop", "--scope", "all"), "--sandbox").openRecoveries(), "new books in the old place")
}

func TestFileThatCopyLeavesIsOnlyABackup(t *testing.T) {
	t.Parallel()
	url := dbtest.Postgres(t)
	p, folder, key := booksInFolder(t)
	p.serve(key, "--sandbox").terminate()
	p.run(0, "copy", "--to", url)

	balances := filepath.Join(folder, "balances.csv")
	require.NoError(t, os.WriteFile(balances, []byte("owner,type,available\na,balance,1\n"), 0o600))
	for _, command := range [][]string{{"key", "revoke", key}, {"key", "create", "shop"}, {"import", "balances", balances}, {"serve", "--sandbox", "--listen", "127.0.0.1:0"}} {
		require.Contains(t, p.run(exitError, command...), "have been moved to PostgreSQL")
	}

	p.run(0, "verify")
	restored := program{t, filepath.Join(folder, "restored.db")}
	restored.run(0, "restore", p.database)
	require.Equal(t, 1, restored.serve(key, "--sandbox").openRecoveries())
}

func TestCopyOfAFileThatWasPutBackBeginsARecoveryInPostgreSQL(t *testing.T) {
	t.Parallel()
	url := dbtest.Postgres(t)
	p, folder, key := booksInFolder(t)
	p.serve(key, "--sandbox").terminate()
	shell(t, folder, "cp live/books.db away")
	s := p.serve(key, "--sandbox")
	s.fundedAccount()
	s.terminate()
	shell(t, folder, "cp away live/books.db")

	p.run(0, "copy", "--to", url)
	require.Equal(t, 1, program{t, url}.serve(key, "--sandbox").openRecoveries())
}

package process_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// promote brings a stopped server back on a new timeline, as a standby that takes over.
func (c *postgres) promote() {
	require.NoError(c.t, os.WriteFile(filepath.Join(c.data, "standby.signal"), nil, 0o644))
	c.start()
	require.NoError(c.t, c.command("pg_ctl", "promote", "--wait").Run())
}

// lookForRecoveries waits until the service has the database again, and counts the recoveries once it has looked.
func (s *server) lookForRecoveries() int {
	s.t.Helper()
	eventually(s.t, func() bool {
		run, _ := s.try("POST", "/v1/jobs/watch-recovery/run", "")
		return string(run.Status) == `"succeeded"`
	})
	open := 0
	eventually(s.t, func() bool { // a pool may still have a connection to the old server
		list, _ := s.try("GET", "/v1/recoveries?status=open", "")
		open = len(list.Items)
		return list.Code == 200
	})
	return open
}

func TestFailoverToASynchronousReplicaPausesNothingUnlessItLostSomething(t *testing.T) {
	t.Parallel()
	c := startPostgres(t, t.TempDir())
	p := program{t, c.url()}
	s := p.serve(p.run(0, "key", "create", "shop", "--scope", "all"), "--sandbox", "--synchronous-replicas")
	account := s.fundedAccount()
	require.Zero(t, s.lookForRecoveries())

	c.stop(syscall.SIGINT)
	c.promote()
	require.Zero(t, s.lookForRecoveries())
	require.Contains(t, s.text("/v1/audit-log"), "failover.accepted")

	// This copy lacks the withdrawal, as a replica that lagged would, or a recovery to a point in time.
	lagging := filepath.Join(filepath.Dir(c.data), "lagging")
	c.stop(syscall.SIGINT)
	shell(t, filepath.Dir(c.data), "cp -Rp data lagging")
	c.start()
	require.Zero(t, s.lookForRecoveries())
	require.Equal(t, `"succeeded"`, s.withdrawAll(account, "first"))
	require.Zero(t, s.lookForRecoveries())

	c.stop(syscall.SIGINT)
	require.NoError(t, errors.Join(os.RemoveAll(c.data), os.Rename(lagging, c.data)))
	c.promote()
	require.Equal(t, 1, s.lookForRecoveries())
}

func TestNewTimelineWhileTheServiceWasStoppedPausesPayoutsEvenWithSynchronousReplicas(t *testing.T) {
	t.Parallel()
	c := startPostgres(t, t.TempDir())
	p := program{t, c.url()}
	key := p.run(0, "key", "create", "shop", "--scope", "all")
	p.serve(key, "--sandbox", "--synchronous-replicas").terminate()

	c.stop(syscall.SIGINT)
	c.promote()
	require.Equal(t, 1, p.serve(key, "--sandbox", "--synchronous-replicas").openRecoveries())
}

func TestServiceDoesNotStartOnAReplica(t *testing.T) {
	t.Parallel()
	primary := startPostgres(t, t.TempDir())
	program{t, primary.url()}.run(0, "migrate")
	replica := program{t, primary.replica().url()}
	require.Contains(t, replica.run(exitError, "serve", "--listen", "127.0.0.1:0"), "connect to the primary")
	replica.run(0, "verify")
}

package sandbox_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// failingAtFirst makes a call that meets a fault, is rolled back when it writes to table, and meets none when it runs again.
func (r *rig) failingAtFirst(operation sandbox.Operation, table string, call func()) {
	r.script(sandbox.Fault{Operation: operation, Effect: sandbox.Fail, Code: "FIRST_ATTEMPT"})
	ctx, stop := context.WithTimeout(r.ctx, time.Minute)
	defer stop()
	rival, err := pgx.Connect(ctx, r.location)
	require.NoError(r.t, err)
	defer rival.Close(ctx)
	// The long timeout leaves it to the call to give way.
	_, err = rival.Exec(ctx, `BEGIN; SET LOCAL deadlock_timeout = '1min'; LOCK `+table+` IN SHARE MODE`)
	require.NoError(r.t, err)

	var clearing errgroup.Group
	clearing.Go(func() error {
		for blocked := false; !blocked; time.Sleep(10 * time.Millisecond) {
			err := rival.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`).Scan(&blocked)
			if err != nil {
				return err
			}
		}
		_, err := rival.Exec(ctx, `DELETE FROM sandbox_faults; COMMIT`)
		return err
	})
	call()
	require.NoError(r.t, clearing.Wait())
}

func TestCallKeepsNothingFromAnAttemptThatWasRolledBack(t *testing.T) {
	t.Parallel()
	r := open(t, dbtest.Postgres(t))
	w := r.sharer()

	r.failingAtFirst(sandbox.OpTransfer, "sandbox_transfers", func() { w.transfer("T1", 100) })
	r.failingAtFirst(sandbox.OpTransfer, "sandbox_transfers", func() { r.alipay().transfer("T2", "1.00") })
	r.failingAtFirst(sandbox.OpShare, "sandbox_shares", func() { w.share("S1", w.to(shop, 100)) })

	atWeChat, err := r.Transfer(r.ctx, "T1")
	require.NoError(t, err)
	atAlipay, err := r.Transfer(r.ctx, "T2")
	require.NoError(t, err)
	lines, err := r.Shares(r.ctx, "S1")
	require.NoError(t, err)
	require.Equal(t, []string{"", "", ""}, []string{atWeChat.Reason, atAlipay.Reason, lines[0].Reason})
	require.Equal(t, []sandbox.Status{sandbox.Waiting, sandbox.Succeeded, sandbox.Succeeded}, []sandbox.Status{atWeChat.Status, atAlipay.Status, lines[0].Outcome})
}

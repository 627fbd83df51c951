package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/db/dbtest"
)

// cluster is a PostgreSQL server of the test's own, which it can bring down.
type cluster struct {
	t              *testing.T
	programs, data string
	port           int
	as             *syscall.Credential
	server         *exec.Cmd
}

func startCluster(t *testing.T, folder string) *cluster {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 || os.Getenv(dbtest.PostgresVariable) == "" {
		t.Skip("set " + dbtest.PostgresVariable + ", and put initdb on the PATH, to run this")
	}
	c := &cluster{t: t, programs: filepath.Dir(found[len(found)-1]), data: filepath.Join(folder, "data")}
	require.NoError(t, os.Mkdir(c.data, 0o700))
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		const nobody = 65534
		c.as = &syscall.Credential{Uid: nobody, Gid: nobody}
		require.NoError(t, errors.Join(os.Chown(c.data, nobody, nobody), os.Chmod(folder, 0o755), os.Chmod(filepath.Dir(folder), 0o755)))
	}
	output, err := c.command("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync", "--wal-segsize=1").CombinedOutput()
	require.NoError(t, err, "%s", output)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	c.port = listener.Addr().(*net.TCPAddr).Port
	require.NoError(t, listener.Close())
	c.start()
	t.Cleanup(func() { c.stop(syscall.SIGQUIT) })
	return c
}

func (c *cluster) url() string {
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres", c.port)
}

func (c *cluster) command(name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(context.WithoutCancel(c.t.Context()), filepath.Join(c.programs, name), append(args, "-D", c.data)...)
	command.Dir, command.SysProcAttr = "/", &syscall.SysProcAttr{Credential: c.as}
	return command
}

// start runs the server with synchronous_commit off, so that a crash loses commits unless the service turns it on for itself.
func (c *cluster) start() {
	c.server = c.command("postgres", "-h", "127.0.0.1", "-p", fmt.Sprint(c.port), "-k", "", "-c", "synchronous_commit=off", "-c", "wal_writer_delay=10s", "-c", "fsync=off")
	require.NoError(c.t, c.server.Start())
	eventually(c.t, func() bool {
		conn, err := pgx.Connect(c.t.Context(), c.url())
		return err == nil && conn.Close(c.t.Context()) == nil
	})
}

func (c *cluster) stop(how syscall.Signal) {
	_ = c.server.Process.Signal(how) // a full disk may have ended it already
	_ = c.server.Wait()
}

func TestServiceOutlivesRestartsOfPostgreSQL(t *testing.T) {
	t.Parallel()
	c := startCluster(t, t.TempDir())
	p := program{t, c.url()}
	load := startTraffic(t, p.serve(p.run(0, "key", "create", "shop"), "--sandbox"))
	for i := range *crashes {
		load.flows(100)
		c.stop([]syscall.Signal{syscall.SIGQUIT, syscall.SIGINT}[i%2]) // a crash, or an orderly stop
		load.stalls()
		c.start()
	}
	load.flows(100)
	load.audit(p)
}

func smallDisk(t *testing.T) string {
	folder := t.TempDir()
	if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, "size=200m"); err != nil {
		t.Skipf("run as root to fill a small disk: %v", err)
	}
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(folder, syscall.MNT_DETACH)) })
	return folder
}

// fill takes all of a disk's room until callers are held up, and then gives it back.
func fill(t *testing.T, disk string, load *traffic) {
	filler, err := os.Create(filepath.Join(disk, "filler"))
	require.NoError(t, err)
	for block := make([]byte, 1<<16); err == nil; {
		_, err = filler.Write(block)
	}
	require.ErrorIs(t, err, syscall.ENOSPC)
	load.stalls()
	require.NoError(t, errors.Join(filler.Close(), os.Remove(filler.Name())))
}

func TestFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		disk := smallDisk(t)
		p := program{t, filepath.Join(disk, "books.db")}
		load := startTraffic(t, p.serve(p.run(0, "key", "create", "shop"), "--sandbox"))
		for range 3 {
			load.flows(50)
			fill(t, disk, load)
		}
		load.flows(50)
		load.audit(p)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		disk := smallDisk(t)
		c := startCluster(t, disk)
		p := program{t, c.url()}
		load := startTraffic(t, p.serve(p.run(0, "key", "create", "shop"), "--sandbox"))
		load.flows(50)
		fill(t, disk, load)
		// With no room for its log PostgreSQL gives up, and needs whatever supervises it to start it again.
		c.stop(syscall.SIGQUIT)
		c.start()
		load.flows(50)
		load.audit(p)
	})
}

func TestFailoverUnderARunningServicePausesPayouts(t *testing.T) {
	t.Parallel()
	c := startCluster(t, t.TempDir())
	p := program{t, c.url()}
	s := p.serve(p.run(0, "key", "create", "shop"), "--sandbox")
	withdrawal := `{"reference":"w","account":"` + s.fundedAccount() + `","amount":300,"channel":"alipay","payee":{"account":"2088000000000042"}}`

	// A standby that is promoted starts a new timeline, as a recovery to a point in time does.
	c.stop(syscall.SIGINT)
	require.NoError(t, os.WriteFile(filepath.Join(c.data, "standby.signal"), nil, 0o644))
	c.start()
	for range 20 { // meanwhile the service must not settle on connections that can only read
		_, _ = s.try("POST", "/v1/withdrawals", withdrawal)
	}
	require.NoError(t, c.command("pg_ctl", "promote", "--wait").Run())

	var w answer
	eventually(t, func() bool {
		w, _ = s.try("POST", "/v1/withdrawals", withdrawal)
		return w.Number != ""
	})
	require.JSONEq(t, `"created"`, string(w.Status))
	s.call(200, "POST", "/v1/jobs/watch-recovery/run", "")
	require.Len(t, s.call(200, "GET", "/v1/recoveries?status=open", "").Items, 1)
}

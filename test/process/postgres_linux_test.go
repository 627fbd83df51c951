package process_test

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

	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

// postgres is a server of the test's own, which it can bring down.
type postgres struct {
	t              *testing.T
	programs, data string
	port           int
	settings       []string
	as             *syscall.Credential
	server         *exec.Cmd
}

func startPostgres(t *testing.T, folder string) *postgres {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 || os.Getenv(dbtest.PostgresVariable) == "" {
		t.Skip("set " + dbtest.PostgresVariable + ", and put initdb on the PATH, to run this")
	}
	initdb, err := filepath.EvalSymlinks(found[len(found)-1])
	require.NoError(t, err)
	return newPostgres(t, filepath.Dir(initdb), folder).create()
}

func newPostgres(t *testing.T, programs, folder string, settings ...string) *postgres {
	dbtest.SkipIfShort(t)
	c := &postgres{t: t, programs: programs, data: filepath.Join(folder, "data"), settings: settings}
	require.NoError(t, os.Mkdir(c.data, 0o700))
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		const nobody = 65534
		c.as = &syscall.Credential{Uid: nobody, Gid: nobody}
		require.NoError(t, errors.Join(os.Chown(c.data, nobody, nobody), os.Chmod(folder, 0o755), os.Chmod(filepath.Dir(folder), 0o755)))
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	c.port = listener.Addr().(*net.TCPAddr).Port
	require.NoError(t, listener.Close())
	return c
}

func (c *postgres) create() *postgres {
	return c.startFrom("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync", "--wal-segsize=1")
}

// replica starts a server that streams from this one.
func (c *postgres) replica() *postgres {
	return newPostgres(
		c.t,
		c.programs,
		c.t.TempDir(),
	).startFrom("pg_basebackup", "--dbname", c.url(), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
}

// startFrom has a program fill the server's folder, and starts it.
func (c *postgres) startFrom(program string, args ...string) *postgres {
	output, err := c.command(program, args...).CombinedOutput()
	require.NoError(c.t, err, "%s", output)
	c.start()
	c.t.Cleanup(func() { c.stop(syscall.SIGQUIT) })
	return c
}

func (c *postgres) url() string {
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres", c.port)
}

func (c *postgres) command(name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(context.WithoutCancel(c.t.Context()), filepath.Join(c.programs, name), append(args, "-D", c.data)...)
	command.Dir = "/"
	command.SysProcAttr = &syscall.SysProcAttr{Credential: c.as}
	command.Env = append(os.Environ(), "HOME="+c.data)
	return command
}

// start runs the server with synchronous_commit off, so that a crash loses commits unless the service turns it on for itself.
func (c *postgres) start() {
	args := []string{"-h", "127.0.0.1", "-p", fmt.Sprint(c.port), "-k", ""}
	for _, setting := range append([]string{"synchronous_commit=off", "wal_writer_delay=10s", "fsync=off"}, c.settings...) {
		args = append(args, "-c", setting)
	}
	c.server = c.command("postgres", args...)
	require.NoError(c.t, c.server.Start())
	eventually(c.t, func() bool {
		conn, err := pgx.Connect(c.t.Context(), c.url())
		if err != nil {
			return false
		}
		return conn.Close(c.t.Context()) == nil
	})
}

func (c *postgres) stop(how syscall.Signal) {
	_ = c.server.Process.Signal(how) // a full disk may have ended it already
	_ = c.server.Wait()
}

// queryValue returns the one value of a query.
func queryValue[T any](t *testing.T, url, query string) (value T) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	require.NoError(t, conn.QueryRow(t.Context(), query).Scan(&value))
	return value
}

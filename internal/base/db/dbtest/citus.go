package dbtest

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// CitusVariable names the environment variable with a superuser's URL of a Citus coordinator.
// Tests create databases on it and on its workers.
const CitusVariable = "ZHANGFANG_TEST_CITUS"

// Shards is the number of shards in each distributed table of a test.
const Shards = 4

// Citus returns the URL of a new, empty database that has the cluster's workers, or skips the test.
func Citus(t *testing.T) string {
	t.Helper()
	coordinator := os.Getenv(CitusVariable)
	if coordinator == "" {
		t.Skip("set " + CitusVariable + " to a Citus coordinator's postgres:// URL to run this on Citus")
	}
	conn, err := pgx.Connect(t.Context(), coordinator)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	rows, _ := conn.Query(t.Context(), `SELECT nodename, nodeport FROM pg_dist_node WHERE groupid <> 0 AND noderole = 'primary' ORDER BY nodeid`)
	workers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Node])
	require.NoError(t, err)
	return OnNodes(t, coordinator, workers...)
}

// Node is a server that has Citus loaded.
type Node struct {
	Host string
	Port int
}

// OnNodes makes a database with a new name on each server, joins them into a cluster, and returns the coordinator's URL.
func OnNodes(t *testing.T, coordinator string, workers ...Node) string {
	t.Helper()
	address, err := url.Parse(coordinator)
	require.NoError(t, err)
	name := newName()
	create := func(server url.URL) string {
		d := newDatabase(server, name)
		require.NoError(t, d.create(t.Context()))
		dropAfter(t, d)
		require.NoError(t, execute(t.Context(), d.location, "CREATE EXTENSION IF NOT EXISTS citus"))
		return d.location
	}
	script := fmt.Sprintf("SELECT citus_set_coordinator_host('%s', %s);", address.Hostname(), cmp.Or(address.Port(), "5432"))
	for _, node := range workers {
		worker := *address
		worker.Host = net.JoinHostPort(node.Host, fmt.Sprint(node.Port))
		create(worker)
		script += fmt.Sprintf("SELECT citus_add_node('%s', %d);", node.Host, node.Port)
	}
	location := create(*address)
	// Adding a worker rewrites its roles, which all its databases share. So tests take turns, under an advisory lock.
	lockHolder, err := pgx.Connect(t.Context(), coordinator)
	require.NoError(t, err)
	defer lockHolder.Close(t.Context())
	_, err = lockHolder.Exec(t.Context(), "SELECT pg_advisory_lock(1)")
	require.NoError(t, err)
	require.NoError(t, execute(t.Context(), location, script))
	return location
}

// Distribute gives a database the books' tables, and spreads them over its workers.
func Distribute(t *testing.T, location string) {
	t.Helper()
	d, err := db.Open(t.Context(), location, clock.Wall{})
	require.NoError(t, err)
	defer d.Close()
	require.NoError(t, d.Migrate(t.Context(), db.Books))
	_, err = d.Distribute(t.Context(), Shards)
	require.NoError(t, err)
}

// OnCitus reports whether a test is the run on Citus that [Each] makes.
func OnCitus(t *testing.T) bool { return slices.Contains(strings.Split(t.Name(), "/"), "citus") }

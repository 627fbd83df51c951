package process_test

import (
	"cmp"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

func TestReportsComeFromAStreamingReplicaAndOutliveIt(t *testing.T) {
	t.Parallel()
	primary := startPostgres(t, t.TempDir())
	p := program{t, primary.url()}
	key := p.fullKey()
	s := p.serve(key, "--sandbox")
	account := s.fundedAccount()
	s.kill()

	replica := primary.replica()
	s = p.serve(key, "--sandbox", "--replica", replica.url())
	recharge := func(reference string) {
		s.call(201, "POST", "/v1/transactions", `{"reference":"`+reference+`","kind":"recharge","to":"`+account+`","amount":100}`)
	}
	reported := func(reference string) bool {
		return strings.Contains(s.text("/v1/reports/journal?format=csv"), reference)
	}
	recharge("streamed")
	eventually(t, func() bool { return reported("streamed") })
	s.call(200, "POST", "/sandbox/clock", `{"advance":"48h"}`)
	s.call(200, "POST", "/v1/jobs/close/run", "")
	recharge("after-the-close")
	eventually(t, func() bool { return reported("after-the-close") })
	for _, r := range report.Reports {
		query := map[string]string{"statement": "&account=" + account, "monthly-close": "&month=" + clock.Date(time.Now())[:7]}[r.Name]
		require.NotContains(t, s.text("/v1/reports/"+r.Name+"?format=csv"+cmp.Or(query, "&day="+clock.Date(time.Now()))), `"code"`, r.Name)
	}

	// A replica that lags shows in reports alone.
	queryValue[string](t, replica.url(), `SELECT pg_wal_replay_pause()::text`)
	eventually(t, func() bool {
		return queryValue[string](t, replica.url(), `SELECT pg_get_wal_replay_pause_state()`) == "paused"
	})
	recharge("held-back")
	require.False(t, reported("held-back"))
	require.Len(t, s.call(200, "GET", "/v1/transactions?reference=held-back", "").Items, 1)

	replica.stop(syscall.SIGQUIT)
	recharge("while-down")
	s.call(503, "GET", "/v1/reports/journal?format=csv", "")
	replica.start()
	eventually(t, func() bool { return reported("while-down") })
}

// startCitus starts a coordinator and two workers from the programs that the test cluster runs on.
func startCitus(t *testing.T) (location string, nodes []*postgres) {
	cluster := os.Getenv(dbtest.CitusVariable)
	if cluster == "" {
		t.Skip("set " + dbtest.CitusVariable + " to a Citus coordinator on this machine to run this")
	}
	programs := queryValue[string](t, cluster, `SELECT setting FROM pg_config WHERE name = 'BINDIR'`)
	if _, err := os.Stat(programs); err != nil {
		t.Skipf("Citus's programs are not on this machine: %v", err)
	}
	for range 3 {
		nodes = append(nodes, newPostgres(t, programs, t.TempDir(), "shared_preload_libraries=citus", "citus.recover_2pc_interval=1s").create())
	}
	return dbtest.OnNodes(
		t,
		nodes[0].url(),
		dbtest.Node{Host: "127.0.0.1", Port: nodes[1].port},
		dbtest.Node{Host: "127.0.0.1", Port: nodes[2].port},
	), nodes
}

func TestCitusOutlivesCrashesOfItsNodesDuringCommits(t *testing.T) {
	t.Parallel()
	location, nodes := startCitus(t)
	p := program{t, location}
	p.run(0, "migrate", "--distribute", "--shards", "4")
	load := startTraffic(t, p.serve(p.fullKey(), "--sandbox"))
	const prepared = `SELECT COUNT(*) FROM pg_prepared_xacts`
	inDoubt := 0
	for i := range *crashes {
		load.awaitWrites(50)
		node := nodes[(i+1)%len(nodes)]
		node.crashWhile(prepared, nodes[max((i+1)%len(nodes), 1)])
		load.awaitRetries()
		node.start()
		inDoubt += queryValue[int](t, nodes[1].url(), prepared) + queryValue[int](t, nodes[2].url(), prepared)
	}
	load.awaitWrites(100)
	load.audit(p)
	t.Logf("%d commits were found half done", inDoubt)
}

// crashWhile brings a server down at a moment when a query on a server counts something.
func (c *postgres) crashWhile(query string, on *postgres) {
	conn, err := pgx.Connect(c.t.Context(), on.url())
	require.NoError(c.t, err)
	defer conn.Close(c.t.Context())
	for count := 0; count == 0; {
		require.NoError(c.t, conn.QueryRow(c.t.Context(), query).Scan(&count))
	}
	c.stop(syscall.SIGQUIT)
}

func TestDatabaseIsDistributedWhileItIsInUse(t *testing.T) {
	t.Parallel()
	p := program{t, dbtest.Citus(t)}
	load := startTraffic(t, p.serve(p.fullKey(), "--sandbox"))
	load.awaitWrites(200)
	require.Contains(t, p.run(0, "migrate", "--distribute", "--shards", "4"), "in 4 shards")
	load.awaitWrites(200)
	load.audit(p)
	require.Contains(t, p.run(0, "migrate", "--distribute"), "already")
	require.Equal(t, 7, queryValue[int](t, p.database, `SELECT COUNT(*) FROM citus_tables WHERE table_name::text NOT LIKE 'entries\_%'`))
}

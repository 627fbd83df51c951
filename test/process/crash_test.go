package process_test

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"net"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

var crashes = flag.Int("crashes", 3, "how often the service, or its database, is brought down")

func TestKillingTheServiceUnderLoadLosesAndRepeatsNothing(t *testing.T) {
	harness.EachEmptyDatabase(t, func(t *testing.T, location string) {
		p := program{t, location}
		s := p.serve(p.fullKey(), "--sandbox")
		load := startTraffic(t, s)
		random := rand.New(rand.NewPCG(9, 9))
		for range *crashes {
			load.awaitWrites(1 + random.IntN(300))
			s.kill()
			s = p.serve(s.key, "--sandbox")
			load.use(s)
		}
		load.awaitWrites(50)
		load.audit(p)
	})
}

// commitCutter stands between the service and PostgreSQL, and breaks a connection when it is told to.
type commitCutter struct {
	before, after atomic.Int64 // how many commits to keep from arriving, and from being answered
}

func (c *commitCutter) relay(from, to net.Conn, cuts *atomic.Int64, commit []byte) {
	defer from.Close()
	defer to.Close()
	for packet := make([]byte, 1<<16); ; {
		n, err := from.Read(packet)
		if err != nil {
			return
		}
		left := cuts.Load()
		wantsCut := left > 0 && bytes.Contains(packet[:n], commit)
		if wantsCut && cuts.CompareAndSwap(left, left-1) {
			return
		}
		if _, err := to.Write(packet[:n]); err != nil {
			return
		}
	}
}

// inFrontOf puts the cutter in front of a database, and returns the way through it.
func (c *commitCutter) inFrontOf(t *testing.T, location string) string {
	address, err := url.Parse(location)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func(database string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := new(net.Dialer).DialContext(t.Context(), "tcp", database)
			if err != nil {
				_ = client.Close()
				continue
			}
			go c.relay(client, server, &c.before, []byte("COMMIT"))
			go c.relay(server, client, &c.after, []byte("C\x00\x00\x00\x0bCOMMIT"))
		}
	}(address.Host)
	// Without prepared statements, each commit can be seen in the stream.
	address.Host = listener.Addr().String()
	address.RawQuery = "sslmode=disable&default_query_exec_mode=cache_describe"
	return address.String()
}

func TestConnectionCutDuringACommitLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	var line commitCutter
	p := program{t, line.inFrontOf(t, dbtest.Postgres(t))}
	load := startTraffic(t, p.serve(p.fullKey(), "--sandbox"))
	for range *crashes {
		line.before.Store(5)
		line.after.Store(5)
		eventually(t, func() bool { return line.before.Load()+line.after.Load() == 0 })
		load.awaitWrites(30)
	}
	load.audit(p)
	require.Positive(t, load.retries)
}

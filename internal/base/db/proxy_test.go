package db_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

// router picks the server connection for a client's next transaction, given its first message.
type router func(first []byte) *pgproto3.Frontend

// startProxy stands in for a pooler, and returns its URL. It runs one transaction at a time.
func startProxy(t *testing.T, newClient func() router) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	var turn sync.Mutex
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			route := newClient()
			go func() {
				defer conn.Close()
				_ = serveClient(pgproto3.NewBackend(conn, conn), route, &turn) // it ends when the client leaves
			}()
		}
	}()
	return "postgres://proxy@" + listener.Addr().String() + "/books?sslmode=disable&default_query_exec_mode=simple_protocol"
}

func serveClient(client *pgproto3.Backend, route router, turn *sync.Mutex) error {
	if _, err := client.ReceiveStartupMessage(); err != nil {
		return err
	}
	client.Send(&pgproto3.AuthenticationOk{})
	client.Send(&pgproto3.ParameterStatus{Name: "standard_conforming_strings", Value: "on"})
	client.Send(&pgproto3.ParameterStatus{Name: "client_encoding", Value: "UTF8"})
	client.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
	var server *pgproto3.Frontend
	for {
		if err := client.Flush(); err != nil {
			return err
		}
		message, err := client.Receive()
		if err != nil {
			return err
		}
		query, ok := message.(*pgproto3.Query)
		if !ok {
			return errors.New("the stand-in takes only simple queries")
		}
		turn.Lock()
		if server == nil {
			server = route([]byte(query.String))
		}
		idle, err := relay(query, server, client)
		turn.Unlock()
		if err != nil {
			return err
		}
		if idle {
			server = nil
		}
	}
}

// relay passes a query on and its answer back, and reports whether the transaction is over.
func relay(query *pgproto3.Query, server *pgproto3.Frontend, client *pgproto3.Backend) (idle bool, err error) {
	server.Send(query)
	if err := server.Flush(); err != nil {
		return false, err
	}
	for {
		message, err := server.Receive()
		if err != nil {
			return false, err
		}
		client.Send(message)
		if ready, ok := message.(*pgproto3.ReadyForQuery); ok {
			return ready.TxStatus == 'I', nil
		}
	}
}

func serverConnections(t *testing.T, location string, count int) chan *pgproto3.Frontend {
	servers := make(chan *pgproto3.Frontend, count)
	for range count {
		conn, err := pgconn.Connect(t.Context(), location)
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) })
		servers <- conn.Frontend()
	}
	return servers
}

func readOnly(t *testing.T, location string) string {
	address, err := url.Parse(location)
	require.NoError(t, err)
	query := address.Query()
	query.Set("default_transaction_read_only", "on")
	address.RawQuery = query.Encode()
	return address.String()
}

func requireRefused(t *testing.T, location, why string) {
	t.Helper()
	d, err := db.Open(t.Context(), location, clock.Wall{})
	if err == nil {
		require.NoError(t, d.Close())
	}
	require.ErrorContains(t, err, why)
}

func TestTransactionPoolerIsRefused(t *testing.T) {
	t.Parallel()
	location := dbtest.Postgres(t)
	for _, size := range []int{1, 2, 4} { // a pooler that reuses its last connection behaves as one of size 1
		servers := serverConnections(t, location, size)
		inTurn := func([]byte) *pgproto3.Frontend {
			server := <-servers
			servers <- server
			return server
		}
		requireRefused(t, startProxy(t, func() router { return inTurn }), "transaction mode")
	}
}

func TestReadWriteSplittingIsRefused(t *testing.T) {
	t.Parallel()
	location := dbtest.Postgres(t)
	primaries, replicas := serverConnections(t, location, 6), serverConnections(t, readOnly(t, location), 6)
	requireRefused(t, startProxy(t, func() router {
		primary, replica := <-primaries, <-replicas
		return func(first []byte) *pgproto3.Frontend {
			if bytes.HasPrefix(first, []byte("SELECT")) {
				return replica
			}
			return primary
		}
	}), "read/write splitting")
}

func TestSessionPoolerIsAccepted(t *testing.T) {
	t.Parallel()
	servers := serverConnections(t, dbtest.Postgres(t), 6)
	dbtest.Open(t, startProxy(t, func() router {
		server := <-servers
		return func([]byte) *pgproto3.Frontend { return server }
	}), clock.Wall{})
}

func TestServerThatOnlyReadsCanBeReadButNotServed(t *testing.T) {
	t.Parallel()
	location := dbtest.Postgres(t)
	dbtest.Open(t, location, clock.Wall{}, db.Books)
	replica := dbtest.Open(t, readOnly(t, location), clock.Wall{})
	require.NoError(t, replica.CheckCurrent(t.Context(), db.Books))
	require.ErrorContains(t, replica.Migrate(t.Context(), db.Books), "replica")
}

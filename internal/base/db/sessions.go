package db

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	probeConnections = 4 // a proxy that picks a server for each connection at random seldom picks the same one for all
	probeTimeout     = 30 * time.Second
)

var (
	errTransactionPooler = errors.New("connections do not keep their own session, as behind a pooler in transaction mode or statement mode. " +
		"Jobs and migrations depend on session locks: connect directly, or set the pooler to session mode")
	errSplitting = errors.New("queries reach more than one server, as behind read/write splitting. " +
		"Reads must see every commit: connect to the primary, and give a replica as --replica")
	errReadOnly = errors.New("this PostgreSQL server only reads, as a replica does: connect to the primary, and give a replica as --replica")
)

// backend is the server process that has answered a query.
type backend struct {
	PID    int64
	Server server
}

type server struct {
	StartedAt string
	ReadOnly  bool
}

// No function here is volatile, so a proxy routes this as it would any read.
const selectBackend = `SELECT pg_backend_pid(), extract(epoch FROM pg_postmaster_start_time())::text, current_setting('transaction_read_only') = 'on'`

// checkSessions refuses a proxy that does not give each connection one session of its own on one server.
// It reports whether that server only reads. It takes no lock, since behind such a proxy the lock would leak.
func checkSessions(ctx context.Context, config *pgx.ConnConfig) (readOnly bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout+config.ConnectTimeout)
	defer cancel()
	var seen [][]backend
	for range probeConnections {
		conn, err := pgx.ConnectConfig(ctx, config)
		if err != nil {
			return false, err
		}
		defer conn.Close(ctx) // they must all be open at once
		backends, err := backendsOf(ctx, conn)
		if err != nil {
			return false, fmt.Errorf("check the connection: %w", err)
		}
		seen = append(seen, backends)
	}
	return seen[0][0].Server.ReadOnly, judgeSessions(seen)
}

// backendsOf asks who answers a connection: twice outside a transaction, and once inside.
func backendsOf(ctx context.Context, conn *pgx.Conn) ([]backend, error) {
	// Some proxies share sessions until one has a setting, as all of the service's have.
	if _, err := conn.Exec(ctx, `SET zhangfang.probe = on`); err != nil {
		return nil, err
	}
	var backends []backend
	ask := func() error {
		var b backend
		// A prepared statement would fail behind a transaction pooler, with an error that explains nothing.
		err := conn.QueryRow(ctx, selectBackend, pgx.QueryExecModeSimpleProtocol).Scan(&b.PID, &b.Server.StartedAt, &b.Server.ReadOnly)
		backends = append(backends, b)
		return err
	}
	for range 2 {
		if err := ask(); err != nil {
			return nil, err
		}
	}
	err := pgx.BeginFunc(ctx, conn, func(pgx.Tx) error { return ask() })
	return backends, err
}

// judgeSessions takes the backends that answered each of several connections that were open together.
func judgeSessions(connections [][]backend) error {
	for _, backends := range connections {
		for _, b := range backends {
			if b.Server != connections[0][0].Server {
				return errSplitting
			}
		}
	}
	taken := map[int64]bool{}
	for _, backends := range connections {
		own := backends[0].PID
		if taken[own] {
			return errTransactionPooler
		}
		taken[own] = true
		for _, b := range backends {
			if b.PID != own {
				return errTransactionPooler
			}
		}
	}
	return nil
}

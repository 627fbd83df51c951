package db

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	postgresWriters = 12
	postgresReaders = 8
	postgresLocks   = 24 // one for each job that is running, and some for events and bills

	applicationName = "zhangfang "
)

// processName tells this process's connections from other instances'.
var processName = applicationName + rand.Text()[:8]

// writerSettings make commits durable whatever the server's default, and keep
// the write path on its indexes: it only ever looks rows up by key, but a plan
// cached while a table was small would go on scanning it as it grows.
// With that settled, planning each statement anew would be wasted. The lock time-out
// keeps a shared commit from waiting on one account for all its requests.
const writerSettings = `
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
	SET enable_seqscan = off;
	SET jit = off;
	SET lock_timeout = '2s';
	SET plan_cache_mode = force_generic_plan;
	SET idle_in_transaction_session_timeout = '60s'`

// Compiling a query takes longer than most of ours do.
const readerSettings = `SET jit = off`

func parsePostgres(location string) (*pgx.ConnConfig, error) {
	config, err := parseLocation(location)
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	config.RuntimeParams["application_name"] = strings.TrimSpace(processName + " " + config.RuntimeParams["application_name"])
	return config, nil
}

func (d *DB) openPostgres(ctx context.Context, location string) error {
	config, err := parsePostgres(location)
	if err != nil {
		return err
	}
	d.readOnly, err = checkSessions(ctx, config)
	if err != nil {
		return err
	}
	d.writer = d.postgresPool(*config, postgresWriters, writerSettings, citusWriterSettings)
	d.reader = d.postgresPool(*config, postgresReaders, readerSettings, citusSettings)
	d.locks = d.postgresPool(*config, postgresLocks, readerSettings, citusSettings)
	d.locks.SetMaxIdleConns(postgresLocks / 3) // most jobs are short and seldom run
	return nil
}

// postgresPool gives each connection some settings, and on Citus some more.
func (d *DB) postgresPool(config pgx.ConnConfig, size int, settings, onCitus string) *sql.DB {
	pool := stdlib.OpenDB(config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		var citus bool
		if err := conn.QueryRow(ctx, hasCitus).Scan(&citus); err != nil {
			return fmt.Errorf("look for Citus: %w", err)
		}
		script := settings
		if citus {
			d.citus.Store(true)
			script += ";" + onCitus
		}
		if _, err := conn.Exec(ctx, script); err != nil {
			return fmt.Errorf("apply the session's settings: %w", err)
		}
		return nil
	}))
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	return pool
}

// worthRetrying reports whether the same transaction may well succeed if it is run again.
func worthRetrying(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return false
	}
	const (
		serializationFailure = "40001"
		deadlock             = "40P01"
		lockTimeout          = "55P03"
		checkViolation       = "23514"
	)
	switch failure.Code {
	case serializationFailure, deadlock, lockTimeout:
		return true
	case checkViolation:
		// With no constraint named, a row found no partition: the clock jumped during the transaction.
		return failure.ConstraintName == ""
	default:
		return false
	}
}

// Package db opens SQLite or PostgreSQL and hides the few ways in which they differ.
//
// Queries are written once, in PostgreSQL's spelling of the SQL the two share.
// Three further forms are translated for SQLite: "= ANY($1)" with a slice,
// "FOR UPDATE", and the {set} table of [ExecSet]. Times are stored as UTC
// microseconds, with 0 for none, so no column needs NULL.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

// Dialect names a kind of database.
type Dialect string

// The databases that can hold the books.
const (
	SQLite   Dialect = "sqlite"
	Postgres Dialect = "postgres"
)

// DB is a pool for writing beside a pool for reading, so that neither starves the other.
// Used as a [Querier], it reads what has been committed.
type DB struct {
	dialect Dialect
	path    string // SQLite's file
	writer  *sql.DB
	reader  *sql.DB
	locks   *sql.DB // PostgreSQL's connections for Exclusively
	reports *sql.DB
	clock   clock.Clock

	readOnly   bool        // PostgreSQL took no writes when it was opened
	citus      atomic.Bool // PostgreSQL has that extension
	partitions partitionSchedule
	witness    atomic.Pointer[witness] // of SQLite's file; see DetectRollback
}

// Open connects to a database, creating the file if it is SQLite. It changes no schema: see [DB.Migrate].
func Open(ctx context.Context, location string, c clock.Clock) (*DB, error) {
	if err := CheckLocation(location); err != nil {
		return nil, fmt.Errorf("open database: %w", err)
	}
	d := &DB{dialect: DialectOf(location), clock: c}
	var err error
	if d.dialect == Postgres {
		err = d.openPostgres(ctx, location)
	} else {
		err = d.openSQLite(location)
	}
	if err != nil {
		return nil, fmt.Errorf("open database: %w", err)
	}
	// The first connection turns a new SQLite file to WAL, which two processes cannot do at once.
	if err := d.Exclusively(ctx, SchemaLock, func() error { return d.writer.PingContext(ctx) }); err != nil {
		return nil, errors.Join(fmt.Errorf("open database: %w", err), d.Close())
	}
	return d, nil
}

// Close waits for running queries and disconnects.
func (d *DB) Close() error {
	var err error
	for _, pool := range []*sql.DB{d.reader, d.writer, d.locks, d.reports} {
		if pool != nil {
			err = errors.Join(err, pool.Close())
		}
	}
	if w := d.witness.Swap(nil); w != nil {
		err = errors.Join(err, w.file.Close())
	}
	return err
}

// Ping reports whether the database answers.
func (d *DB) Ping(ctx context.Context) error { return d.reader.PingContext(ctx) }

// Dialect says which database this is.
func (d *DB) Dialect() Dialect { return d.dialect }

// Clock is the clock that stamps this database's records.
func (d *DB) Clock() clock.Clock { return d.clock }

// Pool returns the writing pool, for libraries that bring their own SQL.
func (d *DB) Pool() *sql.DB { return d.writer }

func (d *DB) session() session {
	if d.dialect == SQLite {
		return session{preparedReader{direct{d.reader}, d.reader}, d.dialect}
	}
	return session{direct{d.reader}, d.dialect}
}

package db

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
)

const reportReaders = 4

// Reports is a pool for long reads, which then keep neither writes nor the API's own reads waiting.
// On a replica, it may lag a little.
type Reports struct {
	pool    *sql.DB
	dialect Dialect
}

func (r Reports) session() session { return session{direct{r.pool}, r.dialect} }

// OpenReports opens the pool on the database itself, given its location again, or on a replica of it. It closes with d.
func (d *DB) OpenReports(ctx context.Context, location string) (Reports, error) {
	otherFile := d.dialect == SQLite && location != d.path
	switch {
	case DialectOf(location) != d.dialect, otherFile:
		return Reports{}, errors.New("a replica must be a PostgreSQL database, and so must the database")
	case d.dialect == Postgres:
		config, err := parsePostgres(location)
		if err != nil {
			return Reports{}, err
		}
		d.reports = d.postgresPool(*config, reportReaders, readerSettings, citusSettings)
	default:
		d.reports = sqliteReaderPool(location, reportReaders)
	}
	reports := Reports{d.reports, d.dialect}
	if err := d.checkSameBooks(ctx, reports); err != nil {
		return reports, fmt.Errorf("the replica is no copy of the database: %w", err)
	}
	return reports, nil
}

// checkSameBooks refuses a replica of other books. One that is down passes, since it must not keep the service from starting.
func (d *DB) checkSameBooks(ctx context.Context, replica Reports) error {
	const identity = `SELECT secret FROM installation`
	theirs, err := One[[]byte](ctx, replica, identity)
	if Unavailable(err) {
		return nil
	}
	if err != nil {
		return err
	}
	ours, err := One[[]byte](ctx, d, identity)
	if err != nil {
		return err
	}
	if !bytes.Equal(ours, theirs) {
		return errors.New("it holds other books")
	}
	return nil
}

// Dialect says which database this is.
func (r Reports) Dialect() Dialect { return r.session().dialect }

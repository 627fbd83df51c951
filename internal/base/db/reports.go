package db

import (
	"bytes"
	"cmp"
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
	switch {
	case DialectOf(location) != d.dialect || d.dialect == SQLite && location != d.path:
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
	// A replica that is down must not keep the service from starting, but one of other books must.
	const identity = `SELECT secret FROM installation`
	theirs, err := One[[]byte](ctx, reports, identity)
	if Unavailable(err) {
		return reports, nil
	}
	ours, ourErr := One[[]byte](ctx, d, identity)
	if err = cmp.Or(err, ourErr); err == nil && !bytes.Equal(ours, theirs) {
		err = errors.New("it holds other books")
	}
	if err != nil {
		return reports, fmt.Errorf("the replica is no copy of the database: %w", err)
	}
	return reports, nil
}

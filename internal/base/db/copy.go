package db

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

// CopyFrom fills an empty PostgreSQL database from a SQLite file with the same schemas, in one
// transaction, and says how many rows that was. The file must not be in use. The jobs' history is left behind.
// handOver runs once the rows are committed, and before anyone else can open the file.
func (d *DB) CopyFrom(ctx context.Context, path string, handOver func(file *Tx) error) (rows int64, err error) {
	pool := sql.OpenDB(cachingConnector{sqliteFile(path) + "?_pragma=locking_mode(EXCLUSIVE)&_txlock=exclusive"})
	defer pool.Close()
	began := false
	err = transact(ctx, pool, nil, func(tx *sql.Tx) error {
		began = true
		file := &Tx{link: direct{tx}, dialect: SQLite}
		rows, err = d.copyFrom(ctx, file)
		if err != nil {
			return err
		}
		return handOver(file)
	})
	if !began && Unavailable(err) {
		return 0, fmt.Errorf("%s is in use: stop the service first", path)
	}
	return rows, err
}

func (d *DB) copyFrom(ctx context.Context, from *Tx) (total int64, err error) {
	// In the order in which they were made, which is one that foreign keys allow.
	tables, err := All[string](ctx, from, `SELECT name FROM sqlite_schema WHERE type = 'table'
		AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'river%' AND name NOT LIKE '%versions' ORDER BY rowid`)
	if err != nil {
		return 0, fmt.Errorf("list the tables: %w", err)
	}
	if err := d.checkEmpty(ctx, tables); err != nil {
		return 0, err
	}
	if err := d.makePartitionsFor(ctx, from); err != nil {
		return 0, err
	}
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return 0, fmt.Errorf("get a connection: %w", err)
	}
	defer conn.Close()
	err = conn.Raw(func(raw any) error {
		return pgx.BeginFunc(ctx, raw.(*stdlib.Conn).Conn(), func(to pgx.Tx) error {
			if _, err := to.Exec(ctx, `DELETE FROM `+seeded); err != nil {
				return fmt.Errorf("empty %s: %w", seeded, err)
			}
			for _, table := range tables {
				rows, err := copyTable(ctx, from, to, table)
				if err != nil {
					return fmt.Errorf("copy %s: %w", table, err)
				}
				total += rows
			}
			return nil
		})
	})
	return total, err
}

// seeded is the one table that the migrations put a row in.
const seeded = "event_readers"

func (d *DB) checkEmpty(ctx context.Context, tables []string) error {
	for _, table := range tables {
		used, err := One[bool](ctx, d, `SELECT EXISTS (SELECT FROM `+pgx.Identifier{table}.Sanitize()+`)`)
		if err != nil {
			return fmt.Errorf("look for rows in %s: %w", table, err)
		}
		if used && table != seeded {
			return fmt.Errorf("the PostgreSQL database is not empty: it has rows in %s", table)
		}
	}
	return nil
}

// makePartitionsFor makes a partition for every month from the file's first transaction to its last.
func (d *DB) makePartitionsFor(ctx context.Context, from *Tx) error {
	type period struct{ First, Last time.Time }
	span, err := One[period](ctx, from, `SELECT MIN(created_at) AS first, MAX(created_at) AS last FROM transactions`)
	if err != nil {
		return fmt.Errorf("find the first and last transactions: %w", err)
	}
	if span.First.IsZero() {
		return nil
	}
	for month := clock.StartOfMonth(span.First); !month.After(span.Last); month = month.AddDate(0, 1, 0) {
		if err := d.Write(ctx, func(tx *Tx) error { return makePartition(ctx, tx, month) }); err != nil {
			return err
		}
	}
	return nil
}

type storedColumn struct {
	Name, Type string
	Serial     bool // the database gives out its values
}

func copyTable(ctx context.Context, from *Tx, to pgx.Tx, table string) (copied int64, err error) {
	found, _ := to.Query(ctx, `SELECT attname::text, atttypid::regtype::text, attidentity <> '' FROM pg_attribute
		WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, table)
	columns, err := pgx.CollectRows(found, pgx.RowToStructByPos[storedColumn])
	if err != nil {
		return 0, fmt.Errorf("list the columns: %w", err)
	}
	names, quoted := make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		names[i], quoted[i] = c.Name, pgx.Identifier{c.Name}.Sanitize()
	}
	selectAll := "SELECT " + strings.Join(quoted, ", ") + " FROM " + pgx.Identifier{table}.Sanitize()
	err = from.link.query(ctx, selectAll, nil, func(_ []string, rows resultRows) error {
		copied, err = to.CopyFrom(ctx, pgx.Identifier{table}, names, pgx.CopyFromFunc(func() ([]any, error) {
			if !rows.Next() {
				return nil, nil
			}
			return scanStored(rows, columns)
		}))
		return err
	})
	if err != nil {
		return 0, err
	}
	serial := slices.IndexFunc(columns, func(c storedColumn) bool { return c.Serial })
	if serial < 0 {
		return copied, nil
	}
	return copied, copyCounter(ctx, from, to, table, names[serial])
}

// scanStored reads a row of SQLite's as PostgreSQL's types.
func scanStored(rows resultRows, columns []storedColumn) ([]any, error) {
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	if err := rows.Scan(targets...); err != nil {
		return nil, fmt.Errorf("read a row: %w", err)
	}
	for i, c := range columns {
		switch c.Type {
		case "boolean":
			values[i] = values[i] == int64(1) || values[i] == true
		case "bytea":
			bytes, _ := values[i].([]byte)
			values[i] = append([]byte{}, bytes...) // a nil slice would be NULL
		}
	}
	return values, nil
}

// copyCounter makes a serial column go on from the highest id that was ever given out, even if that row is gone.
func copyCounter(ctx context.Context, from *Tx, to pgx.Tx, table, column string) error {
	const selectLast = `SELECT MAX(
		COALESCE((SELECT MAX(%s) FROM %s), 0),
		COALESCE((SELECT seq FROM sqlite_sequence WHERE name = $1), 0))`
	query := fmt.Sprintf(selectLast, pgx.Identifier{column}.Sanitize(), pgx.Identifier{table}.Sanitize())
	last, err := One[int64](ctx, from, query, table)
	if err != nil {
		return fmt.Errorf("read the last id: %w", err)
	}
	if _, err := to.Exec(ctx, `SELECT setval(pg_get_serial_sequence($1, $2), $3, false)`, table, column, last+1); err != nil {
		return fmt.Errorf("set the next id: %w", err)
	}
	return nil
}

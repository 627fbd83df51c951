package db

import (
	"cmp"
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
	pool := sql.OpenDB(preparing{sqliteFile(path) + "?_pragma=locking_mode(EXCLUSIVE)&_txlock=exclusive"})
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
		return 0, err
	}
	if err := d.makeRoomFor(ctx, from, tables); err != nil {
		return 0, err
	}
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	err = conn.Raw(func(raw any) error {
		return pgx.BeginFunc(ctx, raw.(*stdlib.Conn).Conn(), func(to pgx.Tx) error {
			if _, err := to.Exec(ctx, `DELETE FROM `+seeded); err != nil {
				return err
			}
			for _, table := range tables {
				rows, err := copyTable(ctx, from, to, table)
				if total += rows; err != nil {
					return fmt.Errorf("copy %s: %w", table, err)
				}
			}
			return nil
		})
	})
	return total, err
}

// seeded is the one table that the migrations put a row in.
const seeded = "event_readers"

func (d *DB) makeRoomFor(ctx context.Context, from *Tx, tables []string) error {
	for _, table := range tables {
		used, err := One[bool](ctx, d, `SELECT EXISTS (SELECT FROM `+pgx.Identifier{table}.Sanitize()+`)`)
		if err != nil || used && table != seeded {
			return cmp.Or(err, fmt.Errorf("the PostgreSQL database is not empty: it has rows in %s", table))
		}
	}
	span, err := One[struct{ First, Last time.Time }](ctx, from, `SELECT MIN(created_at) AS first, MAX(created_at) AS last FROM transactions`)
	for month := clock.StartOfMonth(span.First); err == nil && !span.First.IsZero() && !month.After(span.Last); month = month.AddDate(0, 1, 0) {
		err = d.Write(ctx, func(tx *Tx) error { return makePartition(ctx, tx, month) })
	}
	return err
}

type storedColumn struct {
	Name, Type string
	Counted    bool // the database gives out its values
}

func copyTable(ctx context.Context, from *Tx, to pgx.Tx, table string) (copied int64, err error) {
	found, _ := to.Query(ctx, `SELECT attname::text, atttypid::regtype::text, attidentity <> '' FROM pg_attribute
		WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, table)
	columns, err := pgx.CollectRows(found, pgx.RowToStructByPos[storedColumn])
	if err != nil {
		return 0, err
	}
	names, quoted := make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		names[i], quoted[i] = c.Name, pgx.Identifier{c.Name}.Sanitize()
	}
	err = from.link.query(ctx, "SELECT "+strings.Join(quoted, ", ")+" FROM "+pgx.Identifier{table}.Sanitize(), nil, func(_ []string, rows resultRows) error {
		copied, err = to.CopyFrom(ctx, pgx.Identifier{table}, names, pgx.CopyFromFunc(func() ([]any, error) {
			if !rows.Next() {
				return nil, nil
			}
			return scanStored(rows, columns)
		}))
		return err
	})
	if i := slices.IndexFunc(columns, func(c storedColumn) bool { return c.Counted }); i >= 0 && err == nil {
		err = copyCounter(ctx, from, to, table, names[i])
	}
	return copied, err
}

// scanStored reads a row of SQLite's as PostgreSQL's types.
func scanStored(rows resultRows, columns []storedColumn) ([]any, error) {
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	err := rows.Scan(targets...)
	for i, c := range columns {
		switch c.Type {
		case "boolean":
			values[i] = values[i] == int64(1) || values[i] == true
		case "bytea":
			bytes, _ := values[i].([]byte)
			values[i] = append([]byte{}, bytes...) // a nil slice would be NULL
		}
	}
	return values, err
}

// copyCounter goes on from the highest id that was ever given out, even if its row is gone.
func copyCounter(ctx context.Context, from *Tx, to pgx.Tx, table, column string) error {
	last, err := One[int64](ctx, from, fmt.Sprintf(`SELECT MAX(COALESCE((SELECT MAX(%s) FROM %s), 0), COALESCE((SELECT seq FROM sqlite_sequence WHERE name = $1), 0))`,
		pgx.Identifier{column}.Sanitize(), pgx.Identifier{table}.Sanitize()), table)
	if err == nil {
		_, err = to.Exec(ctx, `SELECT setval(pg_get_serial_sequence($1, $2), $3, false)`, table, column, last+1)
	}
	return err
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// bulkRows are made-up records that one statement writes. They fill the indexes, but make no valid books.
type bulkRows struct {
	table, prefix string
	count         int
	values        map[string]string // SQL in terms of the row's count n, by column. Other columns get their zero.
}

// scattered is SQL for twelve digits that differ for each n and come in no order, as hashes do.
const scattered = `CAST(100000000000 + n * 2654435761 % 899999999963 AS text)`

// insert writes the rows and their keys. Their ids follow firstID.
func (b bulkRows) insert(ctx context.Context, d *db.DB, firstID int64) error {
	id := fmt.Sprintf("%d + n", firstID)
	number := fmt.Sprintf("'%s' || %s || '000000000000'", b.prefix, scattered)
	keys := map[string]string{"id": id, "number": number}
	if err := insertSeries(ctx, d, "directory", b.count, keys); err != nil {
		return err
	}
	values := map[string]string{"id": id, "number": number, "application": "'shop'", "reference": "'bulk-' || n", "created_at": "1700000000000000 + n"}
	maps.Copy(values, b.values)
	return insertSeries(ctx, d, b.table, b.count, values)
}

func insertSeries(ctx context.Context, d *db.DB, table string, count int, values map[string]string) error {
	columnsOf := `SELECT name, LOWER(type) AS type FROM pragma_table_info($1)`
	if d.Dialect() == db.Postgres {
		columnsOf = `SELECT column_name::text AS name, data_type::text AS type FROM information_schema.columns WHERE table_name = $1`
	}
	columns, err := db.All[struct{ Name, Type string }](ctx, d, columnsOf, table)
	if err != nil {
		return fmt.Errorf("list the columns of %s: %w", table, err)
	}
	zeros := map[string]string{"text": "''", "bytea": "''", "boolean": "false"}
	var names, expressions []string
	for _, c := range columns {
		names = append(names, c.Name)
		expressions = append(expressions, cmp.Or(values[c.Name], zeros[c.Type], "0"))
	}
	statement := fmt.Sprintf(`WITH RECURSIVE series (n) AS (SELECT CAST(1 AS bigint) UNION ALL SELECT n + 1 FROM series WHERE n < %d)
		INSERT INTO %s (%s) SELECT %s FROM series`, count, table, strings.Join(names, ", "), strings.Join(expressions, ", "))
	err = d.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, statement)
		return err
	})
	if err != nil {
		return fmt.Errorf("fill %s: %w", table, err)
	}
	return nil
}

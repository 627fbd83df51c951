package finder

import (
	"context"
	"fmt"
	"regexp"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// namedTable is a table whose records people know by name.
type namedTable struct {
	of            Type
	table, column string
}

var namedTables = []namedTable{
	{idempotency.Leaders, "leaders", "name"},
	{idempotency.Promoters, "promoters", "name"},
	{idempotency.Campaigns, "campaigns", "title"},
	{idempotency.Runs, "reconciliations", "day"},
}

var (
	chineseRun = regexp.MustCompile(`\p{Han}+`)
	holdsBytes = map[db.Dialect]string{db.SQLite: "instr(%s, ?) > 0", db.Postgres: "%s LIKE '%%' || ? || '%%'"}
)

func (f Finder) narrowByName(filter db.Filter, column string, text pasted) db.Filter {
	if text.isKnownID {
		return filter.And(column+" = ANY(?)", text.spellings)
	}
	// Chinese has no case, so a plain comparison of bytes rules most names out, and sooner.
	run := chineseRun.FindString(text.spellings[0])
	if run != "" {
		filter = filter.And(fmt.Sprintf(holdsBytes[f.DB.Dialect()], column), run)
	}
	return filter.Containing(f.DB, column, text.spellings[0])
}

// byName finds the records whose names hold the text. It reads only an index of the names.
// The shortest come first, so that the limit never hides a name that is the text itself.
func (f Finder) byName(ctx context.Context, q Query, text pasted, t namedTable) ([]Hit, error) {
	if q.forAccounts() {
		q.Types = accountHolders
	}
	// A day is no name to search everything by: "12" would find a year of runs.
	isRun := t.of == idempotency.Runs
	if !q.wants(t.of) || (isRun && q.Types == nil) {
		return nil, nil
	}
	filter := db.Filter{}
	if !isRun {
		filter = filter.And("application = ANY(?)", q.Applications)
	}
	where, args := f.narrowByName(filter, t.column, text).Where()
	query := fmt.Sprintf(`SELECT number FROM %[1]s JOIN (SELECT id, LENGTH(%[2]s) AS size FROM %[1]s%[3]s ORDER BY 2, 1 DESC LIMIT $%[4]d) AS found
		USING (id) ORDER BY size, id DESC`, t.table, t.column, where, len(args)+1)
	numbers, err := db.All[string](ctx, f.DB, query, append(args, q.Limit)...)
	if err != nil {
		return nil, fmt.Errorf("look through the names of %s: %w", t.table, err)
	}
	hits, err := f.hitsOf(ctx, q, numbers)
	for i := range hits {
		hits[i].Exact = Same(hits[i].Name, q.Text)
	}
	return hits, err
}

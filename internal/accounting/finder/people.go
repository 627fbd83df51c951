package finder

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// personColumn is where one type of person's id is kept. An index begins with the application and this column.
type personColumn struct {
	of            Type
	table, column string
}

var personColumns = []personColumn{{Owners, "accounts", "owner"}, {Buyers, "orders", "buyer"}}

// byPersonID finds the owners and buyers that have the text as their id.
func (f Finder) byPersonID(ctx context.Context, q Query, text pasted) ([]Hit, error) {
	if q.forAccounts() {
		q.Types = accountHolders
	}
	var hits []Hit
	for _, c := range personColumns {
		for _, application := range q.Applications {
			if application == "" || !q.wants(c.of) {
				continue
			}
			ids, err := f.personIDs(ctx, q, text, c, application)
			if err != nil {
				return nil, fmt.Errorf("look for an id among the %s: %w", c.table, err)
			}
			for _, id := range ids {
				hits = append(hits, Hit{Type: c.of, Key: id, Application: application, Exact: Same(id, q.Text)})
			}
		}
	}
	return hits, nil
}

// personIDs returns the id that is the likeliest spelling or, while the text is being typed, those that begin with it.
// Each query takes one step along the index, however many rows a person has.
func (f Finder) personIDs(ctx context.Context, q Query, text pasted, c personColumn, application string) ([]string, error) {
	next := func(comparison, id string) ([]string, error) {
		query := fmt.Sprintf(`SELECT %[1]s FROM %[2]s WHERE application = $1 AND %[1]s %[3]s $2 ORDER BY %[1]s LIMIT 1`, c.column, c.table, comparison)
		return db.All[string](ctx, f.DB, query, application, id)
	}
	for _, spelling := range text.spellings {
		ids, err := next("=", spelling)
		if err != nil {
			return nil, err
		}
		for last := spelling; q.Unfinished && len(ids) < q.Limit; {
			following, err := next(">", last)
			if err != nil {
				return nil, err
			}
			if len(following) == 0 || !strings.HasPrefix(following[0], spelling) {
				break
			}
			last = following[0]
			ids = append(ids, last)
		}
		if len(ids) > 0 {
			return ids, nil
		}
	}
	return nil, nil
}

// accountHolders are what leads to an account.
var accountHolders = []Type{Owners, idempotency.Leaders, idempotency.Promoters, idempotency.Accounts}

// forAccounts reports whether only accounts are asked for. People name those by whose they are.
func (q Query) forAccounts() bool { return slices.Equal(q.Types, []Type{idempotency.Accounts}) }

var accountQueries = map[Type]string{
	Owners: `SELECT number FROM accounts WHERE owner = $1 AND application = $2 ORDER BY created_at, id LIMIT $3`,
	idempotency.Leaders: `SELECT account FROM leaders` + idempotency.ByNumber("leaders") + ` AND application = $2
		UNION ALL SELECT wallet FROM leaders` + idempotency.ByNumber("leaders") + ` AND wallet <> '' LIMIT $3`,
	idempotency.Promoters: `SELECT account FROM promoters` + idempotency.ByNumber("promoters") + ` AND application = $2 LIMIT $3`,
}

// accountsOf replaces each holder with their accounts.
func (f Finder) accountsOf(ctx context.Context, q Query, holders []Hit) ([]Hit, error) {
	var numbers []string
	exact := map[string]bool{}
	for _, holder := range holders {
		theirs, err := f.accountNumbers(ctx, holder, q.Limit)
		if err != nil {
			return nil, fmt.Errorf("list the accounts of %s: %w", holder.Key, err)
		}
		for _, number := range theirs {
			exact[number] = exact[number] || holder.Exact
		}
		numbers = append(numbers, theirs...)
	}
	accounts, err := f.hitsOf(ctx, q, numbers)
	for i := range accounts {
		accounts[i].Exact = exact[accounts[i].Key]
	}
	return accounts, err
}

func (f Finder) accountNumbers(ctx context.Context, holder Hit, limit int) ([]string, error) {
	if holder.Type == idempotency.Accounts {
		return []string{holder.Key}, nil
	}
	return db.All[string](ctx, f.DB, accountQueries[holder.Type], holder.Key, holder.Application, limit)
}

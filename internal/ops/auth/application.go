package auth

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// unnamed owns what is imported before there is a key or a name. Numbers derive from
// the application and never change, so the first key's name becomes an alias of it.
const unnamed = "default"

// Application is whose an import's records are.
type Application struct {
	Name        string // as `key create` takes it; "" if the first key is to give it one
	Application string // as records have it
	HasKey      bool   `db:"-"`
}

func checkName(field, name string) error {
	if !applicationName.MatchString(name) {
		return fault.BadField(field, "must be up to 64 letters, digits, dots, dashes and underscores")
	}
	return nil
}

// Choose returns the application with a name or, given none, the only one there is.
// While no key exists, it can be a new one: see [Application.Reserve].
func Choose(ctx context.Context, q db.Querier, name string) (Application, error) {
	known, err := candidates(ctx, q)
	if err != nil {
		return Application{}, err
	}
	names := make([]string, len(known))
	for i, a := range known {
		if names[i] = a.Name; a.Name == "" {
			names[i] = a.Application
		}
		if name != "" && (name == a.Name || name == a.Application) {
			return a, nil
		}
	}
	switch {
	case name == "" && len(known) == 0:
		return Application{Application: unnamed}, nil
	case name == "" && len(known) == 1:
		return known[0], nil
	case name == "":
		return Application{}, fmt.Errorf("there are several applications (%s): say whose records these are with --application", strings.Join(names, ", "))
	case slices.ContainsFunc(known, func(a Application) bool { return a.HasKey }): // more likely a slip than a plan, and an import is for good
		return Application{}, fmt.Errorf("no key belongs to the application %q: name one of %s, or run 'zhangfang key create %[1]s' first", name, strings.Join(names, ", "))
	}
	return Application{Name: name, Application: name}, checkName("--application", name)
}

const ofKeys = `SELECT DISTINCT COALESCE(e.name, k.application) AS name, k.application, k.revoked_at = 0 AS has_key
	FROM api_keys k LEFT JOIN early_applications e ON e.application = k.application`

// Applications lists every application that has had a key or an import, those with a key in force first, and then by age.
func Applications(ctx context.Context, q db.Querier) ([]Application, error) {
	return db.All[Application](ctx, q, `SELECT COALESCE(NULLIF(MAX(name), ''), application) AS name, application FROM (`+ofKeys+`
		UNION SELECT name, application, false FROM early_applications) a GROUP BY application ORDER BY MAX(CASE WHEN has_key THEN 1 ELSE 0 END) DESC,
		COALESCE((SELECT MIN(created_at) FROM api_keys k WHERE k.application = a.application), 0), 1`)
}

// candidates lists the applications that an import can go to: those with a key in force or, if there are none, those that have records.
func candidates(ctx context.Context, q db.Querier) ([]Application, error) {
	known, err := db.All[Application](ctx, q, ofKeys+` WHERE k.revoked_at = 0 ORDER BY 1`)
	if err != nil || len(known) > 0 {
		return known, err
	}
	return db.All[Application](ctx, q, ofKeys+` UNION SELECT name, application, false FROM early_applications ORDER BY 1`)
}

// Reserve notes that an application has records before it has a key, so that its key will reach them.
func (a Application) Reserve(ctx context.Context, d *db.DB) error {
	if a.HasKey {
		return nil
	}
	return d.Write(ctx, func(tx *db.Tx) error { return db.InsertNew(ctx, tx, "early_applications", a) })
}

// adopt returns the application of a new key, giving its name to one that waits for a name.
func adopt(ctx context.Context, tx *db.Tx, name string) (string, error) {
	if _, err := tx.Exec(ctx, `UPDATE early_applications SET name = $1 WHERE name = '' AND NOT EXISTS (SELECT 1 FROM early_applications WHERE name = $1)`, name); err != nil {
		return "", err
	}
	return db.One[string](ctx, tx, `SELECT COALESCE((SELECT application FROM early_applications WHERE name = $1), $1)`, name)
}

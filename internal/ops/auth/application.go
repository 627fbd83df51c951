package auth

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// defaultApplication owns the records that are imported without a name before any key exists. Record numbers are
// derived from the application and can never change, so the first key's name becomes an alias of this one.
const defaultApplication = "default"

// Application (接入方) is a system that calls the API and owns records. An import needs one to own what it loads.
type Application struct {
	Name        string // as `key create` takes it; "" if the first key is to give it one
	Application string // as it is stored in records
	HasKey      bool   `db:"-"`
}

func checkName(field, name string) error {
	if !applicationName.MatchString(name) {
		return fault.BadField(field, badApplication.With())
	}
	return nil
}

// ChooseApplication returns the application that has a name. If the name is empty, it returns the only application there is.
// While no key exists, the application can be a new one: see [Application.Reserve].
func ChooseApplication(ctx context.Context, q db.Querier, name string) (Application, error) {
	known, err := importTargets(ctx, q)
	if err != nil {
		return Application{}, err
	}
	if name == "" {
		return onlyApplication(known)
	}
	for _, a := range known {
		if name == a.Name || name == a.Application {
			return a, nil
		}
	}
	// Once keys exist, an unknown name is probably a typing mistake, and an import cannot be undone.
	if slices.ContainsFunc(known, func(a Application) bool { return a.HasKey }) {
		return Application{}, fmt.Errorf("no key belongs to the application %q: name one of %s, or run 'zhangfang key create %[1]s' first",
			name, joinNames(known))
	}
	if err := checkName("--application", name); err != nil {
		return Application{}, err
	}
	return Application{Name: name, Application: name}, nil
}

func onlyApplication(known []Application) (Application, error) {
	switch len(known) {
	case 0:
		return Application{Application: defaultApplication}, nil
	case 1:
		return known[0], nil
	default:
		return Application{}, fmt.Errorf("there are several applications (%s): say whose records these are with --application", joinNames(known))
	}
}

func joinNames(applications []Application) string {
	names := make([]string, len(applications))
	for i, a := range applications {
		names[i] = cmp.Or(a.Name, a.Application)
	}
	return strings.Join(names, ", ")
}

const selectKeyApplications = `SELECT DISTINCT COALESCE(e.name, k.application) AS name, k.application, k.revoked_at = 0 AS has_key
	FROM api_keys k LEFT JOIN early_applications e ON e.application = k.application`

// Applications lists every application that has had a key or an import, those with a key in force first, and then by age.
func Applications(ctx context.Context, q db.Querier) ([]Application, error) {
	all, err := db.All[Application](ctx, q, `SELECT COALESCE(NULLIF(MAX(name), ''), application) AS name, application FROM (`+selectKeyApplications+`
		UNION SELECT name, application, false FROM early_applications) a GROUP BY application ORDER BY MAX(CASE WHEN has_key THEN 1 ELSE 0 END) DESC,
		COALESCE((SELECT MIN(created_at) FROM api_keys k WHERE k.application = a.application), 0), 1`)
	if err != nil {
		return nil, fmt.Errorf("list the applications: %w", err)
	}
	return all, nil
}

// importTargets lists the applications that an import can go to: those with a key in force or, if there are none, those that have records.
func importTargets(ctx context.Context, q db.Querier) ([]Application, error) {
	withKeys, err := db.All[Application](ctx, q, selectKeyApplications+` WHERE k.revoked_at = 0 ORDER BY 1`)
	if err != nil {
		return nil, fmt.Errorf("list the applications that have a key: %w", err)
	}
	if len(withKeys) > 0 {
		return withKeys, nil
	}
	all, err := db.All[Application](ctx, q, selectKeyApplications+` UNION SELECT name, application, false FROM early_applications ORDER BY 1`)
	if err != nil {
		return nil, fmt.Errorf("list the applications that have records: %w", err)
	}
	return all, nil
}

// Reserve notes that an application has records before it has a key, so that its key will reach them.
func (a Application) Reserve(ctx context.Context, d *db.DB) error {
	if a.HasKey {
		return nil
	}
	if err := d.Write(ctx, func(tx *db.Tx) error { return db.InsertNew(ctx, tx, "early_applications", a) }); err != nil {
		return fmt.Errorf("reserve application %s: %w", a.Application, err)
	}
	return nil
}

// applicationForKey returns the application that a new key's name stands for.
// If records were imported before their application had a name, that application takes this name.
func applicationForKey(ctx context.Context, tx *db.Tx, name string) (string, error) {
	_, err := tx.Exec(ctx, `UPDATE early_applications SET name = $1
		WHERE name = '' AND NOT EXISTS (SELECT 1 FROM early_applications WHERE name = $1)`, name)
	if err != nil {
		return "", fmt.Errorf("give an imported application the name %s: %w", name, err)
	}
	application, err := db.One[string](ctx, tx, `SELECT COALESCE((SELECT application FROM early_applications WHERE name = $1), $1)`, name)
	if err != nil {
		return "", fmt.Errorf("find application %s: %w", name, err)
	}
	return application, nil
}

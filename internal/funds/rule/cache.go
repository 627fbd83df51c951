package rule

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// NextRevision counts a change to an application's rules or lists, which makes every [Cache] load them again.
// It locks the revision's row, so such changes happen one at a time.
func NextRevision(ctx context.Context, tx *db.Tx, application string) (revision int64, err error) {
	revision, err = db.One[int64](ctx, tx, `INSERT INTO rule_revisions (application, revision) VALUES ($1, 1)
		ON CONFLICT (application) DO UPDATE SET revision = rule_revisions.revision + 1 RETURNING revision`, application)
	if err != nil {
		return 0, fmt.Errorf("raise the revision of the rules of %s: %w", application, err)
	}
	return revision, nil
}

// Cache keeps each application's rules, in whatever form its load function builds, until their revision changes.
type Cache[S any] struct {
	load   func(ctx context.Context, q db.Querier, application string, since time.Time) (S, error)
	loaded sync.Map // application to cached[S]
}

type cached[S any] struct {
	revision int64
	rules    S
}

// NewCache returns an empty cache. load must read the rules that had not ended by the instant since.
// The zero S must mean that there are no rules.
func NewCache[S any](load func(ctx context.Context, q db.Querier, application string, since time.Time) (S, error)) *Cache[S] {
	return &Cache[S]{load: load}
}

// Get returns an application's current rules. Unless they have changed, it reads only one row.
func (c *Cache[S]) Get(ctx context.Context, q db.Querier, application string, now time.Time) (S, error) {
	var noRules S
	revision, err := db.One[int64](ctx, q, `SELECT revision FROM rule_revisions WHERE application = $1`, application)
	if errors.Is(err, db.ErrNoRows) {
		return noRules, nil
	}
	if err != nil {
		return noRules, fmt.Errorf("read the revision of the rules of %s: %w", application, err)
	}
	if value, ok := c.loaded.Load(application); ok {
		last := value.(cached[S])
		if last.revision == revision {
			return last.rules, nil
		}
	}
	rules, err := c.load(ctx, q, application, now)
	if err != nil {
		return noRules, fmt.Errorf("load the rules of %s: %w", application, err)
	}
	c.loaded.Store(application, cached[S]{revision: revision, rules: rules})
	return rules, nil
}

// LockShared keeps an application's rules from being added or ended until tx ends.
// Without it, a new limit could recount an owner's history and miss a write that is still under way.
func LockShared(ctx context.Context, tx *db.Tx, application string) error {
	if err := tx.LockShared(ctx, lockName(application)); err != nil {
		return fmt.Errorf("lock the rules of %s against changes: %w", application, err)
	}
	return nil
}

func lockName(application string) string { return "rules of " + application }

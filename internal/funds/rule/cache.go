package rule

import (
	"context"
	"sync"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Revise counts a change to an application's rules, and makes such changes take turns.
func Revise(ctx context.Context, tx *db.Tx, application string) (revision int64, err error) {
	return db.One[int64](ctx, tx, `INSERT INTO rule_revisions (application, revision) VALUES ($1, 1)
		ON CONFLICT (application) DO UPDATE SET revision = rule_revisions.revision + 1 RETURNING revision`, application)
}

// Cache keeps what load makes of each application's rules, until they change.
type Cache[S any] struct {
	load   func(ctx context.Context, q db.Querier, application string, since time.Time) (S, error)
	loaded sync.Map // application to cached[S]
}

type cached[S any] struct {
	revision int64
	rules    S
}

// NewCache returns a cache. load gets the instant from which rules must be known; its zero S must stand for no rules.
func NewCache[S any](load func(ctx context.Context, q db.Querier, application string, since time.Time) (S, error)) *Cache[S] {
	return &Cache[S]{load: load}
}

// Get returns an application's rules as they now stand, for the price of reading one row.
func (c *Cache[S]) Get(ctx context.Context, q db.Querier, application string, now time.Time) (rules S, err error) {
	revision, err := db.One[int64](ctx, q, `SELECT revision FROM rule_revisions WHERE application = $1`, application)
	if err != nil {
		return rules, db.OrMissing(err, nil)
	}
	if last, ok := c.loaded.Load(application); ok && last.(cached[S]).revision == revision {
		return last.(cached[S]).rules, nil
	}
	if rules, err = c.load(ctx, q, application, now); err == nil {
		c.loaded.Store(application, cached[S]{revision, rules})
	}
	return rules, err
}

// Pin keeps a rule from being added until the transaction ends, so that a new limit
// never starts counting while a write that it cannot see is still under way.
func Pin(ctx context.Context, tx *db.Tx, application string) error {
	return tx.LockShared(ctx, lockName(application))
}

func lockName(application string) string { return "rules of " + application }

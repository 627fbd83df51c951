package auth

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// CacheTTL is how long an instance trusts a key without asking the database again.
const CacheTTL = time.Second

const (
	maxUnknownLookups = 1000
	lookupTimeout     = 10 * time.Second
)

// Authenticator recognises API keys, and caches those that it has recognised.
type Authenticator struct {
	db             *db.DB
	cache          sync.Map            // a key's hash to its cachedKey; only real keys enter, so it stays small
	unknownLookups *semaphore.Weighted // limits the lookups of keys that are not in the cache
}

type cachedKey struct {
	key       Key
	checkedAt time.Time
}

// NewAuthenticator returns an authenticator for the database's keys.
func NewAuthenticator(d *db.DB) *Authenticator {
	return &Authenticator{db: d, unknownLookups: semaphore.NewWeighted(maxUnknownLookups)}
}

// Authenticate returns the key that a secret belongs to, unless it is revoked.
func (a *Authenticator) Authenticate(ctx context.Context, secret string) (Key, error) {
	hash := hashOf(secret)
	now := time.Now()
	value, known := a.cache.Load(hash)
	if known {
		cached := value.(cachedKey)
		if now.Sub(cached.checkedAt) < CacheTTL {
			return cached.key, nil
		}
	}
	// A flood of wrong keys must not queue up in front of the database. A key that was valid before still gets through.
	if !known {
		if !a.unknownLookups.TryAcquire(1) {
			return Key{}, fault.New(fault.Unavailable, "overloaded", tooManyLookups.With())
		}
		defer a.unknownLookups.Release(1)
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	key, err := db.One[Key](ctx, a.db, selectKeys+" WHERE hash = $1 AND revoked_at = 0", hash[:])
	if err != nil {
		return Key{}, db.OrMissing(fmt.Errorf("look up the key: %w", err), fault.New(fault.Unauthenticated, "invalid_key", invalidKey.With()))
	}
	a.cache.Store(hash, cachedKey{key: key, checkedAt: now})
	return key, nil
}

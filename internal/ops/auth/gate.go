package auth

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// Recheck is how long an instance trusts a key without asking the database again.
const Recheck = time.Second

const (
	maxStrangers  = 1000
	lookupTimeout = 10 * time.Second
)

// Gate recognises keys.
type Gate struct {
	db        *db.DB
	seen      sync.Map // hash to sighting; only real keys enter, so it stays small
	strangers *semaphore.Weighted
}

type sighting struct {
	key Key
	at  time.Time
}

// NewGate returns a gate that knows the database's keys.
func NewGate(d *db.DB) *Gate { return &Gate{db: d, strangers: semaphore.NewWeighted(maxStrangers)} }

// Admit returns the key that a secret belongs to, unless it is revoked.
func (g *Gate) Admit(ctx context.Context, secret string) (Key, error) {
	hash, now := hashOf(secret), time.Now()
	last, known := g.seen.Load(hash)
	if known && now.Sub(last.(sighting).at) < Recheck {
		return last.(sighting).key, nil
	}
	// A flood of wrong keys must not queue up in front of the database. One that was right before still gets through.
	if !known {
		if !g.strangers.TryAcquire(1) {
			return Key{}, fault.New(fault.Unavailable, "overloaded", "too many keys are being looked up; retry")
		}
		defer g.strangers.Release(1)
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	key, err := db.One[Key](ctx, g.db, selectKeys+" WHERE hash = $1 AND revoked_at = 0", hash[:])
	if err != nil {
		return Key{}, db.OrMissing(err, fault.New(fault.Unauthenticated, "invalid_key",
			"send a valid key as 'Authorization: Bearer KEY'; 'zhangfang key create NAME' makes one"))
	}
	g.seen.Store(hash, sighting{key, now})
	return key, nil
}

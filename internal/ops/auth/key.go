// Package auth issues API keys and recognises them. It also decides whether two actors count as one person.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// Key lets a program act for an application. The application, not the key, owns
// records and references, so a key can be replaced at any time.
type Key struct {
	ID          string    `json:"id"` // not secret: the key's second part
	Application string    `json:"application"`
	Hash        []byte    `json:"-"`
	Scopes      []Scope   `json:"scopes"`
	Maker       string    `json:"maker"`
	CreatedAt   time.Time `json:"created_at"`
	RevokedAt   time.Time `json:"revoked_at,omitzero"`
}

// Caller names the key's holder in the records that it causes.
func (k Key) Caller() idempotency.Caller {
	return idempotency.Caller{Application: k.Application, Actor: keyPrefix + k.ID}
}

var (
	selectKeys      = db.Select[Key]("api_keys")
	applicationName = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$`)
)

// hashOf hashes a key's secret. That is 130 random bits, which no one can guess, so a fast hash protects it as well as a slow one.
func hashOf(secret string) [sha256.Size]byte { return sha256.Sum256([]byte(secret)) }

// Create issues a key and returns its secret, which is not stored.
func Create(ctx context.Context, d *db.DB, actor, application string, scopes []Scope) (secret string, err error) {
	if err := checkName("name", application); err != nil {
		return "", err
	}
	for _, scope := range scopes {
		if !slices.Contains(Scopes, scope) {
			return "", fault.BadField("scope", unknownScope.With(reason.Quoted(scope), reason.Text(JoinScopes(Scopes))))
		}
	}
	if len(scopes) == 0 {
		return "", fault.BadField("scope", noScope.With())
	}
	id := strings.ToLower(rand.Text()[:8])
	secret = "zf_" + id + "_" + rand.Text()
	hash := hashOf(secret)
	err = d.Write(ctx, func(tx *db.Tx) error {
		application, err := applicationForKey(ctx, tx, application)
		if err != nil {
			return err
		}
		key := Key{ID: id, Application: application, Hash: hash[:], Scopes: scopes, Maker: actor, CreatedAt: tx.Now()}
		if err := db.Insert(ctx, tx, "api_keys", key); err != nil {
			return fmt.Errorf("insert key %s: %w", id, err)
		}
		return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "key.created", Subject: id}, nil, &key)
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// IDOf returns the id within a key. Given an id, it returns that.
func IDOf(secret string) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(secret, "zf_"), "_")
	return id
}

// Revoke ends a key permanently. Running instances refuse it within a second, when their cache expires.
func Revoke(ctx context.Context, d *db.DB, actor, id string) error {
	return d.Write(ctx, func(tx *db.Tx) error {
		before, err := db.One[Key](ctx, tx, selectKeys+" WHERE id = $1 FOR UPDATE", id)
		if err != nil {
			return db.OrMissing(fmt.Errorf("lock key %s: %w", id, err), fault.Missing("key", id))
		}
		if !before.RevokedAt.IsZero() {
			return nil
		}
		after := before
		after.RevokedAt = tx.Now()
		if _, err := tx.Exec(ctx, `UPDATE api_keys SET revoked_at = $2 WHERE id = $1`, id, after.RevokedAt); err != nil {
			return fmt.Errorf("revoke key %s: %w", id, err)
		}
		return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "key.revoked", Subject: id}, &before, &after)
	})
}

// List returns every key, oldest first, each under the name that it was made with.
func List(ctx context.Context, q db.Querier) ([]Key, error) {
	keys, err := db.All[Key](ctx, q, `SELECT k.id, COALESCE(e.name, k.application) AS application, k.hash, k.scopes, k.maker, k.created_at, k.revoked_at
		FROM api_keys k LEFT JOIN early_applications e ON e.application = k.application ORDER BY k.created_at, k.id`)
	if err != nil {
		return nil, fmt.Errorf("list the keys: %w", err)
	}
	return keys, nil
}

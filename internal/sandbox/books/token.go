package books

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

const (
	tokenLife = 2 * time.Hour
	// tokenOverlap is how long before a token expires its successor is given out.
	tokenOverlap = 5 * time.Minute
)

// Token is an access token of the mini-program.
type Token struct {
	Token     string
	ExpiresAt time.Time
}

var selectToken = db.Select[Token]("sandbox_tokens")

// FindToken returns a token, which may have expired, or [db.ErrNoRows].
func FindToken(ctx context.Context, q db.Querier, token string) (Token, error) {
	return db.One[Token](ctx, q, selectToken+` WHERE token = $1`, token)
}

// StableToken returns the token in force, or a new one if that is about to expire. Forcing a new one ends all the others.
func (tx *Tx) StableToken(ctx context.Context, force bool) (Token, error) {
	_, err := tx.Exec(ctx, `DELETE FROM sandbox_tokens WHERE $1 OR expires_at < $2`, force, tx.At.Add(-Day))
	if err != nil {
		return Token{}, fmt.Errorf("forget old tokens: %w", err)
	}
	fresh, err := db.All[Token](ctx, tx, selectToken+` WHERE expires_at > $1`, tx.At.Add(tokenOverlap))
	if err != nil {
		return Token{}, fmt.Errorf("look for a token: %w", err)
	}
	if len(fresh) > 0 {
		return fresh[0], nil
	}
	token := Token{Token: "sandbox_" + rand.Text(), ExpiresAt: tx.At.Add(tokenLife)}
	return token, db.Insert(ctx, tx.Tx, "sandbox_tokens", token)
}

package user

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// Lengths of a password, in characters.
const (
	MinPassword = 12
	maxPassword = 128
)

// digest is an argon2id hash. It keeps its costs, so that they can be raised without locking anyone out.
type digest struct {
	Passes uint32 `json:"passes"`
	KiB    uint32 `json:"kib"`
	Salt   string `json:"salt"`
	Hash   []byte `json:"hash"`
}

// blank has today's costs, OWASP's minimum for argon2id, and matches no password.
var blank = digest{Passes: 2, KiB: 19 << 10}

// hashing bounds the memory and cores that a flood of logins can take from the payments.
var hashing = make(chan struct{}, 1)

func (d digest) of(ctx context.Context, password string) ([]byte, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
		return argon2.IDKey([]byte(password), []byte(d.Salt), d.Passes, d.KiB, 1, 32), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func newDigest(ctx context.Context, password string) (d digest, err error) {
	d = blank
	d.Salt = rand.Text()
	d.Hash, err = d.of(ctx, password)
	return d, err
}

func (d digest) matches(ctx context.Context, password string) (bool, error) {
	hash, err := d.of(ctx, password)
	return err == nil && subtle.ConstantTimeCompare(hash, d.Hash) == 1, err
}

// same reports whether two digests are one. Hashing is too slow to be done under a user's lock,
// so whoever then takes the lock must see that the password was not changed meanwhile.
func (d digest) same(other digest) bool { return d.Salt == other.Salt }

// ChangePassword lets a user choose their password. It ends their sessions.
func (r *Service) ChangePassword(ctx context.Context, u User, current, chosen string) error {
	switch length := utf8.RuneCountInString(chosen); {
	case length < MinPassword || length > maxPassword:
		return fault.BadField("chosen", "must have from %d to %d characters", MinPassword, maxPassword)
	case chosen == current || strings.EqualFold(chosen, u.Name):
		return fault.BadField("chosen", "must be neither your name nor your last password")
	}
	hashed, err := newDigest(ctx, chosen)
	if err != nil {
		return err
	}
	return r.changeOwn(ctx, u, current, "user.password_changed", func(u *User) error {
		u.Password, u.Temporary = hashed, false
		return nil
	})
}

// changeOwn is change for a user who gives their password again. That is throttled as logins are, or an open browser would be a way to guess.
func (r *Service) changeOwn(ctx context.Context, u User, password, action string, fn func(*User) error) error {
	if err := r.attempt(ctx, u.Name, openSession); err != nil {
		return err
	}
	right, err := u.Password.matches(ctx, password)
	if err != nil {
		return err
	}
	return r.change(ctx, u.Actor(), u.Name, action, func(_ *db.Tx, locked *User) error {
		if !right || !locked.Password.same(u.Password) {
			return fault.Refuse("wrong_password", "that is not your password").On("password")
		}
		return fn(locked)
	})
}

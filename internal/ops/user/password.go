package user

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Lengths of a password, in characters.
const (
	MinPassword = 12
	maxPassword = 128
)

// passwordHash is an argon2id hash. It is stored with its costs, so that they can be raised without locking anyone out.
type passwordHash struct {
	Passes uint32 `json:"passes"`
	KiB    uint32 `json:"kib"`
	Salt   string `json:"salt"`
	Hash   []byte `json:"hash"`
}

// emptyHash has the costs of a new hash, which are OWASP's minimum for argon2id. It matches no password.
var emptyHash = passwordHash{Passes: 2, KiB: 19 << 10}

// hashSlots lets one password be hashed at a time, so that a flood of logins cannot take memory and cores from the payments.
var hashSlots = make(chan struct{}, 1)

// compute hashes a password with the salt and costs of h.
func (h passwordHash) compute(ctx context.Context, password string) ([]byte, error) {
	const threads, length = 1, 32
	select {
	case hashSlots <- struct{}{}:
		defer func() { <-hashSlots }()
		return argon2.IDKey([]byte(password), []byte(h.Salt), h.Passes, h.KiB, threads, length), nil
	case <-ctx.Done():
		return nil, fmt.Errorf("wait to hash a password: %w", ctx.Err())
	}
}

func hashPassword(ctx context.Context, password string) (passwordHash, error) {
	h := emptyHash
	h.Salt = rand.Text()
	hash, err := h.compute(ctx, password)
	if err != nil {
		return passwordHash{}, err
	}
	h.Hash = hash
	return h, nil
}

func (h passwordHash) matches(ctx context.Context, password string) (bool, error) {
	hash, err := h.compute(ctx, password)
	if err != nil {
		return false, err
	}
	return subtle.ConstantTimeCompare(hash, h.Hash) == 1, nil
}

// same reports whether two values are the same stored hash. Hashing is too slow to do while the user's row is locked.
// So callers check the password first, then lock the row, and use this to see that the password has not changed meanwhile.
func (h passwordHash) same(other passwordHash) bool { return h.Salt == other.Salt }

// ChangePassword lets a user choose their password. It ends their sessions.
func (s *Service) ChangePassword(ctx context.Context, u User, current, chosen string) error {
	length := utf8.RuneCountInString(chosen)
	switch {
	case length < MinPassword || length > maxPassword:
		return fault.BadField("chosen", passwordLength.With(reason.Count(MinPassword), reason.Count(maxPassword)))
	case chosen == current || strings.EqualFold(chosen, u.Name):
		return fault.BadField("chosen", passwordGuessable.With())
	}
	hashed, err := hashPassword(ctx, chosen)
	if err != nil {
		return err
	}
	return s.changeOwn(ctx, u, current, "user.password_changed", func(u *User) error {
		u.Password = hashed
		u.Temporary = false
		return nil
	})
}

// changeOwn changes a user at their own request, for which they give their password again.
// Those attempts are limited as logins are. Otherwise anyone at an open browser could guess without end.
func (s *Service) changeOwn(ctx context.Context, u User, password, action string, edit func(*User) error) error {
	if err := s.countAttempt(ctx, u.Name, openSession); err != nil {
		return err
	}
	right, err := u.Password.matches(ctx, password)
	if err != nil {
		return err
	}
	return s.change(ctx, u.Actor(), u.Name, action, func(_ *db.Tx, locked *User) error {
		if !right || !locked.Password.same(u.Password) {
			return fault.Refuse("wrong_password", passwordDiffers.With()).On("password")
		}
		return edit(locked)
	})
}

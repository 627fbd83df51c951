package user

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/netip"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// In one window, a name gets MaxAttempts from each source, and maxFromAddresses from all unknown browsers together.
const (
	MaxAttempts      = 5
	maxFromAddresses = 30
	AttemptWindow    = 15 * time.Minute
)

// A user's browser is known for BrowserLife after a login, as long as it is among the last maxBrowsers that they used.
const (
	BrowserLife = 365 * 24 * time.Hour
	maxBrowsers = 10
)

// source is where attempts come from. Each source has a count of its own, so someone else's guesses cannot use up the user's attempts.
type source struct {
	id      string
	unknown bool // it is only an address, which anyone could be at
}

// openSession is the source of a password that a user gives again while logged in.
var openSession = source{id: "session"}

// addressSource counts an IPv6 network as one address, since a subscriber has a whole /64.
func addressSource(address netip.Addr) source {
	if address.Is6() {
		return source{id: netip.PrefixFrom(address, 64).Masked().String(), unknown: true}
	}
	return source{id: address.String(), unknown: true}
}

func (s *Service) sourceOf(ctx context.Context, login Login) (source, error) {
	known, err := db.One[bool](ctx, s.DB, `SELECT EXISTS (SELECT 1 FROM known_browsers WHERE hash = $1 AND user_name = $2 AND seen_at > $3)`,
		hashToken(login.Browser), login.Name, s.Wall.Now().Add(-BrowserLife))
	if err != nil {
		return source{}, fmt.Errorf("look the browser up: %w", err)
	}
	if known {
		return source{id: fmt.Sprintf("browser %x", hashToken(login.Browser))}, nil
	}
	return addressSource(login.Address), nil
}

// countAttempt records an attempt, or refuses it if there have been too many. It runs before the password is checked,
// so that guesses made at once cannot pass the limit together.
func (s *Service) countAttempt(ctx context.Context, name string, from source) error {
	now := s.Wall.Now()
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Lock(ctx, "login "+name); err != nil {
			return fmt.Errorf("lock the login attempts: %w", err)
		}
		if _, err := tx.Exec(ctx, `DELETE FROM login_attempts WHERE since <= $1`, now.Add(-AttemptWindow)); err != nil {
			return fmt.Errorf("delete old login attempts: %w", err)
		}
		made, err := db.One[struct{ FromSource, FromAddresses int }](ctx, tx, `
			SELECT COUNT(*) FILTER (WHERE source = $2) AS from_source, COUNT(*) FILTER (WHERE unknown_browser) AS from_addresses
			FROM login_attempts WHERE name = $1`, name, from.id)
		if err != nil {
			return fmt.Errorf("count the attempts: %w", err)
		}
		guessedFromManyAddresses := from.unknown && made.FromAddresses >= maxFromAddresses
		if made.FromSource >= MaxAttempts || guessedFromManyAddresses {
			return fault.Refuse("too_many_attempts", tooManyAttempts.With(reason.Duration(AttemptWindow)))
		}
		_, err = tx.Exec(ctx, `INSERT INTO login_attempts (name, source, unknown_browser, since) VALUES ($1, $2, $3, $4)`, name, from.id, from.unknown, now)
		if err != nil {
			return fmt.Errorf("record the login attempt: %w", err)
		}
		return nil
	})
}

// rememberBrowser notes that a user has logged in from a browser, and returns the token that the browser is to keep.
// A token that we gave out before stays, so that colleagues can share a computer.
func (s *Service) rememberBrowser(ctx context.Context, tx *db.Tx, name, token string) (string, error) {
	ours, err := db.One[bool](ctx, tx, `SELECT EXISTS (SELECT 1 FROM known_browsers WHERE hash = $1)`, hashToken(token))
	if err != nil {
		return "", fmt.Errorf("look the browser up: %w", err)
	}
	if !ours {
		token = rand.Text()
	}
	hash := hashToken(token)
	_, err = tx.Exec(ctx, `DELETE FROM known_browsers WHERE user_name = $1 AND (hash = $2 OR hash NOT IN (
		SELECT hash FROM known_browsers WHERE user_name = $1 AND hash <> $2 ORDER BY seen_at DESC LIMIT $3))`, name, hash, maxBrowsers-1)
	if err != nil {
		return "", fmt.Errorf("forget the oldest browsers: %w", err)
	}
	_, err = tx.Exec(ctx, `INSERT INTO known_browsers (hash, user_name, seen_at) VALUES ($1, $2, $3)`, hash, name, s.Wall.Now())
	if err != nil {
		return "", fmt.Errorf("remember the browser: %w", err)
	}
	return token, nil
}

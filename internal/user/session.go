package user

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
)

// A name gets so many attempts in one window. A session ends after a working day, or sooner if it is left alone.
const (
	MaxAttempts   = 5
	AttemptWindow = 15 * time.Minute
	SessionLife   = 12 * time.Hour
	SessionIdle   = 2 * time.Hour
	noteEvery     = time.Minute // so that reading pages is not a write each time
)

type session struct {
	Hash      []byte
	UserName  string
	CreatedAt time.Time
	SeenAt    time.Time
}

func hashOf(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// attempt counts a guess before it is judged, so that guesses made at once cannot pass the limit together.
func (r *Registry) attempt(ctx context.Context, name string) error {
	var attempts int
	now := r.Wall.Now()
	err := r.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM login_attempts WHERE since <= $1`, now.Add(-AttemptWindow))
		if err == nil {
			attempts, err = db.One[int](ctx, tx, `INSERT INTO login_attempts AS a (name, attempts, since) VALUES ($1, 1, $2)
				ON CONFLICT (name) DO UPDATE SET attempts = a.attempts + 1 RETURNING attempts`, name, now)
		}
		return err
	})
	if err == nil && attempts > MaxAttempts {
		return fault.Refuse("too_many_attempts", "too many wrong attempts; wait %d minutes, or have an administrator reset the password", AttemptWindow/time.Minute)
	}
	return err
}

func wrongLogin() error {
	return fault.New(fault.Unauthenticated, "wrong_login", "the name, password or one-time code is wrong")
}

// LogIn starts a session, and returns its token. A refusal does not say which part was wrong, nor whether the name exists.
func (r *Registry) LogIn(ctx context.Context, name, password, code, address string) (token string, err error) {
	if name = fold(name); !validName.MatchString(name) {
		return "", wrongLogin()
	}
	if err := r.attempt(ctx, name); err != nil {
		return "", err
	}
	u, err := db.One[User](ctx, r.DB, selectUsers+" WHERE name = $1", name)
	if errors.Is(err, db.ErrNoRows) { // hashing all the same hides that
		_, err = blank.matches(ctx, password)
		return "", cmp.Or(err, wrongLogin())
	} else if err != nil {
		return "", err
	}
	right, err := u.Password.matches(ctx, password)
	if err != nil {
		return "", err
	}
	err = r.DB.Write(ctx, func(tx *db.Tx) error {
		locked, err := db.One[User](ctx, tx, selectUsers+" WHERE name = $1 FOR UPDATE", name)
		if err != nil {
			return err
		}
		change := audit.Change{Actor: u.Actor(), Action: "user.login_refused", Subject: name, Reason: "from " + address}
		step := r.stepOf(locked, code)
		token = ""
		if right && locked.Password.same(u.Password) && !locked.Disabled && (locked.OTPSecret == "" || step != 0) {
			change.Action, token = "user.logged_in", rand.Text()
			if err := r.startSession(ctx, tx, name, token, step); err != nil {
				return err
			}
		}
		return audit.Write[User](ctx, tx, change, nil, nil)
	})
	if err != nil || token == "" {
		return "", cmp.Or(err, wrongLogin())
	}
	return token, nil
}

func (r *Registry) startSession(ctx context.Context, tx *db.Tx, name, token string, step int64) error {
	now := r.Wall.Now()
	if _, err := tx.Exec(ctx, `UPDATE users SET otp_step = $2 WHERE name = $1 AND otp_secret <> ''`, name, step); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `DELETE FROM login_attempts WHERE name = $1`, name); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `DELETE FROM sessions WHERE user_name = $1 AND created_at <= $2`, name, now.Add(-SessionLife)); err != nil {
		return err
	}
	return db.Insert(ctx, tx, "sessions", session{hashOf(token), name, now, now})
}

// Recognise returns the user whose session a token belongs to.
func (r *Registry) Recognise(ctx context.Context, token string) (User, error) {
	now := r.Wall.Now()
	found, err := db.One[struct {
		User
		SeenAt time.Time
	}](ctx, r.DB, `SELECT `+db.Columns[User]("u")+`, s.seen_at FROM sessions s JOIN users u ON u.name = s.user_name
		WHERE s.hash = $1 AND s.created_at > $2 AND s.seen_at > $3`, hashOf(token), now.Add(-SessionLife), now.Add(-SessionIdle))
	if err == nil && now.Sub(found.SeenAt) >= noteEvery {
		err = r.exec(ctx, `UPDATE sessions SET seen_at = $2 WHERE hash = $1`, hashOf(token), now)
	}
	return found.User, db.OrMissing(err, fault.New(fault.Unauthenticated, "no_session", "log in first"))
}

// LogOut ends a session.
func (r *Registry) LogOut(ctx context.Context, token string) error {
	return r.exec(ctx, `DELETE FROM sessions WHERE hash = $1`, hashOf(token))
}

func (r *Registry) exec(ctx context.Context, statement string, args ...any) error {
	return r.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, statement, args...)
		return err
	})
}

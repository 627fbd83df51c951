package user

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"net/netip"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// A session ends after a working day, or sooner if it is left alone.
const (
	SessionLife = 12 * time.Hour
	SessionIdle = 2 * time.Hour
	noteEvery   = time.Minute // so that reading pages is not a write each time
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

func wrongLogin() error {
	return fault.New(fault.Unauthenticated, "wrong_login", "the name, password or one-time code is wrong")
}

// Login is what someone gives to log in, and where from.
type Login struct {
	Name, Password, Code string
	Address              netip.Addr
	Browser              string // the token that an earlier login left there, if any
}

// Tokens are what a login leaves in the browser.
type Tokens struct {
	Session string
	Browser string // outlives the session, and spares the browser others' wrong attempts
}

// LogIn starts a session. A refusal does not say which part was wrong, nor whether the name exists.
func (r *Service) LogIn(ctx context.Context, l Login) (tokens Tokens, err error) {
	name := fold(l.Name)
	if !validName.MatchString(name) {
		return Tokens{}, wrongLogin()
	}
	from, err := r.sourceOf(ctx, name, l)
	if err != nil {
		return Tokens{}, err
	}
	if err := r.attempt(ctx, name, from); err != nil {
		return Tokens{}, err
	}
	u, err := db.One[User](ctx, r.DB, selectUsers+" WHERE name = $1", name)
	if errors.Is(err, db.ErrNoRows) {
		u.Password = blank // hashing all the same hides that there is no such user
	} else if err != nil {
		return Tokens{}, err
	}
	right, err := u.Password.matches(ctx, l.Password)
	if err != nil {
		return Tokens{}, err
	}
	if u.Name == "" {
		return Tokens{}, wrongLogin()
	}
	var refusal error
	err = r.DB.Write(ctx, func(tx *db.Tx) error {
		locked, err := db.One[User](ctx, tx, selectUsers+" WHERE name = $1 FOR UPDATE", name)
		if err != nil {
			return err
		}
		var step int64
		step, refusal = r.judge(locked, right && locked.Password.same(u.Password), l.Code)
		change := audit.Change{Actor: u.Actor(), Action: "user.login_refused", Subject: name, Reason: "from " + l.Address.String()}
		if refusal == nil {
			change.Action = "user.logged_in"
			tokens, err = r.startSession(ctx, tx, name, from, l.Browser, step)
			if err != nil {
				return err
			}
		}
		return audit.Write[User](ctx, tx, change, nil, nil)
	})
	if err != nil {
		return Tokens{}, err
	}
	if refusal != nil {
		return Tokens{}, refusal
	}
	return tokens, nil
}

// judge decides a login, and returns the step of its one-time code if it needs one.
func (r *Service) judge(u User, rightPassword bool, code string) (step int64, refusal error) {
	if !rightPassword || u.Disabled {
		return 0, wrongLogin()
	}
	if u.OTPSecret == "" {
		return 0, nil
	}
	// A lost key must not turn the second factor off.
	codeSecret, err := r.Key.Open(u.Actor(), u.OTPSecret)
	if err != nil {
		return 0, fault.Refuse("codes_unreadable", "your one-time codes were set up under another secret key; have an administrator reset your login")
	}
	step = r.stepOf(codeSecret, u.OTPStep, code)
	if step == 0 {
		return 0, wrongLogin()
	}
	return step, nil
}

func (r *Service) startSession(ctx context.Context, tx *db.Tx, name string, from source, browser string, step int64) (Tokens, error) {
	now := r.Wall.Now()
	if _, err := tx.Exec(ctx, `UPDATE users SET otp_step = $2 WHERE name = $1 AND otp_secret <> ''`, name, step); err != nil {
		return Tokens{}, err
	}
	if _, err := tx.Exec(ctx, `DELETE FROM login_attempts WHERE name = $1 AND source = $2`, name, from.id); err != nil {
		return Tokens{}, err
	}
	if _, err := tx.Exec(ctx, `DELETE FROM sessions WHERE user_name = $1 AND created_at <= $2`, name, now.Add(-SessionLife)); err != nil {
		return Tokens{}, err
	}
	browser, err := r.rememberBrowser(ctx, tx, name, browser)
	if err != nil {
		return Tokens{}, err
	}
	tokens := Tokens{Session: rand.Text(), Browser: browser}
	return tokens, db.Insert(ctx, tx, "sessions", session{hashOf(tokens.Session), name, now, now})
}

// Recognise returns the user whose session a token belongs to.
func (r *Service) Recognise(ctx context.Context, token string) (User, error) {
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
func (r *Service) LogOut(ctx context.Context, token string) error {
	return r.exec(ctx, `DELETE FROM sessions WHERE hash = $1`, hashOf(token))
}

func (r *Service) exec(ctx context.Context, statement string, args ...any) error {
	return r.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, statement, args...)
		return err
	})
}

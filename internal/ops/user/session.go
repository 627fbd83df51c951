package user

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// A session ends after a working day, or sooner if it is left alone.
const (
	SessionLife = 12 * time.Hour
	SessionIdle = 2 * time.Hour

	// seenInterval is how often a session's last use is stored, so that most page views write nothing.
	seenInterval = time.Minute
)

type session struct {
	Hash      []byte
	UserName  string
	CreatedAt time.Time
	SeenAt    time.Time
}

// hashToken returns what is stored in place of a token, so that a copy of the database opens no session.
func hashToken(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

func wrongLogin() error {
	return fault.New(fault.Unauthenticated, "wrong_login", loginDiffers.With())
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
	Browser string // outlives the session; other people's wrong attempts do not lock out a browser that has it
}

// LogIn starts a session. A refusal does not say which part was wrong, nor whether the name exists.
func (s *Service) LogIn(ctx context.Context, login Login) (Tokens, error) {
	login.Name = normalName(login.Name)
	if !validName.MatchString(login.Name) {
		return Tokens{}, wrongLogin()
	}
	from, err := s.sourceOf(ctx, login)
	if err != nil {
		return Tokens{}, err
	}
	if err := s.countAttempt(ctx, login.Name, from); err != nil {
		return Tokens{}, err
	}
	u, rightPassword, err := s.checkPassword(ctx, login)
	if err != nil {
		return Tokens{}, err
	}

	// A refusal is kept apart from the transaction's error, since its audit record must be committed.
	var tokens Tokens
	var refusal error
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		locked, err := lockUser(ctx, tx, u.Name)
		if err != nil {
			return err
		}
		stillRight := rightPassword && locked.Password.same(u.Password)
		var codeStep int64
		codeStep, refusal = s.decideLogin(locked, stillRight, login.Code)
		if refusal != nil {
			return auditLogin(ctx, tx, u, "user.login_refused", login.Address)
		}
		tokens, err = s.startSession(ctx, tx, login, from, codeStep)
		if err != nil {
			return err
		}
		return auditLogin(ctx, tx, u, "user.logged_in", login.Address)
	})
	if err != nil {
		return Tokens{}, fmt.Errorf("log in: %w", err)
	}
	if refusal != nil {
		return Tokens{}, refusal
	}
	return tokens, nil
}

// checkPassword loads the user that a login names, and reports whether the password is theirs. It refuses an unknown name.
func (s *Service) checkPassword(ctx context.Context, login Login) (u User, right bool, err error) {
	u, err = db.One[User](ctx, s.DB, selectUsers+" WHERE name = $1", login.Name)
	if errors.Is(err, db.ErrNoRows) {
		// The password is hashed all the same, so that the time taken does not show that there is no such user.
		if _, err := emptyHash.matches(ctx, login.Password); err != nil {
			return User{}, false, err
		}
		return User{}, false, wrongLogin()
	}
	if err != nil {
		return User{}, false, fmt.Errorf("load the user who is logging in: %w", err)
	}
	right, err = u.Password.matches(ctx, login.Password)
	return u, right, err
}

// decideLogin accepts or refuses a login. If the user has one-time codes, it returns the time step of the code that they gave.
func (s *Service) decideLogin(u User, rightPassword bool, code string) (codeStep int64, refusal error) {
	if !rightPassword || u.Disabled {
		return 0, wrongLogin()
	}
	if u.OTPSecret == "" {
		return 0, nil
	}
	// If the secret cannot be read the login is refused: losing the secret key must not turn the second factor off.
	codeSecret, err := s.Key.Open(u.Actor(), u.OTPSecret)
	if err != nil {
		return 0, fault.Refuse("codes_unreadable", codesUnreadable.With())
	}
	codeStep = s.matchingStep(codeSecret, u.OTPStep, code)
	if codeStep == 0 {
		return 0, wrongLogin()
	}
	return codeStep, nil
}

func auditLogin(ctx context.Context, tx *db.Tx, u User, action string, address netip.Addr) error {
	change := audit.Change{Actor: u.Actor(), Action: action, Subject: u.Name, Reason: fromAddress.With(reason.Text(address.String()))}
	if err := audit.Write[User](ctx, tx, change, nil, nil); err != nil {
		return fmt.Errorf("audit the login: %w", err)
	}
	return nil
}

func (s *Service) startSession(ctx context.Context, tx *db.Tx, login Login, from source, codeStep int64) (Tokens, error) {
	now := s.Wall.Now()
	if _, err := tx.Exec(ctx, `UPDATE users SET otp_step = $2 WHERE name = $1 AND otp_secret <> ''`, login.Name, codeStep); err != nil {
		return Tokens{}, fmt.Errorf("use up the one-time code: %w", err)
	}
	if _, err := tx.Exec(ctx, `DELETE FROM login_attempts WHERE name = $1 AND source = $2`, login.Name, from.id); err != nil {
		return Tokens{}, fmt.Errorf("clear the attempts: %w", err)
	}
	if _, err := tx.Exec(ctx, `DELETE FROM sessions WHERE user_name = $1 AND created_at <= $2`, login.Name, now.Add(-SessionLife)); err != nil {
		return Tokens{}, fmt.Errorf("delete expired sessions: %w", err)
	}
	browser, err := s.rememberBrowser(ctx, tx, login.Name, login.Browser)
	if err != nil {
		return Tokens{}, err
	}
	token := rand.Text()
	row := session{Hash: hashToken(token), UserName: login.Name, CreatedAt: now, SeenAt: now}
	if err := db.Insert(ctx, tx, "sessions", row); err != nil {
		return Tokens{}, fmt.Errorf("store the session: %w", err)
	}
	return Tokens{Session: token, Browser: browser}, nil
}

// Authenticate returns the user whose session a token belongs to, and keeps the session from going idle.
func (s *Service) Authenticate(ctx context.Context, token string) (User, error) {
	type userInSession struct {
		User
		SeenAt time.Time
	}
	now := s.Wall.Now()
	found, err := db.One[userInSession](ctx, s.DB, `SELECT `+db.Columns[User]("u")+`, s.seen_at FROM sessions s JOIN users u ON u.name = s.user_name
		WHERE s.hash = $1 AND s.created_at > $2 AND s.seen_at > $3`, hashToken(token), now.Add(-SessionLife), now.Add(-SessionIdle))
	if errors.Is(err, db.ErrNoRows) {
		return User{}, fault.New(fault.Unauthenticated, "no_session", notLoggedIn.With())
	}
	if err != nil {
		return User{}, fmt.Errorf("find the session: %w", err)
	}
	if now.Sub(found.SeenAt) < seenInterval {
		return found.User, nil
	}
	if err := s.exec(ctx, `UPDATE sessions SET seen_at = $2 WHERE hash = $1`, hashToken(token), now); err != nil {
		return found.User, fmt.Errorf("note that the session is in use: %w", err)
	}
	return found.User, nil
}

// LogOut ends a session.
func (s *Service) LogOut(ctx context.Context, token string) error {
	if err := s.exec(ctx, `DELETE FROM sessions WHERE hash = $1`, hashToken(token)); err != nil {
		return fmt.Errorf("end the session: %w", err)
	}
	return nil
}

// Package user keeps the people who use the console: their roles, passwords, one-time codes and sessions.
package user

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
)

// Role (角色) says what a user may do. Each includes those before it.
type Role string

// The roles.
const (
	Viewer        Role = "viewer"        // reads
	Operator      Role = "operator"      // also runs the business, and moves no money
	Finance       Role = "finance"       // also moves money, sets prices and signs the books
	Administrator Role = "administrator" // also manages the installation
)

// Roles lists the roles, weakest first.
var Roles = []Role{Viewer, Operator, Finance, Administrator}

// Includes reports whether r may do what another role may.
func (r Role) Includes(other Role) bool {
	return slices.Index(Roles, r) >= max(slices.Index(Roles, other), 0)
}

// User (用户) is a member of staff who can log in to the console.
type User struct {
	Name      string        `json:"name"`
	Role      Role          `json:"role"`
	Disabled  bool          `json:"disabled"`
	Password  passwordHash  `json:"-"`
	Temporary bool          `json:"temporary"` // they must choose a password before anything else
	OTPSecret secret.Sealed `json:"-"`
	OTPStep   int64         `json:"-"` // the time step of the last one-time code that was used
	CreatedAt time.Time     `json:"created_at"`
}

// Actor names the user in the records that they cause.
func (u User) Actor() string { return auth.UserPrefix + u.Name }

// Service manages the users, their logins and their sessions.
type Service struct {
	DB   *db.DB
	Wall clock.Clock // sessions and codes go by real time, whatever the sandbox's clock says
	Key  *secret.Key // seals the secrets of one-time codes; needed only to log in and to set codes up
}

var (
	selectUsers = db.Select[User]("users")
	validName   = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N}._@·-]{0,63}$`)
	// Input methods offer several dots for the one (间隔号) in a name such as 买买提·艾力.
	nameDots = strings.NewReplacer("•", "·", "‧", "·", "・", "·", "･", "·")
)

// normalName returns a name as it is stored, so that names which differ only in case, outer spaces or the kind of dot are one user.
func normalName(name string) string {
	return nameDots.Replace(strings.ToLower(strings.TrimSpace(name)))
}

func checkRole(role Role) error {
	if !slices.Contains(Roles, role) {
		return fault.NotOneOf("role", Roles...)
	}
	return nil
}

func temporaryPassword() string { return strings.ToLower(rand.Text()[:16]) }

// Create adds a user, and returns a temporary password for them.
func (s *Service) Create(ctx context.Context, actor, name string, role Role) (password string, err error) {
	u := User{Name: normalName(name), Role: role, Temporary: true}
	if !validName.MatchString(u.Name) {
		return "", fault.BadField("name", badUserName.With())
	}
	if err := checkRole(role); err != nil {
		return "", err
	}
	password = temporaryPassword()
	u.Password, err = hashPassword(ctx, password)
	if err != nil {
		return "", err
	}
	if err := s.DB.Write(ctx, func(tx *db.Tx) error { return s.insert(ctx, tx, actor, u) }); err != nil {
		return "", err
	}
	return password, nil
}

func (s *Service) insert(ctx context.Context, tx *db.Tx, actor string, u User) error {
	u.CreatedAt = tx.Now()
	added, err := db.AllSet[string](ctx, tx, `INSERT INTO users (name, role, disabled, password, temporary, otp_secret, otp_step, created_at)
		SELECT * FROM {set} WHERE true ON CONFLICT DO NOTHING RETURNING name`, []User{u})
	if err != nil {
		return fmt.Errorf("insert the user: %w", err)
	}
	if len(added) == 0 {
		return fault.Refuse("user_exists", nameTaken.With(reason.Text(u.Name))).On("name")
	}
	if err := s.recordPasswordIssued(ctx, tx, actor, u); err != nil {
		return err
	}
	if err := audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "user.created", Subject: u.Name}, nil, &u); err != nil {
		return fmt.Errorf("audit the new user: %w", err)
	}
	return nil
}

// Find loads a user.
func (s *Service) Find(ctx context.Context, name string) (User, error) {
	u, err := db.One[User](ctx, s.DB, selectUsers+" WHERE name = $1", normalName(name))
	if err != nil {
		return User{}, db.OrMissing(fmt.Errorf("load the user: %w", err), fault.Missing("user", name))
	}
	return u, nil
}

func lockUser(ctx context.Context, tx *db.Tx, name string) (User, error) {
	u, err := db.One[User](ctx, tx, selectUsers+" WHERE name = $1 FOR UPDATE", normalName(name))
	if err != nil {
		return User{}, db.OrMissing(fmt.Errorf("lock the user: %w", err), fault.Missing("user", name))
	}
	return u, nil
}

// List returns every user, by name.
func (s *Service) List(ctx context.Context) ([]User, error) {
	users, err := db.All[User](ctx, s.DB, selectUsers+" ORDER BY name")
	if err != nil {
		return nil, fmt.Errorf("list the users: %w", err)
	}
	return users, nil
}

// SetAccess changes a user's role, or disables or enables them. Nobody changes their own, so an administrator cannot lock themselves out.
func (s *Service) SetAccess(ctx context.Context, actor, name string, role Role, disabled bool) error {
	return s.change(ctx, actor, name, "user.changed", func(tx *db.Tx, u *User) error {
		if u.Actor() == actor {
			return fault.Refuse("own_access", ownAccess.With())
		}
		if err := checkRole(role); err != nil {
			return err
		}
		couldApprove := u.canApprove()
		u.Role = role
		u.Disabled = disabled
		if couldApprove {
			return nil
		}
		return alertIfApprover(ctx, tx, actor, *u, accessChanged)
	})
}

// Reset gives a user a new temporary password, turns their one-time codes off, and lets them try at once.
func (s *Service) Reset(ctx context.Context, actor, name string) (password string, err error) {
	password = temporaryPassword()
	hashed, err := hashPassword(ctx, password)
	if err != nil {
		return "", err
	}
	err = s.change(ctx, actor, name, "user.reset", func(tx *db.Tx, u *User) error {
		u.Password = hashed
		u.Temporary = true
		u.OTPSecret = ""
		// The old password may have been stolen, so the browsers that logged in with it are no longer trusted.
		if _, err := tx.Exec(ctx, `DELETE FROM known_browsers WHERE user_name = $1`, u.Name); err != nil {
			return fmt.Errorf("forget the user's browsers: %w", err)
		}
		return s.recordPasswordIssued(ctx, tx, actor, *u)
	})
	if err != nil {
		return "", err
	}
	return password, nil
}

// change locks a user, lets edit change them, and saves and audits the result.
// It ends all their sessions, since those were opened with the old password or role.
func (s *Service) change(ctx context.Context, actor, name, action string, edit func(*db.Tx, *User) error) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		before, err := lockUser(ctx, tx, name)
		if err != nil {
			return err
		}
		after := before
		if err := edit(tx, &after); err != nil {
			return err
		}
		err = db.ExecSet(ctx, tx, `UPDATE users SET role = given.role, disabled = given.disabled, password = given.password, temporary = given.temporary,
			otp_secret = given.otp_secret, otp_step = given.otp_step FROM {set} WHERE users.name = given.name`, []User{after})
		if err != nil {
			return fmt.Errorf("update the user: %w", err)
		}
		if _, err := tx.Exec(ctx, `DELETE FROM sessions WHERE user_name = $1`, after.Name); err != nil {
			return fmt.Errorf("end the user's sessions: %w", err)
		}
		if _, err := tx.Exec(ctx, `DELETE FROM login_attempts WHERE name = $1`, after.Name); err != nil {
			return fmt.Errorf("clear the user's login attempts: %w", err)
		}
		if err := audit.Write(ctx, tx, audit.Change{Actor: actor, Action: action, Subject: after.Name}, &before, &after); err != nil {
			return fmt.Errorf("audit %s: %w", action, err)
		}
		return nil
	})
}

// exec runs one statement in a transaction of its own.
func (s *Service) exec(ctx context.Context, statement string, args ...any) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, statement, args...)
		return err
	})
}

// Package user keeps the people who use the console: their roles, passwords, one-time codes and sessions.
package user

import (
	"context"
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
)

// Role says what a user may do. Each includes those before it.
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

// User is a person with a login.
type User struct {
	Name      string        `json:"name"`
	Role      Role          `json:"role"`
	Disabled  bool          `json:"disabled"`
	Password  digest        `json:"-"`
	Temporary bool          `json:"temporary"` // they must choose a password before anything else
	OTPSecret secret.Sealed `json:"-"`
	OTPStep   int64         `json:"-"`
	CreatedAt time.Time     `json:"created_at"`
}

// Actor names the user in the records that they cause.
func (u User) Actor() string { return auth.UserPrefix + u.Name }

// Service holds the users.
type Service struct {
	DB   *db.DB
	Wall clock.Clock // sessions and codes go by real time, whatever the sandbox's clock says
	Key  *secret.Key // seals the secrets of one-time codes; needed only to log in and to set codes up
}

var (
	selectUsers = db.Select[User]("users")
	validName   = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N}._@-]{0,63}$`)
)

// fold makes names that differ only in case or padding the same person.
func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func checkRole(role Role) error {
	if !slices.Contains(Roles, role) {
		return fault.BadField("role", "must be one of %s", Roles)
	}
	return nil
}

func temporaryPassword() string { return strings.ToLower(rand.Text()[:16]) }

// Create adds a user, and returns a temporary password for them.
func (r *Service) Create(ctx context.Context, actor, name string, role Role) (password string, err error) {
	u := User{Name: fold(name), Role: role, Temporary: true}
	if !validName.MatchString(u.Name) {
		return "", fault.BadField("name", "must be up to 64 letters, digits and the signs . _ @ -")
	}
	if err := checkRole(role); err != nil {
		return "", err
	}
	password = temporaryPassword()
	if u.Password, err = newDigest(ctx, password); err != nil {
		return "", err
	}
	return password, r.DB.Write(ctx, func(tx *db.Tx) error {
		u.CreatedAt = tx.Now()
		added, err := db.AllSet[string](ctx, tx, `INSERT INTO users (name, role, disabled, password, temporary, otp_secret, otp_step, created_at)
			SELECT * FROM {set} WHERE true ON CONFLICT DO NOTHING RETURNING name`, []User{u})
		if err != nil {
			return err
		}
		if len(added) == 0 {
			return fault.Refuse("user_exists", "there is already a user called %s", u.Name).On("name")
		}
		if err := r.notePassword(ctx, tx, actor, u); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "user.created", Subject: u.Name}, nil, &u)
	})
}

// Find loads a user.
func (r *Service) Find(ctx context.Context, name string) (User, error) {
	u, err := db.One[User](ctx, r.DB, selectUsers+" WHERE name = $1", fold(name))
	return u, db.OrMissing(err, fault.Missing("user", name))
}

// List returns every user, by name.
func (r *Service) List(ctx context.Context) ([]User, error) {
	return db.All[User](ctx, r.DB, selectUsers+" ORDER BY name")
}

// SetAccess changes a user's role, or disables or enables them. Nobody changes their own, so an administrator cannot lock themselves out.
func (r *Service) SetAccess(ctx context.Context, actor, name string, role Role, disabled bool) error {
	return r.change(ctx, actor, name, "user.changed", func(tx *db.Tx, u *User) error {
		if u.Actor() == actor {
			return fault.Refuse("own_access", "another administrator must change your access")
		}
		if err := checkRole(role); err != nil {
			return err
		}
		couldApprove := u.canApprove()
		u.Role, u.Disabled = role, disabled
		if couldApprove {
			return nil
		}
		return announce(ctx, tx, actor, *u, "changed the access of")
	})
}

// Reset gives a user a new temporary password, turns their one-time codes off, and lets them try at once.
func (r *Service) Reset(ctx context.Context, actor, name string) (password string, err error) {
	password = temporaryPassword()
	hashed, err := newDigest(ctx, password)
	if err != nil {
		return "", err
	}
	return password, r.change(ctx, actor, name, "user.reset", func(tx *db.Tx, u *User) error {
		u.Password, u.Temporary, u.OTPSecret = hashed, true, ""
		// The old password may have been stolen, so the browsers that used it lose their standing.
		if _, err := tx.Exec(ctx, `DELETE FROM known_browsers WHERE user_name = $1`, u.Name); err != nil {
			return err
		}
		return r.notePassword(ctx, tx, actor, *u)
	})
}

// change ends all the user's sessions, since each was opened on the old terms.
func (r *Service) change(ctx context.Context, actor, name, action string, fn func(*db.Tx, *User) error) error {
	return r.DB.Write(ctx, func(tx *db.Tx) error {
		before, err := db.One[User](ctx, tx, selectUsers+" WHERE name = $1 FOR UPDATE", fold(name))
		if err != nil {
			return db.OrMissing(err, fault.Missing("user", name))
		}
		after := before
		if err := fn(tx, &after); err != nil {
			return err
		}
		if err := db.ExecSet(ctx, tx, `UPDATE users SET role = given.role, disabled = given.disabled, password = given.password, temporary = given.temporary,
			otp_secret = given.otp_secret, otp_step = given.otp_step FROM {set} WHERE users.name = given.name`, []User{after}); err != nil {
			return err
		}
		for _, statement := range []string{`DELETE FROM sessions WHERE user_name = $1`, `DELETE FROM login_attempts WHERE name = $1`} {
			if _, err := tx.Exec(ctx, statement, after.Name); err != nil {
				return err
			}
		}
		return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: action, Subject: after.Name}, &before, &after)
	})
}

package user

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

func (u User) canApprove() bool { return !u.Disabled && u.Role.Includes(Finance) }

// byAdministrator tells the console from the command line. Whoever has that holds the database, and no rule binds them.
func byAdministrator(actor string) bool { return strings.HasPrefix(actor, auth.UserPrefix) }

// notePassword records that an administrator has seen a user's password, and so could act as them. See [auth.SamePerson].
func (r *Service) notePassword(ctx context.Context, tx *db.Tx, actor string, u User) error {
	if !byAdministrator(actor) {
		return nil
	}
	if err := auth.NotePasswordIssued(ctx, tx, actor, u.Actor(), r.Wall.Now()); err != nil {
		return fmt.Errorf("note who issued the password: %w", err)
	}
	return announce(ctx, tx, actor, u, "issued a password for")
}

// announce raises an alert if an administrator's deed concerns a login that can approve movements of money.
func announce(ctx context.Context, tx *db.Tx, actor string, u User, deed string) error {
	if !byAdministrator(actor) || !u.canApprove() {
		return nil
	}
	return alert.Raise(ctx, tx, alert.Alert{
		Application: alert.Installation, Kind: alert.AccessGranted, Subject: u.Name, DedupKey: rand.Text(),
		Message: fmt.Sprintf("%s %s this user, who has the role %s and can approve movements of money. If nobody expected it, disable the user.", actor, deed, u.Role),
	})
}

package user

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

func (u User) canApprove() bool { return !u.Disabled && u.Role.Includes(Finance) }

// isConsoleUser reports whether an actor works in the console, and not on the command line.
// Whoever can use the command line can also change the database directly, so these checks would not stop them.
func isConsoleUser(actor string) bool { return strings.HasPrefix(actor, auth.UserPrefix) }

// recordPasswordIssued records that an administrator has seen a user's password, and so could act as them. See [auth.SamePerson].
func (s *Service) recordPasswordIssued(ctx context.Context, tx *db.Tx, actor string, u User) error {
	if !isConsoleUser(actor) {
		return nil
	}
	if err := auth.RecordPasswordIssued(ctx, tx, actor, u.Actor(), s.Wall.Now()); err != nil {
		return fmt.Errorf("note who issued the password: %w", err)
	}
	return alertIfApprover(ctx, tx, actor, u, passwordIssued)
}

// alertIfApprover raises an alert if an administrator has changed a login that can approve movements of money.
// The message, whatWasDone, takes the actor and the role.
func alertIfApprover(ctx context.Context, tx *db.Tx, actor string, u User, whatWasDone reason.Entry) error {
	if !isConsoleUser(actor) || !u.canApprove() {
		return nil
	}
	err := alert.Raise(ctx, tx, alert.Alert{
		Application: alert.Installation,
		Kind:        alert.AccessGranted,
		Subject:     u.Name,
		DedupKey:    rand.Text(),
		Message:     whatWasDone.With(reason.Text(actor), reason.Term(u.Role)),
	})
	if err != nil {
		return fmt.Errorf("alert that access was granted: %w", err)
	}
	return nil
}

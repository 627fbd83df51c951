package leader

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// checkInviter refuses the inviter (邀请人) of a new leader if the application has no such leader.
// A new leader has invited nobody, so no circle is possible.
func checkInviter(ctx context.Context, q db.Querier, l Leader) error {
	if l.Inviter == "" {
		return nil
	}
	_, err := Require(ctx, q, l.Application, "inviter", l.Inviter)
	return err
}

// checkChangedInviter refuses a leader's new inviter if that is nobody, the leader, or someone whom the leader brought in.
func checkChangedInviter(ctx context.Context, tx *db.Tx, l Leader) error {
	if l.Inviter == "" {
		return nil
	}
	if l.Inviter == l.Number {
		return fault.Refuse("inviter_circle", invitesThemselves.With(reason.Field("inviter"))).On("inviter")
	}
	// Two changes, each harmless alone, can close a circle without touching the same row. So they take turns.
	if err := tx.Lock(ctx, "inviters of "+l.Application); err != nil {
		return fmt.Errorf("lock the inviters of %s: %w", l.Application, err)
	}
	seen := map[string]bool{l.Number: true}
	for number := l.Inviter; number != ""; {
		if seen[number] {
			return fault.Refuse("inviter_circle", inviterCircle.With(reason.Field("inviter"), reason.Record(l.Inviter))).On("inviter")
		}
		seen[number] = true
		above, err := Require(ctx, tx, l.Application, "inviter", number)
		if err != nil {
			return err
		}
		number = above.Inviter
	}
	return nil
}

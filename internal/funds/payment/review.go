package payment

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// letGo frees a withdrawal for its channel or, if manual, for the next payment list.
func (w *Withdrawal) letGo(now time.Time) {
	w.Status, w.Reason = Created, ""
	if w.Channel != channel.Manual {
		w.NextQueryAt = now
	}
}

// decide applies a person's decision to a withdrawal, and audits it if it changed anything.
func (c *Service) decide(ctx context.Context, caller idempotency.Caller, number, action, reason string, fn func(*db.Tx, *Withdrawal) error) (Withdrawal, error) {
	return withdrawals.update(ctx, c.DB, number, func(tx *db.Tx, w *Withdrawal) error {
		if w.Application != caller.Application {
			return fault.Missing("withdrawal", number)
		}
		before := w.Header
		if err := fn(tx, w); err != nil || w.Status == before.Status {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: action, Subject: number, Reason: reason}, &before, &w.Header)
	})
}

// Approve lets a withdrawal that is in review go, unless the caller asked for it. Approving it again changes nothing.
func (c *Service) Approve(ctx context.Context, caller idempotency.Caller, number, reason string) (Withdrawal, error) {
	w, err := c.decide(ctx, caller, number, "withdrawal.approved", reason, func(tx *db.Tx, w *Withdrawal) error {
		if w.Status == Closed {
			return wrongStatus(&w.Header, "approved")
		}
		if w.Status != Review {
			return nil
		}
		own, err := askedForIt(ctx, tx, caller.Actor, w)
		if err != nil {
			return err
		}
		if own {
			return fault.Refuse("own_withdrawal", "withdrawal %s must be approved by someone other than who asked for it", w.Number).About(w.Number)
		}
		w.letGo(tx.Now())
		return c.checkOutgoing(ctx, tx, w)
	})
	if err != nil || w.Status != Created {
		return w, err
	}
	return c.followWithdrawal(ctx, w, caller.Actor)
}

// askedForIt reports whether an actor is the withdrawal's requester: the very key, or one console user and the keys
// that they made. A key from the command line is a shop's server, which asks for its customers, so any other key may approve.
func askedForIt(ctx context.Context, q db.Querier, actor string, w *Withdrawal) (bool, error) {
	if actor == w.Actor {
		return true, nil
	}
	byServer, err := db.One[bool](ctx, q, `SELECT EXISTS (SELECT 1 FROM api_keys WHERE 'key:' || id = $1 AND maker NOT LIKE $2)`, w.Actor, auth.UserPrefix+"%")
	if err != nil {
		return false, fmt.Errorf("find who made %s: %w", w.Actor, err)
	}
	if byServer {
		return false, nil
	}
	return auth.SamePerson(ctx, q, actor, w.Actor)
}

// Reject closes a withdrawal that has not been sent or listed, and frees its money.
func (c *Service) Reject(ctx context.Context, caller idempotency.Caller, number, reason string) (Withdrawal, error) {
	if err := fault.CheckReason("reason", reason); err != nil {
		return Withdrawal{}, err
	}
	return c.decide(ctx, caller, number, "withdrawal.rejected", reason, func(tx *db.Tx, w *Withdrawal) error {
		switch {
		case w.Status == Closed:
			return nil
		case !withdrawalStates.Allows(w.Status, Closed):
			return wrongStatus(&w.Header, "rejected")
		}
		return c.cancelWithdrawal(ctx, tx, w, Closed, reason, caller.Actor)
	})
}

// ManualResult is how a bank transfer ended.
type ManualResult struct {
	Status        Status `json:"status" enum:"succeeded,failed"`
	Evidence      string `json:"evidence" minLength:"1" maxLength:"1024" doc:"What shows it: the bank's receipt number, a link to the receipt, or the bank's reason for refusing." example:"电子回单 2026010700018842"`
	ChannelNumber string `json:"channel_number,omitempty" maxLength:"64" doc:"The bank's serial number."`
}

// Forgotten reports whether a withdrawal was sent so long ago that its channel no longer says how it ended.
func (w Withdrawal) Forgotten(now time.Time) bool {
	return w.Channel == channel.WeChat && (w.Status == Processing || w.Status == AwaitsPayee) && now.Sub(w.CreatedAt) > wechatMemory
}

// RecordResult ends a manual withdrawal that is on a payment list, or one that is [Withdrawal.Forgotten]. Recording the same result again changes nothing.
func (c *Service) RecordResult(ctx context.Context, caller idempotency.Caller, number string, r ManualResult) (Withdrawal, error) {
	if err := fault.CheckReason("evidence", r.Evidence); err != nil {
		return Withdrawal{}, err
	}
	return c.decide(ctx, caller, number, "withdrawal.recorded", r.Evidence, func(tx *db.Tx, w *Withdrawal) error {
		recovering, err := recovery.Paused(ctx, tx)
		// The list that it was paid from may have been lost with a restore.
		listLost := recovering && r.Status == Succeeded && (w.Status == Review || w.Status == Created)
		switch {
		case err != nil:
			return err
		case w.Status == r.Status && w.Evidence != "":
			return nil
		case w.Forgotten(tx.Now()):
		case w.Channel != channel.Manual:
			return fault.Refuse("not_manual", "%s went through %s, which alone says how it ended", w.Number, w.Channel).About(w.Number)
		case w.Status != Processing && !listLost:
			return wrongStatus(&w.Header, "recorded as "+string(r.Status))
		}
		w.Evidence = r.Evidence
		return c.applyTransfer(ctx, tx, w, channel.TransferResult{State: channel.State(r.Status), ChannelNumber: r.ChannelNumber, Reason: r.Evidence}, caller.Actor)
	})
}

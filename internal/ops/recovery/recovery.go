// Package recovery stops money from leaving while the books may be missing something. It also makes and restores SQLite backups.
//
// A restored backup does not have what was paid since it was taken, so wallets and orders seem to hold money that
// has gone. From then until a person ends the recovery, we still query the channels and accept their callbacks,
// but send them no withdrawal, refund or share.
package recovery

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// Status is where a recovery stands.
type Status string

// The statuses.
const (
	Open  Status = "open"
	Ended Status = "ended"
)

var states = db.Machine[Status]{
	Open: {Ended},
}

// Recovery (备份恢复) is the time after a restore in which outflows are paused.
type Recovery struct {
	ID        int64         `json:"-"`
	Number    string        `json:"number" example:"RC5T2W8N0DKQ7H3YB6MVC9JE1A"`
	Status    Status        `json:"status" enum:"open,ended"`
	Cause     reason.Reason `json:"cause" example:"the database is a backup"`
	LostFrom  time.Time     `json:"lost_from,omitzero" doc:"The books are whole until then. What happened from then until created_at may be missing."`
	Actor     string        `json:"actor" example:"system"`
	CreatedAt time.Time     `json:"created_at"`
	EndedBy   string        `json:"ended_by,omitempty"`
	EndedAt   time.Time     `json:"ended_at,omitzero"`
	Reason    string        `json:"reason,omitempty" doc:"Why it could be ended."`
}

// systemActor is the actor of what the service does by itself, such as beginning a recovery after it detects a restore.
const systemActor = "system"

var selectRecoveries = db.Select[Recovery]("recoveries")

// ErrPaused refuses an outflow that cannot wait for the recovery to end.
var ErrPaused = fault.Refuse("payouts_paused", payoutsPaused.With())

// BeganSince reports whether any recovery has begun since a time, so that something done since then may have been lost.
func BeganSince(ctx context.Context, q db.Querier, since time.Time) (bool, error) {
	return db.One[bool](ctx, q, `SELECT EXISTS (SELECT 1 FROM recoveries WHERE created_at >= $1)`, since)
}

// Paused reports whether money must not leave. It is true as soon as the database is not the one that
// the books name, as after a failover under a running instance, even before [DetectRestore] has run.
func Paused(ctx context.Context, q db.Querier) (bool, error) {
	paused, err := db.One[bool](ctx, q,
		`SELECT lineage NOT IN ('', `+db.Lineage(q)+`) OR EXISTS (SELECT 1 FROM recoveries WHERE status = 'open') FROM installation`)
	if err != nil {
		return false, fmt.Errorf("check whether outflows are paused: %w", err)
	}
	return paused, nil
}

// Begin starts a recovery by hand. It is for a restore that the service cannot detect, such as that of a disk's snapshot.
func Begin(ctx context.Context, d *db.DB, dir *idempotency.Directory, actor, cause string) (Recovery, error) {
	if err := fault.CheckReason("reason", cause); err != nil {
		return Recovery{}, err
	}
	var begun Recovery
	err := d.Write(ctx, func(tx *db.Tx) (err error) {
		begun, err = begin(ctx, tx, dir, actor, reason.Text(cause))
		return err
	})
	if err != nil {
		return Recovery{}, err
	}
	return begun, nil
}

func begin(ctx context.Context, tx *db.Tx, dir *idempotency.Directory, actor string, cause reason.Reason) (Recovery, error) {
	// The time is in the key, so that restoring one backup twice does not give two recoveries one number.
	identity, err := dir.Next(ctx, tx, idempotency.Recoveries, tx.Now().String())
	if err != nil {
		return Recovery{}, fmt.Errorf("number a recovery: %w", err)
	}
	lostFrom, err := lastKnownComplete(ctx, tx)
	if err != nil {
		return Recovery{}, err
	}
	r := Recovery{
		ID:        identity.ID,
		Number:    identity.Number,
		Status:    Open,
		Cause:     cause,
		LostFrom:  lostFrom,
		Actor:     actor,
		CreatedAt: tx.Now(),
	}
	if err := db.Insert(ctx, tx, "recoveries", r); err != nil {
		return Recovery{}, fmt.Errorf("insert recovery %s: %w", r.Number, err)
	}
	if err := r.raiseAlert(ctx, tx); err != nil {
		return Recovery{}, err
	}
	change := audit.Change{Actor: actor, Action: "recovery.begun", Subject: r.Number, Reason: cause}
	if err := audit.Write(ctx, tx, change, nil, &r); err != nil {
		return Recovery{}, fmt.Errorf("audit recovery %s: %w", r.Number, err)
	}
	return r, nil
}

// lastKnownComplete returns the earlier of the last event's time and the time that the database was last seen.
// Either alone can be too late: the last event after a failover under a running service,
// and the time last seen after a rollback that the service could not detect.
func lastKnownComplete(ctx context.Context, tx *db.Tx) (time.Time, error) {
	at, err := db.One[time.Time](ctx, tx, `SELECT MIN(at) FROM (
		SELECT seen_at AS at FROM installation UNION ALL SELECT created_at FROM events WHERE id = (SELECT MAX(id) FROM events)) times`)
	if err != nil {
		return time.Time{}, fmt.Errorf("find until when the books are complete: %w", err)
	}
	return at, nil
}

// raiseAlert tells operators that outflows are paused, at most once a day.
func (r Recovery) raiseAlert(ctx context.Context, tx *db.Tx) error {
	err := alert.Raise(ctx, tx, alert.Alert{
		Kind:     alert.PayoutsPaused,
		Subject:  r.Number,
		DedupKey: clock.Date(tx.Now()),
		Message:  nothingIsSent.With(r.Cause),
	})
	if err != nil {
		return fmt.Errorf("raise the alert of recovery %s: %w", r.Number, err)
	}
	return nil
}

// End lets outflows go on, unless check refuses. Ending a recovery again changes nothing.
func End(ctx context.Context, d *db.DB, actor, number, reason string, check func(*db.Tx, Recovery) error) (Recovery, error) {
	if err := fault.CheckReason("reason", reason); err != nil {
		return Recovery{}, err
	}
	var r Recovery
	err := d.Write(ctx, func(tx *db.Tx) (err error) {
		r, err = find(ctx, tx, number, " FOR UPDATE")
		if err != nil {
			return err
		}
		if r.Status == Ended {
			return nil
		}
		if err := check(tx, r); err != nil {
			return err
		}
		return r.end(ctx, tx, actor, reason)
	})
	if err != nil {
		return Recovery{}, err
	}
	return r, nil
}

// end saves a locked, open recovery as ended.
func (r *Recovery) end(ctx context.Context, tx *db.Tx, actor, why string) error {
	before := *r
	r.Status = Ended
	r.EndedBy = actor
	r.EndedAt = tx.Now()
	r.Reason = why
	if err := db.Advance(ctx, tx, "recoveries", states, Open, *r); err != nil {
		return fmt.Errorf("end recovery %s: %w", r.Number, err)
	}
	change := audit.Change{Actor: actor, Action: "recovery.ended", Subject: r.Number, Reason: reason.Text(why)}
	if err := audit.Write(ctx, tx, change, &before, r); err != nil {
		return fmt.Errorf("audit recovery %s: %w", r.Number, err)
	}
	return nil
}

// Find loads a recovery.
func Find(ctx context.Context, q db.Querier, number string) (Recovery, error) {
	return find(ctx, q, number, "")
}

// find loads a recovery. lockClause is empty, or " FOR UPDATE".
func find(ctx context.Context, q db.Querier, number, lockClause string) (Recovery, error) {
	r, err := db.One[Recovery](ctx, q, selectRecoveries+idempotency.ByNumber("recoveries")+lockClause, number)
	if errors.Is(err, db.ErrNoRows) {
		return Recovery{}, fault.Missing("recovery", number)
	}
	if err != nil {
		return Recovery{}, fmt.Errorf("load recovery %s: %w", number, err)
	}
	return r, nil
}

// Filter narrows a list of recoveries.
type Filter struct {
	Status Status `query:"status" enum:"open,ended"`
}

var listing = db.Listing[Recovery]{
	Select:   selectRecoveries,
	Time:     "created_at",
	ID:       "id",
	Position: func(r Recovery) (time.Time, int64) { return r.CreatedAt, r.ID },
}

// List lists recoveries.
func List(ctx context.Context, q db.Querier, f Filter, paging db.Paging) (db.Page[Recovery], error) {
	return listing.Page(ctx, q, db.Filter{}.If("status = ?", f.Status), paging)
}

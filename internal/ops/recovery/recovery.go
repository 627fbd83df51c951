// Package recovery keeps money from leaving while the books may be missing something.
//
// A restored backup has forgotten what was paid since it was taken, so wallets and orders seem to
// hold money that has gone. From then until a person ends the recovery, the channels are asked
// and listened to, but are sent nothing.
package recovery

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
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

// Recovery is the time after a restore in which payouts are paused.
type Recovery struct {
	ID        int64     `json:"-"`
	Number    string    `json:"number" example:"RC5T2W8N0DKQ7H3YB6MVC9JE1A"`
	Status    Status    `json:"status" enum:"open,ended"`
	Cause     string    `json:"cause" example:"the database is a backup"`
	LostFrom  time.Time `json:"lost_from,omitzero" doc:"The books are whole until then. What happened from then until created_at may be missing."`
	Actor     string    `json:"actor" example:"system"`
	CreatedAt time.Time `json:"created_at"`
	EndedBy   string    `json:"ended_by,omitempty"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	Reason    string    `json:"reason,omitempty" doc:"Why it could be ended."`
}

// systemActor begins the recoveries that the service finds a need for by itself.
const systemActor = "system"

var selectAll = db.Select[Recovery]("recoveries")

// PausedFor says why nothing is being sent.
const PausedFor = "payouts are paused until the recovery from a backup is ended"

// ErrPaused is the refusal of what cannot wait for a recovery to end.
var ErrPaused = fault.Refuse("payouts_paused", PausedFor)

// Paused reports whether money must not leave. That holds from the moment that the database is
// another than it was, as after a failover under a running instance, and not only once [DetectRestore] has run.
func Paused(ctx context.Context, q db.Querier) (bool, error) {
	return db.One[bool](ctx, q, `SELECT lineage NOT IN ('', `+db.Lineage(q)+`) OR EXISTS (SELECT 1 FROM recoveries WHERE status = 'open') FROM installation`)
}

// DetectRestore begins a recovery if the database is not the one that the books were last kept in.
func DetectRestore(ctx context.Context, d *db.DB, dir *idempotency.Directory) error {
	return d.Write(ctx, func(tx *db.Tx) error {
		lineage, err := db.One[struct{ Was, Is string }](ctx, tx, `SELECT lineage AS was, `+db.Lineage(tx)+` AS "is" FROM installation FOR UPDATE`)
		if err == nil && lineage.Was != lineage.Is && lineage.Was != "" {
			_, err = begin(ctx, tx, dir, systemActor, causeOf(lineage.Was))
		}
		if err == nil {
			_, err = tx.Exec(ctx, `UPDATE installation SET lineage = $1, seen_at = $2`, lineage.Is, tx.Now())
		}
		return err
	})
}

// seenEvery is how often a running service notes that the books are whole.
const seenEvery = 10 * time.Minute

// NeedsWatching reports whether [Watch] has something to do.
func NeedsWatching(ctx context.Context, d *db.DB) (bool, error) {
	if paused, err := Paused(ctx, d); err != nil || paused {
		return paused, err
	}
	return db.One[bool](ctx, d, `SELECT seen_at < $1 FROM installation`, d.Clock().Now().Add(-seenEvery))
}

// Begin starts a recovery, for a restore that leaves no trace, such as that of a disk's snapshot.
func Begin(ctx context.Context, d *db.DB, dir *idempotency.Directory, actor, cause string) (r Recovery, err error) {
	if err := fault.CheckReason("reason", cause); err != nil {
		return r, err
	}
	err = d.Write(ctx, func(tx *db.Tx) error {
		r, err = begin(ctx, tx, dir, actor, cause)
		return err
	})
	return r, err
}

func begin(ctx context.Context, tx *db.Tx, dir *idempotency.Directory, actor, cause string) (Recovery, error) {
	// The time is in the key, so that restoring one backup twice does not give two recoveries one number.
	identity, err := dir.Next(ctx, tx, idempotency.Recoveries, tx.Now().String())
	if err != nil {
		return Recovery{}, err
	}
	r := Recovery{ID: identity.ID, Number: identity.Number, Status: Open, Cause: cause, Actor: actor, CreatedAt: tx.Now()}
	// After a failover under a running service the last event is too new. After a rollback that leaves no trace, seen_at is.
	if r.LostFrom, err = db.One[time.Time](ctx, tx, `SELECT MIN(at) FROM (
		SELECT seen_at AS at FROM installation UNION ALL SELECT created_at FROM events WHERE id = (SELECT MAX(id) FROM events)) times`); err != nil {
		return r, err
	}
	if err := db.Insert(ctx, tx, "recoveries", r); err != nil {
		return r, err
	}
	if err := r.warn(ctx, tx); err != nil {
		return r, err
	}
	return r, audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "recovery.begun", Subject: r.Number, Reason: cause}, nil, &r)
}

func (r Recovery) warn(ctx context.Context, tx *db.Tx) error {
	return alert.Raise(ctx, tx, alert.Alert{
		Kind: alert.PayoutsPaused, Subject: r.Number, DedupKey: clock.Date(tx.Now()),
		Message: "No withdrawal, refund or share is being sent, because " + r.Cause + ". End the recovery when reconciliation has shown what was lost.",
	})
}

// Watch is Notice for what failovers does not accept, and raises each open recovery's alert once a day. It says how many are open.
func Watch(ctx context.Context, d *db.DB, dir *idempotency.Directory, failovers *Failovers) (count int, err error) {
	if err := failovers.Follow(ctx); err != nil {
		return 0, err
	}
	if err := DetectRestore(ctx, d, dir); err != nil {
		return 0, err
	}
	err = d.Write(ctx, func(tx *db.Tx) error {
		open, err := db.All[Recovery](ctx, tx, selectAll+` WHERE status = 'open'`)
		for count = 0; count < len(open) && err == nil; count++ {
			err = open[count].warn(ctx, tx)
		}
		return err
	})
	return count, err
}

// End lets payouts go on, unless check refuses. Ending it again changes nothing.
func End(ctx context.Context, d *db.DB, actor, number, reason string, check func(*db.Tx, Recovery) error) (after Recovery, err error) {
	if err := fault.CheckReason("reason", reason); err != nil {
		return after, err
	}
	err = d.Write(ctx, func(tx *db.Tx) error {
		before, err := find(ctx, tx, number, " FOR UPDATE")
		if after = before; err != nil || before.Status == Ended {
			return err
		}
		if err := check(tx, before); err != nil {
			return err
		}
		after.Status, after.EndedBy, after.EndedAt, after.Reason = Ended, actor, tx.Now(), reason
		if err := db.Advance(ctx, tx, "recoveries", states, Open, after); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "recovery.ended", Subject: number, Reason: reason}, &before, &after)
	})
	return after, err
}

// Find loads a recovery.
func Find(ctx context.Context, q db.Querier, number string) (Recovery, error) {
	return find(ctx, q, number, "")
}

func find(ctx context.Context, q db.Querier, number, lock string) (Recovery, error) {
	r, err := db.One[Recovery](ctx, q, selectAll+idempotency.ByNumber("recoveries")+lock, number)
	return r, db.OrMissing(err, fault.Missing("recovery", number))
}

// Filter narrows a list of recoveries.
type Filter struct {
	Status Status `query:"status" enum:"open,ended"`
}

// List lists recoveries.
func List(ctx context.Context, q db.Querier, f Filter, paging db.Paging) (db.Page[Recovery], error) {
	return db.Listing[Recovery]{
		Select: selectAll, Time: "created_at", ID: "id",
		Position: func(r Recovery) (time.Time, int64) { return r.CreatedAt, r.ID },
	}.Page(ctx, q, db.Filter{}.If("status = ?", f.Status), paging)
}

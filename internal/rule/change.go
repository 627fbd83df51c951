package rule

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
)

// maxStanding bounds the rules of one type, since every write goes through them.
const maxStanding = 5000

// Add saves a new version, unless it ties with another.
func Add[T any, P Rule[T]](ctx context.Context, d *db.DB, dir *directory.Directory, caller directory.Caller, rule T) (none directory.Written[T], err error) {
	t := typeOf[T, P]()
	key, err := dir.Key(directory.Rules+directory.Collection(t), caller, cmp.Or(P(&rule).header().Reference, rand.Text()), rule)
	if err != nil {
		return none, err
	}
	if err := P(&rule).Check(); err != nil {
		return none, err
	}
	return directory.Once(ctx, d, key, byID[T, P], func(tx *db.Tx, id int64) (T, error) {
		added := rule
		h := P(&added).header()
		if err := tx.Lock(ctx, lockName(caller.Application)); err != nil {
			return added, err
		}
		if h.Revision, err = Revise(ctx, tx, caller.Application); err != nil {
			return added, err
		}
		if err := h.stamp(caller, tx.Now()); err != nil {
			return added, err
		}
		var replaced *T
		if h.Replaces != 0 {
			if replaced, err = end[T, P](ctx, tx, caller.Application, h.Replaces, h.StartsAt); err != nil {
				return added, unknownVersion(err)
			}
			if P(replaced).Slot() != P(&added).Slot() {
				return added, fault.BadField("replaces", "names a rule of another scope; end that one instead")
			}
		}
		r := row{ID: id, Application: caller.Application, Type: t, Revision: h.Revision, Slot: P(&added).Slot(), StartsAt: h.StartsAt, EndsAt: h.EndsAt, CreatedAt: h.CreatedAt}
		if h.Version, err = nextVersion(ctx, tx, r); err != nil {
			return added, err
		}
		r.Version = h.Version
		if r.Body, err = json.Marshal(added); err != nil {
			return added, err
		}
		if err := db.Insert(ctx, tx, "rules", r); err != nil {
			return added, err
		}
		return added, audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "rule.added", Subject: t.Name(h.Version), Reason: h.Remark}, replaced, &added)
	})
}

func byID[T any, P Rule[T]](ctx context.Context, q db.Querier, id int64) (rule T, err error) {
	r, err := db.One[row](ctx, q, selectRows+` WHERE id = $1`, id)
	if err != nil {
		return rule, err
	}
	return decode[T, P](r)
}

func (h *Header) stamp(caller directory.Caller, now time.Time) error {
	if h.StartsAt.Before(now) {
		h.StartsAt = now
	}
	h.StartsAt, h.EndsAt = h.StartsAt.UTC().Truncate(time.Microsecond), h.EndsAt.UTC().Truncate(time.Microsecond)
	h.Actor, h.CreatedAt = caller.Actor, now
	if !h.EndsAt.IsZero() && !h.EndsAt.After(h.StartsAt) {
		return fault.BadField("ends_at", "must be in the future, and after starts_at")
	}
	return nil
}

func unknownVersion(err error) error {
	if missing := fault.From(err); missing != nil {
		return fault.Refuse("unknown_rule", "replaces: %s", missing.Message).On("replaces")
	}
	return err
}

// nextVersion refuses a rule that ties with another, or is one too many.
func nextVersion(ctx context.Context, tx *db.Tx, r row) (int64, error) {
	found, err := db.One[struct{ Last, Standing, Tie int64 }](ctx, tx, `
		SELECT COALESCE(MAX(version), 0) AS last,
			COUNT(*) FILTER (WHERE ends_at = 0 OR ends_at > $6) AS standing,
			COALESCE(MAX(version) FILTER (WHERE slot = $3 AND (ends_at = 0 OR ends_at > $4 AND ends_at > starts_at) AND (starts_at < $5 OR $5 = 0)), 0) AS tie
		FROM rules WHERE application = $1 AND type = $2`, r.Application, r.Type, r.Slot, r.StartsAt, r.EndsAt, r.CreatedAt)
	switch {
	case err != nil:
		return 0, err
	case found.Tie != 0:
		return 0, fault.Refuse("rule_tie", "version %d has the same scope at the same time; to change it, send \"replaces\": %[1]d", found.Tie).ByRule(r.Type.Name(found.Tie))
	case found.Standing >= maxStanding:
		return 0, fault.Refuse("too_many_rules", "there are %d such rules already; end some", maxStanding)
	}
	return found.Last + 1, nil
}

// End ends a version now, or cancels it if it has not started. Ending it again changes nothing.
func End[T any, P Rule[T]](ctx context.Context, d *db.DB, caller directory.Caller, version int64, reason string) (after T, err error) {
	err = d.Write(ctx, func(tx *db.Tx) error {
		if _, err := Revise(ctx, tx, caller.Application); err != nil {
			return err
		}
		before, err := end[T, P](ctx, tx, caller.Application, version, tx.Now())
		if err != nil {
			return err
		}
		if after, err = Find[T, P](ctx, tx, caller.Application, version); err != nil || P(&after).header().EndsAt.Equal(P(before).header().EndsAt) {
			return err
		}
		if h := P(before).header(); h.Replaces != 0 && h.StartsAt.After(tx.Now()) {
			if err := reinstate[T, P](ctx, tx, caller.Application, h); err != nil {
				return err
			}
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "rule.ended", Subject: typeOf[T, P]().Name(version), Reason: reason}, before, &after)
	})
	return after, err
}

// reinstate lets a rule go on that a cancelled one was to replace: to its own end, or until the next in its slot.
func reinstate[T any, P Rule[T]](ctx context.Context, tx *db.Tx, application string, cancelled *Header) error {
	r, err := db.One[row](ctx, tx, selectRows+` WHERE application = $1 AND type = $2 AND version = $3`, application, typeOf[T, P](), cancelled.Replaces)
	if err != nil || !r.EndsAt.Equal(cancelled.StartsAt) {
		return err
	}
	var asAdded Header
	if err := json.Unmarshal(r.Body, &asAdded); err != nil {
		return err
	}
	next, err := db.One[time.Time](ctx, tx, `SELECT COALESCE(MIN(starts_at), 0) FROM rules
		WHERE application = $1 AND type = $2 AND slot = $3 AND starts_at >= $4 AND (ends_at = 0 OR ends_at > starts_at)`, application, r.Type, r.Slot, r.EndsAt)
	if err != nil {
		return err
	}
	r.EndsAt = asAdded.EndsAt
	if !next.IsZero() && (r.EndsAt.IsZero() || next.Before(r.EndsAt)) {
		r.EndsAt = next
	}
	return db.Update(ctx, tx, "rules", r, "id")
}

// end brings a version's end forward, and returns it as it was.
func end[T any, P Rule[T]](ctx context.Context, tx *db.Tx, application string, version int64, at time.Time) (*T, error) {
	before, err := Find[T, P](ctx, tx, application, version)
	if err != nil {
		return nil, err
	}
	_, err = tx.Exec(ctx, `UPDATE rules SET ends_at = $4 WHERE application = $1 AND type = $2 AND version = $3 AND (ends_at = 0 OR ends_at > $4)`,
		application, typeOf[T, P](), version, at)
	return &before, err
}

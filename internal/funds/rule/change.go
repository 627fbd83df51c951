package rule

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// maxStanding bounds the rules of one type, since every write goes through them.
const maxStanding = 5000

// Add saves a new version, unless it ties with another.
func Add[T any, P Rule[T]](ctx context.Context, d *db.DB, dir *idempotency.Directory, caller idempotency.Caller, rule T) (none idempotency.Written[T], err error) {
	t := typeOf[T, P]()
	key, err := dir.Key(idempotency.Rules+idempotency.Collection(t), caller, cmp.Or(P(&rule).header().Reference, rand.Text()), rule)
	if err != nil {
		return none, err
	}
	if err := P(&rule).Check(); err != nil {
		return none, err
	}
	return idempotency.Once(ctx, d, key, byID[T, P], func(tx *db.Tx, id int64) (T, error) {
		return add[T, P](ctx, tx, caller, id, rule)
	})
}

func add[T any, P Rule[T]](ctx context.Context, tx *db.Tx, caller idempotency.Caller, id int64, added T) (none T, err error) {
	t, h := typeOf[T, P](), P(&added).header()
	revision, err := lockRules(ctx, tx, caller.Application)
	if err != nil {
		return none, err
	}
	if err := h.stamp(caller, tx.Now()); err != nil {
		return none, err
	}
	if completer, ok := any(&added).(Completer); ok {
		if err := completer.Complete(ctx, tx, caller.Application); err != nil {
			return none, err
		}
	}
	var replaced *T
	if h.Replaces != 0 {
		found, err := Find[T, P](ctx, tx, caller.Application, h.Replaces)
		if err != nil {
			return none, unknownVersion(err)
		}
		if P(&found).Slot() != P(&added).Slot() {
			return none, fault.BadField("replaces", "names a rule of another scope; end that one instead")
		}
		replaced = &found
	}
	if h.Version, err = nextVersion(ctx, tx, caller.Application, t, h); err != nil {
		return none, err
	}
	r := row{ID: id, Application: caller.Application, Type: t, Revision: revision, Slot: P(&added).Slot(), EndsAt: h.EndsAt, CreatedAt: h.CreatedAt}
	r.plan = plan{Version: h.Version, Replaces: h.Replaces, StartsAt: h.StartsAt, OwnEnd: h.EndsAt}
	if r.Body, err = json.Marshal(added); err != nil {
		return none, fmt.Errorf("encode %s: %w", t, err)
	}
	if err := insert(ctx, tx, r); err != nil {
		return none, err
	}
	if added, err = byID[T, P](ctx, tx, id); err != nil {
		return none, err
	}
	return added, audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "rule.added", Subject: t.Name(r.Version), Reason: h.Remark}, replaced, &added)
}

// insert fits a new version in among those of its slot.
func insert(ctx context.Context, tx *db.Tx, r row) error {
	s, err := loadSlot(ctx, tx, r.Application, r.Type, r.Slot)
	if err != nil {
		return err
	}
	placed, tie := s.timeline().admit(r.plan, r.CreatedAt)
	if tie != 0 {
		return fault.Refuse("rule_tie", "version %d has the same scope at the same time; to change it, send \"replaces\": %[1]d", tie).ByRule(r.Type.Name(tie))
	}
	r.plan = placed
	if err := db.Insert(ctx, tx, "rules", r); err != nil {
		return fmt.Errorf("save %s: %w", r.Type.Name(r.Version), err)
	}
	return append(s, r).reschedule(ctx, tx, r.Revision)
}

func byID[T any, P Rule[T]](ctx context.Context, q db.Querier, id int64) (rule T, err error) {
	r, err := db.One[row](ctx, q, selectRows+` WHERE id = $1`, id)
	if err != nil {
		return rule, err
	}
	return decode[T, P](r)
}

func (h *Header) stamp(caller idempotency.Caller, now time.Time) error {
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

// nextVersion refuses a rule that is one too many. One that it replaces at once does not count.
func nextVersion(ctx context.Context, tx *db.Tx, application string, t Type, h *Header) (int64, error) {
	var leaving int64
	if h.StartsAt.Equal(h.CreatedAt) {
		leaving = h.Replaces
	}
	found, err := db.One[struct{ Last, Standing int64 }](ctx, tx, `
		SELECT COALESCE(MAX(version), 0) AS last, COUNT(*) FILTER (WHERE (ends_at = 0 OR ends_at > $3) AND version <> $4) AS standing
		FROM rules WHERE application = $1 AND type = $2`, application, t, h.CreatedAt, leaving)
	if err != nil {
		return 0, fmt.Errorf("count the versions of %s: %w", t, err)
	}
	if found.Standing >= maxStanding {
		return 0, fault.Refuse("too_many_rules", "there are %d such rules already; end some", maxStanding)
	}
	return found.Last + 1, nil
}

// End ends a version now, or cancels it if it has not started. What a cancelled or a
// temporary version replaced goes on. Ending it again changes nothing.
func End[T any, P Rule[T]](ctx context.Context, d *db.DB, caller idempotency.Caller, version int64, reason string) (after T, err error) {
	t := typeOf[T, P]()
	err = d.Write(ctx, func(tx *db.Tx) error {
		revision, err := lockRules(ctx, tx, caller.Application)
		if err != nil {
			return err
		}
		before, err := Find[T, P](ctx, tx, caller.Application, version)
		if err != nil {
			return err
		}
		s, err := loadSlot(ctx, tx, caller.Application, t, P(&before).Slot())
		if err != nil {
			return err
		}
		if !s.timeline().lives[version].end.After(tx.Now()) {
			after = before
			return nil
		}
		ended := &s[slices.IndexFunc(s, func(r row) bool { return r.Version == version })]
		ended.EndedAt = tx.Now()
		if err := ended.save(ctx, tx); err != nil {
			return err
		}
		if err := s.reschedule(ctx, tx, revision); err != nil {
			return err
		}
		if after, err = decode[T, P](*ended); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "rule.ended", Subject: t.Name(version), Reason: reason}, &before, &after)
	})
	return after, err
}

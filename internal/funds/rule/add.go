package rule

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// maxNotEnded bounds the versions of one type that have not ended, since every write is checked against them.
const maxNotEnded = 5000

// Add saves a new version, unless it ties with another: that is, has the same scope at the same time.
func Add[T any, P Rule[T]](
	ctx context.Context, d *db.DB, dir *idempotency.Directory, caller idempotency.Caller, rule T,
) (idempotency.Written[T], error) {
	collection := idempotency.Rules + idempotency.Collection(typeOf[T, P]())
	reference := cmp.Or(P(&rule).header().Reference, rand.Text())
	// The key is made before Check fills in the defaults, so that it stands for the request as it was sent.
	key, err := dir.Key(collection, caller, reference, rule)
	if err != nil {
		return idempotency.Written[T]{}, err
	}
	if err := P(&rule).Check(); err != nil {
		return idempotency.Written[T]{}, err
	}
	return idempotency.Once(ctx, d, key, byID[T, P], func(tx *db.Tx, id int64) (T, error) {
		return add[T, P](ctx, tx, caller, id, rule)
	})
}

func add[T any, P Rule[T]](ctx context.Context, tx *db.Tx, caller idempotency.Caller, id int64, rule T) (T, error) {
	var zero T
	ruleType := typeOf[T, P]()
	header := P(&rule).header()
	revision, err := lockRules(ctx, tx, caller.Application)
	if err != nil {
		return zero, err
	}
	if err := header.fillIn(caller, tx.Now()); err != nil {
		return zero, err
	}
	if completer, ok := any(&rule).(Completer); ok {
		if err := completer.Complete(ctx, tx, caller.Application); err != nil {
			return zero, err
		}
	}
	replaced, err := findReplaced[T, P](ctx, tx, caller.Application, &rule)
	if err != nil {
		return zero, err
	}
	header.Version, err = nextVersion(ctx, tx, caller.Application, ruleType, header)
	if err != nil {
		return zero, err
	}

	body, err := json.Marshal(rule)
	if err != nil {
		return zero, fmt.Errorf("encode %s: %w", ruleType, err)
	}
	err = insert(ctx, tx, row{
		ID:          id,
		Application: caller.Application,
		Type:        ruleType,
		Revision:    revision,
		Slot:        P(&rule).Slot(),
		Body:        body,
		EndsAt:      header.EndsAt,
		CreatedAt:   header.CreatedAt,
		plan:        plan{Version: header.Version, Replaces: header.Replaces, StartsAt: header.StartsAt, OwnEnd: header.EndsAt},
	})
	if err != nil {
		return zero, err
	}

	// Other versions may have given it an earlier end, or pauses.
	saved, err := byID[T, P](ctx, tx, id)
	if err != nil {
		return zero, err
	}
	change := audit.Change{Actor: caller.Actor, Action: "rule.added", Subject: ruleType.Name(header.Version), Reason: reason.Text(header.Remark)}
	if err := audit.Write(ctx, tx, change, replaced, &saved); err != nil {
		return zero, fmt.Errorf("audit %s: %w", change.Subject, err)
	}
	return saved, nil
}

// fillIn sets a new version's actor and times. A start in the past becomes now, since no rule applies backwards.
func (h *Header) fillIn(caller idempotency.Caller, now time.Time) error {
	if h.StartsAt.Before(now) {
		h.StartsAt = now
	}
	h.StartsAt = h.StartsAt.UTC().Truncate(time.Microsecond)
	h.EndsAt = h.EndsAt.UTC().Truncate(time.Microsecond)
	h.Actor = caller.Actor
	h.CreatedAt = now
	if !h.EndsAt.IsZero() && !h.EndsAt.After(h.StartsAt) {
		return fault.BadField("ends_at", endsTooEarly.With(reason.Field("starts_at")))
	}
	return nil
}

// findReplaced loads the version that a new rule names in Replaces, or returns nil if it names none.
func findReplaced[T any, P Rule[T]](ctx context.Context, tx *db.Tx, application string, rule P) (*T, error) {
	version := rule.header().Replaces
	if version == 0 {
		return nil, nil
	}
	replaced, err := Find[T, P](ctx, tx, application, version)
	if fault.From(err) != nil {
		return nil, fault.Refuse("unknown_rule", replacedUnknown.With(reason.Field("replaces"), reason.Count(version))).On("replaces")
	}
	if err != nil {
		return nil, err
	}
	if P(&replaced).Slot() != rule.Slot() {
		return nil, fault.BadField("replaces", otherScope.With())
	}
	return &replaced, nil
}

// nextVersion returns the version number of a new rule, or refuses it if its type has too many that have not ended.
// A version that the new one replaces at once does not count.
func nextVersion(ctx context.Context, tx *db.Tx, application string, ruleType Type, header *Header) (int64, error) {
	var replacedAtOnce int64
	if header.StartsAt.Equal(header.CreatedAt) {
		replacedAtOnce = header.Replaces
	}
	versions, err := db.One[struct{ Last, NotEnded int64 }](ctx, tx, `
		SELECT COALESCE(MAX(version), 0) AS last, COUNT(*) FILTER (WHERE (ends_at = 0 OR ends_at > $3) AND version <> $4) AS not_ended
		FROM rules WHERE application = $1 AND type = $2`, application, ruleType, header.CreatedAt, replacedAtOnce)
	if err != nil {
		return 0, fmt.Errorf("count the versions of %s: %w", ruleType, err)
	}
	if versions.NotEnded >= maxNotEnded {
		return 0, fault.Refuse("too_many_rules", tooManyRules.With(reason.Count(maxNotEnded)))
	}
	return versions.Last + 1, nil
}

// insert saves a new version, and reschedules the others of its slot around it.
func insert(ctx context.Context, tx *db.Tx, r row) error {
	versions, err := loadSlot(ctx, tx, r.Application, r.Type, r.Slot)
	if err != nil {
		return err
	}
	placed, tie := versions.timeline().fit(r.plan, r.CreatedAt)
	if tie != 0 {
		return fault.Refuse("rule_tie", sameScope.With(reason.Count(tie))).
			ByRule(r.Type.Name(tie))
	}
	r.plan = placed
	if err := db.Insert(ctx, tx, "rules", r); err != nil {
		return fmt.Errorf("save %s: %w", r.Type.Name(r.Version), err)
	}
	versions = append(versions, r)
	return versions.reschedule(ctx, tx, r.Revision)
}

// Package rule stores versioned rules of every type, such as fees and limits, and the owners' levels that scope them.
// A version is never edited. It is ended, or replaced by a later one.
//
// The versions of one type with the same scope form a slot. At any instant, at most one version of a slot is in force.
package rule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// Header is what every rule has.
type Header struct {
	Version   int64     `json:"version" readOnly:"true" required:"false" doc:"Names the rule: counted from 1 for each type of rule." example:"3"`
	Reference string    `json:"reference,omitempty" maxLength:"64" doc:"An idempotency key. Without it, a repeat is refused as a tie."`
	Replaces  int64     `json:"replaces,omitempty" minimum:"1" doc:"A version whose place this one takes. If this one has an earlier ends_at, that one goes on afterwards."`
	StartsAt  time.Time `json:"starts_at,omitzero" doc:"Without it, or if it has passed, now: no rule reaches back."`
	EndsAt    time.Time `json:"ends_at,omitzero" doc:"The first instant at which it no longer holds. Without it, never."`
	Pauses    []Pause   `json:"pauses,omitempty" readOnly:"true" doc:"When it does not hold, as while a temporary version takes its place."`
	Remark    string    `json:"remark,omitempty" maxLength:"256"`
	Actor     string    `json:"actor" readOnly:"true" required:"false" example:"key:3fk9x2qa"`
	CreatedAt time.Time `json:"created_at" readOnly:"true" required:"false"`

	Revision int64 `json:"-"` // the application's revision that added it
}

func (h *Header) header() *Header { return h } //nolint:unused // it is called through Rule

// InForce reports whether the rule holds at an instant.
func (h *Header) InForce(at time.Time) bool {
	return !at.Before(h.StartsAt) && at.Before(orNever(h.EndsAt)) && !paused(h.Pauses, at)
}

func paused(pauses []Pause, at time.Time) bool {
	return slices.ContainsFunc(pauses, func(p Pause) bool { return !at.Before(p.StartsAt) && at.Before(p.EndsAt) })
}

// Type names a type of rule as its route does, without the plural: "fee-rule".
type Type string

// Name is how refusals and logs name a version: "fee-rule/3".
func (t Type) Name(version int64) string { return fmt.Sprintf("%s/%d", t, version) }

// Rule is a pointer to a struct that embeds a Header.
type Rule[T any] interface {
	*T
	header() *Header
	Type() Type
	// Slot is the rule's scope as text. Two rules with the same slot cannot be in force at the same time.
	Slot() string
	// Check refuses a rule that is wrong in itself, and fills in its defaults.
	Check() error
}

// Completer is a rule with defaults that depend on the time or on other rules. Add calls it just before saving.
type Completer interface {
	Complete(ctx context.Context, tx *db.Tx, application string) error
}

// row is a version as the table rules stores it. Body is the rule as it was added.
// EndsAt and Pauses follow from the plans of its whole slot, and change when the slot does.
type row struct {
	ID          int64
	Application string
	Type        Type
	Revision    int64
	Slot        string
	Body        json.RawMessage
	EndsAt      time.Time
	Pauses      []Pause
	CreatedAt   time.Time
	plan
}

var selectRows = db.Select[row]("rules")

func typeOf[T any, P Rule[T]]() Type { return P(new(T)).Type() }

// decode returns a row's rule, with its current end and pauses.
func decode[T any, P Rule[T]](r row) (T, error) {
	var rule T
	if err := json.Unmarshal(r.Body, &rule); err != nil {
		return rule, fmt.Errorf("decode %s: %w", r.Type.Name(r.Version), err)
	}
	header := P(&rule).header()
	header.EndsAt = r.EndsAt
	header.Pauses = r.Pauses
	header.Revision = r.Revision
	return rule, nil
}

func decodeAll[T any, P Rule[T]](rows []row) ([]T, error) {
	rules := make([]T, len(rows))
	for i, r := range rows {
		rule, err := decode[T, P](r)
		if err != nil {
			return nil, err
		}
		rules[i] = rule
	}
	return rules, nil
}

func byID[T any, P Rule[T]](ctx context.Context, q db.Querier, id int64) (T, error) {
	r, err := db.One[row](ctx, q, selectRows+` WHERE id = $1`, id)
	if err != nil {
		var zero T
		return zero, fmt.Errorf("load the rule with id %d: %w", id, err)
	}
	return decode[T, P](r)
}

// Find loads one version.
func Find[T any, P Rule[T]](ctx context.Context, q db.Querier, application string, version int64) (T, error) {
	var zero T
	ruleType := typeOf[T, P]()
	r, err := db.One[row](ctx, q, selectRows+` WHERE application = $1 AND type = $2 AND version = $3`, application, ruleType, version)
	if errors.Is(err, db.ErrNoRows) {
		return zero, fault.Missing("rule", ruleType.Name(version))
	}
	if err != nil {
		return zero, fmt.Errorf("load %s: %w", ruleType.Name(version), err)
	}
	return decode[T, P](r)
}

// NotEnded loads the rules that had not ended by an instant: those in force and those to come, oldest first.
func NotEnded[T any, P Rule[T]](ctx context.Context, q db.Querier, application string, at time.Time) ([]T, error) {
	ruleType := typeOf[T, P]()
	rows, err := db.All[row](ctx, q, selectRows+` WHERE application = $1 AND type = $2 AND (ends_at = 0 OR ends_at > $3) ORDER BY version`,
		application, ruleType, at)
	if err != nil {
		return nil, fmt.Errorf("load the versions of %s: %w", ruleType, err)
	}
	return decodeAll[T, P](rows)
}

// Filter narrows a list of rules.
type Filter struct {
	InForce bool `query:"in_force" doc:"Only those that hold now."`
	ByStart bool // the paging's stretch of time is about when they start, and not about when they were added
}

var rowListing = db.Listing[row]{
	Select:   selectRows,
	Time:     "created_at",
	ID:       "version",
	Position: func(r row) (time.Time, int64) { return r.CreatedAt, r.Version },
}

// List lists the versions of one type of rule.
func List[T any, P Rule[T]](ctx context.Context, d *db.DB, application string, f Filter, paging db.Paging) (db.Page[T], error) {
	ruleType := typeOf[T, P]()
	filter := db.Filter{}.And("application = ? AND type = ?", application, ruleType)
	if f.InForce {
		now := d.Clock().Now()
		pausedNow, err := pausedVersions(ctx, d, application, ruleType, now)
		if err != nil {
			return db.Page[T]{}, err
		}
		filter = filter.AsOf("starts_at <= ? AND (ends_at = 0 OR ends_at > ?) AND NOT (version = ANY(?))", now, now, pausedNow)
	}
	if f.ByStart {
		filter = filter.If("starts_at >= ?", paging.Since.UTC()).If("starts_at < ?", paging.Until.UTC())
		paging.Since, paging.Until = time.Time{}, time.Time{}
	}
	page, err := rowListing.Page(ctx, d, filter, paging)
	if err != nil {
		return db.Page[T]{}, err
	}
	rules, err := decodeAll[T, P](page.Items)
	if err != nil {
		return db.Page[T]{}, err
	}
	return db.Page[T]{Items: rules, NextCursor: page.NextCursor}, nil
}

// pausedVersions finds the versions that are paused now. Pauses are stored as JSON, so SQL cannot tell.
func pausedVersions(ctx context.Context, q db.Querier, application string, t Type, now time.Time) ([]int64, error) {
	versions := []int64{}
	err := db.Each(ctx, q, func(r row) error {
		if paused(r.Pauses, now) {
			versions = append(versions, r.Version)
		}
		return nil
	}, selectRows+` WHERE application = $1 AND type = $2 AND pauses <> '' AND (ends_at = 0 OR ends_at > $3)`, application, t, now)
	if err != nil {
		return nil, fmt.Errorf("find the paused versions of %s: %w", t, err)
	}
	return versions, nil
}

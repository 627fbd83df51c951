package rule

import (
	"slices"
	"time"
)

// Pause is a time in which a version does not hold, as while a promotion takes its place.
type Pause struct {
	StartsAt time.Time `json:"starts_at"`
	EndsAt   time.Time `json:"ends_at"`
}

// plan is what was asked of one version. When it is actually in force follows from the plans of its whole slot.
type plan struct {
	Version  int64
	Replaces int64
	// Layer is 0 for an ordinary version. A temporary replacement lies one layer above what it replaces.
	// In one layer each version ends those before it, and a higher layer pauses the lower ones.
	Layer    int
	StartsAt time.Time
	OwnEnd   time.Time // when it runs out if nothing replaces it; zero for never
	EndedAt  time.Time // when someone ended it
}

// cancelled reports whether someone ended the version before it started.
func (p plan) cancelled() bool { return !p.EndedAt.IsZero() && p.EndedAt.Before(p.StartsAt) }

// neverStarts reports whether the version was cancelled, or is superseded by one of its slot that starts before it.
func (p plan) neverStarts(plans []plan) bool {
	if p.cancelled() {
		return true
	}
	return slices.ContainsFunc(plans, func(other plan) bool {
		return !other.cancelled() && other.supersedes(p) && other.StartsAt.Before(p.StartsAt)
	})
}

// supersedes reports whether p replaces another version for good.
func (p plan) supersedes(other plan) bool {
	return p.Replaces == other.Version && p.Layer <= other.Layer
}

// follows reports whether p comes after another version in their layer.
func (p plan) follows(other plan) bool {
	if p.Layer != other.Layer {
		return false
	}
	if p.StartsAt.Equal(other.StartsAt) {
		return p.Version > other.Version
	}
	return p.StartsAt.After(other.StartsAt)
}

// timeline works out when each version of one slot is in force. It makes no query.
type timeline struct {
	plans     []plan
	lifetimes map[int64]period // by version: from its start to its end, pauses included
}

func newTimeline(plans []plan) timeline {
	starting := slices.DeleteFunc(slices.Clone(plans), func(p plan) bool { return p.neverStarts(plans) })
	t := timeline{plans: plans, lifetimes: make(map[int64]period, len(plans))}
	for _, p := range plans {
		lifetime := period{p.StartsAt, orNever(p.OwnEnd)}.until(orNever(p.EndedAt))
		for _, other := range starting {
			if other.supersedes(p) || other.follows(p) {
				lifetime = lifetime.until(other.StartsAt)
			}
		}
		t.lifetimes[p.Version] = lifetime
	}
	return t
}

// inForce returns the periods in which a version holds.
func (t timeline) inForce(p plan) []period {
	periods := slices.DeleteFunc([]period{t.lifetimes[p.Version]}, period.empty)
	for _, other := range t.plans {
		if other.Layer > p.Layer {
			periods = without(periods, t.lifetimes[other.Version])
		}
	}
	return periods
}

// fit gives a new version its layer. If it would tie with others, tie is the newest of them, and otherwise 0.
func (t timeline) fit(added plan, now time.Time) (placed plan, tie int64) {
	replaced := t.replacedBy(added)
	placed = t.place(added, replaced, now)
	wanted := period{added.StartsAt, orNever(added.OwnEnd)}
	for _, other := range t.plans {
		if other.Version == replaced.Version || t.lifetimes[other.Version].within(wanted).empty() {
			continue
		}
		if !mayOverlap(placed, replaced, other) {
			tie = max(tie, other.Version)
		}
	}
	return placed, tie
}

// replacedBy returns the version whose place a new one takes, or the zero plan. That is the one that it
// names, unless that has ended by then. Otherwise it is one whose pause ends just as the new one starts.
func (t timeline) replacedBy(added plan) plan {
	for _, p := range t.plans {
		lifetime := t.lifetimes[p.Version]
		if p.Version == added.Replaces && !lifetime.empty() && lifetime.end.After(added.StartsAt) {
			return p
		}
	}
	startsWithIt := func(held period) bool { return held.start.Equal(added.StartsAt) }
	for _, p := range t.plans {
		if p.StartsAt.Before(added.StartsAt) && slices.ContainsFunc(t.inForce(p), startsWithIt) {
			return p
		}
	}
	return plan{}
}

// place decides whether a version that is added at an instant replaces another for good, or for a while.
func (t timeline) place(added, replaced plan, now time.Time) plan {
	added.Replaces = replaced.Version
	switch {
	case replaced.Version == 0, added.OwnEnd.IsZero(): // it replaces nothing, or has no end
		added.Layer = 0
	case !added.OwnEnd.Before(orNever(replaced.OwnEnd)): // it lasts at least as long as what it replaces
		added.Layer = replaced.Layer
	case replaced.Layer == 0 && !added.StartsAt.After(now) && t.changesAt(added.OwnEnd, now):
		// It starts at once and ends just as a scheduled version starts, so it is taken for a lasting change.
		added.Layer = 0
		added.OwnEnd = replaced.OwnEnd
	default: // it is temporary, and what it replaces resumes afterwards
		added.Layer = replaced.Layer + 1
	}
	return added
}

// changesAt reports whether, as things stood at the instant now, an ordinary version was scheduled to start at another instant.
func (t timeline) changesAt(at, now time.Time) bool {
	return slices.ContainsFunc(t.plans, func(p plan) bool {
		return p.Layer == 0 && p.StartsAt.Equal(at) && !orNever(p.EndedAt).Before(now)
	})
}

// mayOverlap reports whether a new version may overlap another in time. It may if it is clear which of the two is in force when.
func mayOverlap(added, replaced, other plan) bool {
	switch {
	case replaced.Version == 0:
		return false
	case other.Layer > added.Layer: // a promotion pauses the new version, as it did the replaced one
		return true
	case other.StartsAt.After(added.StartsAt): // a scheduled change ends it
		return added.Layer == 0
	default: // the replaced version was pausing it already
		return other.Layer < replaced.Layer
	}
}

// schedule returns a version's end and pauses. What lies before now stays as it was stored, since no change applies backwards.
func (t timeline) schedule(p plan, storedEnd time.Time, storedPauses []Pause, now time.Time) (end time.Time, pauses []Pause) {
	past := []period{{p.StartsAt, orNever(storedEnd)}}
	for _, pause := range storedPauses {
		past = without(past, period{pause.StartsAt, pause.EndsAt})
	}
	past = without(past, period{now, never})
	future := without(t.inForce(p), period{time.Time{}, now})
	if len(future) == 0 && orNever(storedEnd).Before(now) {
		return storedEnd, storedPauses
	}

	periods := slices.Concat(past, future)
	if len(periods) == 0 {
		return t.lifetimes[p.Version].until(p.StartsAt).end, nil
	}
	end = p.StartsAt
	for _, held := range periods {
		if held.start.After(end) {
			pauses = append(pauses, Pause{end, held.start})
		}
		end = held.end
	}
	if end.Equal(never) {
		return time.Time{}, pauses
	}
	return end, pauses
}

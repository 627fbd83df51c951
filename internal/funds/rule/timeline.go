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

// plan is what a version was meant to do. When it holds follows from the plans of its whole slot.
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

func (p plan) cancelled() bool { return !p.EndedAt.IsZero() && p.EndedAt.Before(p.StartsAt) }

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

// never is later than any time that a rule can name.
var never = time.Unix(1<<40, 0)

func orNever(end time.Time) time.Time {
	if end.IsZero() {
		return never
	}
	return end
}

// period includes its start and not its end.
type period struct{ start, end time.Time }

func (p period) empty() bool { return !p.start.Before(p.end) }

func (p period) within(other period) period {
	if other.start.After(p.start) {
		p.start = other.start
	}
	return p.until(other.end)
}

func (p period) until(end time.Time) period {
	if end.Before(p.end) {
		p.end = end
	}
	return p
}

// without returns what is left of some periods outside a gap.
func without(periods []period, gap period) (left []period) {
	if gap.empty() {
		return periods
	}
	for _, p := range periods {
		left = append(left, p.until(gap.start), p.within(period{gap.end, never}))
	}
	return slices.DeleteFunc(left, period.empty)
}

// timeline says when each version of one slot holds. It is pure.
type timeline struct {
	plans []plan
	lives map[int64]period // by version: from its start to its end, pauses included
}

func newTimeline(plans []plan) timeline {
	starting := slices.DeleteFunc(slices.Clone(plans), func(p plan) bool {
		return p.cancelled() || slices.ContainsFunc(plans, func(other plan) bool {
			return !other.cancelled() && other.supersedes(p) && other.StartsAt.Before(p.StartsAt)
		})
	})
	t := timeline{plans: plans, lives: make(map[int64]period, len(plans))}
	for _, p := range plans {
		life := period{p.StartsAt, orNever(p.OwnEnd)}.until(orNever(p.EndedAt))
		for _, other := range starting {
			if other.supersedes(p) || other.follows(p) {
				life = life.until(other.StartsAt)
			}
		}
		t.lives[p.Version] = life
	}
	return t
}

// held returns the periods in which a version holds.
func (t timeline) held(p plan) []period {
	periods := slices.DeleteFunc([]period{t.lives[p.Version]}, period.empty)
	for _, other := range t.plans {
		if other.Layer > p.Layer {
			periods = without(periods, t.lives[other.Version])
		}
	}
	return periods
}

// admit gives a new version its layer, or names a version with which it would tie.
func (t timeline) admit(added plan, now time.Time) (placed plan, tie int64) {
	replaced := t.replacedBy(added)
	placed = t.place(added, replaced, now)
	wanted := period{added.StartsAt, orNever(added.OwnEnd)}
	for _, other := range t.plans {
		if other.Version == replaced.Version || t.lives[other.Version].within(wanted).empty() {
			continue
		}
		if !takeTurns(placed, replaced, other) {
			tie = max(tie, other.Version)
		}
	}
	return placed, tie
}

// replacedBy returns the version whose place a new one takes, or the zero plan. That is the one that it
// names, unless that has ended by then. Otherwise it is one whose pause ends just as the new one starts.
func (t timeline) replacedBy(added plan) plan {
	for _, p := range t.plans {
		life := t.lives[p.Version]
		if p.Version == added.Replaces && !life.empty() && life.end.After(added.StartsAt) {
			return p
		}
	}
	startsWithIt := func(held period) bool { return held.start.Equal(added.StartsAt) }
	for _, p := range t.plans {
		if p.StartsAt.Before(added.StartsAt) && slices.ContainsFunc(t.held(p), startsWithIt) {
			return p
		}
	}
	return plan{}
}

// place decides whether a version that is added at an instant replaces another for good, or for a while.
func (t timeline) place(added, replaced plan, now time.Time) plan {
	added.Replaces = replaced.Version
	switch {
	case replaced.Version == 0, added.OwnEnd.IsZero():
		added.Layer = 0
	case !added.OwnEnd.Before(orNever(replaced.OwnEnd)):
		added.Layer = replaced.Layer
	case replaced.Layer == 0 && !added.StartsAt.After(now) && t.changesAt(added.OwnEnd, now):
		// An edit of the rule in force, which stops only because a scheduled version starts.
		added.Layer, added.OwnEnd = 0, replaced.OwnEnd
	default:
		added.Layer = replaced.Layer + 1
	}
	return added
}

// changesAt reports whether, as things stood at now, an ordinary version was to start at an instant.
func (t timeline) changesAt(at, now time.Time) bool {
	return slices.ContainsFunc(t.plans, func(p plan) bool {
		return p.Layer == 0 && p.StartsAt.Equal(at) && !orNever(p.EndedAt).Before(now)
	})
}

// takeTurns reports whether it is clear which holds when, of a new version and another that it overlaps.
func takeTurns(added, replaced, other plan) bool {
	switch {
	case replaced.Version == 0:
		return false
	case other.Layer > added.Layer: // a promotion pauses the new version, as it did the replaced one
		return true
	case other.StartsAt.After(added.StartsAt): // a scheduled change ends it
		return added.Layer == 0
	default:
		return other.Layer < replaced.Layer
	}
}

// settle returns a version's end and pauses. Before now they stay as they were stored, since nothing reaches back.
func (t timeline) settle(p plan, storedEnd time.Time, storedPauses []Pause, now time.Time) (end time.Time, pauses []Pause) {
	past := []period{{p.StartsAt, orNever(storedEnd)}}
	for _, pause := range storedPauses {
		past = without(past, period{pause.StartsAt, pause.EndsAt})
	}
	past = without(past, period{now, never})
	future := without(t.held(p), period{time.Time{}, now})
	if len(future) == 0 && orNever(storedEnd).Before(now) {
		return storedEnd, storedPauses
	}

	periods := slices.Concat(past, future)
	if len(periods) == 0 {
		return t.lives[p.Version].until(p.StartsAt).end, nil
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

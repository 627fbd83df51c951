package bill

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

const day = 24 * time.Hour

// Period is a run of whole Beijing days, from Start up to but not including End.
// The zero Period is an unknown one.
type Period struct{ Start, End time.Time }

// IsZero reports whether the period is unknown.
func (p Period) IsZero() bool { return p.End.IsZero() }

// Contains reports whether t falls in the period.
func (p Period) Contains(t time.Time) bool { return !t.Before(p.Start) && t.Before(p.End) }

// Overlaps reports whether the periods share a day.
func (p Period) Overlaps(q Period) bool { return p.Start.Before(q.End) && q.Start.Before(p.End) }

// Including returns the period widened to hold the day of t, unless t is zero.
func (p Period) Including(t time.Time) Period {
	if t.IsZero() || p.Contains(t) {
		return p
	}
	start := clock.StartOfDay(t)
	switch {
	case p.IsZero():
		return Period{start, start.Add(day)}
	case t.Before(p.Start):
		return Period{start, p.End}
	default:
		return Period{p.Start, start.Add(day)}
	}
}

// Days returns the first and the last day as "2006-01-02", or "" if unknown.
func (p Period) Days() (first, last string) {
	if p.IsZero() {
		return "", ""
	}
	return clock.Date(p.Start), clock.Date(p.End.Add(-day))
}

// Worded names the days for a person.
func (p Period) Worded() reason.Reason {
	first, last := p.Days()
	switch first {
	case "":
		return dayUnknown.With()
	case last:
		return reason.Text(first)
	default:
		return fromTo.With(reason.Text(first), reason.Text(last))
	}
}

// String names the days in English.
func (p Period) String() string { return p.Worded().String() }

package rule

import (
	"slices"
	"time"
)

// never is later than any time that a rule can name.
var never = time.Unix(1<<40, 0)

// orNever turns the zero time, which stands for no end, into one that compares as such.
func orNever(end time.Time) time.Time {
	if end.IsZero() {
		return never
	}
	return end
}

// period is a stretch of time. It includes its start and not its end.
type period struct{ start, end time.Time }

func (p period) empty() bool { return !p.start.Before(p.end) }

// within returns the part of p that lies inside another period.
func (p period) within(other period) period {
	if other.start.After(p.start) {
		p.start = other.start
	}
	return p.until(other.end)
}

// until returns the part of p that lies before an instant.
func (p period) until(end time.Time) period {
	if end.Before(p.end) {
		p.end = end
	}
	return p
}

// without returns what is left of some periods outside a gap.
func without(periods []period, gap period) []period {
	if gap.empty() {
		return periods
	}
	var left []period
	for _, p := range periods {
		beforeGap := p.until(gap.start)
		afterGap := p.within(period{gap.end, never})
		left = append(left, beforeGap, afterGap)
	}
	return slices.DeleteFunc(left, period.empty)
}

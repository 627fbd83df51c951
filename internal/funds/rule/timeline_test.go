package rule

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// day is a day's start. Day 0 stands for no time.
func day(n int) time.Time {
	if n == 0 {
		return time.Time{}
	}
	return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC)
}

// change adds the next version on a day, or ends one.
type change struct {
	on, from, until int
	replaces, ends  int64
	tie             int64 // with which it is refused
}

func TestWhichVersionHoldsOnEachDay(t *testing.T) {
	base := change{on: 1}
	scheduled := change{on: 1, from: 5, replaces: 1}
	promotion := change{on: 1, from: 3, until: 6, replaces: 1}
	for _, c := range []struct {
		name    string
		changes []change
		want    string // for days 1 to 8
	}{
		{"a change", []change{base, scheduled}, "11112222"},
		{"a cancelled change", []change{base, scheduled, {on: 2, ends: 2}}, "11111111"},
		{"a change that is ended in force", []change{base, scheduled, {on: 7, ends: 2}}, "111122--"},
		{"an edit before a change", []change{base, scheduled, {on: 2, replaces: 1}}, "13332222"},
		{"an edit before a cancelled change", []change{base, scheduled, {on: 2, replaces: 1}, {on: 3, ends: 2}}, "13333333"},
		{"an edit that names the change's start", []change{base, scheduled, {on: 2, until: 5, replaces: 1}, {on: 3, ends: 2}}, "13333333"},
		{"a promotion up to a cancelled change", []change{base, scheduled, {on: 2, from: 3, until: 5, replaces: 1}, {on: 2, ends: 2}}, "11331111"},
		{"a cancelled edit of a change", []change{base, scheduled, {on: 1, from: 5, replaces: 2}, {on: 2, ends: 3}}, "11112222"},
		{"a first rule that is brought forward", []change{{on: 1, from: 5}, {on: 1, from: 3, replaces: 1}}, "--222222"},
		{"a promotion", []change{base, promotion}, "11222111"},
		{"a promotion that is ended early", []change{base, promotion, {on: 4, ends: 2}}, "11211111"},
		{"a rule that is ended in a promotion", []change{base, promotion, {on: 4, ends: 1}}, "11222---"},
		{"a rule that runs out after a promotion", []change{{on: 1, until: 8}, promotion}, "1122211-"},
		{"a rule that would run out in a promotion", []change{{on: 1, until: 6}, {on: 1, from: 3, until: 6, replaces: 1}}, "11222---"},
		{"an edit before a promotion", []change{base, promotion, {on: 2, replaces: 1}}, "13222333"},
		{"an edit of a promotion", []change{base, promotion, {on: 4, until: 6, replaces: 2}, {on: 5, ends: 3}}, "11231111"},
		{"a longer promotion", []change{base, promotion, {on: 4, until: 8, replaces: 2}}, "11233331"},
		{"a promotion made permanent", []change{base, promotion, {on: 4, replaces: 2}}, "11233333"},
		{"a promotion in a promotion", []change{base, promotion, {on: 1, from: 4, until: 5, replaces: 2}}, "11232111"},
		{"two promotions in a row", []change{base, promotion, {on: 1, from: 6, until: 7, replaces: 2}}, "11222311"},
		{"a new rule from a promotion's end", []change{base, promotion, {on: 1, from: 6}}, "11222333"},
		{"a second rule", []change{base, {on: 2, tie: 1}}, "11111111"},
		{"a second rule after a promotion", []change{base, promotion, {on: 7, tie: 1}}, "11222111"},
		{"an edit of what has been replaced", []change{base, {on: 2, replaces: 1}, {on: 3, replaces: 1, tie: 2}}, "12222222"},
		{"promotions that overlap", []change{base, promotion, {on: 1, from: 5, until: 7, replaces: 1, tie: 2}}, "11222111"},
		{"a promotion across a change", []change{base, scheduled, {on: 1, from: 3, until: 7, replaces: 1, tie: 2}}, "11112222"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var s slot
			for _, step := range c.changes {
				s = s.apply(t, step)
			}
			var holders []byte
			for n := 1; n <= len(c.want); n++ {
				holders = append(holders, s.holder(t, day(n)))
			}
			require.Equal(t, c.want, string(holders))
		})
	}
}

func (s slot) apply(t *testing.T, c change) slot {
	now := day(c.on)
	if c.ends != 0 {
		s[c.ends-1].EndedAt = now
	} else {
		asked := plan{Version: int64(len(s) + 1), Replaces: c.replaces, StartsAt: day(max(c.from, c.on)), OwnEnd: day(c.until)}
		placed, tie := s.timeline().fit(asked, now)
		require.Equal(t, c.tie, tie)
		if tie == 0 {
			s = append(s, row{plan: placed, EndsAt: asked.OwnEnd})
		}
	}
	for i, r := range s {
		s[i].EndsAt, s[i].Pauses = s.timeline().schedule(r.plan, r.EndsAt, r.Pauses, now)
	}
	return s
}

// holder is the digit of the version in force, or a dash.
func (s slot) holder(t *testing.T, at time.Time) byte {
	holder := byte('-')
	for _, r := range s {
		h := Header{StartsAt: r.StartsAt, EndsAt: r.EndsAt, Pauses: r.Pauses}
		if h.InForce(at) {
			require.EqualValues(t, '-', holder, "two versions hold at %s", at)
			holder = '0' + byte(r.Version)
		}
	}
	return holder
}

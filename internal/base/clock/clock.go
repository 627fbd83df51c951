// Package clock tells the time, and the business calendar that follows from it.
package clock

import (
	"sync/atomic"
	"time"
)

// Beijing is the zone of every business day, week and month. China has no
// daylight saving, so a fixed offset is exact and needs no zone files.
var Beijing = time.FixedZone("UTC+8", 8*60*60)

// Clock is the one source of business time. It answers in UTC and in whole
// microseconds, which is what the database keeps.
type Clock interface {
	Now() time.Time
}

// Wall is the host's clock.
type Wall struct {
	Behind time.Duration // for books that are to be given a past
}

// Now implements Clock.
func (w Wall) Now() time.Time { return time.Now().Add(-w.Behind).UTC().Truncate(time.Microsecond) }

// Manual is a clock that stands still until it is moved.
type Manual struct{ micros atomic.Int64 }

// NewManual returns a clock standing at t.
func NewManual(t time.Time) *Manual {
	var m Manual
	m.Set(t)
	return &m
}

// Now implements Clock.
func (m *Manual) Now() time.Time { return time.UnixMicro(m.micros.Load()).UTC() }

// Set moves the clock to t.
func (m *Manual) Set(t time.Time) { m.micros.Store(t.UnixMicro()) }

// Advance moves the clock on by d.
func (m *Manual) Advance(d time.Duration) { m.micros.Add(d.Microseconds()) }

// StartOfDay returns the Beijing midnight at or before t.
func StartOfDay(t time.Time) time.Time {
	year, month, day := t.In(Beijing).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, Beijing)
}

// StartOfMonth returns the first instant of t's Beijing month.
func StartOfMonth(t time.Time) time.Time {
	year, month, _ := t.In(Beijing).Date()
	return time.Date(year, month, 1, 0, 0, 0, 0, Beijing)
}

// Date returns t's business day as "2006-01-02".
func Date(t time.Time) string { return t.In(Beijing).Format(time.DateOnly) }

// ParseDate returns the first instant of a business day given as "2006-01-02".
func ParseDate(date string) (time.Time, error) {
	return time.ParseInLocation(time.DateOnly, date, Beijing)
}

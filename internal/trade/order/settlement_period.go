package order

import (
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

// Period (结算周期) is how often a leader gets a settlement.
type Period string

// The periods, in Beijing time.
const (
	Daily   Period = "day"
	Weekly  Period = "week"
	Monthly Period = "month"
)

// Of names the period that an instant is in: "2026-09-01", "2026W36" or "2026-09".
func (p Period) Of(t time.Time) string {
	t = t.In(clock.Beijing)
	switch p {
	case Daily:
		return t.Format(time.DateOnly)
	case Monthly:
		return t.Format("2006-01")
	default:
		year, week := t.ISOWeek()
		return fmt.Sprintf("%dW%02d", year, week)
	}
}

// Next returns the start of the period after the one that an instant is in.
func (p Period) Next(t time.Time) time.Time {
	today := clock.StartOfDay(t).In(clock.Beijing)
	switch p {
	case Daily:
		return today.AddDate(0, 0, 1)
	case Monthly:
		return today.AddDate(0, 1, 1-today.Day())
	default:
		sinceMonday := (int(today.Weekday()) + 6) % 7
		return today.AddDate(0, 0, 7-sinceMonday)
	}
}

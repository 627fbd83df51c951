package web

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// Storable reports whether a time can be stored and read back. The year 1970 is left out because the epoch is stored for "no time".
func Storable(t time.Time) bool { return t.Year() >= 1971 && t.Year() <= 9998 }

// ParseDay returns the first instant of a business day (Beijing time), such as 2026-01-05. A refusal names the field.
func ParseDay(field, text string) (time.Time, error) {
	start, err := clock.ParseDate(text)
	if err != nil {
		return time.Time{}, fault.BadField(field, notDay.With())
	}
	if !Storable(start) {
		return time.Time{}, fault.BadField(field, notDay.With())
	}
	return start, nil
}

// ParseMonth returns the first instant of a month, such as 2026-01.
func ParseMonth(text string) (time.Time, error) {
	start, err := ParseDay("month", text+"-01")
	if err != nil {
		return time.Time{}, fault.BadField("month", notMonth.With())
	}
	return start, nil
}

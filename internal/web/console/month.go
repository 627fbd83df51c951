package console

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

const monthLayout = "2006-01"

// month returns the first instant of the month that the query names, or else of one that a time is in.
func (v *visit) month(fallback time.Time) (time.Time, error) {
	if given := v.query.Get("month"); given != "" {
		start, err := readDay("month", given+"-01")
		if err != nil {
			return start, fault.BadField("month", "must be a month such as 2026-01")
		}
		return start.In(clock.Beijing), nil
	}
	return clock.StartOfMonth(fallback).In(clock.Beijing), nil
}

// monthButtons lead to the months on either side.
func (v *visit) monthButtons(start time.Time) []link {
	return []link{
		{title: words{"← Earlier", "← 上月"}, href: v.here("month", start.AddDate(0, -1, 0).Format(monthLayout))},
		{title: words{"Later →", "下月 →"}, href: v.here("month", start.AddDate(0, 1, 0).Format(monthLayout))},
	}
}

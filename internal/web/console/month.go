package console

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

const monthLayout = "2006-01"

// month returns the first instant of the month that the query names, or else of the month that fallback is in.
func (v *visit) month(fallback time.Time) (time.Time, error) {
	given := v.query.Get("month")
	if given == "" {
		return clock.StartOfMonth(fallback).In(clock.Beijing), nil
	}
	start, err := web.ParseMonth(given)
	if err != nil {
		return time.Time{}, err
	}
	return start.In(clock.Beijing), nil
}

// monthButtons lead to the months on either side.
func (v *visit) monthButtons(start time.Time) []link {
	return []link{
		{title: words{"← Earlier", "← 上月"}, href: v.thisPageWith("month", start.AddDate(0, -1, 0).Format(monthLayout))},
		{title: words{"Later →", "下月 →"}, href: v.thisPageWith("month", start.AddDate(0, 1, 0).Format(monthLayout))},
	}
}

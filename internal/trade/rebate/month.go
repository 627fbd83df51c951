package rebate

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

const monthLayout = "2006-01"

// monthOf returns the Beijing month of an instant, such as 2026-01. Such months sort correctly as strings.
func monthOf(t time.Time) string { return t.In(clock.Beijing).Format(monthLayout) }

// parseMonth returns the start of the month that a request's field names.
func parseMonth(field, month string) (time.Time, error) {
	start, err := time.ParseInLocation(monthLayout, month, clock.Beijing)
	if err != nil {
		return start, fault.BadField(field, notAMonth.With())
	}
	return start, nil
}

package report

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

// Period is a stretch of days that a report adds up.
type Period string

// The periods. With none, a report adds up all its time.
const (
	Day     Period = "day"
	Month   Period = "month"
	Quarter Period = "quarter"
)

// of names the period that an instant is in: "2026-01-05", "2026-01" or "2026Q1".
func (p Period) of(at time.Time) string {
	at = at.In(clock.Beijing)
	switch p {
	case Day:
		return clock.Date(at)
	case Month:
		return at.Format("2006-01")
	case Quarter:
		return fmt.Sprintf("%dQ%d", at.Year(), (at.Month()+2)/3)
	default:
		return ""
	}
}

// dayOf is SQL for the Beijing midnight at or before a stored time.
func dayOf(column string) string {
	return fmt.Sprintf("%[1]s - (%[1]s + %[2]d) %% %[3]d", column, (8 * time.Hour).Microseconds(), (24 * time.Hour).Microseconds())
}

// splitAtLastClose divides the report's time in two. From Since until closed, the days have roll-ups.
// The days after that, up to until, do not. Either part may be empty.
func (e *export) splitAtLastClose(ctx context.Context) (closed, until time.Time, err error) {
	closed, err = closing.ClosedUntil(ctx, e.DB)
	if err != nil {
		return time.Time{}, time.Time{}, err
	}
	until = e.end()
	if closed.After(until) {
		closed = until
	}
	if closed.Before(e.Since) {
		closed = e.Since
	}
	return closed, until, nil
}

package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// calendarDay is a day in the calendar. The days that fill the first and last week, outside the month, have no date.
type calendarDay struct {
	date   string
	number int
	runs   []recon.Reconciliation
}

var weekdays = []words{{"Mon", "周一"}, {"Tue", "周二"}, {"Wed", "周三"}, {"Thu", "周四"}, {"Fri", "周五"}, {"Sat", "周六"}, {"Sun", "周日"}}

func calendar() screen {
	return screen{tab: tab{path: "calendar", title: words{"Calendar", "对账日历"}}, show: showCalendar}
}

func showCalendar(v *visit) error {
	start, err := v.month(v.now().AddDate(0, 0, -1))
	if err != nil {
		return err
	}
	days, err := v.monthOfRuns(start)
	if err != nil {
		return err
	}
	h := heading{title: words{"Calendar", "对账日历"}, key: start.Format(monthLayout), buttons: v.monthButtons(start)}
	if v.may(user.Finance) {
		h.buttons = append(h.buttons, link{title: uploadBill().title, href: reconciliations().pathOf(uploadBill())})
	}
	return v.show(calendarPage(v, h, days))
}

// monthOfRuns returns the days of a month with their reconciliation runs, filled out to whole weeks from Monday.
func (v *visit) monthOfRuns(start time.Time) ([]calendarDay, error) {
	end := start.AddDate(0, 1, 0)
	before := (int(start.Weekday()) + 6) % 7 // the days from Monday to the first of the month
	days := make([]calendarDay, before)
	for at := start; at.Before(end); at = at.AddDate(0, 0, 1) {
		days = append(days, calendarDay{date: clock.Date(at), number: at.Day()})
	}
	list := func(p db.Paging) (db.Page[recon.Reconciliation], error) {
		return recon.List(v.ctx, v.DB, recon.Filter{}, p)
	}
	err := db.EachPage(db.Paging{Since: start, Until: end}, list, func(runs []recon.Reconciliation) error {
		for _, r := range runs {
			d := &days[before+r.StartsAt.In(clock.Beijing).Day()-1]
			d.runs = append(d.runs, r)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the runs of %s: %w", start.Format(monthLayout), err)
	}
	for _, d := range days {
		slices.SortFunc(d.runs, func(a, b recon.Reconciliation) int { return cmp.Compare(a.MerchantAccount, b.MerchantAccount) })
	}
	after := (7 - len(days)%7) % 7
	return append(days, make([]calendarDay, after)...), nil
}

// runResultMark sums up a run's result in a character or two.
func runResultMark(r recon.Reconciliation) string {
	switch runResult(r).look {
	case badBadge:
		return count(r.Summary.Unresolved).text.en
	case warningBadge:
		return "…"
	default:
		return "✓"
	}
}

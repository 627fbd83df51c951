package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// calendarDay is a square of the calendar. One outside the month has no date.
type calendarDay struct {
	date   string
	number int
	runs   []run
}

var weekdays = []words{{"Mon", "周一"}, {"Tue", "周二"}, {"Wed", "周三"}, {"Thu", "周四"}, {"Fri", "周五"}, {"Sat", "周六"}, {"Sun", "周日"}}

func calendar() screen {
	return screen{tab: tab{path: "calendar", title: words{"Calendar", "对账日历"}}, show: func(v *visit) error {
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
	}}
}

// monthOfRuns returns whole weeks, from a Monday.
func (v *visit) monthOfRuns(start time.Time) ([]calendarDay, error) {
	end, before := start.AddDate(0, 1, 0), (int(start.Weekday())+6)%7
	days := make([]calendarDay, before)
	for at := start; at.Before(end); at = at.AddDate(0, 0, 1) {
		days = append(days, calendarDay{date: clock.Date(at), number: at.Day()})
	}
	list := func(p db.Paging) (db.Page[run], error) { return recon.List(v.ctx, v.DB, recon.Filter{}, p) }
	err := db.EachPage(db.Paging{Since: start, Until: end}, list, func(runs []run) error {
		for _, r := range runs {
			d := &days[before+r.StartsAt.In(clock.Beijing).Day()-1]
			d.runs = append(d.runs, r)
		}
		return nil
	})
	for _, d := range days {
		slices.SortFunc(d.runs, func(a, b run) int { return cmp.Compare(a.MerchantAccount, b.MerchantAccount) })
	}
	return append(days, make([]calendarDay, (7-len(days)%7)%7)...), err
}

// mark is verdict in a character or two.
func mark(r run) string {
	switch verdict(r).look {
	case bad:
		return count(r.Summary.Unresolved).text.en
	case wanting:
		return "…"
	default:
		return "✓"
	}
}

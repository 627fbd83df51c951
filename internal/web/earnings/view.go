package earnings

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// The tabs, as the query names them.
const (
	overviewTab    = ""
	ordersTab      = "orders"
	settlementsTab = "sheets"
	monthsTab      = "months"
	debtsTab       = "debts"
	withdrawalsTab = "withdrawals"
)

// page is all that is shown. It holds only finished text.
type page struct {
	name string
	asOf string
	tabs []link
	content
}

// content is what one tab shows.
type content struct {
	headline *headline
	filters  []link
	cards    []card
	footnote string
	next     string // leads to the next page of a list
}

type link struct {
	title, href string
	current     bool
}

// headline is the large figure at the top of the overview.
type headline struct {
	label, amount string
	notes         []string
}

// card is a titled list. Every part of it is optional.
type card struct {
	title, aside string
	entries      []entry
	sums         []sum
	empty        string // stands in for entries and sums
	note         string
	more         link
}

// entry is one record of a list.
type entry struct {
	title, amount string
	badge         badge
	status        string // follows the badge
	details       []string
	href          string
}

type badge struct {
	text string
	tone tone
}

// tone is a class in the style sheet.
type tone string

const (
	neutral tone = ""
	good    tone = "good"
	busy    tone = "busy"
	warning tone = "warning"
)

// sum is a line of a statement.
type sum struct {
	label  string
	amount money.Fen
	total  bool // it adds up the lines before it
	part   bool // it is a part of the total before it
}

// withoutZeros leaves out the lines that say nothing. Totals stay.
func withoutZeros(sums ...sum) []sum {
	return slices.DeleteFunc(sums, func(s sum) bool { return s.amount == 0 && !s.total })
}

// tab is one of a person's tabs, with what loads it.
type tab struct {
	name, title string
	load        func() (content, error)
}

// show loads the tab that the query names, or else the first.
func (v *visit) show(name string, tabs ...tab) (page, error) {
	chosen := max(slices.IndexFunc(tabs, func(t tab) bool { return t.name == v.parameter("tab") }), 0)
	loaded, err := tabs[chosen].load()
	if err != nil {
		return page{}, err
	}
	p := page{name: name, asOf: v.minute(v.now), content: loaded}
	for i, t := range tabs {
		p.tabs = append(p.tabs, link{title: t.title, href: v.href(t.name), current: i == chosen})
	}
	return p, nil
}

// day writes a Beijing day, with its year unless that is the present one.
func (v *visit) day(t time.Time) string {
	t = t.In(clock.Beijing)
	if t.Year() == v.now.In(clock.Beijing).Year() {
		return t.Format("1月2日")
	}
	return t.Format("2006年1月2日")
}

func (v *visit) minute(t time.Time) string { return v.day(t) + t.In(clock.Beijing).Format(" 15:04") }

// monthName writes 2026-01 as 2026年1月.
func monthName(month string) string {
	start, err := time.Parse("2006-01", month)
	if err != nil {
		return month
	}
	return start.Format("2006年1月")
}

func times(count int64) string { return fmt.Sprintf("%d 笔", count) }

func chinese(why reason.Reason) string { return why.In(reason.Chinese) }

// waiting fills in an entry whose money has yet to arrive.
func (v *visit) waiting(e *entry, wait Wait, by time.Time) {
	e.badge = badge{"待到账", busy}
	if wait.Held {
		e.badge = badge{"暂缓到账", warning}
	}
	e.status = chinese(wait.Why)
	if !by.IsZero() {
		e.status = "预计 " + v.day(by) + "或之前 · " + e.status
	}
}

// amounts writes the lines that are not zero as one sentence.
func amounts(sums ...sum) string {
	var parts []string
	for _, s := range withoutZeros(sums...) {
		parts = append(parts, s.label+" "+s.amount.Display())
	}
	return strings.Join(parts, "，")
}

// statements is the tab of months. The note says what counts in a month.
func statements(months []card, note string) content {
	if len(months) == 0 {
		return content{cards: []card{{empty: "暂无账单"}}}
	}
	return content{cards: months, footnote: note}
}

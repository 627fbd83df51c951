// Package report answers questions about the books and changes nothing: exports, and the timeline of one piece of money.
//
// It may read any package's tables. It reads through a pool of its own, a page at a time,
// so that a slow download holds no snapshot open.
package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// Reporter runs reports.
type Reporter struct {
	DB        db.Reports
	Directory *idempotency.Directory
	Orders    *order.Service
	Clock     clock.Clock
	Subjects  Chart
}

// Filter narrows a report. Each takes some of these, and refuses the others.
type Filter struct {
	Channel  channel.Name `query:"channel" enum:"wechat,alipay,manual,taobao,jd"`
	Kind     string       `query:"kind" maxLength:"32"`
	Status   string       `query:"status" maxLength:"32"`
	Account  string       `query:"account" maxLength:"32"`
	Leader   string       `query:"leader" maxLength:"32"`
	Campaign string       `query:"campaign" maxLength:"32"`
	By       Period       `query:"by" enum:"day,month,quarter" doc:"The period that a row or a voucher adds up."`
}

// given returns the filters' values, by their names in the API.
func (f Filter) given() map[string]string {
	return map[string]string{
		"channel":  string(f.Channel),
		"kind":     f.Kind,
		"status":   f.Status,
		"account":  f.Account,
		"leader":   f.Leader,
		"campaign": f.Campaign,
		"by":       string(f.By),
	}
}

// Request asks for a report.
type Request struct {
	Filter
	Application  string
	Since, Until time.Time // either may be zero
	Format       tabular.Format
	Language     reason.Language // of the reasons in its rows; English if empty
	Presentation Presentation
}

// Report is one kind of export.
type Report struct {
	Name      string
	Title     string   // completes the summary "Export ..." in the API's document
	Worksheet string   // the name of the worksheet in an xlsx file
	Audit     bool     // it covers every application
	Filters   []string // the filters that it takes
	Needs     string   // a parameter that it cannot do without
	WholeDays bool     // it reads the daily roll-ups
	kinds     []string // the values that its kind filter can have
	statuses  []string // the values that its status filter can have
	headings  []tabular.Heading
	rows      func(context.Context, *export) error // writes the rows
}

// Reports lists the reports.
var Reports = []Report{
	transactions, statement, journal, payments, refunds, withdrawals, fees, earnings, promoterEarnings,
	orderReport, commissionReport, settlements, reconciliations, discrepancies, trialBalance, monthlyClose, vouchers,
}

// Usage says which filters the report takes.
func (r Report) Usage() string { return r.filtersTaken().String() }

func (r Report) filtersTaken() reason.Reason {
	if r.Needs == "month" {
		return onlyMonth.With()
	}
	return filtersAre.With(reason.Each(reason.Field, append([]string{"since", "until", "day", "month"}, r.Filters...)))
}

// Refuses reports whether a name is that of a filter that only other reports take.
func (r Report) Refuses(name string) bool {
	_, isFilter := Filter{}.given()[name]
	return isFilter && !slices.Contains(r.Filters, name)
}

// check refuses a filter that the report would otherwise ignore, or answer with no rows.
func (r Report) check(request Request) error {
	given := request.given()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if given[name] != "" && r.Refuses(name) {
			return fault.BadField(name, notAFilter.With(reason.Text(r.Name), r.filtersTaken()))
		}
	}
	for name, allowed := range map[string][]string{"kind": r.kinds, "status": r.statuses} {
		if given[name] != "" && !slices.Contains(allowed, given[name]) {
			return fault.NotOneOf(name, allowed...)
		}
	}
	for name, at := range map[string]time.Time{"since": request.Since, "until": request.Until} {
		if r.WholeDays && !at.IsZero() && !at.Equal(clock.StartOfDay(at)) {
			return fault.BadField(name, notMidnight.With(reason.Text(r.Name)))
		}
	}
	return nil
}

// valuesOf lists the values that a field of the API's own filter for the same records takes.
func valuesOf[F any](field string) []string {
	about, _ := reflect.TypeFor[F]().FieldByName(field)
	return strings.Split(about.Tag.Get("enum"), ",")
}

// export is a report being written.
type export struct {
	*Reporter
	Request
	tabular.Writer
}

// Export writes a report. A refusal comes before anything is written.
func (r *Reporter) Export(ctx context.Context, report Report, request Request, out io.Writer) (err error) {
	if err := report.check(request); err != nil {
		return err
	}
	file := tabular.NewWriter(request.Format, out, report.Worksheet, report.headings...)
	e := &export{Reporter: r, Request: request, Writer: request.Presentation.apply(file, report.headings)}
	defer func() { err = errors.Join(err, e.Close()) }()
	if err := report.rows(ctx, e); err != nil {
		return fmt.Errorf("write the %s report: %w", report.Name, err)
	}
	if err := e.Finish(); err != nil {
		return fmt.Errorf("finish the %s report: %w", report.Name, err)
	}
	return nil
}

// end is Until, or else now: a report must end although the books go on.
func (e *export) end() time.Time { return cmp.Or(e.Until, e.Clock.Now().Add(time.Microsecond)) }

// eachPage calls each with every page of a list, oldest first.
func eachPage[T any](since, until time.Time, list func(db.Paging) (db.Page[T], error), each func([]T) error) error {
	return db.EachPage(db.Paging{Since: since, Until: until, OldestFirst: true}, list, each)
}

// writeTable writes a row for each record of a list, within the report's time.
func writeTable[T any](e *export, list func(db.Paging) (db.Page[T], error), row func(T) []tabular.Cell) error {
	return eachPage(e.Since, e.end(), list, func(records []T) error {
		for _, record := range records {
			if err := e.Row(row(record)...); err != nil {
				return err
			}
		}
		return nil
	})
}

// sums adds up rows under their keys, and keeps the keys in the order in which they came.
type sums[K comparable, V any] struct {
	keys   []K
	values map[K]*V
}

// of returns the sum under a key, starting it at zero if the key is new.
func (s *sums[K, V]) of(key K) *V {
	if s.values == nil {
		s.values = map[K]*V{}
	}
	if s.values[key] == nil {
		s.keys = append(s.keys, key)
		s.values[key] = new(V)
	}
	return s.values[key]
}

// Widths of columns, in characters.
const (
	short  = 14
	medium = 21
	long   = 31
)

func column(title string, width int) tabular.Heading {
	return tabular.Heading{Title: title, Width: width}
}

func text[S ~string](s S) tabular.Cell { return tabular.TextCell(string(s)) }

func yuan(amount money.Fen) tabular.Cell { return tabular.AmountCell(amount) }

// quantity is an amount in its unit: points are whole.
func quantity(amount money.Fen, unit ledger.Unit) tabular.Cell {
	if unit == ledger.Point {
		return tabular.CountCell(int(amount))
	}
	return yuan(amount)
}

package console

import (
	"cmp"
	"net/url"
	"reflect"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

const (
	pageSize    = 50
	sectionSize = 10
)

// register describes a type of record T, which F filters. F's query tags give the filters.
type register[T, F any] struct {
	tab
	empty    words // what to do when there is none
	shared   bool  // its records are not one application's
	timeless bool  // it cannot be filtered by day
	list     func(v *visit, f F, p db.Paging) (db.Page[T], error)
	columns  []column[T]

	// These are for records that have a page or actions.
	noun     words
	key      func(T) string
	find     func(v *visit, key string) (T, error)
	sections func(v *visit, record T) ([]section, error)
	links    func(v *visit, record T) []link
	traced   bool // its key leads to a timeline
	actions  []action[T]
	more     func(*Console) // its other routes
}

func (r register[T, F]) mount(c *Console) tab {
	if r.list == nil {
		c.handle("GET /"+r.path, r.role, r.showRecord)
	} else {
		c.handle("GET /"+r.path, r.role, r.showList)
		for _, format := range []tabular.Format{tabular.CSV, tabular.XLSX} {
			c.handleFor(api.FileTimeout, "GET /"+r.path+"."+string(format), r.role, func(v *visit) error { return r.export(v, format) })
		}
		if r.find != nil {
			c.handle("GET /"+r.path+"/{key}", r.role, r.showRecord)
		}
	}
	for _, a := range r.actions {
		c.handle("GET "+r.pathOf(a), a.role, func(v *visit) error { return r.act(v, a) })
		c.handleFor(api.FileTimeout, "POST "+r.pathOf(a), a.role, func(v *visit) error { return r.act(v, a) })
	}
	if r.more != nil {
		r.more(c)
	}
	return r.tab
}

func (r register[T, F]) page(v *visit, f F, p db.Paging) (db.Page[T], error) {
	if !r.shared && v.application == "" { // to the ledger, no application means the platform
		return db.Page[T]{}, nil
	}
	return r.list(v, f, p)
}

// listing is a page of a register.
type listing struct {
	title    words
	filters  []field
	filtered bool
	problem  *problem
	buttons  []link
	bulk     []link
	table    table
	empty    words
	next     string
}

func (r register[T, F]) showList(v *visit) error {
	l := listing{title: r.title, filters: filtersOf[F](v, !r.timeless), empty: r.empty}
	l.filtered = slices.ContainsFunc(l.filters, func(f field) bool { return f.value != "" })
	filter, paging, err := readFilter[F](v.query)
	var page db.Page[T]
	if err == nil {
		paging.Limit = pageSize
		page, err = r.page(v, filter, paging)
	}
	if fault.Internal(err) != nil {
		return err
	}
	l.table, l.next = tableOf(page.Items, r.columns...), page.NextCursor
	for _, a := range r.actions {
		button := link{title: a.title, href: r.pathOf(a), danger: a.danger}
		switch {
		case !v.may(a.role):
		case a.alone:
			button.href = v.address(button.href, nil)
			l.buttons = append(l.buttons, button)
		case a.bulk && slices.ContainsFunc(page.Items, a.fits):
			l.bulk = append(l.bulk, button)
			for i, record := range page.Items {
				if a.fits(record) {
					l.table.rows[i].key = r.key(record)
				}
			}
		}
	}
	if err != nil {
		l.problem = new(v.problemOf(err))
		return v.answer(l.problem.status, listPage(v, l))
	}
	if err := v.fillNames(section{table: l.table}); err != nil {
		return err
	}
	return v.show(listPage(v, l))
}

// locate finds a record among the current application's, and then among the others', to which it switches the visit.
func (r register[T, F]) locate(v *visit, key string) (T, error) {
	record, err := r.find(v, key)
	if r.shared || pageOf(key) == "" || fault.Code(err) != "not_found" { // only our numbers are unique across applications
		return record, err
	}
	current := v.application
	for _, a := range v.applications {
		v.application = a.Application
		if record, err = r.find(v, key); fault.Code(err) != "not_found" {
			break
		}
	}
	if err != nil {
		v.application = current
	}
	return record, err
}

// heading is the top of a page.
type heading struct {
	title   words
	key     string
	buttons []link
	print   bool
}

func (r register[T, F]) showRecord(v *visit) error {
	record, err := r.locate(v, v.r.PathValue("key"))
	if err != nil {
		return err
	}
	h := heading{title: r.noun, key: r.key(record), print: true}
	if r.traced {
		h.buttons = append(h.buttons, link{title: words{"Timeline", "资金轨迹"}, href: searchFor(h.key)})
	}
	if r.links != nil {
		h.buttons = append(h.buttons, r.links(v, record)...)
	}
	for _, a := range r.actions {
		if !a.alone && v.may(a.role) && a.fits(record) {
			h.buttons = append(h.buttons, link{title: a.title, href: v.address(r.pathOf(a), url.Values{"id": {h.key}}), danger: a.danger})
		}
	}
	sections := []section{{facts: r.facts(record, h.key)}}
	if r.sections != nil {
		more, err := r.sections(v, record)
		if err != nil {
			return err
		}
		sections = append(sections, more...)
	}
	return v.showSections(h, sections...)
}

func (v *visit) showSections(h heading, sections ...section) error {
	if err := v.fillNames(sections...); err != nil {
		return err
	}
	return v.show(sectionsPage(v, h, sections))
}

// facts are a record's columns, less the empty ones and the one that heads its page.
func (r register[T, F]) facts(record T, key string) (all []fact) {
	for _, column := range r.columns {
		c := column.cell(record)
		if c.href == pathTo(r.path, key) {
			c.href = ""
		}
		if c.text.en != "" && (c.text.en != key || c.href != "") {
			all = append(all, fact{column.title, c})
		}
	}
	return all
}

// section shows the newest records that a filter lets through on another record's page, less the columns with some English titles.
func (r register[T, F]) section(v *visit, f F, without ...string) (section, error) {
	page, err := r.page(v, f, db.Paging{Limit: sectionSize})
	columns := slices.DeleteFunc(slices.Clone(r.columns), func(c column[T]) bool { return slices.Contains(without, c.title.en) })
	s := section{title: r.title, table: tableOf(page.Items, columns...), empty: words{"None.", "暂无。"}}
	if len(page.Items) > 0 {
		s.more = v.address("/"+r.path, queryOf(reflect.ValueOf(f)))
	}
	return s, err
}

// sectionList gathers sections, and the first error in making them.
type sectionList struct {
	all []section
	err error
}

func (l *sectionList) add(s section, err error) {
	l.all, l.err = append(l.all, s), cmp.Or(l.err, err)
}

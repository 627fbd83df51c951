package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

const (
	pageSize    = 50 // rows on a page of a list
	sectionSize = 10 // rows of a list that is shown on another record's page
)

// register describes one type of record, T, and gives it these routes:
//
//	GET /path                   the list, filtered by the fields of F that have a query tag
//	GET /path.csv, /path.xlsx   the list as a file
//	GET /path/{key}             one record's page
//	GET, POST /path/do/{name}   an action's form, and carrying it out
//
// A register without a list has only one record, such as the user's own login, which is at /path.
type register[T, F any] struct {
	tab
	empty            words      // what the list says when there are no records
	invitation       invitation // what it adds for those who can make the first
	installationWide bool       // its records belong to the installation, and not to one application
	undated          bool       // its list cannot be filtered by day
	datedBy          words      // which day that is, if its rows have several
	list             func(v *visit, f F, p db.Paging) (db.Page[T], error)
	columns          []column[T]

	// These are for records that have a page or actions.
	noun        words          // what one record is called
	key         func(T) string // names a record in URLs; usually its number
	find        func(v *visit, key string) (T, error)
	name        func(T) words                               // the title of its page, such as a leader's name; by default it is the noun
	lead        func(v *visit, record T) ([]section, error) // answers the page's question, above the record's columns
	sections    func(v *visit, record T) ([]section, error) // shown under the record's columns
	links       func(v *visit, record T) []link             // buttons that are not actions
	hasTimeline bool                                        // a search for its key shows a timeline
	actions     []action[T]
	extraRoutes func(*Console) // adds any other routes
}

// invitation tells the users who have a role how to make a record.
type invitation struct {
	role user.Role
	words
}

func (i invitation) wordsFor(v *visit) words {
	if i.en == "" || !v.may(i.role) {
		return words{}
	}
	return i.words
}

// mount adds the register's routes to the console.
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
			c.searchables[r.path] = r.searchable()
		}
	}
	for _, a := range r.actions {
		c.actions[auditName(r.path, a.name)] = mountedAction{register: r.path, title: r.noun.join(" · ", a.title), repeatable: a.repeatable}
		c.handle("GET "+r.pathOf(a), a.role, func(v *visit) error { return r.openForm(v, a) })
		c.handleFor(api.FileTimeout, "POST "+r.pathOf(a), a.role, func(v *visit) error { return r.receiveForm(v, a) })
	}
	if r.extraRoutes != nil {
		r.extraRoutes(c)
	}
	return r.tab
}

// page loads one page of the list.
func (r register[T, F]) page(v *visit, f F, p db.Paging) (db.Page[T], error) {
	if !r.installationWide && v.application == "" {
		// No application exists yet. The ledger would take "" to mean the platform, and list its accounts.
		return db.Page[T]{}, nil
	}
	return r.list(v, f, p)
}

// listing is everything that a list's page shows.
type listing struct {
	title    words
	filters  []field
	filtered bool
	problem  *problem
	buttons  []link
	bulk     []link // actions on the ticked rows
	table    table
	empty    words
	next     string // the cursor of the next page
}

func (r register[T, F]) showList(v *visit) error {
	filters := r.filters(v)
	page, err := r.requestedPage(v, filters)
	if fault.Internal(err) != nil {
		return fmt.Errorf("list %s: %w", r.path, err)
	}
	l := listing{
		title:   r.title,
		filters: filters,
		table:   tableOf(page.Items, r.columns...),
		empty:   r.empty.then(r.invitation.wordsFor(v)),
		next:    page.NextCursor,
	}
	l.filtered = slices.ContainsFunc(l.filters, func(f field) bool { return f.value != "" })
	r.addListActions(v, &l, page.Items)
	if err != nil {
		// A refusal is shown under the filters, so that the user can correct them.
		l.problem = new(v.problemOf(err, l.filters...))
		return v.render(l.problem.status, listPage(v, l))
	}
	if err := v.fillNames(section{table: l.table}); err != nil {
		return err
	}
	return v.show(listPage(v, l))
}

// requestedPage loads the page that the query's filters and cursor ask for.
func (r register[T, F]) requestedPage(v *visit, filters []field) (db.Page[T], error) {
	filter, paging, err := r.requestedFilter(v, filters)
	if err != nil {
		return db.Page[T]{}, err
	}
	paging.Limit = pageSize
	return r.page(v, filter, paging)
}

// addListActions adds the buttons that the user may use, and a tick box to each row that a bulk action applies to.
func (r register[T, F]) addListActions(v *visit, l *listing, records []T) {
	for _, a := range r.actions {
		if !v.may(a.role) {
			continue
		}
		button := link{title: a.title, href: r.pathOf(a), danger: a.danger}
		switch {
		case a.needsNoRecord:
			button.href = v.address(button.href, nil)
			l.buttons = append(l.buttons, button)
		case a.bulk && slices.ContainsFunc(records, a.appliesTo):
			l.bulk = append(l.bulk, button)
			for i, record := range records {
				if a.appliesTo(record) {
					l.table.rows[i].key = r.key(record)
				}
			}
		}
	}
}

// locate finds a record in the current application, or else in another one. In that case it switches the visit to that application.
func (r register[T, F]) locate(v *visit, key string) (T, error) {
	record, err := r.find(v, key)
	if !isNotFound(err) {
		return record, err
	}
	// Only our own numbers are unique across applications. Other keys, such as a rule's version, repeat in each.
	if r.installationWide || pageOf(key) == "" {
		return record, err
	}
	current := v.application
	for _, a := range v.applications {
		v.application = a.Application
		record, err = r.find(v, key)
		if !isNotFound(err) {
			break
		}
	}
	if err != nil {
		v.application = current
	}
	return record, err
}

func isNotFound(err error) bool { return fault.Code(err) == "not_found" }

// heading is the top of a page.
type heading struct {
	title   words
	kind    words // what type of record it is, if the title is a name
	key     string
	buttons []link
	print   bool
}

// windowTitle tells one tab of the browser from another: by the record's name if it has one, and else by its key.
func (h heading) windowTitle() words { return h.title.join(" ", cmp.Or(h.kind, plain(h.key))) }

func (r register[T, F]) showRecord(v *visit) error {
	record, err := r.locate(v, v.r.PathValue("key"))
	if err != nil {
		return fmt.Errorf("find a record in %s: %w", r.path, err)
	}
	h := heading{title: r.noun, key: r.key(record), buttons: r.recordButtons(v, record), print: true}
	if r.name != nil {
		h.title, h.kind = r.name(record), r.noun
	}
	sections, err := r.recordSections(v, record)
	if err != nil {
		return fmt.Errorf("load what belongs to a record in %s: %w", r.path, err)
	}
	return v.showSections(h, sections...)
}

// recordSections returns the cards of a record's page: its lead, its columns, and what belongs to it.
func (r register[T, F]) recordSections(v *visit, record T) (_ []section, err error) {
	var lead, related []section
	if r.lead != nil {
		lead, err = r.lead(v, record)
		if err != nil {
			return nil, err
		}
	}
	if r.sections != nil {
		related, err = r.sections(v, record)
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(lead, []section{{facts: r.facts(record, r.key(record))}}, related), nil
}

// recordButtons returns the links of a record's page, and the actions that the user may take on the record now.
func (r register[T, F]) recordButtons(v *visit, record T) []link {
	key := r.key(record)
	var buttons []link
	if r.hasTimeline {
		buttons = append(buttons, link{title: words{"Timeline", "资金轨迹"}, href: searchFor(key)})
	}
	if r.links != nil {
		buttons = append(buttons, r.links(v, record)...)
	}
	for _, a := range r.actions {
		if a.needsNoRecord || !v.may(a.role) || !a.appliesTo(record) {
			continue
		}
		href := v.address(r.pathOf(a), url.Values{"id": {key}})
		buttons = append(buttons, link{title: a.title, href: href, danger: a.danger})
	}
	return buttons
}

func (v *visit) showSections(h heading, sections ...section) error {
	if err := v.fillNames(sections...); err != nil {
		return err
	}
	return v.show(sectionsPage(v, h, sections))
}

// facts returns a record's columns for its page. It leaves out empty ones, and the key, which is already in the heading.
func (r register[T, F]) facts(record T, key string) (all []fact) {
	for _, column := range r.columns {
		if column.inLead {
			continue
		}
		c := column.cell(record)
		if c.href == pathTo(r.path, key) {
			c.href = "" // a page does not link to itself
		}
		repeatsKey := c.text.en == key && c.href == ""
		if c.text.en != "" && !repeatsKey {
			all = append(all, fact{column.title, c})
		}
	}
	return all
}

// section returns the newest records that match a filter, to be shown on another record's page.
// The columns whose English titles are in without are left out.
func (r register[T, F]) section(v *visit, filter F, without ...string) (section, error) {
	page, err := r.page(v, filter, db.Paging{Limit: sectionSize})
	if err != nil {
		return section{}, fmt.Errorf("list %s: %w", r.path, err)
	}
	columns := slices.DeleteFunc(slices.Clone(r.columns), func(c column[T]) bool { return slices.Contains(without, c.title.en) })
	s := section{title: r.title, table: tableOf(page.Items, columns...), empty: words{"None.", "暂无。"}}
	if len(page.Items) > 0 {
		s.seeAll = v.address("/"+r.path, queryOf(filter))
	}
	return s, nil
}

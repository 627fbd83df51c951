package console

import (
	"cmp"
	"fmt"
	"net/url"
	"reflect"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/finder"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// searchable is what the search knows of a register.
type searchable struct {
	noun, title words
	role        user.Role
	hasNames    bool // its list can be filtered by a part of a name
	// rows lays out the records with some keys as the register's list does, and returns the keys that it lacks.
	rows func(v *visit, keys []string) (t table, lacking []string, err error)
}

func (r register[T, F]) searchable() searchable {
	s := searchable{noun: r.noun, title: r.title, role: r.role, rows: r.rowsOf}
	for name := range parameters(reflect.TypeFor[F]()) {
		if name == "name" {
			s.hasNames = true
		}
	}
	return s
}

func (r register[T, F]) rowsOf(v *visit, keys []string) (t table, lacking []string, err error) {
	current := v.application
	defer func() { v.application = current }() // locate switches to a record's own
	var records []T
	for _, key := range keys {
		record, err := r.locate(v, key)
		if isNotFound(err) {
			lacking = append(lacking, key)
			continue
		}
		if err != nil {
			return table{}, nil, fmt.Errorf("find a record in %s: %w", r.path, err)
		}
		records = append(records, record)
	}
	return tableOf(records, r.columns...), lacking, nil
}

// nounOf says what one hit of a type is called.
func (v *visit) nounOf(t finder.Type) words {
	if t == finder.Owners || t == finder.Buyers {
		return wordsOf(string(t))
	}
	return v.searchables[registerOf[t]].noun
}

// hitSections lists hits by type, each as its own list shows it, so that roles and masking hold here too.
func (v *visit) hitSections(hits []finder.Hit, text string) ([]section, error) {
	var sections []section
	var paths, others []string
	keys := map[string][]string{}
	for _, h := range hits {
		path := registerOf[h.Type]
		switch {
		case h.Type == finder.Owners || h.Type == finder.Buyers:
			s, err := v.personSection(h)
			if err != nil {
				return nil, err
			}
			sections = append(sections, s)
		case path == "":
			others = append(others, h.Key)
		default:
			if keys[path] == nil {
				paths = append(paths, path)
			}
			keys[path] = append(keys[path], h.Key)
		}
	}
	for _, path := range paths {
		s, lacking, err := v.registerSection(path, keys[path], text)
		if err != nil {
			return nil, err
		}
		if len(s.table.rows) > 0 {
			sections = append(sections, s)
		}
		others = append(others, lacking...)
	}
	if len(others) > 0 && len(hits) > 1 {
		toTimeline := col("Number", "单号", func(n string) cell { return number(n).linkedTo(searchFor(n)) })
		sections = append(sections, section{title: words{"Other records", "其他记录"}, table: tableOf(others, toTimeline)})
	}
	return sections, nil
}

// registerSection lists the hits of one register, and returns the keys that have no row in it, such as a cart's.
func (v *visit) registerSection(path string, keys []string, text string) (s section, lacking []string, err error) {
	register := v.searchables[path]
	if !v.may(cmp.Or(register.role, user.Viewer)) {
		return section{}, nil, nil
	}
	s.title = register.title
	if len(keys) > maxHits {
		keys = keys[:maxHits]
		s.note = words{"Only the closest %d are shown.", "仅显示最接近的 %d 条。"}.format(maxHits)
		if register.hasNames {
			s.seeAll = v.address("/"+path, url.Values{"name": {text}})
		}
	}
	s.table, lacking, err = register.rows(v, keys)
	return s, lacking, err
}

// personSection shows an owner's accounts, or a buyer's newest orders.
func (v *visit) personSection(h finder.Hit) (s section, err error) {
	current := v.application
	defer func() { v.application = current }()
	v.application = h.Application
	if h.Type == finder.Owners {
		s, err = accounts().section(v, accountFilter{Owner: h.Key})
	} else {
		s, err = orders().section(v, order.Filter{Buyer: h.Key})
	}
	s.title = v.nounOf(h.Type).join(" ", plain(h.Key)).join(" · ", s.title)
	if len(v.applications) > 1 {
		s.title = s.title.join(" · ", plain(h.Application))
	}
	return s, err
}

package console

import (
	"iter"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

var beforeFirstDay = reason.Define("filter.before_first_day", "must not be before the first day", "不能早于开始日期")

// Lists are filtered by the structs that filter them in the API, so the two cannot drift apart.

type noFilter struct{}

type referenceFilter struct {
	Reference string `query:"reference"`
}

// parameters yields a filter's fields by their names in a query.
func parameters(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for _, f := range reflect.VisibleFields(t) {
			name := f.Tag.Get("query")
			if name == "" {
				continue
			}
			if !yield(name, f) {
				return
			}
		}
	}
}

// enumOf returns the values that a field's enum tag allows.
func enumOf(f reflect.StructField) []string {
	return strings.FieldsFunc(f.Tag.Get("enum"), func(r rune) bool { return r == ',' })
}

// optionsOf lists the values that a field of T takes in the API.
func optionsOf[T any](fieldName string) (all []option) {
	f, _ := reflect.TypeFor[T]().FieldByName(fieldName)
	for _, word := range enumOf(f) {
		all = append(all, option{word, meaningOf(f.Type, word).words})
	}
	return all
}

// dayFilters returns the controls for the first and the last day. They say which day they go by, if rows have several.
func dayFilters(by words) []field {
	from := input("from", "From", "开始日期").ofKind(dateInput)
	to := input("to", "To", "结束日期").ofKind(dateInput)
	if by != (words{}) {
		from.label = words{by.en + " from", by.zh + "（起）"}
		to.label = words{by.en + " to", by.zh + "（止）"}
	}
	return []field{from, to}
}

// filters returns the controls of the list: the days, then choices, then what is typed.
func (r register[T, F]) filters(v *visit) (all []field) {
	if !r.undated {
		all = dayFilters(r.datedBy)
	}
	var typed []field
	for name, f := range parameters(reflect.TypeFor[F]()) {
		control := field{name: name, label: wordsOf(name)}
		switch {
		case f.Type.Kind() == reflect.Bool:
			typed = append(typed, control.ofKind(checkInput))
		case f.Tag.Get("enum") != "":
			all = append(all, control.withOptions(optionsOf[F](f.Name)...).optional())
		default:
			control.record = filterKinds[name]
			typed = append(typed, control)
		}
	}
	all = append(all, typed...)
	for i := range all {
		all[i].value = v.query.Get(all[i].name)
		all[i].isOptional = true
	}
	return all
}

// readFilter reads a list's filter, days and cursor from a query. The filter's fields are strings or booleans.
func readFilter[F any](query url.Values) (filter F, paging db.Paging, err error) {
	for name, f := range parameters(reflect.TypeFor[F]()) {
		given := strings.TrimSpace(query.Get(name))
		if given == "" {
			continue
		}
		target := reflect.ValueOf(&filter).Elem().FieldByIndex(f.Index)
		values := enumOf(f)
		switch {
		case f.Type.Kind() == reflect.Bool:
			target.SetBool(true)
		case len(values) > 0 && !slices.Contains(values, given):
			return filter, paging, fault.BadField(name, notOffered.With())
		default:
			target.SetString(given)
		}
	}
	paging.Cursor = query.Get("cursor")
	paging.Since, paging.Until, err = readDays(query)
	return filter, paging, err
}

// readDays turns the first and the last day of a query into a span of time. Either end may be open.
func readDays(query url.Values) (since, until time.Time, err error) {
	if first := query.Get("from"); first != "" {
		since, err = web.ParseDay("from", first)
		if err != nil {
			return time.Time{}, time.Time{}, err
		}
	}
	last := query.Get("to")
	if last == "" {
		return since, time.Time{}, nil
	}
	lastDay, err := web.ParseDay("to", last)
	if err != nil {
		return time.Time{}, time.Time{}, err
	}
	if lastDay.Before(since) {
		return time.Time{}, time.Time{}, fault.BadField("to", beforeFirstDay.With())
	}
	return since, lastDay.AddDate(0, 0, 1), nil
}

// queryOf is the reverse of readFilter.
func queryOf[F any](filter F) url.Values {
	query := url.Values{}
	for name, f := range parameters(reflect.TypeFor[F]()) {
		value := reflect.ValueOf(filter).FieldByIndex(f.Index)
		if value.IsZero() {
			continue
		}
		if f.Type.Kind() == reflect.Bool {
			query.Set(name, ticked)
		} else {
			query.Set(name, value.String())
		}
	}
	return query
}

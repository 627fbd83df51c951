package console

import (
	"cmp"
	"iter"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// Lists are filtered by the structs that filter them in the API, so the two cannot drift apart.

type noFilter struct{}

type referenceFilter struct {
	Reference string `query:"reference"`
}

// parameters yields a filter's fields by their names in a query.
func parameters(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for _, f := range reflect.VisibleFields(t) {
			if name := f.Tag.Get("query"); name != "" && !yield(name, f) {
				return
			}
		}
	}
}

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

// filtersOf returns the controls for a filter: the days, then choices, then what is typed.
func filtersOf[F any](v *visit, dated bool) (all []field) {
	if dated {
		all = append(all, input("from", "From", "开始日期").as(dateInput), input("to", "To", "结束日期").as(dateInput))
	}
	var typed []field
	for name, f := range parameters(reflect.TypeFor[F]()) {
		control := field{name: name, label: wordsOf(name)}
		switch {
		case f.Type.Kind() == reflect.Bool:
			typed = append(typed, control.as(checkInput))
		case f.Tag.Get("enum") != "":
			all = append(all, control.among(optionsOf[F](f.Name)...).optional())
		default:
			typed = append(typed, control)
		}
	}
	all = append(all, typed...)
	for i := range all {
		all[i].value, all[i].isOptional = v.query.Get(all[i].name), true
	}
	return all
}

func readFilter[F any](query url.Values) (filter F, paging db.Paging, err error) {
	for name, f := range parameters(reflect.TypeFor[F]()) {
		given, target := strings.TrimSpace(query.Get(name)), reflect.ValueOf(&filter).Elem().FieldByIndex(f.Index)
		switch values := enumOf(f); {
		case given == "":
		case f.Type.Kind() == reflect.Bool:
			target.SetBool(true)
		case len(values) > 0 && !slices.Contains(values, given):
			return filter, paging, fault.BadField(name, "must be one of %s", strings.Join(values, ", "))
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
	since, sinceErr := readDay("from", query.Get("from"))
	if until, err = readDay("to", query.Get("to")); !until.IsZero() {
		if until = until.AddDate(0, 0, 1); !until.After(since) {
			err = fault.BadField("to", "must not be before the first day")
		}
	}
	return since, until, cmp.Or(sinceErr, err)
}

func readDay(name, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	start, err := clock.ParseDate(text)
	if err != nil || start.Year() < 1971 || start.Year() > 9998 {
		return time.Time{}, fault.BadField(name, "must be a day such as 2026-01-05")
	}
	return start, nil
}

// queryOf is the reverse of readFilter.
func queryOf(filter reflect.Value) url.Values {
	query := url.Values{}
	for name, f := range parameters(filter.Type()) {
		switch value := filter.FieldByIndex(f.Index); {
		case value.IsZero():
		case f.Type.Kind() == reflect.Bool:
			query.Set(name, ticked)
		default:
			query.Set(name, value.String())
		}
	}
	return query
}

package console

import (
	"slices"
	"strconv"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// pageFrom pages a short list that is wholly in memory.
func pageFrom[T any](all []T, p db.Paging, keep func(T) bool) db.Page[T] {
	all = slices.DeleteFunc(slices.Clone(all), func(record T) bool { return !keep(record) })
	skip, _ := strconv.Atoi(p.Cursor) // any other cursor means the first page
	all = all[min(max(skip, 0), len(all)):]
	if len(all) <= p.Limit {
		return db.Page[T]{Items: all}
	}
	return db.Page[T]{Items: all[:p.Limit], NextCursor: strconv.Itoa(skip + p.Limit)}
}

func mapPage[T, U any](page db.Page[T], convert func(T) U) db.Page[U] {
	mapped := db.Page[U]{NextCursor: page.NextCursor}
	for _, record := range page.Items {
		mapped.Items = append(mapped.Items, convert(record))
	}
	return mapped
}

// findIn finds the record with a key in a list that is wholly in memory.
func findIn[T any](all []T, keyOf func(T) string, key string) (T, error) {
	i := slices.IndexFunc(all, func(record T) bool { return keyOf(record) == key })
	if i < 0 {
		var zero T
		return zero, fault.Missing("record", key)
	}
	return all[i], nil
}

// passesFilter reports whether a value passes a filter. An empty filter lets every value through.
func passesFilter[S comparable](filter, value S) bool {
	var empty S
	return filter == empty || filter == value
}

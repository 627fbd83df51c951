package console

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// pageFrom pages a short list that is wholly in memory.
func pageFrom[T any](all []T, p db.Paging, keep func(T) bool) db.Page[T] {
	all = slices.DeleteFunc(slices.Clone(all), func(record T) bool { return !keep(record) })
	skip, _ := strconv.Atoi(p.Cursor)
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

// findIn finds a record in a list that is wholly in memory, unless loading that failed.
func findIn[T any](all []T, failure error, key func(T) string, wanted string) (record T, err error) {
	i := slices.IndexFunc(all, func(record T) bool { return key(record) == wanted })
	if i < 0 {
		return record, cmp.Or[error](failure, fault.Missing("record", wanted))
	}
	return all[i], failure
}

// wanted reports whether a value passes a filter, which lets all through if it is empty.
func wanted[S comparable](filter, value S) bool { return cmp.Or(filter, value) == value }

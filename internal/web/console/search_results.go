package console

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/finder"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// searchable is what the search knows of a register.
type searchable struct {
	noun, title words
	role        user.Role
	hasTimeline bool
	// rows lays out the records with some keys as the register's list does, and returns the keys that it lacks.
	rows func(v *visit, keys []string) (t table, lacking []string, err error)
}

func (r register[T, F]) searchable() searchable {
	return searchable{noun: r.noun, title: r.title, role: r.role, hasTimeline: r.hasTimeline, rows: r.rowsOf}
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

package db

import (
	"context"
	"reflect"
	"strings"
)

// Recall returns what load reads from a table under a key. A transaction reads it only once, until it writes to that table.
// It therefore misses what others commit meanwhile, and does not suit a read that is repeated after taking a lock.
// The caller must not change what the value refers to.
func Recall[K comparable, V any](q Querier, table string, key K, load func() (V, error)) (V, error) {
	tx, inTransaction := q.(interface{ memory() *recallingLink })
	if !inTransaction {
		return load()
	}
	memory := tx.memory()
	name := recallKey{key, reflect.TypeFor[V]()}
	if known, ok := memory.tables[table][name]; ok {
		return known.(V), nil
	}
	value, err := load()
	if err != nil {
		return value, err
	}
	if memory.tables[table] == nil {
		memory.tables[table] = map[recallKey]any{}
	}
	memory.tables[table][name] = value
	return value, nil
}

// Remember tells [Recall] of a value that the transaction has read in another way.
func Remember[K comparable, V any](q Querier, table string, key K, value V) {
	_, _ = Recall(q, table, key, func() (V, error) { return value, nil }) // only loading can fail
}

// Writes counts the writing statements since its first call. Two equal counts show that nothing was changed in between.
func (tx *Tx) Writes() int { return tx.memory().writes }

// memory starts to watch the transaction's statements. Most transactions never need that.
func (tx *Tx) memory() *recallingLink {
	memory, ok := tx.link.(*recallingLink)
	if !ok {
		memory = &recallingLink{link: tx.link, tables: map[string]map[recallKey]any{}}
		tx.link = memory
	}
	return memory
}

type recallKey struct {
	key   any
	value reflect.Type
}

// recallingLink holds what a transaction has read, and forgets a table when a writing statement names it.
type recallingLink struct {
	link
	tables map[string]map[recallKey]any
	writes int
}

func (l *recallingLink) watch(query string) {
	if strings.HasPrefix(strings.TrimSpace(query), "SELECT") {
		return
	}
	l.writes++
	for table := range l.tables {
		if strings.Contains(query, table) {
			delete(l.tables, table)
		}
	}
}

func (l *recallingLink) query(ctx context.Context, query string, args []any, read reader) error {
	l.watch(query)
	return l.link.query(ctx, query, args, read)
}

func (l *recallingLink) exec(ctx context.Context, query string, args []any) (int64, error) {
	l.watch(query)
	return l.link.exec(ctx, query, args)
}

func (l *recallingLink) send(ctx context.Context, query string, args []any, check rowCountCheck) error {
	l.watch(query)
	return l.link.send(ctx, query, args, check)
}

func (l *recallingLink) sendQuery(ctx context.Context, query string, args []any, read reader) error {
	l.watch(query)
	return l.link.sendQuery(ctx, query, args, read)
}

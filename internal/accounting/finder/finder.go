// Package finder finds records by what people have: a name or part of one, an owner's id,
// a reference, one of our numbers or a channel's number, however it was pasted.
package finder

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Type is a type of hit: a collection of records, or one of the two below.
type Type = idempotency.Collection

// These are the caller's ids for people. They have no record of their own.
const (
	Owners Type = "owner" // has a wallet
	Buyers Type = "buyer" // has an order
)

// Query is what to look for.
type Query struct {
	Text         string
	Applications []string // whose names, owners and references; "" is the platform. Numbers are the same in all.
	Types        []Type   // all, if nil
	Limit        int      // of the hits of one type that one way of looking gives
	Unfinished   bool     // the text is still being typed, so the start of an owner's id matches too
}

func (q Query) wants(t Type) bool { return q.Types == nil || slices.Contains(q.Types, t) }

// Hit is something that a text may mean.
type Hit struct {
	Type        Type
	Key         string // our number, or a person's id
	Application string // of a person, a withdrawal or a record that has a name
	Name        string // of a leader, promoter, campaign, account or run
	Reference   string // of a withdrawal or a record that has a name
	AccountType string
	Exact       bool // the text is all of its name, id, reference or number
}

// Pool is a database that can be asked several things at once.
type Pool interface {
	db.Querier
	Dialect() db.Dialect
}

// Finder looks through one installation's records. It only reads.
type Finder struct {
	DB        Pool
	Directory *idempotency.Directory
}

// Find returns what a text may mean, exact hits first.
func (f Finder) Find(ctx context.Context, q Query) ([]Hit, error) {
	text := read(q.Text)
	if len(text.spellings) == 0 {
		return nil, nil
	}
	hits, err := f.byOurNumber(ctx, q, text)
	if err != nil {
		return nil, err
	}
	if len(hits) > 0 {
		return hits, nil
	}
	hits, err = f.byOtherMeans(ctx, q, text)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(rank(a), rank(b)) })
	return withoutRepeats(hits), nil
}

func (f Finder) byOtherMeans(ctx context.Context, q Query, text pasted) ([]Hit, error) {
	people, err := f.byPersonID(ctx, q, text)
	if err != nil {
		return nil, err
	}
	identified, err := f.byIdentifier(ctx, q)
	if err != nil {
		return nil, err
	}
	isExact := func(h Hit) bool { return h.Exact }
	text.isKnownID = idLike.MatchString(fold(q.Text)) && slices.ContainsFunc(slices.Concat(people, identified), isExact)
	named, err := f.byNames(ctx, q, text)
	if err != nil {
		return nil, err
	}
	hits := slices.Concat(people, named, identified)
	if q.forAccounts() {
		return f.accountsOf(ctx, q, hits)
	}
	return hits, nil
}

// byNames looks through the tables at once, since it may read all the names of each.
func (f Finder) byNames(ctx context.Context, q Query, text pasted) ([]Hit, error) {
	found := make([][]Hit, len(namedTables))
	group, ctx := errgroup.WithContext(ctx)
	for i, table := range namedTables {
		group.Go(func() (err error) {
			found[i], err = f.byName(ctx, q, text, table)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

func rank(h Hit) int {
	if h.Exact {
		return 0
	}
	return 1
}

// withoutRepeats keeps the first of the hits that are one record.
func withoutRepeats(hits []Hit) []Hit {
	type identity struct{ kind, application, key string }
	seen := map[identity]bool{}
	return slices.DeleteFunc(hits, func(h Hit) bool {
		id := identity{string(h.Type), h.Application, h.Key}
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}

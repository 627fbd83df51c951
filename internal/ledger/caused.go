package ledger

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/db"
)

// CausedBy returns, with their entries, the transactions that have one of these numbers or have it as their source, oldest first.
func CausedBy(ctx context.Context, q db.Querier, numbers ...string) ([]JournalItem, error) {
	transactions, err := db.All[Transaction](ctx, q, selectTransactions+` WHERE t.id IN (
		SELECT id FROM directory WHERE number = ANY($1) UNION SELECT id FROM transactions WHERE source <> '' AND source = ANY($1)) ORDER BY t.created_at, t.id`, numbers)
	if err != nil {
		return nil, err
	}
	return withLines(ctx, q, transactions)
}

// ReadJournal lists transactions with their entries. The filter calls the transactions t.
func ReadJournal(ctx context.Context, q db.Querier, filter db.Filter, paging db.Paging) (db.Page[JournalItem], error) {
	page, err := db.Listing[Transaction]{
		Select: selectTransactions, Time: "t.created_at", ID: "t.id",
		Position: func(t Transaction) (time.Time, int64) { return t.CreatedAt, t.ID },
	}.Page(ctx, q, filter, paging)
	if err != nil {
		return db.Page[JournalItem]{}, err
	}
	items, err := withLines(ctx, q, page.Items)
	return db.Page[JournalItem]{Items: items, NextCursor: page.NextCursor}, err
}

func withLines(ctx context.Context, q db.Querier, transactions []Transaction) ([]JournalItem, error) {
	lines, err := journalLines(ctx, q, transactions)
	items := make([]JournalItem, len(transactions))
	for i, t := range transactions {
		items[i] = JournalItem{Transaction: t, Caller: t.Application, Lines: []JournalLine{}}
		for _, position := range t.Legs {
			if line, live := lines[position]; live {
				items[i].Lines = append(items[i].Lines, line)
			}
		}
	}
	return items, err
}

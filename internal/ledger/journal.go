package ledger

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// JournalItem is a transaction as an auditor reads it.
type JournalItem struct {
	Transaction
	Caller  string         `json:"application" doc:"The application whose transaction it is." example:"shop"`
	Entries []JournalEntry `json:"entries" doc:"None once its month has been archived."`
}

// JournalEntry is an entry as a debit (借) or a credit (贷).
type JournalEntry struct {
	Account  string    `json:"account" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Owner    string    `json:"owner" example:"user-42"`
	Type     Type      `json:"type" example:"balance"`
	Sequence int64     `json:"sequence" example:"2"`
	Kind     Kind      `json:"kind" example:"consume"`
	Debit    money.Fen `json:"debit" example:"3200"`
	Credit   money.Fen `json:"credit" example:"0"`
}

// Journal lists every application's transactions with their entries.
// A reference in the filter is looked up among the given application's.
func (l *Ledger) Journal(ctx context.Context, application string, f TransactionFilter, paging db.Paging) (db.Page[JournalItem], error) {
	return ReadJournal(ctx, l.db, l.transactionFilter(application, f), paging)
}

// ReadJournal lists transactions with their entries. The filter calls the transactions t.
func ReadJournal(ctx context.Context, q db.Querier, filter db.Filter, paging db.Paging) (db.Page[JournalItem], error) {
	page, err := transactionListing.Page(ctx, q, filter, paging)
	if err != nil {
		return db.Page[JournalItem]{}, err
	}
	items, err := withLines(ctx, q, page.Items)
	return db.Page[JournalItem]{Items: items, NextCursor: page.NextCursor}, err
}

// CausedBy returns, with their entries, the transactions that have one of these numbers or have it as their source, oldest first.
func CausedBy(ctx context.Context, q db.Querier, numbers ...string) ([]JournalItem, error) {
	transactions, err := db.All[Transaction](ctx, q, selectTransactions+` WHERE t.id IN (
		SELECT id FROM directory WHERE number = ANY($1) UNION SELECT id FROM transactions WHERE source <> '' AND source = ANY($1)) ORDER BY t.created_at, t.id`, numbers)
	if err != nil {
		return nil, err
	}
	return withLines(ctx, q, transactions)
}

func withLines(ctx context.Context, q db.Querier, transactions []Transaction) ([]JournalItem, error) {
	lines, err := journalEntries(ctx, q, transactions)
	items := make([]JournalItem, len(transactions))
	for i, t := range transactions {
		items[i] = JournalItem{Transaction: t, Caller: t.Application, Entries: []JournalEntry{}}
		for _, position := range t.Legs {
			if line, live := lines[position]; live {
				items[i].Entries = append(items[i].Entries, line)
			}
		}
	}
	return items, err
}

// journalEntries finds the transactions' entries by their primary keys.
func journalEntries(ctx context.Context, q db.Querier, transactions []Transaction) (map[Position]JournalEntry, error) {
	type key struct {
		AccountID, Sequence int64
		CreatedAt           time.Time
	}
	var keys []key
	for _, t := range transactions {
		for _, position := range t.Legs {
			keys = append(keys, key{position[0], position[1], t.CreatedAt})
		}
	}
	entries, err := db.AllSet[Entry](ctx, q, `SELECT e.account_id, e.sequence, e.kind, e.amount FROM {set}
		JOIN entries e ON e.account_id = given.account_id AND e.created_at = given.created_at AND e.sequence = given.sequence`, keys)
	if err != nil {
		return nil, err
	}
	ids, accounts := make([]int64, len(entries)), map[int64]Account{}
	for i, e := range entries {
		ids[i] = e.AccountID
	}
	err = db.Each(ctx, q, func(a Account) error {
		accounts[a.ID] = a
		return nil
	}, `SELECT id, number, owner, type FROM accounts WHERE id = ANY($1)`, ids)
	lines := make(map[Position]JournalEntry, len(entries))
	for _, e := range entries {
		a := accounts[e.AccountID]
		lines[Position{e.AccountID, e.Sequence}] = JournalEntry{
			Account: a.Number, Owner: a.Owner, Type: a.Type, Sequence: e.Sequence, Kind: e.Kind, Debit: max(-e.Amount, 0), Credit: max(e.Amount, 0),
		}
	}
	return lines, err
}

package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// JournalItem is one item of the journal (序时账): a transaction with its entries, as an auditor reads it.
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

// ReadJournal lists transactions with their entries. In the filter, the table transactions is called t.
func ReadJournal(ctx context.Context, q db.Querier, filter db.Filter, paging db.Paging) (db.Page[JournalItem], error) {
	page, err := transactionListing.Page(ctx, q, filter, paging)
	if err != nil {
		return db.Page[JournalItem]{}, err
	}
	items, err := withEntries(ctx, q, page.Items)
	if err != nil {
		return db.Page[JournalItem]{}, err
	}
	return db.Page[JournalItem]{Items: items, NextCursor: page.NextCursor}, nil
}

// CausedBy returns the transactions whose number or source is one of these numbers, oldest first, with their entries.
func CausedBy(ctx context.Context, q db.Querier, numbers ...string) ([]JournalItem, error) {
	transactions, err := db.All[Transaction](ctx, q, selectTransactions+` WHERE t.id IN (
		SELECT id FROM directory WHERE number = ANY($1) UNION SELECT id FROM transactions WHERE source <> '' AND source = ANY($1))
		ORDER BY t.created_at, t.id`, numbers)
	if err != nil {
		return nil, fmt.Errorf("load transactions by source: %w", err)
	}
	return withEntries(ctx, q, transactions)
}

// withEntries gives each transaction those of its entries that have not been archived.
func withEntries(ctx context.Context, q db.Querier, transactions []Transaction) ([]JournalItem, error) {
	entries, err := journalEntries(ctx, q, transactions)
	if err != nil {
		return nil, err
	}
	items := make([]JournalItem, len(transactions))
	for i, t := range transactions {
		items[i] = JournalItem{Transaction: t, Caller: t.Application, Entries: []JournalEntry{}}
		for _, position := range t.Legs {
			if entry, ok := entries[position]; ok {
				items[i].Entries = append(items[i].Entries, entry)
			}
		}
	}
	return items, nil
}

// journalEntries loads the transactions' entries as debits and credits.
func journalEntries(ctx context.Context, q db.Querier, transactions []Transaction) (map[Position]JournalEntry, error) {
	entries, err := entriesOf(ctx, q, transactions)
	if err != nil {
		return nil, err
	}
	accounts, err := accountsOfEntries(ctx, q, entries)
	if err != nil {
		return nil, err
	}
	byPosition := make(map[Position]JournalEntry, len(entries))
	for _, entry := range entries {
		account := accounts[entry.AccountID]
		byPosition[Position{entry.AccountID, entry.Sequence}] = JournalEntry{
			Account:  account.Number,
			Owner:    account.Owner,
			Type:     account.Type,
			Sequence: entry.Sequence,
			Kind:     entry.Kind,
			Debit:    max(-entry.Amount, 0),
			Credit:   max(entry.Amount, 0),
		}
	}
	return byPosition, nil
}

// entriesOf finds the transactions' entries by their primary keys, since entries have no index by transaction.
func entriesOf(ctx context.Context, q db.Querier, transactions []Transaction) ([]Entry, error) {
	type key struct {
		AccountID, Sequence int64
		CreatedAt           time.Time
	}
	var keys []key
	for _, t := range transactions {
		for _, position := range t.Legs {
			keys = append(keys, key{AccountID: position[0], Sequence: position[1], CreatedAt: t.CreatedAt})
		}
	}
	entries, err := db.AllSet[Entry](ctx, q, `SELECT e.account_id, e.sequence, e.kind, e.amount FROM {set}
		JOIN entries e ON e.account_id = given.account_id AND e.created_at = given.created_at AND e.sequence = given.sequence`, keys)
	if err != nil {
		return nil, fmt.Errorf("load the transactions' entries: %w", err)
	}
	return entries, nil
}

// accountsOfEntries loads the number, owner and type of the entries' accounts, by id.
func accountsOfEntries(ctx context.Context, q db.Querier, entries []Entry) (map[int64]Account, error) {
	ids := make([]int64, len(entries))
	for i, entry := range entries {
		ids[i] = entry.AccountID
	}
	accounts := map[int64]Account{}
	err := db.Each(ctx, q, func(account Account) error {
		accounts[account.ID] = account
		return nil
	}, `SELECT id, number, owner, type FROM accounts WHERE id = ANY($1)`, ids)
	if err != nil {
		return nil, fmt.Errorf("load the entries' accounts: %w", err)
	}
	return accounts, nil
}

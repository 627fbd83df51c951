package closing

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strconv"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// entryTotal and transactionTotal are rows of the daily roll-ups.
type (
	entryKey struct {
		StartsAt  time.Time
		AccountID int64 // 0 for customers' accounts
		Type      ledger.Type
		Kind      ledger.Kind
	}
	entryTotal struct {
		entryKey
		Entries       int64
		Debit, Credit money.Fen
	}
	transactionKey struct {
		StartsAt    time.Time
		Application string
		Kind        ledger.Kind
		Unit        ledger.Unit
	}
	transactionTotal struct {
		transactionKey
		Transactions int64
		Amount, Fee  money.Fen
	}
)

// dayScan is one day's entries and transactions, hashed and added up.
type dayScan struct {
	digest       hash.Hash
	line         []byte // a buffer that hash uses again for each line
	entries      map[entryKey]*entryTotal
	transactions map[transactionKey]*transactionTotal
}

// dayScans are by the day's first instant, in Unix seconds.
type dayScans map[int64]*dayScan

// of returns the scan of the day that an instant is in, making it if it is new, and the start of that day.
func (all dayScans) of(at time.Time) (*dayScan, time.Time) {
	startsAt := clock.StartOfDay(at).UTC()
	scan := all[startsAt.Unix()]
	if scan == nil {
		scan = &dayScan{
			digest:       sha256.New(),
			entries:      map[entryKey]*entryTotal{},
			transactions: map[transactionKey]*transactionTotal{},
		}
		all[startsAt.Unix()] = scan
	}
	return scan, startsAt
}

// hash adds a line to the digest: whole numbers, then texts with their lengths. Released closes depend on this form.
func (s *dayScan) hash(numbers []int64, texts ...string) {
	s.line = s.line[:0]
	for _, n := range numbers {
		s.line = strconv.AppendInt(s.line, n, 10)
		s.line = append(s.line, ' ')
	}
	for _, text := range texts {
		s.line = strconv.AppendInt(s.line, int64(len(text)), 10)
		s.line = append(s.line, ':')
		s.line = append(s.line, text...)
	}
	s.line = append(s.line, '\n')
	s.digest.Write(s.line)
}

func (s *dayScan) sum() string { return hex.EncodeToString(s.digest.Sum(nil)) }

func (s *dayScan) counts() (entries, transactions int64) {
	for _, total := range s.entries {
		entries += total.Entries
	}
	for _, total := range s.transactions {
		transactions += total.Transactions
	}
	return entries, transactions
}

// scanDays goes once through the entries and transactions between two instants. Entries are keyed
// by account, so it visits only the accounts that have changed since changedSince.
func scanDays(ctx context.Context, tx *db.Tx, from, until, changedSince time.Time) (dayScans, error) {
	all := dayScans{}
	var lastID int64
	for {
		accounts, err := db.All[ledger.Account](ctx, tx, `SELECT id, number, application, type FROM accounts
			WHERE id > $1 AND updated_at >= $2 ORDER BY id LIMIT $3`, lastID, changedSince, accountsAtOnce)
		if err != nil {
			return nil, fmt.Errorf("load the accounts that have changed: %w", err)
		}
		if len(accounts) == 0 {
			break
		}
		if err := all.readEntries(ctx, tx, accounts, from, until); err != nil {
			return nil, fmt.Errorf("read the entries: %w", err)
		}
		if len(accounts) < accountsAtOnce {
			break
		}
		lastID = accounts[len(accounts)-1].ID
	}
	if err := all.readTransactions(ctx, tx, from, until); err != nil {
		return nil, fmt.Errorf("read the transactions: %w", err)
	}
	return all, nil
}

// accountsAtOnce bounds the accounts whose entries one query reads.
const accountsAtOnce = 5000

func (all dayScans) readEntries(ctx context.Context, tx *db.Tx, accounts []ledger.Account, from, until time.Time) error {
	ids := make([]int64, len(accounts))
	byID := make(map[int64]*ledger.Account, len(accounts))
	for i, a := range accounts {
		ids[i] = a.ID
		byID[a.ID] = &accounts[i]
	}
	return db.Each(ctx, tx, func(e ledger.Entry) error {
		a := byID[e.AccountID]
		scan, startsAt := all.of(e.CreatedAt)
		scan.hash([]int64{e.CreatedAt.UnixMicro(), e.Sequence, e.TransactionID, int64(e.Amount), int64(e.BalanceAfter)}, a.Number, string(e.Kind))
		key := entryKey{StartsAt: startsAt, Type: a.Type, Kind: e.Kind}
		if a.IsPlatform() {
			key.AccountID = a.ID
		}
		if scan.entries[key] == nil {
			scan.entries[key] = &entryTotal{entryKey: key}
		}
		total := scan.entries[key]
		total.Entries++
		total.Debit += max(-e.Amount, 0)
		total.Credit += max(e.Amount, 0)
		return nil
	}, db.Select[ledger.Entry]("entries")+` WHERE account_id = ANY($1) AND created_at >= $2 AND created_at < $3
		ORDER BY account_id, created_at, sequence`, ids, from, until)
}

func (all dayScans) readTransactions(ctx context.Context, tx *db.Tx, from, until time.Time) error {
	type transaction struct {
		ID, FromID, ToID, OriginalID                                              int64
		Amount, Fee                                                               money.Fen
		CreatedAt                                                                 time.Time
		Number, Application, Reference, Source, FeeBasis, Remark, Metadata, Actor string
		Kind                                                                      ledger.Kind
		Unit                                                                      ledger.Unit `db:"-"`
	}
	return db.Each(ctx, tx, func(t transaction) error {
		scan, startsAt := all.of(t.CreatedAt)
		scan.hash([]int64{t.CreatedAt.UnixMicro(), t.ID, t.FromID, t.ToID, t.OriginalID, int64(t.Amount), int64(t.Fee)},
			t.Number, t.Application, t.Reference, string(t.Kind), t.Source, t.FeeBasis, t.Remark, t.Metadata, t.Actor)
		key := transactionKey{StartsAt: startsAt, Application: t.Application, Kind: t.Kind, Unit: t.Unit}
		if scan.transactions[key] == nil {
			scan.transactions[key] = &transactionTotal{transactionKey: key}
		}
		total := scan.transactions[key]
		total.Transactions++
		total.Amount += t.Amount
		total.Fee += t.Fee
		return nil
	}, `SELECT `+db.Columns[transaction]("t")+`, COALESCE(a.unit, '') AS unit FROM transactions t LEFT JOIN accounts a ON a.id = t.to_id
		WHERE t.created_at >= $1 AND t.created_at < $2 ORDER BY t.created_at, t.id`, from, until)
}

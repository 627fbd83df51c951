package closing

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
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
	line         []byte
	entries      map[entryKey]*entryTotal
	transactions map[transactionKey]*transactionTotal
}

// dayScans are by the day's first instant, in Unix seconds.
type dayScans map[int64]*dayScan

func (all dayScans) of(at time.Time) (*dayScan, time.Time) {
	startsAt := clock.StartOfDay(at).UTC()
	r := all[startsAt.Unix()]
	if r == nil {
		r = &dayScan{digest: sha256.New(), entries: map[entryKey]*entryTotal{}, transactions: map[transactionKey]*transactionTotal{}}
		all[startsAt.Unix()] = r
	}
	return r, startsAt
}

// hash adds a line to the digest: whole numbers, then texts with their lengths. Released closes depend on this form.
func (r *dayScan) hash(numbers []int64, texts ...string) {
	r.line = r.line[:0]
	for _, n := range numbers {
		r.line = append(strconv.AppendInt(r.line, n, 10), ' ')
	}
	for _, text := range texts {
		r.line = append(append(strconv.AppendInt(r.line, int64(len(text)), 10), ':'), text...)
	}
	r.line = append(r.line, '\n')
	r.digest.Write(r.line)
}

func (r *dayScan) sum() string { return hex.EncodeToString(r.digest.Sum(nil)) }

// scanDays goes once through the entries and transactions between two instants. Entries are keyed
// by account, so it visits only the accounts that have changed since a third.
func scanDays(ctx context.Context, tx *db.Tx, from, until, changedSince time.Time) (dayScans, error) {
	all := dayScans{}
	for after := int64(0); ; {
		accounts, err := db.All[ledger.Account](ctx, tx, `SELECT id, number, application, type FROM accounts
			WHERE id > $1 AND updated_at >= $2 ORDER BY id LIMIT $3`, after, changedSince, accountsAtOnce)
		if err == nil && len(accounts) > 0 {
			after, err = accounts[len(accounts)-1].ID, all.readEntries(ctx, tx, accounts, from, until)
		}
		if err != nil {
			return nil, err
		}
		if len(accounts) < accountsAtOnce {
			return all, all.readTransactions(ctx, tx, from, until)
		}
	}
}

const accountsAtOnce = 5000

func (all dayScans) readEntries(ctx context.Context, tx *db.Tx, accounts []ledger.Account, from, until time.Time) error {
	ids, byID := make([]int64, len(accounts)), make(map[int64]*ledger.Account, len(accounts))
	for i, a := range accounts {
		ids[i], byID[a.ID] = a.ID, &accounts[i]
	}
	return db.Each(ctx, tx, func(e ledger.Entry) error {
		a := byID[e.AccountID]
		r, startsAt := all.of(e.CreatedAt)
		r.hash([]int64{e.CreatedAt.UnixMicro(), e.Sequence, e.TransactionID, int64(e.Amount), int64(e.BalanceAfter)}, a.Number, string(e.Kind))
		key := entryKey{StartsAt: startsAt, Type: a.Type, Kind: e.Kind}
		if a.IsPlatform() {
			key.AccountID = a.ID
		}
		if r.entries[key] == nil {
			r.entries[key] = &entryTotal{entryKey: key}
		}
		total := r.entries[key]
		total.Entries, total.Debit, total.Credit = total.Entries+1, total.Debit+max(-e.Amount, 0), total.Credit+max(e.Amount, 0)
		return nil
	}, db.Select[ledger.Entry]("entries")+` WHERE account_id = ANY($1) AND created_at >= $2 AND created_at < $3 ORDER BY account_id, created_at, sequence`, ids, from, until)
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
		r, startsAt := all.of(t.CreatedAt)
		r.hash([]int64{t.CreatedAt.UnixMicro(), t.ID, t.FromID, t.ToID, t.OriginalID, int64(t.Amount), int64(t.Fee)},
			t.Number, t.Application, t.Reference, string(t.Kind), t.Source, t.FeeBasis, t.Remark, t.Metadata, t.Actor)
		key := transactionKey{startsAt, t.Application, t.Kind, t.Unit}
		if r.transactions[key] == nil {
			r.transactions[key] = &transactionTotal{transactionKey: key}
		}
		total := r.transactions[key]
		total.Transactions, total.Amount, total.Fee = total.Transactions+1, total.Amount+t.Amount, total.Fee+t.Fee
		return nil
	}, `SELECT `+db.Columns[transaction]("t")+`, COALESCE(a.unit, '') AS unit FROM transactions t LEFT JOIN accounts a ON a.id = t.to_id
		WHERE t.created_at >= $1 AND t.created_at < $2 ORDER BY t.created_at, t.id`, from, until)
}

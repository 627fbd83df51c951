package wallet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// MaxBatch is the most transactions that one call may bring.
const MaxBatch = 1000

// Result is what became of one request of a batch.
type Result struct {
	idempotency.Written[ledger.Transaction]
	Refusal *fault.Error
}

// Transact posts one transaction.
func (w *Service) Transact(ctx context.Context, caller idempotency.Caller, r TransactionRequest) (none idempotency.Written[ledger.Transaction], err error) {
	m, err := w.newMove(caller, r)
	if err != nil {
		return none, err
	}
	results, err := w.moves.Do(ctx, m)
	if err != nil {
		return none, err
	}
	if results[0].Refusal != nil {
		return none, results[0].Refusal
	}
	return results[0].Written, nil
}

// Batch posts transactions in order. A refusal leaves the others whole, unless
// atomic is set: then it is the error, and nothing is posted. A malformed request is always the error.
func (w *Service) Batch(ctx context.Context, caller idempotency.Caller, requests []TransactionRequest, atomic bool) (results []Result, err error) {
	if len(requests) == 0 || len(requests) > MaxBatch {
		return nil, fault.BadField("transactions", "must have from 1 to %d items", MaxBatch)
	}
	moves := make([]move, len(requests))
	for i, r := range requests {
		if moves[i], err = w.newMove(caller, r); err != nil {
			return nil, inBatch(i, err)
		}
	}
	if !atomic {
		return w.moves.Do(ctx, moves...)
	}
	// Rolling back is only possible in a transaction of its own.
	err = w.db.Write(ctx, func(tx *db.Tx) error {
		if results, err = w.postMoves(ctx, tx, moves); err != nil {
			return err
		}
		if i := slices.IndexFunc(results, func(r Result) bool { return r.Refusal != nil }); i >= 0 {
			return inBatch(i, results[i].Refusal)
		}
		return nil
	})
	return results, err
}

func inBatch(index int, err error) error {
	return fault.Within(fmt.Sprintf("transactions[%d]", index), err)
}

func (w *Service) newMove(caller idempotency.Caller, r TransactionRequest) (move, error) {
	if err := r.check(); err != nil {
		return move{}, err
	}
	key, err := w.directory.Key(idempotency.Transactions, caller, r.Reference, r)
	return move{TransactionRequest: r, caller: caller, key: key}, err
}

// postMoves is the write path. However many moves there are, it claims their
// keys, locks their accounts, decides each in memory and saves them all in the
// same few statements.
func (w *Service) postMoves(ctx context.Context, tx *db.Tx, moves []move) ([]Result, error) {
	keys := make([]idempotency.Key, len(moves))
	for i, m := range moves {
		keys[i] = m.key
	}
	claims, err := idempotency.Acquire(ctx, tx, keys...)
	if err != nil {
		return nil, err
	}
	b, err := w.lockBatch(ctx, tx, claims, moves)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(moves))
	for i, m := range moves {
		results[i].Written, err = b.decide(m)
		if err != nil && !errors.As(err, &results[i].Refusal) {
			return nil, err
		}
	}
	if err := claims.Save(ctx, tx); err != nil {
		return nil, err
	}
	if err := b.screen.desk.Save(ctx); err != nil {
		return nil, err
	}
	return results, b.book.Save(ctx)
}

// batch is everything that is needed to decide some moves without a query.
type batch struct {
	wallets *Service
	claims  *idempotency.Acquired
	screen  *feeAndRiskCheck
	book    *ledger.Book
	known   map[string]ledger.Transaction // replayed, rewarded or just posted, by number
}

func (w *Service) lockBatch(ctx context.Context, tx *db.Tx, claims *idempotency.Acquired, moves []move) (*batch, error) {
	var replayed []int64
	var recharges, accounts []string
	var intents []intent
	for _, m := range moves {
		switch id, free, conflict := claims.Check(m.key); {
		case conflict != nil:
		case !free:
			replayed = append(replayed, id)
		case m.Recharge != "":
			recharges = append(recharges, m.Recharge)
			fallthrough
		default:
			accounts, intents = append(accounts, w.accounts(m)...), append(intents, m.intent())
		}
	}
	earlier, err := ledger.TransactionsByID(ctx, tx, replayed)
	if err != nil {
		return nil, err
	}
	rewarded, err := ledger.LockTransactions(ctx, tx, recharges...)
	if err != nil {
		return nil, err
	}
	b := &batch{wallets: w, claims: claims, known: make(map[string]ledger.Transaction, len(moves))}
	for _, t := range slices.Concat(earlier, rewarded) {
		b.known[t.Number] = t
	}
	if b.screen, err = w.openScreen(ctx, tx, intents...); err != nil {
		return nil, err
	}
	b.book, err = w.ledger.Lock(ctx, tx, w.withFeeAccount(slices.ContainsFunc(intents, b.screen.charges), accounts...)...)
	return b, err
}

func (b *batch) decide(m move) (written idempotency.Written[ledger.Transaction], err error) {
	id, free, err := b.claims.Check(m.key)
	if err != nil {
		return written, err
	}
	written.Replay = !free
	if free {
		t, err := b.wallets.post(b.book, b.screen, id, m, b.known[m.Recharge])
		if err != nil {
			return written, err
		}
		b.claims.Use(m.key)
		b.known[t.Number] = t
	}
	written.Record = b.known[m.key.Number]
	return written, nil
}

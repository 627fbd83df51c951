package wallet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// MaxBatch is the most transactions that one call may bring.
const MaxBatch = 1000

// Result is what became of one request of a batch: its transaction, or its refusal.
type Result struct {
	idempotency.Written[ledger.Transaction]
	Refusal *fault.Error
}

// Transact posts one transaction.
func (s *Service) Transact(ctx context.Context, caller idempotency.Caller, r TransactionRequest) (idempotency.Written[ledger.Transaction], error) {
	request, err := s.newKeyedRequest(caller, r)
	if err != nil {
		return idempotency.Written[ledger.Transaction]{}, err
	}
	results, err := s.commits.Do(ctx, request)
	if err != nil {
		return idempotency.Written[ledger.Transaction]{}, fmt.Errorf("post transaction %s: %w", request.key.Number, err)
	}
	if results[0].Refusal != nil {
		return idempotency.Written[ledger.Transaction]{}, results[0].Refusal
	}
	return results[0].Written, nil
}

// Batch posts transactions in order. A refusal does not affect the others, unless atomic is set:
// then the first refusal is the error, and nothing is posted. A malformed request is always the error.
func (s *Service) Batch(ctx context.Context, caller idempotency.Caller, requests []TransactionRequest, atomic bool) ([]Result, error) {
	if len(requests) == 0 || len(requests) > MaxBatch {
		return nil, fault.BadField("transactions", batchSize.With(reason.Count(MaxBatch)))
	}
	keyed := make([]keyedRequest, len(requests))
	for i, r := range requests {
		request, err := s.newKeyedRequest(caller, r)
		if err != nil {
			return nil, atIndex(i, err)
		}
		keyed[i] = request
	}
	if atomic {
		return s.postAtomically(ctx, keyed)
	}
	results, err := s.commits.Do(ctx, keyed...)
	if err != nil {
		return nil, fmt.Errorf("post a batch of %d transactions: %w", len(keyed), err)
	}
	return results, nil
}

// postAtomically shares its commit with nobody, so that it can roll back after a refusal.
func (s *Service) postAtomically(ctx context.Context, requests []keyedRequest) ([]Result, error) {
	var results []Result
	err := s.db.Write(ctx, func(tx *db.Tx) (err error) {
		results, err = s.postBatch(ctx, tx, requests)
		if err != nil {
			return fmt.Errorf("post an atomic batch of %d transactions: %w", len(requests), err)
		}
		for i := range results {
			if results[i].Refusal != nil {
				return atIndex(i, results[i].Refusal)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// atIndex makes a refusal name the item of the batch that it is about.
func atIndex(index int, err error) error {
	return fault.Within(fmt.Sprintf("transactions[%d]", index), err)
}

// postBatch is the write path. It acquires the requests' keys, locks their accounts, decides
// each in memory and saves them all. That takes the same few statements however many there are.
func (s *Service) postBatch(ctx context.Context, tx *db.Tx, requests []keyedRequest) ([]Result, error) {
	b, err := s.lockBatch(ctx, tx, requests)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(requests))
	for i, request := range requests {
		results[i].Written, err = b.decide(request)
		if err == nil {
			continue
		}
		refusal, ok := errors.AsType[*fault.Error](err)
		if !ok {
			return nil, fmt.Errorf("decide transaction %s: %w", request.key.Number, err)
		}
		results[i].Refusal = refusal
	}
	if err := b.save(ctx, tx); err != nil {
		return nil, err
	}
	return results, nil
}

// batch is everything that is needed to decide some requests without a query.
type batch struct {
	service *Service
	keys    *idempotency.Acquired
	check   *feeAndRiskCheck
	book    *ledger.Book
	// known has, by number, the transactions that are replayed, that gifts point at, or that the batch has just posted.
	known map[string]ledger.Transaction
}

// lockBatch takes the locks in the order that every writer follows: keys, business rows, limits, accounts.
func (s *Service) lockBatch(ctx context.Context, tx *db.Tx, requests []keyedRequest) (*batch, error) {
	keys := make([]idempotency.Key, len(requests))
	for i, request := range requests {
		keys[i] = request.key
	}
	acquired, err := idempotency.Acquire(ctx, tx, keys...)
	if err != nil {
		return nil, err
	}
	needs := s.needsOf(requests, acquired)

	replayed, err := ledger.TransactionsByID(ctx, tx, needs.replayedIDs)
	if err != nil {
		return nil, err
	}
	recharges, err := ledger.LockTransactions(ctx, tx, needs.recharges...)
	if err != nil {
		return nil, err
	}
	known := make(map[string]ledger.Transaction, len(requests))
	for _, t := range slices.Concat(replayed, recharges) {
		known[t.Number] = t
	}

	check, err := s.newFeeAndRiskCheck(ctx, tx, needs.intents...)
	if err != nil {
		return nil, err
	}
	mayCharge := slices.ContainsFunc(needs.intents, check.mayCharge)
	book, err := s.ledger.Lock(ctx, tx, s.withFeeAccount(mayCharge, needs.accounts...)...)
	if err != nil {
		return nil, err
	}
	return &batch{service: s, keys: acquired, check: check, book: book, known: known}, nil
}

// batchNeeds is what must be loaded or locked before a batch can be decided.
type batchNeeds struct {
	replayedIDs []int64  // the transactions that earlier copies of requests made
	recharges   []string // the transactions that new gifts point at
	accounts    []string
	intents     []intent
}

func (s *Service) needsOf(requests []keyedRequest, keys *idempotency.Acquired) batchNeeds {
	var needs batchNeeds
	for _, request := range requests {
		id, free, conflict := keys.Check(request.key)
		if conflict != nil {
			continue // decide will refuse it
		}
		if !free {
			needs.replayedIDs = append(needs.replayedIDs, id)
			continue
		}
		if request.Recharge != "" {
			needs.recharges = append(needs.recharges, request.Recharge)
		}
		needs.accounts = append(needs.accounts, s.accountsToLock(request)...)
		needs.intents = append(needs.intents, request.intent())
	}
	return needs
}

// decide replays, posts or refuses one request, in memory.
func (b *batch) decide(request keyedRequest) (idempotency.Written[ledger.Transaction], error) {
	id, free, err := b.keys.Check(request.key)
	if err != nil {
		return idempotency.Written[ledger.Transaction]{}, err
	}
	if !free {
		return idempotency.Written[ledger.Transaction]{Record: b.known[request.key.Number], Replay: true}, nil
	}
	posted, err := b.service.post(b.book, b.check, id, request, b.known[request.Recharge])
	if err != nil {
		return idempotency.Written[ledger.Transaction]{}, err
	}
	b.keys.Use(request.key)
	b.known[posted.Number] = posted
	return idempotency.Written[ledger.Transaction]{Record: posted}, nil
}

func (b *batch) save(ctx context.Context, tx *db.Tx) error {
	if err := b.keys.Save(ctx, tx); err != nil {
		return err
	}
	if err := b.check.save(ctx); err != nil {
		return err
	}
	return b.book.Save(ctx)
}

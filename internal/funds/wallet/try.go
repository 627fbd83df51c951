package wallet

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Try returns the transaction that a request would post now, or its refusal. It keeps nothing, and needs no reference.
func (s *Service) Try(ctx context.Context, caller idempotency.Caller, r TransactionRequest) (ledger.Transaction, error) {
	r.Reference = rand.Text()
	request, err := s.newKeyedRequest(caller, r)
	if err != nil {
		return ledger.Transaction{}, err
	}
	var results []Result
	err = s.db.Write(ctx, func(tx *db.Tx) (err error) {
		tx.Rehearse()
		results, err = s.postBatch(ctx, tx, []keyedRequest{request})
		return err
	})
	if err != nil {
		return ledger.Transaction{}, fmt.Errorf("try a %s: %w", r.Kind, err)
	}
	if results[0].Refusal != nil {
		return ledger.Transaction{}, results[0].Refusal
	}
	return results[0].Record, nil
}

package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

const maxBatchBody = 4 << 20

type transactionQuery struct {
	ledger.TransactionFilter
	Window
}

// BatchRequest asks for many transactions at once.
type BatchRequest struct {
	Transactions []wallet.TransactionRequest `json:"transactions" minItems:"1" maxItems:"1000"`
	Atomic       bool                        `json:"atomic,omitempty" doc:"Post all or none. The first refusal is then the answer."`
}

// BatchAnswer has one result for each transaction, in order.
type BatchAnswer struct {
	Results []BatchResult `json:"results"`
}

// BatchResult is what the transaction would have been answered alone.
type BatchResult struct {
	Status      int                 `json:"status" doc:"201, 200, 409 or 422." example:"201"`
	Transaction *ledger.Transaction `json:"transaction,omitempty"`
	Error       *Problem            `json:"error,omitempty"`
}

const scopeByKind = "Scope: `recharge` for a recharge, `gift` for a gift, otherwise `transact`."

// requireScopeFor checks the scope that posting or refunding a kind of transaction needs.
func requireScopeFor(ctx context.Context, kind ledger.Kind) error {
	key := requestOf(ctx).key
	switch kind {
	case ledger.Recharge:
		return key.Require(auth.Recharge)
	case ledger.Gift:
		return key.Require(auth.Gift)
	default:
		return key.Require(auth.Transact)
	}
}

func (s *Server) transactionRoutes() {
	g := routeGroup{server: s, tag: "Transactions"}

	write(g, route{
		id:      "createTransaction",
		pattern: "POST /v1/transactions",
		summary: "Recharge, consume, transfer or gift",
		about:   scopeByKind,
	}, func(ctx context.Context, in *body[wallet.TransactionRequest]) (idempotency.Written[ledger.Transaction], error) {
		if err := requireScopeFor(ctx, in.Body.Kind); err != nil {
			return idempotency.Written[ledger.Transaction]{}, err
		}
		return s.Wallets.Transact(ctx, callerOf(ctx), in.Body)
	})

	handle(g, route{
		id:         "createTransactionBatch",
		pattern:    "POST /v1/transactions/batch",
		repeatable: true,
		maxBody:    maxBatchBody,
		summary:    "Post up to 1,000 transactions",
		about:      "They are decided in order, so one can spend what an earlier one brought. A malformed one fails the whole call. Unless it is atomic, a refused one does not: check each result.\n\n" + scopeByKind,
	}, s.postBatch)

	list(g, route{
		id:      "listTransactions",
		pattern: "GET /v1/transactions",
		scope:   auth.Read,
		summary: "List transactions",
	}, func(ctx context.Context, in transactionQuery, paging db.Paging) (db.Page[ledger.Transaction], error) {
		return s.Ledger.ListTransactions(ctx, callerOf(ctx).Application, in.TransactionFilter, paging)
	})

	handle(g, route{
		id:      "getTransaction",
		pattern: "GET /v1/transactions/{number}",
		scope:   auth.Read,
		summary: "Read a transaction",
	}, func(ctx context.Context, in *numberPath) (ledger.Transaction, error) {
		return ledger.FindTransaction(ctx, s.DB, callerOf(ctx).Application, in.Number)
	})

	write(g, route{
		id:      "refundTransaction",
		pattern: "POST /v1/transactions/{number}/refunds",
		summary: "Refund part or all of a transaction",
		about:   "The money goes back the way it came. Refunding a recharge reclaims its gifts pro rata.\n\nScope: that which the original needed.",
	}, func(ctx context.Context, in *numberedBody[wallet.RefundRequest]) (idempotency.Written[ledger.Transaction], error) {
		original, err := ledger.FindTransaction(ctx, s.DB, callerOf(ctx).Application, in.Number)
		if err != nil {
			return idempotency.Written[ledger.Transaction]{}, err
		}
		if err := requireScopeFor(ctx, original.Kind); err != nil {
			return idempotency.Written[ledger.Transaction]{}, err
		}
		in.Body.Transaction = in.Number
		return s.Wallets.Refund(ctx, callerOf(ctx), in.Body)
	})

	write(g, route{
		id:      "reverseTransaction",
		pattern: "POST /v1/transactions/{number}/reversals",
		scope:   auth.Reverse,
		summary: "Undo a mistaken transaction",
		about:   "Takes back all that has not been refunded, even from a suspended account.",
	}, func(ctx context.Context, in *numberedBody[wallet.ReversalRequest]) (idempotency.Written[ledger.Transaction], error) {
		in.Body.Transaction = in.Number
		return s.Wallets.Reverse(ctx, callerOf(ctx), in.Body)
	})
}

func (s *Server) postBatch(ctx context.Context, in *body[BatchRequest]) (BatchAnswer, error) {
	for _, r := range in.Body.Transactions {
		if err := requireScopeFor(ctx, r.Kind); err != nil {
			return BatchAnswer{}, err
		}
	}
	results, err := s.Wallets.Batch(ctx, callerOf(ctx), in.Body.Transactions, in.Body.Atomic)
	if err != nil {
		return BatchAnswer{}, err
	}
	out := BatchAnswer{Results: make([]BatchResult, len(results))}
	for i, result := range results {
		if result.Refusal != nil {
			problem := requestOf(ctx).codedProblem(result.Refusal)
			out.Results[i] = BatchResult{Status: problem.Status, Error: problem}
		} else {
			out.Results[i] = BatchResult{Status: writtenStatus(result.Replay), Transaction: &results[i].Record}
		}
	}
	return out, nil
}

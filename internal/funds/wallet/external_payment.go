package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// CheckIncoming applies the rules to a payment into a wallet that is about to be started, and fixes its fee.
func (s *Service) CheckIncoming(ctx context.Context, tx *db.Tx, e ExternalTransaction) (CheckResult, error) {
	account, err := ledger.FindAccount(ctx, tx, e.Caller.Application, e.Account)
	if fault.From(err) != nil {
		return CheckResult{}, unknownAccount("account", e.Account)
	}
	if err != nil {
		return CheckResult{}, err
	}
	if err := checkMoneyAccount(&account); err != nil {
		return CheckResult{}, err
	}
	in := e.intent(ledger.Recharge)
	check, err := s.newFeeAndRiskCheck(ctx, tx, in)
	if err != nil {
		return CheckResult{}, err
	}
	return check.applyAndSave(ctx, in, tx.Now())
}

// BookIncoming books payments that have arrived, all in one book. The recharges are payments into wallets,
// and it returns their transactions in the same order. The others, such as orders, bring their own postings.
// If a recharge has no wallet, or its wallet is closed or full, the money goes to suspense as a surplus (多收款).
func (s *Service) BookIncoming(
	ctx context.Context, tx *db.Tx, recharges []ExternalTransaction, others []ledger.Posting,
) ([]ledger.Transaction, error) {
	var causes []idempotency.Cause
	accounts := ledger.AccountsIn(others...)
	for _, e := range recharges {
		causes = append(causes, idempotency.Cause{Name: e.Source})
		accounts = append(accounts, e.Clearing, e.Account, s.platform.Suspense)
		accounts = s.withFeeAccount(e.Fee > 0, accounts...)
	}
	for _, posting := range others {
		causes = append(causes, idempotency.Cause{Name: posting.Cause})
	}
	identities, err := s.directory.DeriveAll(ctx, tx, idempotency.Postings, causes...)
	if err != nil {
		return nil, fmt.Errorf("number the postings of paid payments: %w", err)
	}
	book, err := s.ledger.Lock(ctx, tx, accounts...)
	if err != nil {
		return nil, fmt.Errorf("book paid payments: %w", err)
	}
	posted := make([]ledger.Transaction, len(recharges))
	for i, e := range recharges {
		posted[i], err = s.postRecharge(book, e, identities[i])
		if err != nil {
			return nil, err
		}
	}
	for i, posting := range others {
		if err := book.Add(posting, identities[len(recharges)+i]); err != nil {
			return nil, err
		}
	}
	return posted, book.Save(ctx)
}

// postRecharge credits the wallet. The money has arrived, so if the ledger refuses that, it posts a surplus instead.
func (s *Service) postRecharge(book *ledger.Book, e ExternalTransaction, identity idempotency.Identity) (ledger.Transaction, error) {
	t := e.transaction(identity, ledger.Recharge)
	t.From = e.Clearing
	t.To = e.Account
	if e.Account != "" {
		posted, err := s.postWithFee(book, t, fromAvailable)
		refused := fault.From(err) != nil
		if !refused {
			return posted, err
		}
	}
	t.Kind = ledger.Surplus
	t.To = s.platform.Suspense
	t.Charge = ledger.Charge{}
	return s.postWithFee(book, t, fromAvailable)
}

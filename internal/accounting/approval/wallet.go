package approval

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

var otherUnit = reason.Define("approval.other_unit",
	"{account} counts in {unit}, so it cannot take this",
	"{account} 的单位是{unit}，不能这样入账")

// Unit is what the proposal's amount counts.
func (p Proposal) Unit() ledger.Unit {
	if p.Kind == PointsGift {
		return ledger.Point
	}
	return ledger.Yuan
}

// credit is the transaction of a proposal to credit a wallet.
func (p Proposal) credit(reference string) wallet.TransactionRequest {
	kind := ledger.Gift
	if p.Kind == Recharge {
		kind = ledger.Recharge
	}
	return wallet.TransactionRequest{Reference: reference, Kind: kind, To: p.Subject, Amount: p.Amount, Remark: p.Reason}
}

// TryCredit returns the transaction that a proposal to credit a wallet would post now, with its fee.
func (s *Service) TryCredit(ctx context.Context, application string, p Proposal) (ledger.Transaction, error) {
	t, err := s.Wallets.Try(ctx, idempotency.Caller{Application: application}, p.credit(""))
	if err != nil {
		return t, fmt.Errorf("try to credit %s: %w", p.Subject, err)
	}
	if t.Unit != p.Unit() {
		return t, fault.Refuse("unit_mismatch", otherUnit.With(reason.Record(p.Subject), reason.Term(t.Unit))).About(p.Subject)
	}
	return t, nil
}

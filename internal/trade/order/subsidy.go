package order

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// paySubsidy sends the subsidy (补差) that the channel expects before it shares or releases anything.
func (p *planner) paySubsidy(ctx context.Context) (nextAction, error) {
	step := p.snapshot().SubsidyStep()
	if step.Action == split.Done {
		return nextAction{}, nil
	}
	if step.Action == split.SendShare {
		return p.submit(ctx, split.ShareOrder{Kind: split.Subsidy, Role: split.Platform, Amount: step.Amount})
	}
	p.funds.setWaiting(wait{code: WaitsForSubsidy})
	return nextAction{after: step.RetryAt}, warnOfDeadline(ctx, p.tx, p.funds)
}

// takeSubsidyBack asks back what refunds have made needless of a subsidy.
func (p *planner) takeSubsidyBack(ctx context.Context) (nextAction, error) {
	planned, due := p.snapshot().NextSubsidyReturn()
	if !due {
		return nextAction{}, nil
	}
	return p.submit(ctx, planned)
}

// lastRefundSinceSubsidy returns the number of the latest refund that the channel has made since the subsidy, or "".
func (f *orderFunds) lastRefundSinceSubsidy() string {
	subsidy := first(f.shareOrders, func(o ShareOrder) bool { return o.Kind == split.Subsidy && o.Status == Succeeded })
	if subsidy == nil {
		return ""
	}
	for _, r := range slices.Backward(f.refunds) {
		if r.Status == Succeeded && r.ChannelRefund != "" && !r.UpdatedAt.Before(subsidy.UpdatedAt) {
			return r.Number
		}
	}
	return ""
}

// bookSubsidy books a subsidy or its return, against the platform's operation account (运营账户).
func (s *Service) bookSubsidy(ctx context.Context, tx *db.Tx, f *orderFunds, o ShareOrder) error {
	operation, err := s.Ledger.ClearingAccount(ctx, tx, f.Funding.MerchantAccount, ledger.OperationSubAccount)
	if err != nil {
		return fmt.Errorf("find the operation account of %s: %w", f.Funding.MerchantAccount, err)
	}
	if o.Kind == split.Subsidy {
		f.Held += o.Amount
		f.addPaid(split.Platform, -o.Amount)
		f.post(movement{cause: o.Number, kind: ledger.Subsidy, from: f.Funding.Escrow, to: operation, amount: o.Amount})
		return nil
	}

	payer := f.Funding.Escrow
	if f.Held > 0 {
		f.Held -= o.Amount
	} else {
		payer = s.accountOf(f, split.Supplier)
		f.addPaid(split.Supplier, -o.Amount)
	}
	f.addPaid(split.Platform, o.Amount)
	f.post(movement{cause: o.Number, kind: ledger.SubsidyReturn, from: operation, to: payer, amount: o.Amount})
	return nil
}

package approval

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// PayoutChangeOf returns the proposal to change where a leader is paid.
func PayoutChangeOf(leaderNumber string, c leader.PayoutChange, why string) Proposal {
	return Proposal{Kind: PayoutDetails, Subject: leaderNumber, Reason: why, Payout: new(c.Masked()), UnmaskedPayout: &c}
}

func (s *Service) checkPayoutChange(ctx context.Context, application string, p Proposal) error {
	if p.UnmaskedPayout == nil {
		return fault.Required("payout")
	}
	return s.Leaders.CheckPayoutChange(ctx, application, p.Subject, *p.UnmaskedPayout)
}

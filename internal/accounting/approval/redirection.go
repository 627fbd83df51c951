package approval

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// RedirectionOf returns the proposal to redirect an abnormal refund. Nobody here can read its card again, not even to approve it.
func (s *Service) RedirectionOf(ctx context.Context, r payment.Refund, to payment.Destination, reason string) (Proposal, error) {
	sealed, err := s.Payments.SealDestination(ctx, r.Application, r.Number, to)
	if err != nil {
		return Proposal{}, err
	}
	return Proposal{Kind: Redirection, Subject: r.Number, Amount: r.Amount, Reason: reason, Destination: &sealed.Masked, SealedDestination: &sealed}, nil
}

func (s *Service) checkRedirection(ctx context.Context, application string, p Proposal) error {
	if p.SealedDestination == nil {
		return fault.Required("to")
	}
	r, err := s.Payments.FindRefund(ctx, application, p.Subject)
	if err != nil {
		return err
	}
	return payment.RequireRedirectable(ctx, s.DB, r)
}

func (s *Service) redirect(ctx context.Context, caller idempotency.Caller, a Approval) error {
	request := payment.SealedRedirection{Refund: a.Subject, Reference: a.Number, Destination: *a.SealedDestination, Reason: a.Reason}
	_, err := s.Payments.RedirectSealed(ctx, caller, request)
	return err
}

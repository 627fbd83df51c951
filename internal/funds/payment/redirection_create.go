package payment

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// RedirectionRequest asks to send an abnormal refund somewhere else.
type RedirectionRequest struct {
	Refund    string `json:"-"`
	Reference string `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for it, and the idempotency key. After a failure, use a new one." example:"redirect-0001"`
	Destination
	Reason string `json:"reason" minLength:"1" maxLength:"256" doc:"For the audit log: how you know that the card is the buyer's." example:"原卡已注销，工单 8812 已核实新卡"`
}

// SealedDestination is a destination that is safe to store. Its JSON is stored.
type SealedDestination struct {
	Masked Destination         `json:"masked"`
	Card   *channel.SealedCard `json:"card,omitempty"`
	Digest string              `json:"digest,omitempty"` // tells one card from another
}

// SealedRedirection is a RedirectionRequest whose card only the channel can read.
type SealedRedirection struct {
	Refund      string
	Reference   string
	Destination SealedDestination
	Reason      string
}

// redirectionFingerprint is what tells a repeated request from another under the same reference.
type redirectionFingerprint struct {
	Refund string    `json:"refund"`
	To     Recipient `json:"to"`
	Card   string    `json:"card"`
	Reason string    `json:"reason"`
}

// Redirect sends an abnormal refund to the buyer's card or to the merchant's bank account, and returns what came of that so far.
func (s *Service) Redirect(ctx context.Context, caller idempotency.Caller, r RedirectionRequest) (idempotency.Written[Redirection], error) {
	sealed, err := s.SealDestination(ctx, caller.Application, r.Refund, r.Destination)
	if err != nil {
		return idempotency.Written[Redirection]{}, err
	}
	return s.RedirectSealed(ctx, caller, SealedRedirection{Refund: r.Refund, Reference: r.Reference, Destination: sealed, Reason: r.Reason})
}

// SealDestination checks where a refund is to go, and encrypts the card for that refund's channel.
func (s *Service) SealDestination(ctx context.Context, application, refund string, typed Destination) (SealedDestination, error) {
	r, err := s.FindRefund(ctx, application, refund)
	if err != nil {
		return SealedDestination{}, err
	}
	to, err := typed.tidied()
	if err != nil {
		return SealedDestination{}, err
	}
	redirector, err := s.redirectorFor(r)
	if err != nil {
		return SealedDestination{}, err
	}
	if to.Card == nil {
		return SealedDestination{Masked: to}, nil
	}
	card, callErr := redirector.SealCard(ctx, *to.Card)
	if callErr != nil {
		return SealedDestination{}, fault.New(fault.Unavailable, "channel_unavailable", cardNotSealed.With(reason.Of(callErr)))
	}
	return SealedDestination{
		Masked: Destination{To: to.To, Card: new(to.Card.Masked())},
		Card:   &card,
		Digest: s.SecretKey.Digest(fmt.Sprintln(r.Number, to.Card.Bank, to.Card.Number, to.Card.Name)),
	}, nil
}

func (s *Service) redirectorFor(r Refund) (channel.Redirector, error) {
	client, err := s.clientFor(r.Header)
	if err != nil {
		return nil, err
	}
	redirector, ok := client.(channel.Redirector)
	if !ok {
		return nil, fault.Refuse("wrong_status", neverAbnormal.With(reason.Record(r.Number), reason.Term(r.Channel))).About(r.Number)
	}
	return redirector, nil
}

// RedirectSealed is Redirect for a destination that has been sealed, perhaps long ago.
func (s *Service) RedirectSealed(ctx context.Context, caller idempotency.Caller, r SealedRedirection) (idempotency.Written[Redirection], error) {
	if err := fault.CheckReason("reason", r.Reason); err != nil {
		return idempotency.Written[Redirection]{}, err
	}
	fingerprint := redirectionFingerprint{Refund: r.Refund, To: r.Destination.Masked.To, Card: r.Destination.Digest, Reason: r.Reason}
	key, err := s.Directory.Key(idempotency.Redirections, caller, r.Reference, fingerprint)
	if err != nil {
		return idempotency.Written[Redirection]{}, err
	}
	refusal := s.confirmRedirectable(ctx, caller, r.Refund)
	written, err := idempotency.Once(ctx, s.DB, key, redirectionByID, func(tx *db.Tx, id int64) (Redirection, error) {
		// The refusal counts only for a new request.
		if refusal != nil {
			return Redirection{}, refusal
		}
		return s.createRedirection(ctx, tx, idempotency.Identity{ID: id, Number: key.Number}, caller, r)
	})
	if err != nil {
		return written, fmt.Errorf("create redirection %s: %w", key.Number, err)
	}
	if written.Replay {
		return written, nil
	}
	written.Record, err = s.sendRedirection(ctx, written.Record, caller.Actor)
	return written, err
}

// RequireRedirectable refuses a refund that is not abnormal, or that has an open redirection. It does not ask the channel.
func RequireRedirectable(ctx context.Context, q db.Querier, r Refund) error {
	if r.Status != Abnormal {
		return r.wrongStatus()
	}
	all, err := redirectionsOf(ctx, q, r.Number)
	if err != nil {
		return err
	}
	if len(all) > 0 && all[0].Open() {
		return fault.Refuse("redirection_open", alreadyRedirecting.With(reason.Record(all[0].Number))).
			About(all[0].Number)
	}
	return nil
}

// confirmRedirectable also asks the channel, since someone may have redirected the refund there, or here before a backup was restored.
func (s *Service) confirmRedirectable(ctx context.Context, caller idempotency.Caller, refund string) error {
	r, err := s.FindRefund(ctx, caller.Application, refund)
	if err != nil {
		return err
	}
	if err := RequireRedirectable(ctx, s.DB, r); err != nil {
		return err
	}
	paused, err := recovery.Paused(ctx, s.DB)
	if err != nil {
		return err
	}
	if paused {
		return recovery.ErrPaused
	}
	return s.confirmAbnormal(ctx, refund, caller.Actor)
}

// confirmAbnormal refuses unless the channel calls a refund abnormal at this moment. If the refund has ended, that is booked.
func (s *Service) confirmAbnormal(ctx context.Context, refund, actor string) error {
	answer, err := s.QueryChannel(ctx, discrepancy.Refund, refund, actor)
	switch {
	case err != nil:
		return err
	case answer.Err != nil:
		return fault.New(fault.Unavailable, "channel_unavailable", refundUnconfirmed.With(reason.Record(refund), reason.Of(answer.Err)))
	case answer.State != channel.Abnormal:
		return fault.Refuse("no_longer_abnormal", noLongerAbnormal.With(reason.Record(refund), answer.Finding())).About(refund)
	}
	return nil
}

// createRedirection saves a redirection, together with the fact that its first send is about to be made.
func (s *Service) createRedirection(
	ctx context.Context, tx *db.Tx, identity idempotency.Identity, caller idempotency.Caller, request SealedRedirection,
) (Redirection, error) {
	r, err := refunds.lock(ctx, tx, request.Refund)
	if err != nil {
		return Redirection{}, err
	}
	if err := RequireRedirectable(ctx, tx, r); err != nil {
		return Redirection{}, err
	}
	d := Redirection{
		ID:          identity.ID,
		Number:      identity.Number,
		Application: r.Application,
		Reference:   request.Reference,
		Refund:      r.Number,
		OrderRefund: r.Source,
		Status:      RedirectionSending,
		Amount:      r.Amount,
		Destination: request.Destination.Masked,
		Reason:      request.Reason,
		Actor:       caller.Actor,
		CreatedAt:   tx.Now(),
		UpdatedAt:   tx.Now(),
		SealedCard:  request.Destination.Card,
		Sends:       1,
		SentAt:      tx.Now(),
		NextQueryAt: tx.Now().Add(ResendGap),
	}
	if err := db.Insert(ctx, tx, "redirections", d); err != nil {
		return d, fmt.Errorf("insert redirection %s: %w", d.Number, err)
	}
	change := audit.Change{Actor: caller.Actor, Action: "redirection.requested", Subject: d.Number, Reason: reason.Text(d.Reason)}
	if err := audit.Write(ctx, tx, change, nil, &d); err != nil {
		return d, err
	}
	if err := d.announce(ctx, tx); err != nil {
		return d, err
	}
	return d, d.emit(ctx, tx)
}

package payment

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// Way is the call by which a withdrawal goes to WeChat. WeChat promises to recognise a repeat only
// if all its fields are the same, so a number that WeChat may have is never sent by the other call.
//
// It is empty until the first send. It stays empty if WeChat turns out to have a transfer of whose send a restore lost the note.
type Way string

// The ways.
const (
	ByConfirmation Way = "confirmation" // 用户确认收款
	ByConsent      Way = "consent"      // 免确认收款
)

func (w *Withdrawal) goByConfirmation() {
	w.Way = ByConfirmation
	w.Consent = ""
}

// mayRepeat reports whether a transfer that WeChat reports in a state can be sent again by the withdrawal's way.
func (w *Withdrawal) mayRepeat(reported channel.State) bool {
	if w.Way == ByConsent {
		// Until it is noted as accepted, a send could change its way.
		return w.Accepted && reported == channel.Pending
	}
	return w.Way == ByConfirmation
}

// sendFirstToWeChat follows a withdrawal that shows no send. If a send by either way
// may have been lost with a backup, it first makes sure that WeChat does not have the number.
func (s *Service) sendFirstToWeChat(ctx context.Context, o withdrawalOutflow, w Withdrawal) (Withdrawal, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	consents, err := consentsOfPayee(ctx, s.DB, w.Application, w.MerchantAccount, w.Payee.Account)
	if err != nil {
		return w, err
	}
	restored, err := recovery.BeganSince(ctx, s.DB, s.DB.Clock().Now().Add(-wechatQueryableFor))
	if err != nil {
		return w, fmt.Errorf("look for a recent recovery: %w", err)
	}
	if len(consents) == 0 && !restored {
		return o.follow(ctx, w)
	}
	result, callErr := o.query(ctx)
	switch {
	case channel.OutcomeOf(callErr) == channel.NotFound:
		// The payee may have closed a consent without our hearing of it.
		if err := s.refreshConsents(ctx, consents); err != nil {
			return w, err
		}
	case callErr == nil && result.State == channel.AwaitsPayee:
		// Only one way leads to this state, and only a repeat of that call gives the confirmation.
		w, err = withdrawals.update(ctx, s.DB, w.Number, func(_ *db.Tx, w *Withdrawal) error {
			w.goByConfirmation()
			return nil
		})
		if err != nil {
			return w, err
		}
	default:
		return o.saveAnswer(ctx, w.Header, result, callErr)
	}
	return o.follow(ctx, w)
}

// fixWay sets the way of a locked withdrawal that is about to be sent to WeChat. It commits with the note of that send.
func (s *Service) fixWay(ctx context.Context, tx *db.Tx, w *Withdrawal) error {
	switch {
	case w.Way == ByConsent && !w.Accepted:
		return fallBackIfConsentEnded(ctx, tx, w)
	case w.Way != "":
		return nil
	case w.Sends > 0:
		return fault.Refuse("way_unknown", wayUnknown.With(reason.Record(w.Number)))
	}
	w.goByConfirmation()
	consenter, err := s.consenterOf(w.MerchantAccount)
	if err != nil {
		return err
	}
	scope, err := consenter.ConsentScope(w.Payee)
	if err != nil {
		return nil //nolint:nilerr // such a payee has no consent, and the send says what is wrong
	}
	open, err := openConsents(ctx, tx, w.Application, w.MerchantAccount, scope)
	if err != nil {
		return err
	}
	if len(open) > 0 && open[0].Status == ConsentActive {
		w.Way = ByConsent
		w.Consent = open[0].Number
	}
	return nil
}

// fallBackIfConsentEnded is the one change of way. It is safe because WeChat has just said that it has
// no such transfer, the last send is too old to be under way, and a consent that has ended never pays again.
func fallBackIfConsentEnded(ctx context.Context, tx *db.Tx, w *Withdrawal) error {
	c, err := findConsent(ctx, tx, w.Application, w.Consent)
	if err != nil {
		return err
	}
	if c.ended() {
		w.goByConfirmation()
	}
	return nil
}

// sendTransfer makes one send of a withdrawal, by its way.
//
// WeChat does not say how it refuses a transfer under a closed consent. So after any error
// the consent is queried, and a rejection stands only if the consent is then known to be in force.
func (s *Service) sendTransfer(ctx context.Context, client channel.Client, w Withdrawal) (channel.TransferResult, error) {
	result, callErr := client.Transfer(ctx, w.forChannel())
	if callErr == nil || w.Way != ByConsent || w.Accepted {
		return result, callErr
	}
	c, err := findConsent(ctx, s.DB, w.Application, w.Consent)
	if err != nil {
		return result, err
	}
	c, err = s.followConsent(ctx, c)
	if err != nil {
		return result, err
	}
	inForce := c.Status == ConsentActive && c.LastError.IsZero()
	if inForce || channel.OutcomeOf(callErr) != channel.Rejected {
		return result, callErr
	}
	return result, &channel.Error{Outcome: channel.Unknown, Code: "CONSENT_IN_DOUBT", Finding: consentInDoubt.With(reason.Of(callErr))}
}

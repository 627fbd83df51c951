package payment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// QueryConsent asks WeChat about a consent now, and applies the answer.
func (s *Service) QueryConsent(ctx context.Context, caller idempotency.Caller, number string) (Consent, error) {
	c, err := s.FindConsent(ctx, caller.Application, number)
	if err != nil {
		return c, err
	}
	return s.followConsent(ctx, c)
}

// CloseConsent takes a consent out of use at once, and asks WeChat to close it. Closing it again changes nothing.
func (s *Service) CloseConsent(ctx context.Context, caller idempotency.Caller, number, why string) (Consent, error) {
	c, err := s.FindConsent(ctx, caller.Application, number)
	if err != nil {
		return c, err
	}
	if c.ended() {
		return c, nil
	}
	// Without its merchant account, it would stay closing for ever.
	if _, err := s.Merchant(c.MerchantAccount); err != nil {
		return c, err
	}
	id := c.ID
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		c, err = changeConsent(ctx, tx, id, func(c *Consent) error {
			if !consentStates.Allows(c.Status, ConsentClosing) {
				return nil
			}
			before := c.Masked()
			c.stop(ConsentClosing, channel.ConsentClosedByMerchant, reason.Reason{})
			c.NextQueryAt = tx.Now()
			entry := audit.Change{Actor: caller.Actor, Action: "consent.close_requested", Subject: number, Reason: reason.Text(why)}
			return audit.Write(ctx, tx, entry, &before, new(c.Masked()))
		})
		return err
	})
	if err != nil {
		return c, fmt.Errorf("begin to close consent %s: %w", number, err)
	}
	return s.followConsent(ctx, c)
}

// refreshConsents queries those of some consents that a withdrawal might use.
func (s *Service) refreshConsents(ctx context.Context, consents []Consent) error {
	for _, c := range consents {
		if c.Status != ConsentActive && c.Status != ConsentAwaitsPayee {
			continue
		}
		if _, err := s.followConsent(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// followConsent makes the calls that a consent needs next, and saves the answer.
func (s *Service) followConsent(ctx context.Context, c Consent) (Consent, error) {
	if c.ended() {
		return c, nil
	}
	ctx, cancel := Detach(ctx)
	defer cancel()
	consenter, err := s.consenterOf(c.MerchantAccount)
	if err != nil {
		return c, err
	}
	result, callErr := callAboutConsent(ctx, consenter, c, s.DB.Clock().Now())
	s.logCallError(Header{Number: c.Number, MerchantAccount: c.MerchantAccount}, callErr)
	var saved Consent
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		saved, err = saveConsentAnswer(ctx, tx, c.ID, result, callErr)
		return err
	})
	if err != nil {
		return c, fmt.Errorf("save the answer about consent %s: %w", c.Number, err)
	}
	saved.unanswered = isNetworkError(callErr)
	return saved, nil
}

func callAboutConsent(ctx context.Context, consenter channel.Consenter, c Consent, now time.Time) (channel.ConsentResult, error) {
	query := func(ctx context.Context) (channel.ConsentResult, error) {
		return consenter.QueryConsent(ctx, c.forChannel())
	}
	switch {
	case c.Status == ConsentCreated && now.Before(c.ExpiresAt):
		// Only the reply to a request has the confirmation, so the request is repeated until one arrives.
		request := func(ctx context.Context) (channel.ConsentResult, error) {
			return consenter.RequestConsent(ctx, c.forChannel())
		}
		refused := func(why reason.Reason) channel.ConsentResult {
			return channel.ConsentResult{State: channel.Failed, Reason: why}
		}
		return SendOnce(ctx, request, query, refused)
	case c.Status == ConsentClosing:
		closed, closeErr := consenter.CloseConsent(ctx, c.forChannel())
		if closeErr == nil {
			return closed, nil
		}
		result, queryErr := query(ctx)
		// That a waiting consent cannot be closed is no trouble: it lapses, or is closed once it has been given.
		if queryErr == nil && result.State == channel.Succeeded {
			return result, closeErr
		}
		return result, queryErr
	default:
		return query(ctx)
	}
}

// saveConsentAnswer applies the result or the error of a call, or a callback's result.
func saveConsentAnswer(ctx context.Context, tx *db.Tx, id int64, result channel.ConsentResult, callErr error) (Consent, error) {
	return changeConsent(ctx, tx, id, func(c *Consent) error {
		if c.ended() {
			return nil
		}
		waitingSince := c.UpdatedAt
		c.applyAnswer(result, callErr, tx.Now())
		c.schedule(tx.Now())
		var trouble string
		var message reason.Reason
		switch {
		case c.Ending == channel.ConsentClosedByChannel:
			trouble = "closed"
			message = consentClosed.With(cmp.Or(c.Reason, noReasonGiven.With()))
		case !c.LastError.IsZero() && c.Status != ConsentActive && tx.Now().Sub(waitingSince) >= AlertAfter:
			trouble = string(c.Status)
			message = consentStuck.With(c.Status.term(), reason.Text(c.MerchantAccount), c.LastError)
		default:
			return nil
		}
		return alert.Raise(ctx, tx, alert.Alert{
			Application: c.Application, Kind: alert.ConsentProblem, Subject: c.Number, DedupKey: trouble, Message: message,
		})
	})
}

// applyAnswer moves a consent that has not ended by what WeChat says. An answer that is older than its status changes nothing.
func (c *Consent) applyAnswer(result channel.ConsentResult, callErr error, now time.Time) {
	c.LastError = reason.Reason{}
	lapsed := c.offered() && !now.Before(c.ExpiresAt)
	notFound := channel.OutcomeOf(callErr) == channel.NotFound
	switch {
	case notFound && lapsed:
		c.stop(ConsentClosed, channel.ConsentLapsed, reason.Reason{})
	case notFound && !c.offered():
		c.stop(ConsentClosed, cmp.Or(c.Ending, channel.ConsentClosedByChannel), reason.Of(callErr))
	case callErr != nil:
		c.LastError = reason.Of(callErr)
	case result.OpenID != "" && (result.OpenID != c.OpenID || result.AppID != c.AppID):
		c.stop(ConsentFailed, ConsentOtherPayee, reason.Reason{})
	case result.State == channel.Failed && c.Status == ConsentCreated:
		c.stop(ConsentFailed, ConsentRefused, result.Reason)
	case result.State == channel.Closed:
		c.stop(ConsentClosed, cmp.Or(c.Ending, result.Ending), result.Reason)
	case result.State == channel.Succeeded && c.offered():
		c.Status = ConsentActive
		c.Confirmation = nil
		c.ChannelNumber = result.ChannelNumber
		c.GivenAt = cmp.Or(result.GivenAt, now).UTC()
	case result.State == channel.AwaitsPayee && lapsed:
		// WeChat is late in closing it. It must not keep the payee from being asked anew.
		c.stop(ConsentClosing, channel.ConsentLapsed, reason.Reason{})
	case result.Confirmation != nil && c.Status == ConsentCreated:
		c.Status = ConsentAwaitsPayee
		c.Confirmation = result.Confirmation
		c.ExpiresAt = cmp.Or(result.CreatedAt, now).Add(consentOfferedFor).UTC()
	}
}

// stop takes the consent out of use.
func (c *Consent) stop(status ConsentStatus, ending channel.ConsentEnding, why reason.Reason) {
	c.Status = status
	c.Ending = ending
	c.Reason = why
	c.Confirmation = nil
}

// schedule sets the next call. An active consent has none, because it is queried before each use.
func (c *Consent) schedule(now time.Time) {
	if c.ended() || c.Status == ConsentActive {
		c.NextQueryAt = time.Time{}
		return
	}
	c.NextQueryAt = nextQueryAfter(c.UpdatedAt, now)
	if now.Before(c.ExpiresAt) {
		c.NextQueryAt = earlier(c.NextQueryAt, c.ExpiresAt)
	}
}

// applyConsentCallback applies and logs a callback. One about a consent that we lack at this merchant account is only logged.
func applyConsentCallback(ctx context.Context, tx *db.Tx, m Merchant, result channel.ConsentResult) error {
	found, err := db.All[Consent](ctx, tx, selectConsents+idempotency.ByNumber("r")+" AND r.merchant_account = $2 FOR UPDATE", result.Number, m.Name)
	if err != nil {
		return fmt.Errorf("lock consent %s: %w", result.Number, err)
	}
	logged := Callback{Subject: result.Number, MerchantAccount: m.Name, State: result.State, CreatedAt: tx.Now()}
	for _, before := range found {
		after, err := saveConsentAnswer(ctx, tx, before.ID, result, nil)
		if err != nil {
			return err
		}
		logged.Applied = after.Status != before.Status
	}
	if err := db.Append(ctx, tx, "callbacks", logged); err != nil {
		return fmt.Errorf("log the callback of %s: %w", result.Number, err)
	}
	return nil
}

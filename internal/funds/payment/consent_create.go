package payment

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// ConsentRequest asks a wallet's owner for a standing consent.
type ConsentRequest struct {
	Reference       string `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for the consent, and the idempotency key. Once it has ended, use a new one." example:"consent-user-42-1"`
	Account         string `json:"account" maxLength:"32" doc:"The wallet of the person who is asked." example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	OpenID          string `json:"openid" pattern:"^[0-9A-Za-z_-]{1,64}$" example:"oUpF8uMuAJO_M2pxb1Q9zNjWeS6o"`
	AppID           string `json:"app_id,omitempty" pattern:"^[0-9A-Za-z]{1,32}$" doc:"The app that the openid belongs to. Without it, the merchant account's app_id."`
	MerchantAccount string `json:"merchant_account,omitempty" maxLength:"32" doc:"Without it, the one that would pay a withdrawal to this payee."`
	DisplayName     string `json:"display_name,omitempty" maxLength:"32" doc:"What WeChat shows the payee as their account with you. Without it, the wallet's owner."`
}

// RequestConsent saves a consent, and asks WeChat for what its payee needs in order to agree.
func (s *Service) RequestConsent(ctx context.Context, caller idempotency.Caller, r ConsentRequest) (idempotency.Written[Consent], error) {
	key, err := s.Directory.Key(idempotency.Consents, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Consent]{}, err
	}
	create := func() (idempotency.Written[Consent], error) {
		return idempotency.Once(ctx, s.DB, key, consentByID, func(tx *db.Tx, id int64) (Consent, error) {
			return s.insertConsent(ctx, tx, idempotency.Identity{ID: id, Number: key.Number}, caller, r)
		})
	}
	written, err := create()
	if fault.Code(err) == "consent_exists" {
		// The consent that is in the way may have lapsed or been closed without our hearing of it.
		if _, err := s.QueryConsent(ctx, caller, fault.From(err).Figures.Record); err != nil {
			return written, err
		}
		written, err = create()
	}
	if err != nil {
		return written, fmt.Errorf("create consent %s: %w", key.Number, err)
	}
	if written.Record.Status != ConsentCreated {
		return written, nil
	}
	written.Record, err = s.followConsent(ctx, written.Record)
	return written, err
}

func (s *Service) insertConsent(ctx context.Context, tx *db.Tx, identity idempotency.Identity, caller idempotency.Caller, r ConsentRequest) (Consent, error) {
	account, err := withdrawableAccount(ctx, tx, caller.Application, r.Account)
	if err != nil {
		return Consent{}, err
	}
	var scope channel.ConsentScope
	m, err := s.routeTransfer(ctx, tx, channel.WeChat, r.MerchantAccount, func(m Merchant) error {
		consenter, err := s.consenterOf(m.Name)
		if err != nil {
			return err
		}
		scope, err = consenter.ConsentScope(channel.Payee{Account: r.OpenID, AppID: r.AppID})
		return onConsentField(err)
	})
	if err != nil {
		return Consent{}, err
	}
	if err := refuseSecondConsent(ctx, tx, caller.Application, m.Name, scope); err != nil {
		return Consent{}, err
	}
	c := Consent{
		ID:              identity.ID,
		Number:          identity.Number,
		Application:     caller.Application,
		Reference:       r.Reference,
		Status:          ConsentCreated,
		Account:         account.Number,
		MerchantAccount: m.Name,
		AppID:           scope.AppID,
		OpenID:          scope.OpenID,
		Scene:           scope.Scene,
		DisplayName:     cmp.Or(r.DisplayName, account.Owner),
		NextQueryAt:     tx.Now().Add(s.QueryAfter),
		Actor:           caller.Actor,
		CreatedAt:       tx.Now(),
		UpdatedAt:       tx.Now(),
		ExpiresAt:       tx.Now().Add(consentOfferedFor),
	}
	if err := db.Insert(ctx, tx, "consents", c); err != nil {
		return c, fmt.Errorf("insert consent %s: %w", c.Number, err)
	}
	return c, emitConsent(ctx, tx, c)
}

// withdrawableAccount returns the wallet that a request names, if its money can be withdrawn.
func withdrawableAccount(ctx context.Context, q db.Querier, application, number string) (ledger.Account, error) {
	account, err := ledger.FindAccount(ctx, q, application, number)
	if fault.Code(err) == "not_found" {
		return account, fault.Refuse("unknown_account", unknownWallet.With(reason.Quoted(number))).On("account")
	}
	if err != nil {
		return account, err
	}
	if refusal := account.CheckActive(); refusal != nil {
		return account, refusal.On("account")
	}
	if account.Type != ledger.Balance {
		return account, fault.BadField("account", notBalanceAccount.With())
	}
	return account, nil
}

// onConsentField rewords a client's refusal of a payee for the fields of a [ConsentRequest].
func onConsentField(err error) error {
	refusal := fault.From(err)
	switch {
	case refusal == nil:
		return err
	case refusal.Field == "payee.account":
		return fault.BadField("openid", notOpenID.With())
	case refusal.Field == "payee.app_id":
		return fault.BadField("app_id", foreignApp.With())
	default:
		return refusal.On("merchant_account")
	}
}

// refuseSecondConsent keeps to WeChat's rule that a payee is asked once, and not again under another number.
func refuseSecondConsent(ctx context.Context, tx *db.Tx, application, merchantAccount string, scope channel.ConsentScope) error {
	if err := tx.Lock(ctx, "consents of "+scope.OpenID); err != nil {
		return fmt.Errorf("lock a payee's consents: %w", err)
	}
	open, err := openConsents(ctx, tx, application, merchantAccount, scope)
	if err != nil {
		return err
	}
	if len(open) == 0 {
		return nil
	}
	return fault.Refuse("consent_exists", consentExists.With(reason.Record(open[0].Number), open[0].Status.term())).
		On("openid").About(open[0].Number)
}

func (s *Service) consenterOf(merchantAccount string) (channel.Consenter, error) {
	m, err := s.Merchant(merchantAccount)
	if err != nil {
		return nil, err
	}
	consenter, ok := m.Client.(channel.Consenter)
	if !ok {
		return nil, fmt.Errorf("merchant account %s has no standing consents", merchantAccount)
	}
	return consenter, nil
}

package payment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// ConsentStatus is where a standing consent stands.
type ConsentStatus string

// The statuses of a consent.
const (
	ConsentCreated     ConsentStatus = "created" // saved, but WeChat has not given the confirmation
	ConsentAwaitsPayee ConsentStatus = "awaits_payee"
	ConsentActive      ConsentStatus = "active"
	ConsentClosing     ConsentStatus = "closing" // no new withdrawal uses it, but WeChat has yet to close it
	ConsentClosed      ConsentStatus = "closed"
	ConsentFailed      ConsentStatus = "failed"
)

var consentStates = db.Machine[ConsentStatus]{
	ConsentCreated:     {ConsentAwaitsPayee, ConsentActive, ConsentClosing, ConsentClosed, ConsentFailed},
	ConsentAwaitsPayee: {ConsentActive, ConsentClosing, ConsentClosed, ConsentFailed},
	ConsentActive:      {ConsentClosing, ConsentClosed, ConsentFailed},
	ConsentClosing:     {ConsentClosed, ConsentFailed},
}

// The endings of a consent that has failed. The channel gives the others.
const (
	ConsentRefused    channel.ConsentEnding = "refused"
	ConsentOtherPayee channel.ConsentEnding = "other_payee" // its reference was used for someone else before a restore
)

// consentOfferedFor is how long a payee has to agree.
const consentOfferedFor = 24 * time.Hour

// Consent is a standing consent (免确认收款授权): a payee's leave to be paid withdrawals at WeChat without confirming each.
type Consent struct {
	ID              int64                 `json:"-"`
	Number          string                `json:"number" doc:"Also what WeChat knows it by." example:"CS4NRD6VYE0F7K3M9QW2XH5T8B"`
	Application     string                `json:"-"`
	Reference       string                `json:"reference" example:"consent-user-42-1"`
	Status          ConsentStatus         `json:"status" enum:"created,awaits_payee,active,closing,closed,failed" example:"awaits_payee"`
	Account         string                `json:"account" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	MerchantAccount string                `json:"merchant_account" example:"wechat"`
	AppID           string                `json:"app_id"`
	OpenID          string                `json:"openid" db:"openid"`
	Scene           string                `json:"scene" doc:"The merchant account's transfer scene when it was asked for." example:"1005"`
	DisplayName     string                `json:"display_name"`
	Confirmation    *channel.Confirmation `json:"confirmation,omitempty" doc:"For awaits_payee: pass it to requestMerchantTransfer on the payee's device."`
	ChannelNumber   string                `json:"channel_number,omitempty" doc:"WeChat's authorization_id."`
	Ending          channel.ConsentEnding `json:"ending,omitempty" enum:"by_merchant,by_payee,by_channel,lapsed,refused,other_payee" doc:"Why it is closing, is closed or has failed."`
	Reason          reason.Reason         `json:"reason,omitzero" doc:"WeChat's own words for the ending."`
	LastError       reason.Reason         `json:"last_error,omitzero" doc:"Why the last call to WeChat brought no result."`
	NextQueryAt     time.Time             `json:"-"` // zero while it is active, and once it has ended
	Actor           string                `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt       time.Time             `json:"created_at"`
	UpdatedAt       time.Time             `json:"updated_at"`
	ExpiresAt       time.Time             `json:"expires_at" doc:"Until when the payee can agree. Once given, a consent does not expire."`
	GivenAt         time.Time             `json:"given_at,omitzero"`

	unanswered bool // the call just made met a network error; this is not stored
}

// Masked (脱敏) is the consent as shown to those who need not know whose it is.
func (c Consent) Masked() Consent {
	c.OpenID = channel.Mask(c.OpenID)
	c.DisplayName = channel.Mask(c.DisplayName)
	return c
}

func (c Consent) ended() bool { return consentStates.Final(c.Status) }

// offered reports whether the payee has yet to agree, and still may as far as we know.
func (c Consent) offered() bool { return c.Status == ConsentCreated || c.Status == ConsentAwaitsPayee }

func (c Consent) scope() channel.ConsentScope {
	return channel.ConsentScope{AppID: c.AppID, OpenID: c.OpenID, Scene: c.Scene}
}

func (c Consent) forChannel() channel.Consent {
	return channel.Consent{Number: c.Number, ConsentScope: c.scope(), DisplayName: c.DisplayName}
}

var selectConsents = "SELECT " + db.Columns[Consent]("r") + " FROM consents r"

// FindConsent loads one of an application's consents.
func (s *Service) FindConsent(ctx context.Context, application, number string) (Consent, error) {
	return findConsent(ctx, s.DB, application, number)
}

func findConsent(ctx context.Context, q db.Querier, application, number string) (Consent, error) {
	c, err := db.One[Consent](ctx, q, selectConsents+idempotency.ByNumber("r")+" AND r.application = $2", number, application)
	if errors.Is(err, db.ErrNoRows) {
		return c, fault.Missing("consent", number)
	}
	if err != nil {
		return c, fmt.Errorf("load consent %s: %w", number, err)
	}
	return c, nil
}

func consentByID(ctx context.Context, q db.Querier, id int64) (Consent, error) {
	c, err := db.One[Consent](ctx, q, selectConsents+" WHERE r.id = $1", id)
	if err != nil {
		return c, fmt.Errorf("load the consent with id %d: %w", id, err)
	}
	return c, nil
}

// consentsOfPayee returns every consent that an openid has been asked for at a merchant account, in any status.
func consentsOfPayee(ctx context.Context, q db.Querier, application, merchantAccount, openID string) ([]Consent, error) {
	all, err := db.All[Consent](ctx, q, selectConsents+" WHERE r.openid = $1 AND r.merchant_account = $2 AND r.application = $3 ORDER BY r.id",
		openID, merchantAccount, application)
	if err != nil {
		return nil, fmt.Errorf("load a payee's consents: %w", err)
	}
	return all, nil
}

// openConsents returns the consent for a scope that is offered or active, if there is one. The database allows no second.
func openConsents(ctx context.Context, q db.Querier, application, merchantAccount string, scope channel.ConsentScope) (open []Consent, err error) {
	all, err := consentsOfPayee(ctx, q, application, merchantAccount, scope.OpenID)
	for _, c := range all {
		if c.scope() == scope && (c.offered() || c.Status == ConsentActive) {
			open = append(open, c)
		}
	}
	return open, err
}

// ConsentFilter narrows a list of consents.
type ConsentFilter struct {
	Status    ConsentStatus `query:"status" enum:"created,awaits_payee,active,closing,closed,failed"`
	Reference string        `query:"reference"`
	Account   string        `query:"account"`
}

// ListConsents lists an application's consents.
func (s *Service) ListConsents(ctx context.Context, application string, f ConsentFilter, paging db.Paging) (db.Page[Consent], error) {
	where := db.Filter{}.
		And("r.application = ?", application).
		If("r.status = ?", f.Status).
		If("r.account = ?", f.Account)
	if f.Reference != "" {
		where = idempotency.WithNumbers(where, "r", s.Directory.Number(idempotency.Consents, application, f.Reference))
	}
	listing := db.Listing[Consent]{
		Select:   selectConsents,
		Time:     "r.created_at",
		ID:       "r.id",
		Position: func(c Consent) (time.Time, int64) { return c.CreatedAt, c.ID },
	}
	page, err := listing.Page(ctx, s.DB, where, paging)
	if err != nil {
		return page, fmt.Errorf("list consents: %w", err)
	}
	return page, nil
}

// changeConsent locks a consent, lets change alter it, and saves it, with an event if its status is new.
func changeConsent(ctx context.Context, tx *db.Tx, id int64, change func(*Consent) error) (Consent, error) {
	before, err := db.One[Consent](ctx, tx, selectConsents+" WHERE r.id = $1 FOR UPDATE", id)
	if err != nil {
		return before, fmt.Errorf("lock the consent with id %d: %w", id, err)
	}
	after := before
	if err := change(&after); err != nil {
		return before, err
	}
	if after.Status != before.Status {
		after.UpdatedAt = tx.Now()
		if err := emitConsent(ctx, tx, after); err != nil {
			return before, err
		}
	}
	if err := db.Amend(ctx, tx, "consents", consentStates, before, after); err != nil {
		return before, fmt.Errorf("save consent %s: %w", before.Number, err)
	}
	return after, nil
}

func emitConsent(ctx context.Context, tx *db.Tx, c Consent) error {
	if err := event.Emit(ctx, tx, c.Application, event.Type("consent."+c.Status), c.Masked()); err != nil {
		return fmt.Errorf("emit the event of consent %s: %w", c.Number, err)
	}
	return nil
}

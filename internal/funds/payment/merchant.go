package payment

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Merchant is a merchant account as the configuration file gives it, with its client.
// Its routing settings are only the first values: once the database has the account, the stored ones count.
type Merchant struct {
	MerchantAccount
	Client           channel.Client
	PlatformReceiver *channel.Receiver      // receives the platform's share of orders; nil if the account is the platform's own
	AdvanceAccount   channel.AdvanceAccount // pays the refunds that are advanced; empty if none can be
	// ShareCallsPerSecond is how many sharing calls one instance may start in a second. 0 is no limit.
	ShareCallsPerSecond int
}

// MerchantAccount (商户账户) is one set of credentials at a channel, as routing sees it. It holds no secret.
type MerchantAccount struct {
	Name             string           `json:"name" example:"wechat"`
	Channel          channel.Name     `json:"channel" db:"-" example:"wechat"`
	Methods          []channel.Method `json:"methods" db:"-"`
	Partner          bool             `json:"partner" db:"-" doc:"A 收付通 platform or a service provider: it collects for sub-merchants, and only for them."`
	MergedInto       string           `json:"merged_into,omitempty" db:"-" doc:"The account that has taken over its merchant number. It only finishes its own records."`
	Enabled          bool             `json:"enabled"`
	Maintenance      bool             `json:"maintenance"`
	MaintenanceFrom  time.Time        `json:"maintenance_from,omitzero"`
	MaintenanceUntil time.Time        `json:"maintenance_until,omitzero"`
	RateBP           money.Rate       `json:"rate_bp" doc:"The channel's fee by contract." example:"60"`
	Priority         int              `json:"priority" doc:"Between equal fees, the higher wins."`
	MinAmount        money.Fen        `json:"min_amount"`
	MaxAmount        money.Fen        `json:"max_amount" doc:"0 is no limit."`
	Identity         MerchantIdentity `json:"-"`

	FeeAccountSince      time.Time `json:"fee_account_since,omitzero" db:"-" doc:"From when the channel takes its fees from a fee account, and not from payments."`
	FeeAccountAlertBelow money.Fen `json:"fee_account_alert_below,omitempty" db:"-" doc:"A lower balance of that account raises an alert."`
}

// HasFeeAccount reports whether the configuration gives the account a fee account (手续费账户).
func (a MerchantAccount) HasFeeAccount() bool { return !a.FeeAccountSince.IsZero() }

// FeeSourceAt says from where the channel takes the fee of a payment that is paid at a time.
// A fee account belongs to the merchant number, which is a supplier's if the platform is paid by share and is not the 收付通 platform.
func (m Merchant) FeeSourceAt(paidAt time.Time) channel.FeeSource {
	switch {
	case !m.HasFeeAccount(), paidAt.Before(m.FeeAccountSince):
		return channel.FromPayment
	case m.Partner, m.PlatformReceiver == nil:
		return channel.FromPlatformFeeAccount
	default:
		return channel.FromSupplierFeeAccount
	}
}

// merchantsLock is held while merchant accounts are stored or changed, so that writers take turns. Routing shares it.
const merchantsLock = "merchant accounts"

// Merchants returns a copy of the merchant accounts. A reload replaces them, so ask again for each piece of work.
func (s *Service) Merchants() []Merchant { return slices.Clone(*s.merchants.Load()) }

func (s *Service) configuredMerchant(name string) (Merchant, bool) {
	for _, m := range *s.merchants.Load() {
		if m.Name == name {
			return m, true
		}
	}
	return Merchant{}, false
}

// Merchant returns the merchant account that a record names. It refuses
// if the account has been taken out of the configuration since the record was made.
func (s *Service) Merchant(name string) (Merchant, error) {
	m, ok := s.configuredMerchant(name)
	if !ok {
		return m, fault.New(fault.Unavailable, "merchant_account_missing", merchantMissing.With(reason.Quoted(name)))
	}
	return m, nil
}

// clientFor returns the client of a record's merchant account.
func (s *Service) clientFor(h Header) (channel.Client, error) {
	m, err := s.Merchant(h.MerchantAccount)
	if err != nil {
		return nil, err
	}
	return m.Client, nil
}

// MerchantAccounts lists the configured merchant accounts with their current settings.
// Nothing caches the settings, so a change takes effect on every instance at once.
func (s *Service) MerchantAccounts(ctx context.Context, q db.Querier) ([]MerchantAccount, error) {
	stored, err := db.All[MerchantAccount](ctx, q, db.Select[MerchantAccount]("merchant_accounts")+" ORDER BY name")
	if err != nil {
		return nil, fmt.Errorf("load the merchant accounts: %w", err)
	}
	accounts := make([]MerchantAccount, 0, len(stored))
	for _, a := range stored {
		m, ok := s.configuredMerchant(a.Name)
		if !ok {
			continue
		}
		// Another instance has given the name to another merchant, and this one has yet to reload.
		if !a.Identity.sameMerchant(m.Identity) {
			continue
		}
		a.Channel = m.Channel
		a.Methods = m.Client.Methods()
		a.Partner = m.Partner
		a.MergedInto = m.MergedInto
		a.FeeAccountSince = m.FeeAccountSince
		a.FeeAccountAlertBelow = m.FeeAccountAlertBelow
		accounts = append(accounts, a)
	}
	return accounts, nil
}

// accountsToRouteTo is MerchantAccounts for a new record. They stay configured until tx ends, so a reload sees that record.
func (s *Service) accountsToRouteTo(ctx context.Context, tx *db.Tx) ([]MerchantAccount, error) {
	if err := tx.LockShared(ctx, merchantsLock); err != nil {
		return nil, fmt.Errorf("lock the merchant accounts: %w", err)
	}
	return s.MerchantAccounts(ctx, tx)
}

package payment

import (
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// Merchant is a merchant account as it is configured. Its settings count only until the database has its own.
type Merchant struct {
	MerchantAccount
	Client           channel.Client
	PlatformReceiver *channel.Receiver // where the platform's share of orders goes; nil if the account is its own
}

// MerchantAccount is a merchant account and how payments are routed to it. It holds no secret.
type MerchantAccount struct {
	Name             string           `json:"name" example:"wechat"`
	Channel          channel.Name     `json:"channel" db:"-" example:"wechat"`
	Methods          []channel.Method `json:"methods" db:"-"`
	Partner          bool             `json:"partner" db:"-" doc:"收付通: it collects for sub-merchants, and only for them."`
	Enabled          bool             `json:"enabled"`
	Maintenance      bool             `json:"maintenance"`
	MaintenanceFrom  time.Time        `json:"maintenance_from,omitzero"`
	MaintenanceUntil time.Time        `json:"maintenance_until,omitzero"`
	RateBP           money.Rate       `json:"rate_bp" doc:"The channel's fee by contract." example:"60"`
	Priority         int              `json:"priority" doc:"Between equal fees, the higher wins."`
	MinAmount        money.Fen        `json:"min_amount"`
	MaxAmount        money.Fen        `json:"max_amount" doc:"0 is no limit."`
}

// MerchantAccountChange changes the settings that it names.
type MerchantAccountChange struct {
	Enabled          *bool       `json:"enabled,omitempty"`
	Maintenance      *bool       `json:"maintenance,omitempty" doc:"Setting it also sets the two times, or clears them."`
	MaintenanceFrom  time.Time   `json:"maintenance_from,omitzero" doc:"Without it, from now."`
	MaintenanceUntil time.Time   `json:"maintenance_until,omitzero" doc:"Without it, until maintenance is set to false."`
	RateBP           *money.Rate `json:"rate_bp,omitempty" minimum:"0" maximum:"10000"`
	Priority         *int        `json:"priority,omitempty"`
	MinAmount        *money.Fen  `json:"min_amount,omitempty" minimum:"0" maximum:"9007199254740991"`
	MaxAmount        *money.Fen  `json:"max_amount,omitempty" minimum:"0" maximum:"9007199254740991"`
	Reason           string      `json:"reason,omitempty" maxLength:"256" doc:"For the audit log."`
}

// merchantsLock makes those who store or change routing settings take turns.
const merchantsLock = "merchant accounts"

func (c *Service) storeMerchants(ctx context.Context) error {
	accounts := make([]MerchantAccount, len(c.Merchants))
	for i, m := range c.Merchants {
		accounts[i] = m.MerchantAccount
	}
	return c.DB.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Lock(ctx, merchantsLock); err != nil {
			return err
		}
		return db.InsertNew(ctx, tx, "merchant_accounts", accounts...)
	})
}

func (c *Service) merchant(name string) (Merchant, bool) {
	i := slices.IndexFunc(c.Merchants, func(m Merchant) bool { return m.Name == name })
	if i < 0 {
		return Merchant{}, false
	}
	return c.Merchants[i], true
}

// Merchant returns a record's merchant account, which may since have been taken out of the configuration.
func (c *Service) Merchant(name string) (Merchant, error) {
	m, ok := c.merchant(name)
	if !ok {
		return m, fault.New(fault.Unavailable, "merchant_account_missing", "this instance's configuration lacks the merchant account %q", name)
	}
	return m, nil
}

func (c *Service) client(h Header) (channel.Client, error) {
	m, err := c.Merchant(h.MerchantAccount)
	return m.Client, err
}

// MerchantAccounts lists the configured merchant accounts with their settings as
// they stand. Nothing caches those, so a change holds on every instance at once.
func (c *Service) MerchantAccounts(ctx context.Context, q db.Querier) ([]MerchantAccount, error) {
	accounts := []MerchantAccount{}
	err := db.Each(ctx, q, func(a MerchantAccount) error {
		if m, ok := c.merchant(a.Name); ok {
			a.Channel, a.Methods, a.Partner = m.Channel, m.Client.Methods(), m.Partner
			accounts = append(accounts, a)
		}
		return nil
	}, db.Select[MerchantAccount]("merchant_accounts")+" ORDER BY name")
	return accounts, err
}

// ChangeMerchantAccount changes routing settings. Records under way keep their merchant account.
func (c *Service) ChangeMerchantAccount(ctx context.Context, actor, name string, change MerchantAccountChange) (after MerchantAccount, err error) {
	err = c.DB.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Lock(ctx, merchantsLock); err != nil {
			return err
		}
		accounts, err := c.MerchantAccounts(ctx, tx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(accounts, func(a MerchantAccount) bool { return a.Name == name })
		if i < 0 {
			return fault.Missing("merchant account", name)
		}
		if after, err = change.apply(accounts[i]); err != nil {
			return err
		}
		if err := db.Update(ctx, tx, "merchant_accounts", after, "name"); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "merchant_account.changed", Subject: name, Reason: change.Reason}, &accounts[i], &after)
	})
	return after, err
}

func (change MerchantAccountChange) apply(a MerchantAccount) (MerchantAccount, error) {
	set(&a.Enabled, change.Enabled)
	set(&a.RateBP, change.RateBP)
	set(&a.Priority, change.Priority)
	set(&a.MinAmount, change.MinAmount)
	set(&a.MaxAmount, change.MaxAmount)
	if change.Maintenance != nil {
		a.Maintenance, a.MaintenanceFrom, a.MaintenanceUntil = *change.Maintenance, change.MaintenanceFrom.UTC(), change.MaintenanceUntil.UTC()
	}
	timed := !change.MaintenanceFrom.IsZero() || !change.MaintenanceUntil.IsZero()
	switch {
	case timed && (change.Maintenance == nil || !a.Maintenance):
		return a, fault.BadField("maintenance", "must be true when its times are given")
	case !a.MaintenanceUntil.IsZero() && !a.MaintenanceUntil.After(a.MaintenanceFrom):
		return a, fault.BadField("maintenance_until", "must be after maintenance_from")
	case a.MaxAmount != 0 && a.MinAmount > a.MaxAmount:
		return a, fault.BadField("min_amount", "is above max_amount, so no payment would fit")
	}
	return a, nil
}

func set[T any](setting, to *T) {
	if to != nil {
		*setting = *to
	}
}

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
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// MerchantAccountChange is a request to change routing settings. A setting that it leaves out keeps its value.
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

	// Seen is the account as the caller saw it. If it is given, and the settings differ from it, the change is refused.
	Seen *MerchantAccount `json:"-"`
}

// ChangeMerchantAccount changes an account's routing settings, and audits the change.
// Records that already exist keep their merchant account.
func (s *Service) ChangeMerchantAccount(ctx context.Context, actor, name string, change MerchantAccountChange) (MerchantAccount, error) {
	var after MerchantAccount
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		before, err := s.lockMerchantAccount(ctx, tx, name)
		if err != nil {
			return err
		}
		after, err = change.apply(before)
		if err != nil {
			return err
		}
		if err := db.Update(ctx, tx, "merchant_accounts", after, "name"); err != nil {
			return fmt.Errorf("save merchant account %s: %w", name, err)
		}
		entry := audit.Change{Actor: actor, Action: "merchant_account.changed", Subject: name, Reason: reason.Text(change.Reason)}
		if err := audit.Write(ctx, tx, entry, &before, &after); err != nil {
			return fmt.Errorf("audit the change to merchant account %s: %w", name, err)
		}
		return nil
	})
	return after, err
}

func (s *Service) lockMerchantAccount(ctx context.Context, tx *db.Tx, name string) (MerchantAccount, error) {
	if err := tx.Lock(ctx, merchantsLock); err != nil {
		return MerchantAccount{}, fmt.Errorf("lock the merchant accounts: %w", err)
	}
	accounts, err := s.MerchantAccounts(ctx, tx)
	if err != nil {
		return MerchantAccount{}, err
	}
	i := slices.IndexFunc(accounts, func(a MerchantAccount) bool { return a.Name == name })
	if i < 0 {
		return MerchantAccount{}, fault.Missing("merchant account", name)
	}
	return accounts[i], nil
}

// apply returns the account with the change made, or refuses settings that contradict each other.
func (change MerchantAccountChange) apply(a MerchantAccount) (MerchantAccount, error) {
	if change.Seen != nil && !change.Seen.routesLike(a) {
		return a, fault.Refuse("wrong_status", routingChanged.With(reason.Text(a.Name)))
	}
	setIfGiven(&a.Enabled, change.Enabled)
	setIfGiven(&a.RateBP, change.RateBP)
	setIfGiven(&a.Priority, change.Priority)
	setIfGiven(&a.MinAmount, change.MinAmount)
	setIfGiven(&a.MaxAmount, change.MaxAmount)
	if change.Maintenance != nil {
		a.Maintenance = *change.Maintenance
		a.MaintenanceFrom = change.MaintenanceFrom.UTC()
		a.MaintenanceUntil = change.MaintenanceUntil.UTC()
	}
	givesTimes := !change.MaintenanceFrom.IsZero() || !change.MaintenanceUntil.IsZero()
	startsMaintenance := change.Maintenance != nil && *change.Maintenance
	switch {
	case givesTimes && !startsMaintenance:
		return a, fault.BadField("maintenance", timesNeedMaintenance.With())
	case !a.MaintenanceUntil.IsZero() && !a.MaintenanceUntil.After(a.MaintenanceFrom):
		return a, fault.NotAfter("maintenance_until", "maintenance_from")
	case a.MaxAmount != 0 && a.MinAmount > a.MaxAmount:
		return a, fault.BadField("min_amount", minimumAboveMaximum.With(reason.Field("max_amount")))
	}
	return a, nil
}

func setIfGiven[T any](setting, value *T) {
	if value != nil {
		*setting = *value
	}
}

var routingChanged = reason.Define("payment.routing_changed",
	"the routing of {account} has just been changed by someone else; look at it again",
	"{account} 的路由设置刚被他人修改，请查看最新设置后再试")

// routesLike reports whether two accounts have the same values for all that a [MerchantAccountChange] can set.
func (a MerchantAccount) routesLike(b MerchantAccount) bool {
	sameMaintenance := a.Maintenance == b.Maintenance && a.MaintenanceFrom.Equal(b.MaintenanceFrom) && a.MaintenanceUntil.Equal(b.MaintenanceUntil)
	sameLimits := a.MinAmount == b.MinAmount && a.MaxAmount == b.MaxAmount
	return sameMaintenance && sameLimits && a.Enabled == b.Enabled && a.RateBP == b.RateBP && a.Priority == b.Priority
}

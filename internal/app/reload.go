package app

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/enrolment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/supplier"
)

// reloadTimeout limits a reload's work in the database, during which no payment or withdrawal is routed.
const reloadTimeout = 20 * time.Second

// loadedConfig is what an instance has read of its configuration file.
type loadedConfig struct {
	sync.Mutex               // reloads take turns
	started    config.Config // all but the merchant accounts runs on this until a restart
	current    config.Config
}

// Reload reads the files again, and takes their merchant accounts and TLS certificate: all of them, or none.
// It logs the outcome, audits a success and raises an alert for a failure. The actor is whoever asked for it.
func (a *App) Reload(ctx context.Context, actor string, files Files) error {
	if files == (Files{}) {
		a.Log.Info("nothing to reload: the service was started without --config and --tls-cert")
		return nil
	}
	a.loaded.Lock()
	defer a.loaded.Unlock()
	report, err := a.reload(ctx, actor, files)
	if err != nil {
		a.reportFailedReload(ctx, err)
		return err
	}
	report.log(a.Log)
	return nil
}

func (a *App) reload(ctx context.Context, actor string, files Files) (reloadReport, error) {
	settings, certificate, err := files.Read()
	if err != nil {
		return reloadReport{}, err
	}
	report := reloadReport{Changes: settings.MerchantChanges(a.loaded.current), NeedsRestart: settings.NeedsRestart(a.loaded.started)}
	report.Certificate, err = a.checkCertificate(certificate)
	if err != nil {
		return reloadReport{}, err
	}
	merchants, err := a.reloadedMerchants(settings, report.Changes)
	if err != nil {
		return reloadReport{}, err
	}

	ctx, cancel := context.WithTimeout(ctx, reloadTimeout)
	defer cancel()
	var reconciled []recon.Account
	err = a.Payments.ReplaceMerchants(ctx, merchants, func(tx *db.Tx) (err error) {
		for _, name := range report.Removed {
			if err := checkRemovable(ctx, tx, name); err != nil {
				return err
			}
		}
		reconciled, err = recon.StoreAccounts(ctx, tx, a.reconciledAccounts(merchants, settings))
		if err != nil {
			return err
		}
		return report.audit(ctx, tx, actor, a.instanceName())
	})
	if err != nil {
		return reloadReport{}, err
	}

	// Nothing from here on can fail.
	a.Reconciler.UseAccounts(reconciled)
	if report.Certificate != nil {
		a.certificate.Store(certificate)
	}
	a.Links.UsePublicURL(settings.PublicURL)
	a.loaded.current = settings
	return report, nil
}

// checkCertificate describes a TLS certificate, or returns nil if it is the one in use. It refuses a new one that no caller would accept.
func (a *App) checkCertificate(given *tls.Certificate) (*certificateReport, error) {
	inUse := a.certificate.Load()
	if given == nil || inUse == nil {
		return nil, nil
	}
	if slices.EqualFunc(given.Certificate, inUse.Certificate, slices.Equal) {
		return nil, nil
	}
	leaf, err := x509.ParseCertificate(given.Certificate[0])
	if err != nil {
		return nil, fmt.Errorf("--tls-cert: %w", err)
	}
	now := time.Now() // callers go by the real time, even in a sandbox
	if now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
		return nil, fmt.Errorf("--tls-cert is valid only from %s to %s", leaf.NotBefore.Format(time.RFC3339), leaf.NotAfter.Format(time.RFC3339))
	}
	return &certificateReport{Serial: fmt.Sprintf("%X", leaf.SerialNumber), ExpiresAt: leaf.NotAfter}, nil
}

// reloadedMerchants returns the merchant accounts of new settings. One that has not changed keeps its client, with its
// connections and the certificates that it has downloaded. A replaced client needs no closing:
// it runs no goroutine, and its transport closes connections that have been idle for half a minute.
func (a *App) reloadedMerchants(settings config.Config, changes config.Changes) ([]payment.Merchant, error) {
	if a.Sandbox != nil {
		if len(settings.Merchants) > 0 {
			return nil, errSandboxHasMerchants
		}
		return a.Payments.Merchants(), nil
	}
	// A file that is caught while it is being written, or a pipe that has been read, is empty and has no mistake.
	if len(settings.Merchants) == 0 && len(changes.Removed) > 0 {
		return nil, errors.New("the configuration has no merchant account any more; if that is meant, restart the service")
	}
	if a.rehearsal != nil {
		if err := a.rehearsal.checkReloaded(settings); err != nil {
			return nil, err
		}
	}
	merchants, err := a.configuredMerchants(settings)
	if err != nil {
		return nil, err
	}
	for i, m := range merchants {
		if slices.Contains(changes.Added, m.Name) || len(changes.Changed[m.Name]) > 0 {
			continue
		}
		merchants[i].Client, err = a.Payments.Client(m.Name)
		if err != nil {
			return nil, err
		}
	}
	return merchants, nil
}

// checkRemovable refuses to take away a merchant account that still has work, which nothing could then finish.
func checkRemovable(ctx context.Context, tx *db.Tx, name string) error {
	records, err := payment.CountOpen(ctx, tx, name)
	if err != nil {
		return err
	}
	followed, err := supplier.CountFollowed(ctx, tx, name)
	if err != nil {
		return err
	}
	enrolments, err := enrolment.CountOpen(ctx, tx, name)
	if err != nil {
		return err
	}
	records += followed + enrolments
	orders, err := order.CountUnfinished(ctx, tx, name)
	if err != nil {
		return err
	}
	if records+orders == 0 {
		return nil
	}
	return fmt.Errorf("merchant %q cannot be removed while it has work (open payments, refunds and withdrawals: %d; unfinished orders: %d); "+
		"put it back, disable it with PATCH /v1/merchant-accounts/%[1]s, and remove it when those have ended", name, records, orders)
}

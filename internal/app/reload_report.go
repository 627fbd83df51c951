package app

import (
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// maxReloadCause is how many bytes of a failed reload's cause its alert has. The log has all of it.
const maxReloadCause = 1200

// reloadReport is what a reload changed, as the audit log keeps it. It holds no secret.
type reloadReport struct {
	config.Changes
	Certificate  *certificateReport `json:"tls_certificate,omitempty"` // nil if it is the same
	NeedsRestart []string           `json:"needs_restart,omitempty"`
}

type certificateReport struct {
	Serial    string    `json:"serial"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (r reloadReport) audit(ctx context.Context, tx *db.Tx, actor, instance string) error {
	return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "configuration.reloaded", Subject: instance}, nil, &r)
}

func (r reloadReport) log(log *slog.Logger) {
	changed := slices.Sorted(maps.Keys(r.Changed))
	for _, name := range changed {
		for _, setting := range r.Changed[name] {
			if slices.Contains(config.RoutingSettings, setting) {
				log.Warn("the database's value of this setting counts, not the file's; change it with PATCH /v1/merchant-accounts/"+name, "setting", setting)
			}
		}
	}
	if len(r.NeedsRestart) > 0 {
		log.Warn("these settings have changed, and take effect only after a restart", "settings", r.NeedsRestart)
	}
	if r.Certificate != nil {
		log.Info("new TLS certificate", "serial", r.Certificate.Serial, "expires_at", r.Certificate.ExpiresAt)
	}
	log.Info("reloaded", "added", r.Added, "changed", changed, "removed", r.Removed)
}

func (a *App) reportFailedReload(ctx context.Context, cause error) {
	a.Log.Error("reload failed; the old configuration stays in use", "error", cause)
	err := a.raise(ctx, alert.Alert{
		Application: alert.Installation,
		Kind:        alert.ReloadFailed,
		Subject:     a.instanceName(),
		DedupKey:    rand.Text(), // each attempt is an occasion of its own
		Message:     reloadFailed.With(reason.Text(alert.Excerpt(cause.Error(), maxReloadCause))),
	})
	if err != nil {
		a.Log.Error("the alert for the failed reload could not be stored", "error", err)
	}
}

// instanceName tells this instance from the others on its database, each of which reloads by itself.
func (a *App) instanceName() string {
	host, err := os.Hostname()
	if err != nil {
		return a.listener.Addr().String()
	}
	return host + "/" + a.listener.Addr().String()
}

package app

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// keyFileSuffix follows a SQLite database's path to name the file of its secret key.
const keyFileSuffix = ".key"

// checkSecretKey comes before the database is migrated, so that a refused upgrade changes nothing.
func (o Options) checkSecretKey() error {
	if o.SecretKey != nil || db.DialectOf(o.Database) != db.Postgres {
		return nil
	}
	return fmt.Errorf("PostgreSQL needs %s, which seals the secrets of webhooks and one-time codes. Make it with 'openssl rand -hex 32', "+
		"and give every instance the same. For books that were copied from SQLite, it is in the %s file beside the old database", secret.Variable, keyFileSuffix)
}

// wireSecretHolders wires what needs the secret key, and sees that the secrets of webhooks and users are sealed and can be read.
func (a *App) wireSecretHolders(ctx context.Context, o Options) error {
	// Instances that start together take turns, so that one makes the key file and one rewrites the database.
	return a.DB.Exclusively(ctx, "secrets", func() (err error) {
		key := o.SecretKey
		if key == nil {
			key, err = secret.KeyFromFile(o.Database + keyFileSuffix)
			if err != nil {
				return err
			}
		}
		a.Events = event.New(a.DB, a.Log, key, event.Broker{URL: o.Config.Events.RabbitMQURL.Reveal(), Exchange: o.Config.Events.RabbitMQExchange})
		a.Users = &user.Service{DB: a.DB, Wall: clock.Wall{}, Key: key}
		a.Payments.SecretKey = key
		a.Links = &web.Links{Key: key, Clock: a.DB.Clock()}
		a.Links.UsePublicURL(o.Config.PublicURL)
		return a.sealSecrets(ctx)
	})
}

func (a *App) sealSecrets(ctx context.Context) error {
	webhooks, err := a.Events.SealSecrets(ctx)
	if err != nil {
		return fmt.Errorf("seal the webhooks' secrets: %w", err)
	}
	users, err := a.Users.SealSecrets(ctx)
	if err != nil {
		return fmt.Errorf("seal the secrets of one-time codes: %w", err)
	}
	// A full disk or a busy table is no reason to keep the books closed.
	if err := secret.Scrub(ctx, a.DB); err != nil {
		a.Log.Warn("the database's free space may hold clear secrets; the next start tries again", "error", err)
	}
	return a.warnOfUnreadable(ctx, webhooks, users)
}

// warnOfUnreadable tells of secrets that were sealed under another key. They stay as they are, since that key may yet be found.
func (a *App) warnOfUnreadable(ctx context.Context, webhooks []event.Webhook, users []user.User) error {
	variable := reason.Text(secret.Variable)
	var alerts []alert.Alert
	for _, w := range webhooks {
		alerts = append(alerts, alert.Alert{Application: w.Application, Subject: w.Number,
			Message: webhookSecretLost.With(variable)})
	}
	for _, u := range users {
		alerts = append(alerts, alert.Alert{Application: alert.Installation, Subject: u.Name,
			Message: codeSecretLost.With(variable)})
	}
	for _, unreadable := range alerts {
		a.Log.Warn(unreadable.Message.String(), "subject", unreadable.Subject)
		unreadable.Kind, unreadable.DedupKey = alert.SecretUnreadable, clock.Date(a.DB.Clock().Now())
		if err := a.DB.Write(ctx, func(tx *db.Tx) error { return alert.Raise(ctx, tx, unreadable) }); err != nil {
			return fmt.Errorf("raise an alert for an unreadable secret: %w", err)
		}
	}
	return nil
}

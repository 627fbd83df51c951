package event

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
)

const maxWebhooks = 20 // for each application

// Webhook is an endpoint to which an application's events are posted.
// Its JSON, and so the audit log, never holds a secret.
type Webhook struct {
	ID             int64         `json:"-" db:"-"`
	Number         string        `json:"number" example:"WH4T7B2K9QX5M0RD8N3VYE6CJA"`
	Application    string        `json:"application" example:"shop"`
	URL            string        `json:"url" example:"https://shop.example.com/zhangfang"`
	Types          []string      `json:"types" doc:"Empty for every type."`
	Remark         string        `json:"remark,omitempty"`
	Enabled        bool          `json:"enabled"`
	Secret         secret.Sealed `json:"-"`
	OldSecret      secret.Sealed `json:"-"`
	OldSecretUntil time.Time     `json:"old_secret_until,omitzero" doc:"Until then, the secret before the last rotation signs too."`
	LastEventID    int64         `json:"-"` // the events up to this one have been queued for it, or passed over
	CreatedAt      time.Time     `json:"created_at"`
	UpdatedAt      time.Time     `json:"updated_at"`
}

// WebhookSecret is a webhook with its new secret.
type WebhookSecret struct {
	Webhook
	Shown string `json:"secret" doc:"Verifies the signatures. It is not shown again."`
}

// WebhookRequest asks for a webhook.
type WebhookRequest struct {
	URL    string   `json:"url" example:"https://shop.example.com/zhangfang"`
	Types  []string `json:"types,omitempty" doc:"Such as hold.created or hold.*. Without any, every type."`
	Remark string   `json:"remark,omitempty" maxLength:"256"`
}

// WebhookChange holds the settings to change. Those left out stay.
type WebhookChange struct {
	URL     *string   `json:"url,omitempty"`
	Types   *[]string `json:"types,omitempty" doc:"Empty for every type."`
	Remark  *string   `json:"remark,omitempty" maxLength:"256"`
	Enabled *bool     `json:"enabled,omitempty" doc:"A disabled webhook's events wait until it is enabled."`
}

var selectWebhooks = "SELECT id, " + db.Columns[Webhook]("webhooks") + " FROM webhooks"

// CreateWebhook adds a webhook for the caller's events from now on.
func (s *Service) CreateWebhook(ctx context.Context, caller idempotency.Caller, r WebhookRequest) (WebhookSecret, error) {
	w := Webhook{
		Number: "WH" + alphabet.EncodeToString(randomBytes(idBytes)), Application: caller.Application,
		URL: r.URL, Types: append([]string{}, r.Types...), Remark: r.Remark, Enabled: true,
	}
	shown := newSecret()
	w.Secret = s.key.Seal(w.Number, shown)
	err := s.db.Write(ctx, func(tx *db.Tx) (err error) {
		if err := w.check(ctx, tx); err != nil {
			return err
		}
		w.LastEventID, err = db.One[int64](ctx, tx, `SELECT COALESCE(MAX(id), 0) FROM events`)
		if err != nil {
			return fmt.Errorf("find the last event: %w", err)
		}
		w.CreatedAt = tx.Now()
		w.UpdatedAt = tx.Now()
		if err := db.Insert(ctx, tx, "webhooks", w); err != nil {
			return fmt.Errorf("insert webhook %s: %w", w.Number, err)
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "webhook.created", Subject: w.Number}, nil, &w)
	})
	return WebhookSecret{Webhook: w, Shown: shown}, err
}

// check refuses bad settings, a URL that another of the application's webhooks has, and one webhook too many.
func (w Webhook) check(ctx context.Context, tx *db.Tx) error {
	if err := checkURL(w.URL); err != nil {
		return err
	}
	if err := checkTypes("types", w.Types); err != nil {
		return err
	}
	if err := tx.Lock(ctx, "webhooks"); err != nil {
		return fmt.Errorf("lock the webhooks: %w", err)
	}
	others, err := db.All[Webhook](ctx, tx, selectWebhooks+" WHERE application = $1 AND number <> $2", w.Application, w.Number)
	if err != nil {
		return fmt.Errorf("load the application's other webhooks: %w", err)
	}
	for _, other := range others {
		if other.URL == w.URL {
			return fault.Refuse("webhook_exists", webhookExists.With(reason.Record(other.Number))).
				On("url").About(other.Number)
		}
	}
	if len(others) >= maxWebhooks {
		return fault.Refuse("too_many_webhooks", tooManyWebhooks.With(reason.Count(maxWebhooks)))
	}
	return nil
}

// ChangeWebhook changes settings. Deliveries that are pending go to the new URL.
func (s *Service) ChangeWebhook(ctx context.Context, caller idempotency.Caller, number string, c WebhookChange) (Webhook, error) {
	return s.edit(ctx, caller, number, "webhook.changed", func(tx *db.Tx, w *Webhook) error {
		setIfGiven(&w.URL, c.URL)
		setIfGiven(&w.Types, c.Types)
		setIfGiven(&w.Remark, c.Remark)
		setIfGiven(&w.Enabled, c.Enabled)
		return w.check(ctx, tx)
	})
}

func setIfGiven[T any](setting, given *T) {
	if given != nil {
		*setting = *given
	}
}

// edit locks a webhook, applies change, saves the result and records the action in the audit log.
func (s *Service) edit(
	ctx context.Context, caller idempotency.Caller, number, action string, change func(*db.Tx, *Webhook) error,
) (after Webhook, err error) {
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		before, err := lockWebhook(ctx, tx, caller.Application, number)
		if err != nil {
			return err
		}
		after = before
		after.UpdatedAt = tx.Now()
		if err := change(tx, &after); err != nil {
			return err
		}
		// The statement leaves out last_event_id, which only the dispatcher writes.
		err = db.ExecSet(ctx, tx, `
			UPDATE webhooks SET url = given.url, types = given.types, remark = given.remark, enabled = given.enabled, secret = given.secret,
				old_secret = given.old_secret, old_secret_until = given.old_secret_until, updated_at = given.updated_at
			FROM {set} WHERE webhooks.number = given.number`, []Webhook{after})
		if err != nil {
			return fmt.Errorf("update webhook %s: %w", number, err)
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: action, Subject: number}, &before, &after)
	})
	return after, err
}

// DeleteWebhook removes a webhook, and abandons its pending deliveries.
func (s *Service) DeleteWebhook(ctx context.Context, caller idempotency.Caller, number string) (w Webhook, err error) {
	err = s.db.Write(ctx, func(tx *db.Tx) (err error) {
		w, err = lockWebhook(ctx, tx, caller.Application, number)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM webhooks WHERE id = $1`, w.ID); err != nil {
			return fmt.Errorf("delete webhook %s: %w", number, err)
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "webhook.deleted", Subject: number}, &w, nil)
	})
	return w, err
}

// FindWebhook loads one of an application's webhooks.
func (s *Service) FindWebhook(ctx context.Context, application, number string) (Webhook, error) {
	w, err := db.One[Webhook](ctx, s.db, selectWebhooks+" WHERE application = $1 AND number = $2", application, number)
	if err != nil {
		return w, db.OrMissing(fmt.Errorf("load webhook %s: %w", number, err), fault.Missing("webhook", number))
	}
	return w, nil
}

func lockWebhook(ctx context.Context, tx *db.Tx, application, number string) (Webhook, error) {
	w, err := db.One[Webhook](ctx, tx, selectWebhooks+" WHERE application = $1 AND number = $2 FOR UPDATE", application, number)
	if err != nil {
		return w, db.OrMissing(fmt.Errorf("lock webhook %s: %w", number, err), fault.Missing("webhook", number))
	}
	return w, nil
}

// ListWebhooks lists an application's webhooks.
func (s *Service) ListWebhooks(ctx context.Context, application string, paging db.Paging) (db.Page[Webhook], error) {
	return db.Listing[Webhook]{
		Select: selectWebhooks, Time: "created_at", ID: "id",
		Position: func(w Webhook) (time.Time, int64) { return w.CreatedAt, w.ID },
	}.Page(ctx, s.db, db.Filter{}.And("application = ?", application), paging)
}

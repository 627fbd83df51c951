package event

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// secretOverlap is how long the previous secret still signs after a rotation.
const secretOverlap = 24 * time.Hour

// endpoint is a webhook with its secrets decrypted.
type endpoint struct {
	Webhook
	current  string
	previous string // empty if there is none, or it was sealed under another key
}

// endpointOf fails if the webhook's secret was sealed under another key.
func (s *Service) endpointOf(w Webhook) (*endpoint, error) {
	current, err := s.key.Open(w.Number, w.Secret)
	if err != nil {
		return nil, fmt.Errorf("open the secret of webhook %s: %w", w.Number, err)
	}
	previous, _ := s.key.Open(w.Number, w.OldSecret) // the current one is enough to sign
	return &endpoint{Webhook: w, current: current, previous: previous}, nil
}

// secrets returns the secrets that sign a request now.
func (e *endpoint) secrets(now time.Time) []string {
	if e.previous != "" && now.Before(e.OldSecretUntil) {
		return []string{e.current, e.previous}
	}
	return []string{e.current}
}

// CanSign reports whether a webhook's secret can be read. While it cannot, the webhook's events wait.
func (s *Service) CanSign(w Webhook) bool { return s.key.CanOpen(w.Number, w.Secret) }

// RotateSecret makes a new secret. The last one signs beside it for a day, while the receiver changes over.
func (s *Service) RotateSecret(ctx context.Context, caller idempotency.Caller, number string) (WebhookSecret, error) {
	shown := newSecret()
	w, err := s.edit(ctx, caller, number, "webhook.rotated", func(tx *db.Tx, w *Webhook) error {
		w.OldSecretUntil = time.Time{}
		if s.CanSign(*w) {
			w.OldSecretUntil = tx.Now().Add(secretOverlap)
		}
		w.OldSecret = w.Secret
		w.Secret = s.key.Seal(w.Number, shown)
		return nil
	})
	return WebhookSecret{Webhook: w, Shown: shown}, err
}

// SealSecrets seals the secrets that are stored in the clear, and returns the webhooks whose secret cannot be read.
func (s *Service) SealSecrets(ctx context.Context) (unreadable []Webhook, err error) {
	webhooks, err := db.All[Webhook](ctx, s.db, selectWebhooks)
	if err != nil {
		return nil, fmt.Errorf("load the webhooks: %w", err)
	}
	for _, w := range webhooks {
		current := s.key.SealIfClear(w.Number, w.Secret)
		previous := s.key.SealIfClear(w.Number, w.OldSecret)
		if !s.key.CanOpen(w.Number, current) {
			unreadable = append(unreadable, w)
		}
		if current == w.Secret && previous == w.OldSecret {
			continue
		}
		err := s.db.Write(ctx, func(tx *db.Tx) error {
			_, err := tx.Exec(ctx, `UPDATE webhooks SET secret = $3, old_secret = $4 WHERE id = $1 AND secret = $2`, w.ID, w.Secret, current, previous)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("seal the secrets of webhook %s: %w", w.Number, err)
		}
	}
	return unreadable, nil
}

func newSecret() string { return "whsec_" + base64.StdEncoding.EncodeToString(randomBytes(32)) }

func randomBytes(n int) []byte {
	random := make([]byte, n)
	rand.Read(random)
	return random
}

package alert

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
)

// WebhookPayload is the body of a request to an alert webhook.
type WebhookPayload struct {
	ID    string `json:"id"` // the same on every attempt
	Title string `json:"title"`
	Alert
}

// composeForWebhook makes a message of the first alert in a range of ids.
func (o *Outbox) composeForWebhook(ctx context.Context, after, through int64) (message, error) {
	next, err := o.loadAlerts(ctx, after, through, 1)
	if err != nil {
		return message{}, err
	}
	if len(next) == 0 {
		return message{}, nil
	}
	a := next[0]
	// The message's id is a digest. The row's id would not do: another installation has the same ids, and a restore reuses them.
	sum := sha256.Sum256(fmt.Append(nil, a.CreatedAt.UnixMicro(), " ", a.DedupKey))
	id := fmt.Sprintf("alert_%x", sum[:16])
	body, err := json.Marshal(WebhookPayload{ID: id, Title: o.style.Title, Alert: a.In(o.style.Language)})
	if err != nil {
		return message{}, fmt.Errorf("encode alert %d: %w", a.ID, err)
	}
	return message{id: id, body: body, alerts: 1, through: a.ID}, nil
}

func (o *Outbox) sendToWebhook(ctx context.Context, to Destination, m message) *failure {
	var secrets []string
	if to.Secret != "" {
		secrets = []string{to.Secret}
	}
	header := http.Header{}
	if secret.Sign(header, secrets, m.id, m.body) != nil {
		return &failure{why: cannotSign.With()}
	}
	answer, failed := o.post(ctx, to.URL, header, m.body)
	if failed != nil {
		return failed
	}
	if answer.status >= 200 && answer.status < 300 {
		return nil
	}
	// Status 400 is not permanent, because receivers also answer it to a signature made with the wrong secret.
	permanent := answer.status == http.StatusRequestEntityTooLarge || answer.status == http.StatusUnprocessableEntity
	return &failure{why: badStatus.With(reason.Count(answer.status)), permanent: permanent}
}

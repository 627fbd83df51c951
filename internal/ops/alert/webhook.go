package alert

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
)

// Notice is what a webhook is sent.
type Notice struct {
	ID    string `json:"id"` // the same on every attempt
	Title string `json:"title"`
	Alert
}

// forWebhook makes a message of the first alert in a range of ids.
func (o *Outbox) forWebhook(ctx context.Context, after, through int64) (message, error) {
	next, err := o.between(ctx, after, through, 1)
	if err != nil || len(next) == 0 {
		return message{}, err
	}
	a := next[0]
	// Not the row's id, which another installation has too, and which is given again after a restore.
	sum := sha256.Sum256(fmt.Append(nil, a.CreatedAt.UnixMicro(), " ", a.DedupKey))
	id := fmt.Sprintf("alert_%x", sum[:16])
	body, err := json.Marshal(Notice{id, o.title, a})
	return message{id: id, body: body, alerts: 1, through: a.ID}, err
}

func (o *Outbox) sendToWebhook(ctx context.Context, to Destination, m message) *failure {
	var secrets []string
	if to.Secret != "" {
		secrets = []string{to.Secret}
	}
	header := http.Header{}
	if secret.Sign(header, secrets, m.id, m.body) != nil {
		return &failure{reason: "the secret cannot sign"}
	}
	answer, failed := o.post(ctx, to.URL, header, m.body)
	if failed != nil || answer.status/100 == 2 {
		return failed
	}
	// Not 400, which receivers also answer to a signature made with the wrong secret.
	hopeless := answer.status == http.StatusRequestEntityTooLarge || answer.status == http.StatusUnprocessableEntity
	return &failure{reason: fmt.Sprint("HTTP ", answer.status), hopeless: hopeless}
}

package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// ErrBadSignature is for a request that the webhook's secret did not sign in the last five minutes.
var ErrBadSignature = errors.New("zhangfang: the webhook's signature is wrong")

// longestEvent is above the largest record, a campaign of 4 MiB.
const longestEvent = 8 << 20

// VerifyWebhook returns the event in a request to your webhook, if the secret has signed it.
// An event can arrive twice, and before an earlier one.
func VerifyWebhook(r *http.Request, secret string) (event Event, err error) {
	// Anybody can sign with the empty secret that an unset variable gives.
	if key, ok := strings.CutPrefix(secret, "whsec_"); !ok || key == "" {
		return event, errors.New("zhangfang: a webhook's secret begins with whsec_")
	}
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return event, fmt.Errorf("zhangfang: the webhook's secret: %w", err)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, longestEvent))
	if err != nil {
		return event, err
	}
	if err := verifier.Verify(body, r.Header); err != nil {
		return event, fmt.Errorf("%w: %w", ErrBadSignature, err)
	}
	err = json.Unmarshal(body, &event)
	return event, err
}

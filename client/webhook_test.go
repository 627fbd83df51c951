package client

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
)

func TestWebhookIsBelievedOnlyIfFreshlySignedWithTheSecret(t *testing.T) {
	const secret, body = "whsec_c2VjcmV0", `{"id":"EV1","type":"order.paid","data":{"total":5}}`
	signed := func(with string, at time.Time, sent string) *http.Request {
		signer, err := standardwebhooks.NewWebhook(with)
		require.NoError(t, err)
		signature, err := signer.Sign("EV1", at, []byte(body))
		require.NoError(t, err)
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(sent))
		r.Header = http.Header{"Webhook-Id": {"EV1"}, "Webhook-Timestamp": {strconv.FormatInt(at.Unix(), 10)}, "Webhook-Signature": {signature}}
		return r
	}
	event, err := VerifyWebhook(signed(secret, time.Now(), body), secret)
	require.NoError(t, err)
	require.Equal(t, Event{ID: "EV1", Type: "order.paid", Data: []byte(`{"total":5}`)}, event)

	for name, r := range map[string]*http.Request{
		"another secret": signed("whsec_b3RoZXI=", time.Now(), body),
		"replayed":       signed(secret, time.Now().Add(-time.Hour), body),
		"changed":        signed(secret, time.Now(), strings.Replace(body, "5", "6", 1)),
		"unsigned":       httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)),
	} {
		_, err := VerifyWebhook(r, secret)
		require.ErrorIs(t, err, ErrBadSignature, name)
	}
	_, err = VerifyWebhook(signed(secret, time.Now(), body), "")
	require.ErrorContains(t, err, "begins with whsec_")
}

package harness

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// NoAnswer is the status with which a [Receiver] hangs and never answers.
const NoAnswer = 0

// Receiver is a webhook and the server behind it.
type Receiver struct {
	event.WebhookSecret
	Service *Service
	Path    string       // of the webhook in the API
	Status  atomic.Int64 // with which the server answers; a test may change it at any time

	mu       sync.Mutex
	requests []WebhookRequest
}

// WebhookRequest is a request that reached a [Receiver], and the event in it.
type WebhookRequest struct {
	event.Event
	Path   string
	Header http.Header
	Body   []byte
}

// AddReceiver serves a receiver that answers with a status, and registers its webhook for some types of event, or for all.
func (s *Service) AddReceiver(status int, types ...string) *Receiver {
	s.T.Helper()
	r := &Receiver{Service: s}
	r.Status.Store(int64(status))
	server := httptest.NewServer(r)
	s.T.Cleanup(server.Close)
	r.WebhookSecret = Create[event.WebhookSecret](s, "/v1/webhooks", event.WebhookRequest{URL: server.URL + "/in", Types: types})
	r.Path = "/v1/webhooks/" + r.Number
	return r
}

// ServeHTTP records a request, and answers with the receiver's status.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	got := WebhookRequest{Path: request.URL.Path, Header: request.Header, Body: body}
	assert.NoError(r.Service.T, json.Unmarshal(body, &got.Event))
	status := int(r.Status.Load())
	r.mu.Lock()
	r.requests = append(r.requests, got)
	r.mu.Unlock()
	if status == NoAnswer {
		select {
		case <-request.Context().Done():
		case <-r.Service.T.Context().Done():
		}
		panic(http.ErrAbortHandler)
	}
	// With a status of 3xx this is a redirect, which the service must not follow.
	w.Header().Set("Location", "/elsewhere")
	w.WriteHeader(status)
}

// Received returns every request so far.
func (r *Receiver) Received() []WebhookRequest {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Await waits until n requests have arrived in all, and returns them.
func (r *Receiver) Await(n int) []WebhookRequest {
	r.Service.T.Helper()
	r.Service.Eventually(func() bool { return len(r.Received()) >= n })
	return r.Received()
}

// Events returns the event of every request so far.
func (r *Receiver) Events() (all []event.Event) {
	for _, request := range r.Received() {
		all = append(all, request.Event)
	}
	return all
}

// Deliveries returns the webhook's deliveries that match a query.
func (r *Receiver) Deliveries(query string) []event.Delivery {
	r.Service.T.Helper()
	return Items[event.Delivery](r.Service, r.Path+"/deliveries?limit=1000&"+query)
}

// AwaitAttempts waits until the newest delivery has n attempts, and returns it.
func (r *Receiver) AwaitAttempts(n int) (d event.Delivery) {
	r.Service.T.Helper()
	r.Service.Eventually(func() bool {
		if log := r.Deliveries(""); len(log) > 0 {
			d = log[0]
		}
		return len(d.Attempts) >= n
	})
	require.Len(r.Service.T, d.Attempts, n)
	return d
}

// Change patches the webhook.
func (r *Receiver) Change(body Raw) event.Webhook {
	r.Service.T.Helper()
	return Decode[event.Webhook](r.Service.Call(http.MethodPatch, r.Path, body), http.StatusOK)
}

// SignedWith reports whether the Standard Webhooks library accepts the request's signature under a secret.
func (r WebhookRequest) SignedWith(t *testing.T, secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	return verifier.Verify(r.Body, r.Header) == nil
}

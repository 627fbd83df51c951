package app_test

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

const (
	webhooks = "/v1/webhooks"
	noAnswer = 0 // a receiver's status with which it hangs
)

// webhookReceiver is a webhook and the server behind it.
type webhookReceiver struct {
	event.WebhookSecret
	s      *service
	path   string
	status atomic.Int64

	mu       sync.Mutex
	requests []webhookRequest
}

type webhookRequest struct {
	event.Event
	path   string
	header http.Header
	body   []byte
}

func (s *service) receiver(status int, types ...string) *webhookReceiver {
	s.t.Helper()
	r := &webhookReceiver{s: s}
	r.status.Store(int64(status))
	server := httptest.NewServer(r)
	s.t.Cleanup(server.Close)
	r.WebhookSecret = create[event.WebhookSecret](s, webhooks, event.WebhookRequest{URL: server.URL + "/in", Types: types})
	r.path = webhooks + "/" + r.Number
	return r
}

func (r *webhookReceiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	got := webhookRequest{path: request.URL.Path, header: request.Header, body: body}
	assert.NoError(r.s.t, json.Unmarshal(body, &got.Event))
	status := int(r.status.Load())
	r.mu.Lock()
	r.requests = append(r.requests, got)
	r.mu.Unlock()
	if status == noAnswer {
		select {
		case <-request.Context().Done():
		case <-r.s.t.Context().Done():
		}
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Location", "/elsewhere")
	w.WriteHeader(status)
}

func (r *webhookReceiver) received() []webhookRequest {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// await waits for n requests in all.
func (r *webhookReceiver) await(n int) []webhookRequest {
	r.s.t.Helper()
	r.s.eventually(func() bool { return len(r.received()) >= n })
	return r.received()
}

func (r *webhookReceiver) events() (all []event.Event) {
	for _, request := range r.received() {
		all = append(all, request.Event)
	}
	return all
}

func (r *webhookReceiver) log(query string) []event.Delivery {
	r.s.t.Helper()
	return items[event.Delivery](r.s, r.path+"/deliveries?limit=1000&"+query)
}

// attempted waits until the newest delivery's log has n attempts.
func (r *webhookReceiver) attempted(n int) (d event.Delivery) {
	r.s.t.Helper()
	r.s.eventually(func() bool {
		if log := r.log(""); len(log) > 0 {
			d = log[0]
		}
		return len(d.Attempts) >= n
	})
	require.Len(r.s.t, d.Attempts, n)
	return d
}

func (r *webhookReceiver) change(body raw) event.Webhook {
	r.s.t.Helper()
	return decode[event.Webhook](r.s.call(http.MethodPatch, r.path, body), http.StatusOK)
}

func (r webhookRequest) signedWith(t *testing.T, secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	return verifier.Verify(r.body, r.header) == nil
}

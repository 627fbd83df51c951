package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// script stands for the service and whatever lies before it. It gives its answers in turn, and then repeats the last.
type script struct {
	*Client
	mu       sync.Mutex
	requests []string
}

func answering(t *testing.T, answers ...http.HandlerFunc) *script {
	s := &script{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.requests = append(s.requests, fmt.Sprintf("%s %s %s", r.Method, r.URL, body))
		answer := answers[min(len(s.requests), len(answers))-1]
		s.mu.Unlock()
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	s.Client = New(server.URL+"/", "key")
	return s
}

func (s *script) seen() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func refusal(status int, code string) http.HandlerFunc {
	return reply(status, `{"code":"`+code+`","detail":"why","available":100}`)
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

var (
	posted   = reply(201, `{"number":"TX1","field_of_a_later_release":1}`)
	transfer = TransactionRequest{Reference: "r", Kind: "transfer", From: "A", To: "B", Amount: 1<<53 - 1}
)

func TestWriteIsSentAgainUnchangedUntilItsAnswerIsClear(t *testing.T) {
	t.Parallel()
	for name, unclear := range map[string]http.HandlerFunc{
		"no answer": hangUp, "half an answer": reply(201, `{"num`), "a proxy's page": reply(502, "<html>"),
		"internal": refusal(500, "internal"), "throttled": refusal(429, "rate_limited"), "late body": refusal(408, "request_timeout"),
	} {
		s := answering(t, unclear, posted)
		got, err := s.CreateTransaction(t.Context(), transfer)
		require.NoError(t, err, name)
		assert.Equal(t, "TX1", got.Number)
		const request = `POST /v1/transactions {"amount":9007199254740991,"from":"A","kind":"transfer","reference":"r","to":"B"}`
		assert.Equal(t, []string{request, request}, s.seen(), name)
	}
}

func TestErrorSaysWhetherAWriteMayHaveHappened(t *testing.T) {
	t.Parallel()
	later := reply(503, `{"code":"unavailable"}`, "Retry-After", "3600")
	for _, c := range []struct {
		name    string
		answers []http.HandlerFunc
		code    Code
		unknown bool
	}{
		{"refused", []http.HandlerFunc{refusal(422, "insufficient_funds")}, ErrInsufficientFunds, false},
		{"refused after doubt", []http.HandlerFunc{hangUp, refusal(422, "insufficient_funds")}, ErrInsufficientFunds, true},
		{"in conflict after doubt", []http.HandlerFunc{hangUp, refusal(409, "reference_conflict")}, ErrReferenceConflict, false},
		{"key revoked", []http.HandlerFunc{refusal(401, "invalid_key")}, ErrInvalidKey, false},
		{"key revoked after doubt", []http.HandlerFunc{hangUp, refusal(401, "invalid_key")}, ErrInvalidKey, true},
		{"down for longer than the patience", []http.HandlerFunc{later}, "unavailable", true},
		{"throttled for longer", []http.HandlerFunc{reply(429, `{"code":"rate_limited"}`, "Retry-After", "3600")}, ErrRateLimited, false},
		{"redirected", []http.HandlerFunc{reply(301, "", "Location", "/elsewhere")}, "", false},
	} {
		s := answering(t, c.answers...)
		_, err := s.CreateTransaction(t.Context(), transfer)
		_, refused := errors.AsType[*Problem](err)
		assert.ErrorContains(t, err, string(c.code), c.name)
		assert.Equal(t, []bool{!c.unknown, !c.unknown}, []bool{refused, errors.Is(err, c.code)}, c.name)
		assert.NotErrorIs(t, err, ErrOutOfStock, c.name)
		assert.Equal(t, c.unknown, errors.Is(err, ErrUnknownOutcome), c.name)
		assert.Len(t, s.seen(), len(c.answers), c.name)
	}
}

func TestCallThatCouldHappenTwiceIsNotSentAgain(t *testing.T) {
	t.Parallel()
	s := answering(t, hangUp)
	_, err := s.CreateWebhook(t.Context(), WebhookRequest{})
	require.ErrorIs(t, err, ErrUnknownOutcome)
	_, err = s.AddFeeRule(t.Context(), FeeRule{})
	require.ErrorIs(t, err, ErrUnknownOutcome)
	require.Len(t, s.seen(), 2)

	_, err = answering(t, hangUp, posted).AddFeeRule(t.Context(), FeeRule{Reference: "r"})
	require.NoError(t, err)
	_, err = answering(t, refusal(429, "rate_limited"), posted).CreateWebhook(t.Context(), WebhookRequest{})
	require.NoError(t, err)
}

func TestCancelledWriteIsUnknownAndAFailedReadIsNot(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	_, err := answering(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() }).CreateTransaction(ctx, transfer)
	require.ErrorIs(t, err, ErrUnknownOutcome)
	require.ErrorIs(t, err, context.Canceled)

	s := answering(t, refusal(500, "internal"))
	s.Patience = 0
	_, err = s.GetOrder(t.Context(), "a/b?c")
	require.ErrorIs(t, err, Code("internal"))
	require.NotErrorIs(t, err, ErrUnknownOutcome)
	require.Equal(t, []string{"GET /v1/orders/a%2Fb%3Fc "}, s.seen())
}

func TestCallThatWasNeverSentIsNotUnknown(t *testing.T) {
	t.Parallel()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := answering(t, posted).CreateTransaction(ended, transfer)
	require.ErrorIs(t, err, context.Canceled)
	require.NotErrorIs(t, err, ErrUnknownOutcome)

	_, err = New("localhost:8420", "key").CreateTransaction(t.Context(), transfer)
	require.ErrorContains(t, err, "must begin with http")
	_, err = answering(t, posted).CreateHold(t.Context(), HoldRequest{ExpiresAt: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)})
	require.ErrorContains(t, err, "year outside")
	require.NotErrorIs(t, err, ErrUnknownOutcome)
}

func TestZeroThatIsMeantIsSent(t *testing.T) {
	t.Parallel()
	s := answering(t, posted)
	_, err := s.SetSKU(t.Context(), "CP1", "box", SKUChange{Stock: new(int64(0))})
	require.NoError(t, err)
	_, err = s.ChangeWebhook(t.Context(), "WH1", WebhookChange{Enabled: new(false), Remark: new(""), Types: []string{}})
	require.NoError(t, err)
	require.Equal(t, []string{`PATCH /v1/campaigns/CP1/skus/box {"stock":0}`, `PATCH /v1/webhooks/WH1 {"enabled":false,"remark":"","types":[]}`}, s.seen())
}

func TestUploadIsSentAgainFromItsStart(t *testing.T) {
	t.Parallel()
	s := answering(t, hangUp, posted)
	_, err := s.ImportRebates(t.Context(), ImportRebatesQuery{Network: "jd"}, strings.NewReader("a,b"), 3)
	require.NoError(t, err)
	const request = "POST /v1/rebates/imports?network=jd a,b"
	require.Equal(t, []string{request, request}, s.seen())
}

func TestIteratorReadsOnlyWhatIsAskedForAndEndsAtAnError(t *testing.T) {
	t.Parallel()
	s := answering(t, reply(200, `{"items":[{"number":"A"},{"number":"B"}],"next_cursor":"c"}`), refusal(401, "invalid_key"), reply(200, `{"items":[{}],"next_cursor":"c"}`))
	accounts := s.AllAccounts(t.Context(), ListAccountsQuery{Owner: "o"})
	var got []string
	for account, err := range accounts {
		got = append(got, fmt.Sprint(account.Number, " ", err))
	}
	require.Equal(t, []string{"A <nil>", "B <nil>", " zhangfang: 401 invalid_key: why"}, got)
	for range accounts {
		break
	}
	require.Equal(t, []string{"GET /v1/accounts?owner=o ", "GET /v1/accounts?cursor=c&owner=o ", "GET /v1/accounts?owner=o "}, s.seen())
}

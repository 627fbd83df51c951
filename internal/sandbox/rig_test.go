package sandbox_test

import (
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// rig is a sandbox between a hand-written merchant and a receiver of callbacks.
type rig struct {
	*sandbox.Sandbox
	t        *testing.T
	ctx      context.Context
	location string
	wire     string
	keys     sandbox.Credentials
	inbox    *inbox
	checkout map[string]string
}

// each runs a test on both databases, from noon in Beijing so that it stays within one business day.
func each(t *testing.T, test func(*testing.T, *rig)) {
	t.Helper()
	dbtest.Each(t, func(t *testing.T, location string) {
		r := open(t, location)
		r.advanceTo(clock.StartOfDay(r.Now()).Add(36 * time.Hour))
		test(t, r)
	})
}

func open(t *testing.T, location string, schemas ...db.Schema) *rig {
	t.Helper()
	r := &rig{t: t, ctx: t.Context(), location: location, inbox: &inbox{}, checkout: map[string]string{}}
	service := httptest.NewServer(r.inbox)
	t.Cleanup(service.Close)

	var c sandbox.Clock
	var err error
	r.Sandbox, err = sandbox.Open(r.ctx, dbtest.Open(t, location, &c, schemas...), sandbox.Options{
		Clock: &c, NotifyURL: service.URL,
		Checkout: func(_ context.Context, number string) (string, error) { return r.checkout[number], nil },
	})
	require.NoError(t, err)
	wire := httptest.NewServer(r.Handler())
	t.Cleanup(wire.Close)
	r.wire, r.keys = wire.URL, r.Credentials()
	return r
}

func (r *rig) advance(by time.Duration) {
	r.t.Helper()
	_, err := r.Advance(r.ctx, by)
	require.NoError(r.t, err)
}

func (r *rig) advanceTo(t time.Time) { r.advance(t.Sub(r.Now())) }

func (r *rig) script(f sandbox.Fault) {
	r.t.Helper()
	_, err := r.AddFault(r.ctx, f)
	require.NoError(r.t, err)
}

func (r *rig) pay(number string, paying sandbox.Paying) []sandbox.Delivery {
	r.t.Helper()
	deliveries, err := r.Pay(r.ctx, number, paying)
	require.NoError(r.t, err)
	return deliveries
}

var quietly = sandbox.Paying{Sending: sandbox.Sending{Callbacks: new(0)}}

// gain is what an account holds beyond its opening balance.
func (r *rig) gain(merchant string, purse sandbox.Purse) money.Fen {
	r.t.Helper()
	account, err := r.Account(r.ctx, merchant, purse)
	require.NoError(r.t, err)
	return account.Balance - sandbox.OpeningBalance
}

func (r *rig) moved(number string) int {
	r.t.Helper()
	movements, err := r.Movements(r.ctx, number)
	require.NoError(r.t, err)
	return movements.Count
}

// message is a reply or a callback.
type message struct {
	status int
	uri    string
	header http.Header
	body   []byte
}

func send(request *http.Request) (message, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return message{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return message{status: response.StatusCode, header: response.Header, body: body}, err
}

// inbox keeps callbacks, and acknowledges them unless it is given another way to answer.
type inbox struct {
	sync.Mutex
	messages []message
	answer   http.HandlerFunc
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	in.Lock()
	in.messages = append(in.messages, message{uri: r.RequestURI, header: r.Header, body: body})
	answer := in.answer
	in.Unlock()
	if answer != nil {
		answer(w, r)
		return
	}
	_, _ = io.WriteString(w, "success")
}

func (in *inbox) answerWith(answer http.HandlerFunc) {
	in.Lock()
	defer in.Unlock()
	in.answer = answer
}

func (in *inbox) take() []message {
	in.Lock()
	defer in.Unlock()
	taken := in.messages
	in.messages = nil
	return taken
}

func (r *rig) callback() message {
	r.t.Helper()
	taken := r.inbox.take()
	require.Len(r.t, taken, 1)
	return taken[0]
}

func certificates(t *testing.T, text string) (all []*x509.Certificate) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		require.NoError(t, err)
		all = append(all, certificate)
	}
	return all
}

func publicKey(t *testing.T, text string) *rsa.PublicKey {
	if strings.Contains(text, "CERTIFICATE") {
		return certificates(t, text)[0].PublicKey.(*rsa.PublicKey)
	}
	block, _ := pem.Decode([]byte(text))
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	require.NoError(t, err)
	return key.(*rsa.PublicKey)
}

func sign(t *testing.T, privateKey, text string) string {
	block, _ := pem.Decode([]byte(privateKey))
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	require.NoError(t, err)
	digest := sha256.Sum256([]byte(text))
	signature, err := key.(*rsa.PrivateKey).Sign(nil, digest[:], crypto.SHA256)
	require.NoError(t, err)
	return base64.StdEncoding.EncodeToString(signature)
}

func verifies(t *testing.T, key, text, signature string) bool {
	raw, _ := base64.StdEncoding.DecodeString(signature)
	digest := sha256.Sum256([]byte(text))
	return rsa.VerifyPKCS1v15(publicKey(t, key), crypto.SHA256, digest[:], raw) == nil
}

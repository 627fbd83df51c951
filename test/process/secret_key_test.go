package process_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
)

// sealedBooks are SQLite books that were served with no set-up, and have a webhook.
type sealedBooks struct {
	program
	apiKey, secretKey string
	webhook           answer
	verified          *atomic.Int64 // requests that were signed with the webhook's secret
}

func newSealedBooks(t *testing.T) sealedBooks {
	b := sealedBooks{program: program{t, filepath.Join(t.TempDir(), "books.db")}, verified: &atomic.Int64{}}
	var verifier atomic.Pointer[standardwebhooks.Webhook]
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a part of it does not verify
		if verifier.Load().Verify(body, r.Header) == nil {
			b.verified.Add(1)
		}
	}))
	t.Cleanup(receiver.Close)

	b.apiKey = b.fullKey()
	s := b.serve(b.apiKey)
	b.webhook = s.call(201, "POST", "/v1/webhooks", `{"url":"`+receiver.URL+`"}`)
	signer, err := standardwebhooks.NewWebhook(b.webhook.Secret)
	require.NoError(t, err)
	verifier.Store(signer)
	require.NoError(t, errors.Join(s.Process.Signal(syscall.SIGTERM), s.Wait()))

	text, err := os.ReadFile(b.database + ".key")
	require.NoError(t, err)
	b.secretKey = strings.TrimSpace(string(text))
	return b
}

func TestBackupHoldsNoSecretAndIsServedWithoutItsKey(t *testing.T) {
	t.Parallel()
	b := newSealedBooks(t)
	require.Regexp(t, `^[0-9a-f]{64}$`, b.secretKey)
	keyFile, err := os.Stat(b.database + ".key")
	require.NoError(t, err)
	require.Zero(t, keyFile.Mode().Perm()&0o077)

	backup := filepath.Join(t.TempDir(), "backup")
	b.run(0, "backup", backup)
	content, err := os.ReadFile(backup)
	require.NoError(t, err)
	require.False(t, strings.Contains(string(content), strings.TrimPrefix(b.webhook.Secret, "whsec_")))
	require.False(t, strings.Contains(string(content), b.secretKey))

	elsewhere := program{t, filepath.Join(t.TempDir(), "books.db")}
	elsewhere.run(0, "restore", backup)
	s := elsewhere.serve(b.apiKey)
	s.fundedAccount()
	require.Contains(t, s.text("/v1/alerts?kind=secret_unreadable"), b.webhook.Number)
	require.NoError(t, errors.Join(s.Process.Signal(syscall.SIGTERM), s.Wait()))
	require.Zero(t, b.verified.Load())

	require.NoError(t, os.Rename(b.database+".key", elsewhere.database+".key"))
	elsewhere.serve(b.apiKey)
	eventually(t, func() bool { return b.verified.Load() == 2 })
}

func TestPostgresNeedsTheKeyAndSignsWithThatOfCopiedBooks(t *testing.T) {
	postgres := program{t, dbtest.Postgres(t)}
	t.Setenv(secret.Variable, "")
	require.Contains(t, postgres.run(exitError, "serve", "--listen", "127.0.0.1:0"), "PostgreSQL needs "+secret.Variable)
	b := newSealedBooks(t)
	b.run(0, "copy", "--to", postgres.database)

	t.Setenv(secret.Variable, b.secretKey[1:])
	refusal := postgres.run(exitError, "serve", "--listen", "127.0.0.1:0")
	require.Contains(t, refusal, "64 hex digits")
	require.NotContains(t, refusal, b.secretKey[1:])

	t.Setenv(secret.Variable, b.secretKey)
	postgres.serve(b.apiKey, "--trusted-proxies", "10.0.0.0/24,fd00::/8").fundedAccount()
	eventually(t, func() bool { return b.verified.Load() == 2 })
}

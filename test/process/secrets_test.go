package process_test

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// certificate writes the certificate and key that httptest has for loopback, and returns a client that trusts them.
func certificate(t *testing.T) (certFile, keyFile string, client *http.Client) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certFile = filepath.Join(t.TempDir(), "cert.pem")
	keyFile = filepath.Join(t.TempDir(), "key.pem")
	require.NoError(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	require.NoError(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certFile, keyFile, lender.Client()
}

func TestServiceSpeaksOnlyTLSWhenGivenACertificate(t *testing.T) {
	t.Parallel()
	p := program{t, filepath.Join(t.TempDir(), "books.db")}
	certFile, keyFile, client := certificate(t)
	require.Contains(t, p.run(exitError, "serve", "--tls-cert", certFile), "go together")
	require.Contains(t, p.run(exitError, "serve", "--tls-cert", keyFile, "--tls-key", certFile), "switched")

	s := p.serve(p.fullKey(), "--sandbox", "--tls-cert", certFile, "--tls-key", keyFile)
	require.Regexp(t, `^https://`, s.url)
	s.client = client
	account := s.fundedAccount()
	topUp := s.call(201, "POST", "/v1/payments", `{"reference":"a","amount":5,"description":"a","account":"`+account+`"}`)
	s.call(200, "POST", "/sandbox/payments/"+topUp.Number+"/pay", `{}`)
	require.Equal(t, 1005, s.call(200, "GET", "/v1/accounts/"+account, "").Available)

	s.url = strings.Replace(s.url, "https", "http", 1)
	require.Contains(t, s.text("/healthz"), "HTTP request to an HTTPS server")
}

// Every secret here has SECRET in it, and everything that holds one is made to fail, since failures are what is logged.
func TestSecretsReachNoLogAndNoMessage(t *testing.T) {
	harness.EachEmptyDatabase(t, func(t *testing.T, location string) {
		var broken atomic.Int64
		breaking := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			broken.Add(1)
			panic(http.ErrAbortHandler)
		}))
		defer breaking.Close()
		host := breaking.Listener.Addr().String()
		settings := filepath.Join(t.TempDir(), "zhangfang.toml")
		for name, content := range map[string]string{
			"broker": "amqp://user:SECRET@" + host + "/", "robot": "http://" + host + "/cgi-bin/webhook/send?key=SECRET",
			"pager": "http://" + host + "/SECRET", "signing": "whsec_SECRETSECRETSECRETSECRETSECRETSE",
			"zhangfang.toml": `
				[events]
				rabbitmq_url = { file = "broker" }
				[[alerts.robots]]
				name = "robot"
				url = { file = "robot" }
				[[alerts.webhooks]]
				name = "pager"
				url = { file = "pager" }
				secret = { file = "signing" }`,
		} {
			require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(settings), name), []byte(content), 0o600))
		}

		p := program{t, location}
		s := p.serve(p.fullKey(), "--sandbox", "--config", settings, "--log-level", "debug")
		hook := s.call(201, "POST", "/v1/webhooks", `{"url":"http://`+host+`/in?token=SECRET"}`)
		s.call(200, "POST", "/sandbox/faults", `{"operation":"transfer","effect":"drop"}`)
		s.call(
			201,
			"POST",
			"/v1/withdrawals",
			`{"reference":"w","account":"`+s.fundedAccount()+`","amount":300,"channel":"alipay","payee":{"account":"SECRET@example.com","name":"SECRET"}}`,
		)
		s.call(200, "POST", "/v1/alerts/test", "")
		eventually(t, func() bool { return broken.Load() >= 3 })
		login, err := s.client.PostForm(s.url+"/login", url.Values{"name": {"SECRET"}, "password": {"SECRET"}})
		require.NoError(t, err)
		require.NoError(t, login.Body.Close())
		key := s.key
		s.key = "zf_aaaaaaaa_SECRET"
		s.call(401, "GET", "/v1/accounts?key=SECRET", "")
		s.key = key
		said := s.text("/metrics")
		require.Contains(t, said, "zhangfang_http_requests_total")
		require.NoError(t, errors.Join(s.Process.Signal(syscall.SIGTERM), s.Wait()))
		said += s.log() + s.stdout.String()

		for _, database := range []string{"postgres://user:SECRET@" + host + "/books?connect_timeout=1", "postgres://user:SECRET@" + host + "x/books", "postgres://user:SECRET%@" + host, "postgres://" + host + "/books?password=SECRET&sslmode=wrong", "mysql://user:SECRET@" + host} {
			said += program{t, database}.run(exitError, "serve", "--listen", "127.0.0.1:0")
		}
		require.Contains(t, said, "channel call brought no result")
		for line := range strings.Lines(said) {
			for _, secret := range []string{"SECRET", key[len(key)-20:], strings.TrimPrefix(hook.Secret, "whsec_"), "PRIVATE KEY"} {
				assert.NotContains(t, line, secret)
			}
		}
	})
}

//go:build unix

package process_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const (
	reloadsPath       = "/v1/audit-log?action=configuration.reloaded"
	failedReloadsPath = "/v1/alerts?kind=reload_failed"
)

// hangUp sends SIGHUP, and returns the item that this adds to a list: reloadsPath or failedReloadsPath.
func (s *server) hangUp(list string) gjson.Result {
	s.t.Helper()
	count := func(path string) int64 { return gjson.Get(s.text(path), "items.#").Int() }
	outcomes := func() int64 { return count(reloadsPath) + count(failedReloadsPath) }
	before, inList := outcomes(), count(list)
	require.NoError(s.t, s.Process.Signal(syscall.SIGHUP))
	eventually(s.t, func() bool { return outcomes() > before })
	require.Equal(s.t, inList+1, count(list), s.text(failedReloadsPath))
	return gjson.Get(s.text(list), "items.0")
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func writeText(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

type keyPair struct{ certificate, key string }

// newKeyPair makes a self-signed certificate for loopback.
func newKeyPair(t *testing.T, name string, serial int64, expires time.Time) keyPair {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(serial), Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-2 * harness.Day), NotAfter: expires,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	return keyPair{
		certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		key:         string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	}
}

func (pair keyPair) write(t *testing.T, certFile, keyFile string) {
	t.Helper()
	writeText(t, certFile, pair.certificate)
	writeText(t, keyFile, pair.key)
}

func TestHangupTakesANewTLSCertificateOnlyIfEveryFileIsGood(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	certFile, keyFile, config := filepath.Join(folder, "cert.pem"), filepath.Join(folder, "key.pem"), filepath.Join(folder, "zhangfang.toml")
	nextYear := time.Now().AddDate(1, 0, 0)
	first, renewed := newKeyPair(t, "a", 1, nextYear), newKeyPair(t, "a", 2, nextYear)
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	require.True(t, trust.RootCAs.AppendCertsFromPEM([]byte(first.certificate+renewed.certificate)))
	first.write(t, certFile, keyFile)
	writeText(t, config, "")

	p := program{t, filepath.Join(folder, "books.db")}
	s := p.serve(p.fullKey(), "--config", config, "--tls-cert", certFile, "--tls-key", keyFile)
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
	servedSerial := func() int64 {
		connection, err := tls.Dial("tcp", strings.TrimPrefix(s.url, "https://"), trust)
		require.NoError(t, err)
		defer connection.Close()
		return connection.ConnectionState().PeerCertificates[0].SerialNumber.Int64()
	}
	requireRefused := func(cause string) {
		t.Helper()
		require.Contains(t, s.hangUp(failedReloadsPath).Get("message").Str, cause)
		require.EqualValues(t, 1, servedSerial())
	}

	writeText(t, certFile, renewed.certificate)
	requireRefused("private key does not match")
	newKeyPair(t, "a", 3, time.Now().Add(-harness.Day)).write(t, certFile, keyFile)
	requireRefused("--tls-cert is valid only from")
	renewed.write(t, certFile, keyFile)
	require.NoError(t, os.Remove(config))
	requireRefused("no such file")

	writeText(t, config, "")
	require.Equal(t, "2", s.hangUp(reloadsPath).Get("after.tls_certificate.serial").Str)
	eventually(t, func() bool { return servedSerial() == 2 }) // it follows the audit record's commit
	s.terminate()
}

func (s *server) startPayment(account, reference, via string) answer {
	s.t.Helper()
	return s.call(201, "POST", "/v1/payments",
		`{"reference":"`+reference+`","account":"`+account+`","amount":100,"description":"充值","method":"qr","merchant_account":"`+via+`"}`)
}

func TestHangupTakesARotatedKeyAndANewAccount(t *testing.T) {
	harness.EachEmptyDatabase(t, func(t *testing.T, location string) {
		channels := startStandIns(t)
		written := readText(t, channels.config)
		withoutAlipay, _, found := strings.Cut(written, "[[merchants]]\nname = \"alipay\"")
		require.True(t, found)
		writeText(t, channels.config, withoutAlipay)

		// The service starts with a certificate that WeChat Pay no longer knows.
		certFile, keyFile := filepath.Join(channels.folder, "keys/wechat/apiclient_cert.pem"), filepath.Join(channels.folder, "keys/wechat/apiclient_key.pem")
		current := keyPair{readText(t, certFile), readText(t, keyFile)}
		parsed, err := tls.X509KeyPair([]byte(current.certificate), []byte(current.key))
		require.NoError(t, err)
		newKeyPair(t, parsed.Leaf.Subject.CommonName, 1<<62, time.Now().AddDate(1, 0, 0)).write(t, certFile, keyFile)

		p := program{t, location}
		s := channels.serve(p, p.fullKey())
		account := s.call(201, "POST", "/v1/accounts", `{"reference":"a","owner":"a","type":"balance"}`).Number
		require.Contains(t, s.text("/v1/payments/"+s.startPayment(account, "old-key", "wechat").Number), "SIGN_ERROR")

		current.write(t, certFile, keyFile)
		writeText(t, channels.config, strings.Replace(written, "rate_bp = 60", "rate_bp = 38", 1)+"\n[payments]\nquery_every = '1m'\n")
		reload := s.hangUp(reloadsPath)
		require.Equal(t, "signal:SIGHUP", reload.Get("actor").Str)
		require.Contains(t, reload.Get("after.added").Raw, `"alipay"`)
		require.JSONEq(t, `{"wechat":["rate_bp","wechat.private_key","wechat.certificate"]}`, reload.Get("after.changed").Raw)
		for _, via := range []string{"wechat", "alipay"} {
			channels.call(200, "POST", "/sandbox/payments/"+s.startPayment(account, via, via).Number+"/pay", "")
		}
		require.Equal(t, 200, s.call(200, "GET", "/v1/accounts/"+account, "").Available)

		s.terminate()
		require.Regexp(t, `msg=reloaded added=\S*alipay.* changed=\[wechat\]`, s.log())
		require.Regexp(t, `only after a restart" settings=\[payments.query_every\]`, s.log())
		require.Regexp(t, `PATCH /v1/merchant-accounts/wechat" setting=rate_bp`, s.log())
		p.run(0, "verify")
	})
}

func TestHangupWithABadFileKeepsTheOldAccountsAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	channels := startStandIns(t)
	written := readText(t, channels.config)
	robot := harness.NewInbox(t)
	writeText(t, filepath.Join(channels.folder, "robot.txt"), robot.Destination("finance").URL.Reveal())
	writeText(t, channels.config, written+"\n[[alerts.robots]]\nname = 'finance'\nurl = { file = 'robot.txt' }\n")
	p := program{t, filepath.Join(t.TempDir(), "books.db")}
	s := channels.serve(p, p.fullKey())
	account := s.call(201, "POST", "/v1/accounts", `{"reference":"a","owner":"a","type":"balance"}`).Number
	open := s.startPayment(account, "open", "wechat").Number
	accounts := s.text("/v1/merchant-accounts")

	const secret = "SECRETSECRETSECRETSECRETSECRET32"
	const keyLine = `api_v3_key = { file = "keys/wechat/api_v3_key.txt" }`
	renamed := strings.Replace(written, `name = "alipay"`, `name = "alipay-main"`, 1) // good in itself
	for line, cause := range map[string]string{
		`api_v3_key = "` + secret + `"`:            "api_v3_key is written into the configuration",
		`api_v3_key = ` + secret:                   "not valid TOML",
		`api_v3_key = { file = "` + secret + `" }`: "api_v3_key cannot be read",
	} {
		writeText(t, channels.config, strings.Replace(renamed, keyLine, line, 1))
		require.Contains(t, s.hangUp(failedReloadsPath).Get("message").Str, cause)
		require.Equal(t, accounts, s.text("/v1/merchant-accounts"))
	}
	channels.call(200, "POST", "/sandbox/payments/"+open+"/pay", "")
	require.Equal(t, 100, s.call(200, "GET", "/v1/accounts/"+account, "").Available)

	eventually(t, func() bool { return strings.Contains(strings.Join(robot.Texts(), ""), "[配置重载失败]") })
	alerts := s.text(failedReloadsPath)
	s.terminate()
	require.Contains(t, s.log(), "reload failed")
	require.NotContains(t, alerts+s.log(), "SECRET")
}

func TestHangupWithNothingToReloadEndsNothing(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--sandbox"}} {
		p := program{t, filepath.Join(t.TempDir(), "books.db")}
		s := p.serve(p.fullKey(), flags...)
		require.NoError(t, s.Process.Signal(syscall.SIGHUP))
		s.fundedAccount()
		require.NotContains(t, s.text(failedReloadsPath), "reload_failed")
		s.terminate()
	}
}

package config

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

const (
	apiKey    = "0123456789abcdefghijklmnopqrstuv"
	brokerURL = "amqps://app:hunter2@broker.example/"
)

// identity is a key pair and its certificates, in bare base64.
type identity struct{ private, public, certificate, root string }

func newIdentity(t *testing.T) identity {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	encode := func(der []byte, err error) string {
		require.NoError(t, err)
		return base64.StdEncoding.EncodeToString(der)
	}
	certify := func(authority bool) string {
		template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().AddDate(1, 0, 0), IsCA: authority, BasicConstraintsValid: true}
		return encode(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	}
	return identity{encode(x509.MarshalPKCS8PrivateKey(key)), encode(x509.MarshalPKIXPublicKey(&key.PublicKey)), certify(false), certify(true)}
}

// example lays out the sample configuration, with some of its text replaced, beside the keys that it names.
func example(t *testing.T, replacements ...string) (path string, ours identity) {
	t.Helper()
	sample, err := os.ReadFile("../../../zhangfang.example.toml")
	require.NoError(t, err)
	ours, theirs := newIdentity(t), newIdentity(t)
	directory := t.TempDir()
	for name, content := range map[string]string{
		"zhangfang.toml":                           strings.NewReplacer(replacements...).Replace(string(sample)),
		"keys/wechat/apiclient_key.pem":            ours.private,
		"keys/wechat/apiclient_cert.pem":           ours.certificate,
		"keys/wechat/pub_key.pem":                  theirs.public,
		"keys/alipay/app_private_key.txt":          ours.private,
		"keys/alipay/appCertPublicKey.crt":         ours.certificate,
		"keys/alipay/alipayCertPublicKey_RSA2.crt": theirs.certificate,
		"keys/alipay/alipayRootCert.crt":           theirs.root,
		"keys/alipay/alipay_public_key.txt":        ours.public,
	} {
		file := filepath.Join(directory, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
		require.NoError(t, os.WriteFile(file, []byte("\ufeff"+content+"\r\n"), 0o600))
	}
	t.Setenv("WECHAT_API_V3_KEY", apiKey+"\n")
	t.Setenv("RABBITMQ_URL", brokerURL)
	return filepath.Join(directory, "zhangfang.toml"), ours
}

func TestSampleLoadsCleanlyAndGivesClients(t *testing.T) {
	path, _ := example(t, "pay.example.com", "pay.example.com/")
	config, report, err := Check(path)
	require.NoError(t, err)
	require.Zero(t, report)
	require.Equal(t, defaults().Payments, config.Payments)
	require.Equal(t, "https://pay.example.com/notices/wechat", config.CallbackURL("wechat"))
	require.EqualValues(t, 60, config.Merchants[0].RateBP)

	for i, methods := range [][]channel.Method{{channel.JSAPI, channel.QR, channel.H5}, {channel.QR, channel.H5, channel.App, channel.Page}} {
		client, err := config.Client(config.Merchants[i])
		require.NoError(t, err)
		require.Equal(t, methods, client.Methods())
		require.NoError(t, client.CheckTransfer(channel.Transfer{Amount: 100, Payee: channel.Payee{Account: "2088000000000002"}}))
	}
}

func TestEveryMistakeIsReportedAtOnce(t *testing.T) {
	path, _ := example(t,
		"https://pay.example.com", "http://pay.example.com/?a=1",
		`name = "alipay"`, `name = "wechat"`,
		"priority = 0", "prority = 0",
		"min_amount = 1", "min_amount = 6_000_000",
		"pub_key.pem", "missing.pem",
		"\napp_certificate", "\n#", "\nalipay_certificate", "\n#", "\nroot_certificate", "\n#", "# alipay_public_key", "alipay_public_key",
		`"5m"`, "5",
	)
	t.Setenv("WECHAT_API_V3_KEY", apiKey+"w")
	_, report, err := Check(path)
	require.NoError(t, err)
	want := []string{
		`line 16: "merchants.prority" is not a setting`,
		"public_url must use https://",
		"public_url must have no query string",
		`merchant "wechat": min_amount is above max_amount`,
		`public_key cannot be read from its file "keys/wechat/missing.pem"`,
		"api_v3_key has 33 bytes, not 32",
		"name is used twice",
		"alipay_public_key is the app's own public key",
		"payments.query_every must be a time",
	}
	require.Len(t, report.Mistakes, len(want))
	_, refusal := Load(path)
	for i, mistake := range want {
		require.Contains(t, report.Mistakes[i], mistake)
		require.ErrorContains(t, refusal, mistake)
	}
	require.Len(t, report.Notes, 1)
	require.Contains(t, report.Notes[0], "transfers need certificate mode")
}

func TestSecretsAreNeverPrinted(t *testing.T) {
	path, ours := example(t, "# rabbitmq_url", "rabbitmq_url")
	config, err := Load(path)
	require.NoError(t, err)
	require.Equal(t, brokerURL, config.Events.RabbitMQURL.Reveal())

	var out bytes.Buffer
	for _, value := range []any{config, *config.Merchants[0].WeChat, *config.Merchants[1].Alipay, struct{ hidden Events }{config.Events}} {
		fmt.Fprintf(&out, "%v %+[1]v %#[1]v %[1]s", value)
		require.NoError(t, json.NewEncoder(&out).Encode(value))
		slog.New(slog.NewTextHandler(&out, nil)).Info("loaded", "config", value)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("loaded", "config", value)
	}
	for _, secret := range []string{apiKey, "hunter2", ours.private[100:140]} {
		require.NotContains(t, out.String(), secret)
	}
}

package alipay

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/keytest"
)

// This file scripts single messages that the sandbox, being well behaved, would never send.

var appKey, gatewayKey, otherKey = keytest.New(), keytest.New(), keytest.New()

func testConfig(server string) Config {
	return Config{
		AppID: "2021000000000001", SellerID: "2088000000000001", PrivateKey: appKey.PrivatePEM(),
		AppCertificate:    appKey.Certificate("app", 1, keytest.Year),
		AlipayCertificate: gatewayKey.Certificate("alipay", 2, keytest.Year) + otherKey.Root("intermediate", 3),
		RootCertificate:   otherKey.Root("root", 4),
		Endpoint:          server + "/gateway.do", NotifyURL: "http://127.0.0.1/notices/alipay",
	}
}

func keyMode(c *Config) {
	c.AppCertificate, c.AlipayCertificate, c.RootCertificate, c.AlipayPublicKey = "", "", "", gatewayKey.PublicPEM()
}

func scripted(t testing.TB, handler http.HandlerFunc, changes ...func(*Config)) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	config := testConfig(server.URL)
	for _, change := range changes {
		change(&config)
	}
	client, err := New(config)
	require.NoError(t, err)
	return client
}

// replying answers with content, followed by the outer object's other members.
func replying(content, rest string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"%s_response": %s%s}`, strings.ReplaceAll(r.FormValue("method"), ".", "_"), content, rest)
	}
}

func unsigned(content string) http.HandlerFunc { return replying(content, "") }

func signedBy(key keytest.Key, content string) http.HandlerFunc {
	return replying(content, fmt.Sprintf(`,"sign":%q`, key.Signature(content)))
}

func signed(content string) http.HandlerFunc { return signedBy(gatewayKey, content) }

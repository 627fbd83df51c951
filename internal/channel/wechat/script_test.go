package wechat

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/keytest"
)

// This file scripts single messages that the sandbox, being well behaved, would never send.

const (
	testAPIKey = "0123456789abcdefghijklmnopqrstuv"
	testKeyID  = "PUB_KEY_ID_01"
)

var merchantKey, wechatKey, otherKey = keytest.New(), keytest.New(), keytest.New()

func testConfig(endpoint string) Config {
	return Config{
		MerchantID: "1900000001", AppID: "wx01", PrivateKey: merchantKey.PrivatePEM(), CertificateSerial: "0A1B", APIv3Key: testAPIKey,
		PublicKeyID: testKeyID, PublicKey: wechatKey.PublicPEM(), Endpoint: endpoint, NotifyURL: "http://127.0.0.1/notices/wechat",
		TransferScene: "1009", TransferReports: []Report{{Type: "采购商品名称", Content: "草莓"}},
	}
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

func sign(header http.Header, key keytest.Key, serial string, at time.Time, body string) {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	header.Set("Wechatpay-Timestamp", timestamp)
	header.Set("Wechatpay-Nonce", "nonce")
	header.Set("Wechatpay-Serial", serial)
	header.Set("Wechatpay-Signature", key.Signature(timestamp+"\nnonce\n"+body+"\n"))
}

func unsigned(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Request-ID", "request-1")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func signedBy(key keytest.Key, serial string, status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		sign(w.Header(), key, serial, time.Now(), body)
		unsigned(status, body)(w, r)
	}
}

func signed(status int, body string) http.HandlerFunc {
	return signedBy(wechatKey, testKeyID, status, body)
}

func encrypt(t *testing.T, kind, plain string) string {
	t.Helper()
	block, err := aes.NewCipher([]byte(testAPIKey))
	require.NoError(t, err)
	gcm, err := cipher.NewGCM(block)
	require.NoError(t, err)
	ciphertext := base64.StdEncoding.EncodeToString(gcm.Seal(nil, []byte("123456789012"), []byte(plain), []byte(kind)))
	return fmt.Sprintf(`{"algorithm":"AEAD_AES_256_GCM", "nonce":"123456789012","associated_data":%[1]q,"original_type":%[1]q,"ciphertext":%q}`, kind, ciphertext)
}

func envelope(event, resource string) string {
	return fmt.Sprintf("{ \"event_type\" :%q,\n\t\"resource\":  %s }\n", event, resource)
}

func callbackBy(key keytest.Key, serial string, at time.Time, body string) *http.Request {
	request := httptest.NewRequest(http.MethodPost, "/notices/wechat", strings.NewReader(body))
	sign(request.Header, key, serial, at, body)
	return request
}

func callback(body string) *http.Request { return callbackBy(wechatKey, testKeyID, time.Now(), body) }

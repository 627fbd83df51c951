package wechat

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/keytest"
)

// certificateMode returns a client of a server that signs with certificate 0C, and answers downloads as given.
func certificateMode(t *testing.T, download http.HandlerFunc, given string) (*Client, *atomic.Int32) {
	var downloads atomic.Int32
	return scripted(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v3/certificates" {
			downloads.Add(1)
			download(w, r)
			return
		}
		signedBy(wechatKey, "0C", 200, paid)(w, r)
	}, func(c *Config) { c.PublicKeyID, c.PublicKey, c.PlatformCertificates = "", "", given }), &downloads
}

func listing(t *testing.T, signer keytest.Key) http.HandlerFunc {
	list := fmt.Sprintf(`{"data":[{"encrypt_certificate":%s}]}`, encrypt(t, "certificate", wechatKey.Certificate("w", 0x0C, keytest.Year)))
	return signedBy(signer, "0C", 200, list)
}

func TestCertificatesAreDownloadedOnFirstUseAndWhenDue(t *testing.T) {
	client, downloads := certificateMode(t, listing(t, wechatKey), "")
	require.Zero(t, downloads.Load())
	for round := range 2 {
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				_, err := client.QueryPayment(t.Context(), testPayment)
				assert.NoError(t, err)
			})
		}
		group.Wait()
		require.EqualValues(t, round+1, downloads.Load())
		client.keys.dueAt = time.Now()
	}
}

func TestNewCertificateIsFetchedButMadeUpSerialsAreNot(t *testing.T) {
	client, downloads := certificateMode(t, listing(t, wechatKey), otherKey.Certificate("old", 0x0B, keytest.Year))
	_, err := client.ReadCallback(callbackBy(wechatKey, "0C", time.Now(), paidCallback(t)))
	require.NoError(t, err)
	for _, serial := range []string{"0B", "F1", "F2", "PUB_KEY_ID_9"} {
		_, err := client.ReadCallback(callbackBy(otherKey, serial, time.Now(), paidCallback(t)))
		require.ErrorContains(t, err, "BAD_SIGNATURE", serial)
	}
	require.EqualValues(t, 1, downloads.Load())
}

func TestFailedRefreshKeepsTheHeldCertificate(t *testing.T) {
	client, downloads := certificateMode(t, unsigned(500, ""), wechatKey.Certificate("w", 0x0C, keytest.Year))
	client.keys.dueAt = time.Now()
	for range 2 {
		_, err := client.QueryPayment(t.Context(), testPayment)
		require.NoError(t, err)
	}
	require.EqualValues(t, 1, downloads.Load())
}

func TestBadDownloadIsNotTrusted(t *testing.T) {
	for code, download := range map[string]http.HandlerFunc{
		"BAD_SIGNATURE":       listing(t, otherKey),
		"MALFORMED":           signed(200, `{"data":[{}]}`),
		"RESOURCE_NOT_EXISTS": unsigned(404, `{"code":"RESOURCE_NOT_EXISTS"}`),
	} {
		client, _ := certificateMode(t, download, "")
		_, err := client.QueryRefund(t.Context(), channel.Refund{Number: "R1"})
		require.ErrorContains(t, err, code)
		require.NotEqual(t, channel.NotFound, channel.OutcomeOf(err))
	}
}

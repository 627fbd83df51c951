package wechat

import (
	"context"
	"crypto/rsa"
	"crypto/x509"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/wechatpay-apiv3/wechatpay-go/core/auth/verifiers"
	"github.com/wechatpay-apiv3/wechatpay-go/utils"

	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/setup"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	publicKeyPrefix = "PUB_KEY_ID_"

	refreshEvery = 6 * time.Hour // WeChat asks for a refresh more often than every 12 hours
	// missPause is the least time between downloads for unknown serials,
	// since anybody can post a callback with a made-up one. It also follows a failed refresh.
	missPause = time.Minute
	// downloadTimeout is short because a callback may be waiting for the download, and must be answered in 5 s.
	downloadTimeout = 4 * time.Second
)

// platformKey is a key that WeChat signs with, under the name that Wechatpay-Serial gives it.
type platformKey struct {
	serial string
	key    *rsa.PublicKey
}

// keySet holds WeChat's keys at one moment. The public key and the
// certificates are both in use while a merchant moves from one kind to the other.
type keySet struct {
	public       platformKey
	certificates []*x509.Certificate
}

// normalSerial makes serials comparable: tools differ in case and in leading zeros.
func normalSerial(serial string) string { return strings.TrimLeft(strings.ToUpper(serial), "0") }

// find returns the key with a serial, or nil if there is none or its certificate has expired.
func (s keySet) find(serial string) *rsa.PublicKey {
	if serial == s.public.serial {
		return s.public.key
	}
	for _, certificate := range s.certificates {
		if normalSerial(certificate.SerialNumber.Text(16)) == normalSerial(serial) && time.Now().Before(certificate.NotAfter) {
			return setup.KeyOf(certificate)
		}
	}
	return nil
}

// preferred returns the public key, or else the valid certificate that lasts longest.
func (s keySet) preferred() (best platformKey, ok bool) {
	if s.public.key != nil {
		return s.public, true
	}
	until := time.Now()
	for _, certificate := range s.certificates {
		if certificate.NotAfter.After(until) {
			until = certificate.NotAfter
			best = platformKey{serial: utils.GetCertificateSerialNumber(*certificate), key: setup.KeyOf(certificate)}
		}
	}
	return best, best.key != nil
}

// Verify implements the SDK's auth.Verifier.
func (s keySet) Verify(ctx context.Context, serial, message, signature string) error {
	key := s.find(serial)
	if key == nil {
		return fmt.Errorf("no public key or platform certificate has the serial %q", serial)
	}
	return verifiers.NewSHA256WithRSAPubkeyVerifier(serial, *key).Verify(ctx, serial, message, signature)
}

// GetSerial implements the SDK's auth.Verifier.
func (s keySet) GetSerial(context.Context) (string, error) {
	key, _ := s.preferred()
	return key.serial, nil
}

// keyring keeps a keySet current. It downloads on demand, so it owns no goroutine.
type keyring struct {
	download func(context.Context, keySet) ([]*x509.Certificate, error)

	downloading chan struct{} // a lock that can be waited for under a context; it guards missedAt
	missedAt    time.Time     // when an unknown serial last caused a download

	mu    sync.Mutex // guards the fields below
	set   keySet
	dueAt time.Time // when the certificates are next refreshed
}

func newKeyring(public platformKey, given []*x509.Certificate, download func(context.Context, keySet) ([]*x509.Certificate, error)) *keyring {
	return &keyring{
		download:    download,
		downloading: make(chan struct{}, 1),
		set:         keySet{public: public, certificates: given},
		dueAt:       time.Now().Add(refreshEvery),
	}
}

func (k *keyring) held() keySet {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.set
}

// acquireRefresh returns true to exactly one caller when a refresh of the
// certificates is due. The other callers go on with the keys that are held.
func (k *keyring) acquireRefresh() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.set.public.key != nil || time.Now().Before(k.dueAt) {
		return false
	}
	k.dueAt = time.Now().Add(missPause)
	return true
}

// refreshIf waits for any download that is under way, and then downloads the certificates if they are still needed.
func (k *keyring) refreshIf(ctx context.Context, needed func(keySet) bool) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	select {
	case k.downloading <- struct{}{}:
		defer func() { <-k.downloading }()
	case <-ctx.Done():
		return wire.NoAnswer("wait for platform certificates", ctx.Err())
	}
	set := k.held()
	if !needed(set) {
		return nil
	}
	certificates, err := k.download(ctx, set)
	if err != nil {
		return fmt.Errorf("download platform certificates: %w", err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.set.certificates = certificates
	k.dueAt = time.Now().Add(refreshEvery)
	return nil
}

// current returns the key to encrypt with. WeChat is asked to sign its replies with the same key.
func (k *keyring) current(ctx context.Context) (platformKey, error) {
	due := k.acquireRefresh()
	needed := func(set keySet) bool {
		_, ok := set.preferred()
		return due || !ok
	}
	var refreshErr error
	if needed(k.held()) {
		refreshErr = k.refreshIf(ctx, needed)
	}
	// A failed refresh stops nothing while a certificate is still good.
	if key, ok := k.held().preferred(); ok {
		return key, nil
	}
	if refreshErr != nil {
		return platformKey{}, refreshErr
	}
	return platformKey{}, wire.Malformed(noValidCertificate.With())
}

// Verify implements the SDK's auth.Verifier. An unfamiliar serial may be a new certificate.
func (k *keyring) Verify(ctx context.Context, serial, message, signature string) error {
	if k.held().find(serial) == nil && serialPattern.MatchString(serial) {
		err := k.refreshIf(ctx, func(set keySet) bool {
			if set.find(serial) != nil || time.Since(k.missedAt) < missPause {
				return false
			}
			k.missedAt = time.Now()
			return true
		})
		if err != nil {
			return err
		}
	}
	return k.held().Verify(ctx, serial, message, signature)
}

// GetSerial implements the SDK's auth.Verifier.
func (k *keyring) GetSerial(ctx context.Context) (string, error) { return k.held().GetSerial(ctx) }

// Package keytest makes keys and certificates for the clients' tests.
package keytest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"time"
)

// Key is an RSA key pair.
type Key struct{ *rsa.PrivateKey }

// New makes a key pair of the size that the channels use.
func New() Key { return Key{must(rsa.GenerateKey(rand.Reader, 2048))} }

// PrivatePEM returns the private key in PKCS #8.
func (k Key) PrivatePEM() string {
	return encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(k.PrivateKey)))
}

// PublicPEM returns the public key.
func (k Key) PublicPEM() string {
	return encode("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(&k.PublicKey)))
}

// Certificate returns a certificate that ends after life, which may be negative.
func (k Key) Certificate(name string, serial int64, life time.Duration) string {
	return k.certify(name, serial, life, false)
}

// Root returns an authority's certificate.
func (k Key) Root(name string, serial int64) string { return k.certify(name, serial, Year, true) }

// Issuer is the name that every certificate gives for its issuer.
const Issuer = "test authority"

// Year is a certificate's life that is long enough for no warning about its expiry.
const Year = 365 * 24 * time.Hour

func (k Key) certify(name string, serial int64, life time.Duration, authority bool) string {
	template := &x509.Certificate{
		SerialNumber:          big.NewInt(serial),
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Now().Add(-Year),
		NotAfter:              time.Now().Add(life),
		IsCA:                  authority,
		BasicConstraintsValid: true,
	}
	issuer := &x509.Certificate{Subject: pkix.Name{CommonName: Issuer}}
	return encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, issuer, &k.PublicKey, k.PrivateKey)))
}

// Signature signs text as both channels do.
func (k Key) Signature(text string) string {
	digest := sha256.Sum256([]byte(text))
	return base64.StdEncoding.EncodeToString(must(rsa.SignPKCS1v15(nil, k.PrivateKey, crypto.SHA256, digest[:])))
}

func encode(label string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

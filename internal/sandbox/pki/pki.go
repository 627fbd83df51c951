// Package pki makes the keys and certificates of the stand-in channels, and signs with them.
package pki

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// Key is an RSA key that JSON spells as PKCS#8 in PEM.
type Key struct{ *rsa.PrivateKey }

// Generate fills keys with new RSA-2048 keys.
func Generate(keys ...*Key) error {
	var group errgroup.Group
	for _, key := range keys {
		group.Go(func() (err error) {
			key.PrivateKey, err = rsa.GenerateKey(rand.Reader, 2048)
			return err
		})
	}
	return group.Wait()
}

// PrivatePEM returns the key as PKCS#8.
func (k Key) PrivatePEM() string {
	der, _ := x509.MarshalPKCS8PrivateKey(k.PrivateKey) // fails only for other kinds of key
	return encode("PRIVATE KEY", der)
}

// PublicPEM returns the public half as PKIX.
func (k Key) PublicPEM() string {
	der, _ := x509.MarshalPKIXPublicKey(&k.PublicKey) // fails only for other kinds of key
	return encode("PUBLIC KEY", der)
}

// MarshalText implements [encoding.TextMarshaler].
func (k Key) MarshalText() ([]byte, error) { return []byte(k.PrivatePEM()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *Key) UnmarshalText(text []byte) error {
	parsed, err := x509.ParsePKCS8PrivateKey(decode(text))
	key, ok := parsed.(*rsa.PrivateKey)
	if !ok {
		return errors.Join(errors.New("not an RSA key"), err)
	}
	k.PrivateKey = key
	return nil
}

// Signature returns the base64 PKCS#1 v1.5 signature of text's SHA-256.
func (k Key) Signature(text string) (string, error) {
	digest := sha256.Sum256([]byte(text))
	signature, err := rsa.SignPKCS1v15(nil, k.PrivateKey, crypto.SHA256, digest[:])
	return base64.StdEncoding.EncodeToString(signature), err
}

// Signed reports whether signature is this key's on text.
func (k Key) Signed(text, signature string) bool {
	raw, err := base64.StdEncoding.DecodeString(signature)
	if err != nil {
		return false
	}
	digest := sha256.Sum256([]byte(text))
	return rsa.VerifyPKCS1v15(&k.PublicKey, crypto.SHA256, digest[:], raw) == nil
}

// Certificate is a certificate that JSON spells as PEM.
type Certificate struct{ *x509.Certificate }

// Authority issues certificates.
type Authority struct {
	Name string
	Key  crypto.Signer
}

// Issue certifies a key. The certificate outlasts any date that the sandbox clock can be moved to.
func (a Authority) Issue(name string, key crypto.PublicKey) (Certificate, error) {
	subject := func(name string) pkix.Name {
		return pkix.Name{
			Country:            []string{"CN"},
			Organization:       []string{"Zhangfang Sandbox"},
			OrganizationalUnit: []string{"Not for real money"},
			CommonName:         name,
		}
	}
	template := &x509.Certificate{
		Subject:               subject(name),
		NotBefore:             time.Now().AddDate(0, 0, -1),
		NotAfter:              time.Now().AddDate(101, 0, 0),
		BasicConstraintsValid: true,
		IsCA:                  name == a.Name,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, &x509.Certificate{Subject: subject(a.Name)}, key, a.Key)
	if err != nil {
		return Certificate{}, fmt.Errorf("issue a certificate to %s: %w", name, err)
	}
	parsed, err := x509.ParseCertificate(der)
	return Certificate{parsed}, err
}

// PEM returns the certificate as text.
func (c Certificate) PEM() string { return encode("CERTIFICATE", c.Raw) }

// MarshalText implements [encoding.TextMarshaler].
func (c Certificate) MarshalText() ([]byte, error) { return []byte(c.PEM()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Certificate) UnmarshalText(text []byte) (err error) {
	c.Certificate, err = x509.ParseCertificate(decode(text))
	return err
}

func encode(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func decode(text []byte) []byte {
	if block, _ := pem.Decode(text); block != nil {
		return block.Bytes
	}
	return nil
}

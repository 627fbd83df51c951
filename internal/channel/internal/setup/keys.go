package setup

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

const (
	minKeyBits    = 2048
	expiryWarning = 30 * 24 * time.Hour // how long before a certificate expires a note is given
)

// Trim removes what editors leave around a key: a byte order mark and white space.
func Trim(text string) string {
	return strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
}

// material holds the RSA keys and certificates that were found in a text.
type material struct {
	private      *rsa.PrivateKey
	public       *rsa.PublicKey
	certificates []*x509.Certificate
}

// readMaterial reads PEM blocks, or the bare base64 that Alipay's tools hand out. It goes by
// content, not by label, because people wrap bare keys in whichever label they know.
func readMaterial(text string) material {
	var found material
	text = Trim(text)
	unbroken := strings.Join(strings.Fields(text), "")
	if der, err := base64.StdEncoding.DecodeString(unbroken); err == nil {
		found.add(der)
		return found
	}
	// Files joined by cat may lack the line break between them.
	text = strings.ReplaceAll(text, "-----BEGIN ", "\n-----BEGIN ")
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		found.add(block.Bytes)
	}
	return found
}

// add keeps der if it is an RSA key, or a certificate of one, and ignores anything else.
func (m *material) add(der []byte) {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		m.private, _ = key.(*rsa.PrivateKey)
		return
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		m.private = key
		return
	}
	if key, err := x509.ParsePKIXPublicKey(der); err == nil {
		m.public, _ = key.(*rsa.PublicKey)
		return
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return
	}
	if certificate.PublicKeyAlgorithm == x509.RSA {
		m.certificates = append(m.certificates, certificate)
	}
}

// wrongMaterial records that a setting lacks what is wanted, and says what it holds instead.
func (r *Review) wrongMaterial(setting, text string, found material, want string) {
	problem := "holds no readable RSA key or certificate (is it cut short, or locked by a password?)"
	switch {
	case Trim(text) == "":
		problem = "is missing"
	case found.private != nil:
		problem = "holds a private key"
	case found.public != nil:
		problem = "holds a public key"
	case len(found.certificates) > 0:
		problem = "holds a certificate"
	}
	r.Mistake(setting, "%s; give %s", problem, want)
}

// PrivateKey reads an RSA private key, or records a mistake that asks for want and returns nil.
func (r *Review) PrivateKey(setting, text, want string) *rsa.PrivateKey {
	found := readMaterial(text)
	if found.private == nil {
		r.wrongMaterial(setting, text, found, want)
		return nil
	}
	r.checkSize(setting, &found.private.PublicKey)
	return found.private
}

// PublicKey reads an RSA public key, or records a mistake that asks for want and returns nil.
func (r *Review) PublicKey(setting, text, want string) *rsa.PublicKey {
	found := readMaterial(text)
	if found.public == nil {
		r.wrongMaterial(setting, text, found, want)
		return nil
	}
	r.checkSize(setting, found.public)
	return found.public
}

// Certificates reads the certificates that have RSA keys. If there are none, it records a mistake that asks for want.
func (r *Review) Certificates(setting, text, want string) []*x509.Certificate {
	found := readMaterial(text)
	if len(found.certificates) == 0 {
		r.wrongMaterial(setting, text, found, want)
	}
	return found.certificates
}

func (r *Review) checkSize(setting string, key *rsa.PublicKey) {
	bits := key.N.BitLen()
	if bits < minKeyBits {
		r.Mistake(setting, "has %d bits; the channel needs an RSA key of %d", bits, minKeyBits)
	}
}

// CheckDates records a certificate that is out of date, or soon will be.
func (r *Review) CheckDates(setting string, certificate *x509.Certificate, fix string) {
	now := time.Now()
	switch {
	case now.After(certificate.NotAfter):
		r.Mistake(setting, "expired on %s; %s", clock.Date(certificate.NotAfter), fix)
	case now.Before(certificate.NotBefore):
		r.Note("%s is not valid until %s; check this machine's clock", setting, clock.Date(certificate.NotBefore))
	case now.Add(expiryWarning).After(certificate.NotAfter):
		r.Note("%s expires on %s; %s", setting, clock.Date(certificate.NotAfter), fix)
	}
}

// KeyOf returns the key of a certificate that Certificates returned.
func KeyOf(certificate *x509.Certificate) *rsa.PublicKey {
	return certificate.PublicKey.(*rsa.PublicKey)
}

// IsPair reports whether both keys were read and are halves of one pair.
func IsPair(private *rsa.PrivateKey, public *rsa.PublicKey) bool {
	return private != nil && public != nil && private.PublicKey.Equal(public)
}

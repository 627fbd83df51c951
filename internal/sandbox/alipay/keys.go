package alipay

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/md5"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/pki"
)

// Keys are the secrets of both sides.
type Keys struct {
	CertificateApp, KeyApp App

	Key         pki.Key // Alipay's
	Certificate pki.Certificate
	Roots       []pki.Certificate
	LinkSecret  string
}

// App is one application and the seller that it collects for.
type App struct {
	ID, SellerID string
	Key          pki.Key
	Certificate  *pki.Certificate // nil in key mode
}

// NewKeys generates keys. Like the real bundle, Roots has two RSA certificates and one that clients must skip.
func NewKeys() (Keys, error) {
	k := Keys{
		CertificateApp: App{ID: "2021000000000001", SellerID: "2088000000000001"},
		KeyApp:         App{ID: "2021000000000002", SellerID: "2088000000000002"},
		LinkSecret:     rand.Text(),
	}
	curve, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(err, pki.Generate(&k.Key, &k.CertificateApp.Key, &k.KeyApp.Key)); err != nil {
		return k, err
	}
	authority := pki.Authority{Name: "Alipay stand-in CA R1", Key: k.Key}
	for _, root := range []pki.Authority{{Name: "Alipay stand-in CA E1", Key: curve}, authority, {Name: "Alipay stand-in CA R2", Key: k.Key}} {
		certificate, err := root.Issue(root.Name, root.Key.Public())
		if err != nil {
			return k, err
		}
		k.Roots = append(k.Roots, certificate)
	}
	k.Certificate, err = authority.Issue("Alipay stand-in", k.Key.Public())
	if err != nil {
		return k, err
	}
	certificate, err := authority.Issue(k.CertificateApp.SellerID, k.CertificateApp.Key.Public())
	k.CertificateApp.Certificate = &certificate
	return k, err
}

func (k Keys) app(id string) (App, bool) {
	if id == k.KeyApp.ID {
		return k.KeyApp, true
	}
	return k.CertificateApp, id == k.CertificateApp.ID
}

func serialName(c pki.Certificate) string {
	return fmt.Sprintf("%x", md5.Sum([]byte(c.Issuer.String()+c.SerialNumber.String())))
}

func (k Keys) rootSerialName() string {
	var names []string
	for _, root := range k.Roots {
		if root.SignatureAlgorithm == x509.SHA256WithRSA {
			names = append(names, serialName(root))
		}
	}
	return strings.Join(names, "_")
}

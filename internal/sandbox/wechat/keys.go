package wechat

import (
	"crypto/rand"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/pki"
)

// PublicKeyID names WeChat's public key in Wechatpay-Serial.
const PublicKeyID = "PUB_KEY_ID_0119000000012025010100000000000001"

// Keys are the secrets of both sides.
type Keys struct {
	Direct, Platform Merchant

	CertificateKey pki.Key // behind the platform certificate
	Certificate    pki.Certificate
	PublicKey      pki.Key // behind PublicKeyID
	LinkSecret     string
}

// Merchant is one merchant number and its secrets.
type Merchant struct {
	ID, AppID   string
	Partner     bool // a 收付通 platform, which collects for sub-merchants
	Key         pki.Key
	Certificate pki.Certificate
	APIv3Key    string
}

// NewKeys generates keys.
func NewKeys() (k Keys, err error) {
	k.Direct = Merchant{ID: "1900000001", AppID: "wx5a0d0b0c00000001"}
	k.Platform = Merchant{ID: "1900000002", AppID: "wx5a0d0b0c00000002", Partner: true}
	k.LinkSecret = rand.Text()
	if err := pki.Generate(&k.Direct.Key, &k.Platform.Key, &k.CertificateKey, &k.PublicKey); err != nil {
		return k, err
	}
	authority := pki.Authority{Name: "WeChat Pay stand-in CA", Key: k.CertificateKey}
	k.Certificate, err = authority.Issue("WeChat Pay stand-in", k.CertificateKey.Public())
	if err != nil {
		return k, err
	}
	for _, m := range []*Merchant{&k.Direct, &k.Platform} {
		m.Certificate, err = authority.Issue(m.ID, m.Key.Public())
		if err != nil {
			return k, err
		}
		m.APIv3Key = (rand.Text() + rand.Text())[:32]
	}
	return k, nil
}

// Serial spells a certificate's serial number as WeChat does.
func Serial(c pki.Certificate) string { return fmt.Sprintf("%X", c.SerialNumber.Bytes()) }

func (k Keys) merchant(id string) (Merchant, bool) {
	if id == k.Platform.ID {
		return k.Platform, true
	}
	return k.Direct, id == k.Direct.ID
}

// named returns WeChat's key of that Wechatpay-Serial.
func (k Keys) named(serial string) (pki.Key, bool) {
	if serial == PublicKeyID {
		return k.PublicKey, true
	}
	return k.CertificateKey, serial == Serial(k.Certificate)
}

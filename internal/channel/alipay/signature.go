package alipay

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// keys holds what an app signs and verifies with. The serial numbers are empty in key mode.
type keys struct {
	private *rsa.PrivateKey
	appSN   string
	rootSN  string
	alipay  []alipayKey
}

// alipayKey is one of Alipay's public keys, with the SN of its certificate.
type alipayKey struct {
	sn  string
	key *rsa.PublicKey
}

func (k *keys) certificateMode() bool { return k.appSN != "" }

// hasCertificate reports whether the certificate of Alipay's with that SN is configured.
func (k *keys) hasCertificate(sn string) bool {
	return slices.ContainsFunc(k.alipay, func(held alipayKey) bool { return held.sn == sn })
}

// signedText joins fields as Alipay signs them: sorted, and not URL-encoded.
func signedText(fields url.Values) string {
	pairs := make([]string, 0, len(fields))
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		pairs = append(pairs, name+"="+fields.Get(name))
	}
	return strings.Join(pairs, "&")
}

func dropEmpty(fields url.Values) {
	maps.DeleteFunc(fields, func(name string, _ []string) bool { return fields.Get(name) == "" })
}

func (k *keys) sign(text string) (string, error) {
	digest := sha256.Sum256([]byte(text))
	signature, err := rsa.SignPKCS1v15(nil, k.private, crypto.SHA256, digest[:])
	if err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(signature), nil
}

// signedByAlipay reports whether Alipay signed one of texts. The algorithm is always
// RSA2, whatever the message says of itself.
func (k *keys) signedByAlipay(signature string, texts ...string) bool {
	raw, err := base64.StdEncoding.DecodeString(signature)
	if err != nil {
		return false
	}
	for _, text := range texts {
		digest := sha256.Sum256([]byte(text))
		for _, held := range k.alipay {
			if rsa.VerifyPKCS1v15(held.key, crypto.SHA256, digest[:], raw) == nil {
				return true
			}
		}
	}
	return false
}

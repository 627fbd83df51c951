package wechat

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rsa"
	"crypto/sha1"
	"encoding/base64"
)

// reveal decrypts a sensitive field with the key that the request's Wechatpay-Serial names.
func (k Keys) reveal(r *request, field, sealed string) (string, error) {
	key, known := k.named(r.serial())
	if !known {
		return "", badParam("Wechatpay-Serial must name the key that %s is encrypted with", field)
	}
	raw, err := base64.StdEncoding.DecodeString(sealed)
	if err == nil {
		raw, err = rsa.DecryptOAEP(sha1.New(), nil, key.PrivateKey, raw, nil)
	}
	if err != nil {
		return "", badParam("%s is not encrypted with the key that Wechatpay-Serial names", field)
	}
	return string(raw), nil
}

// resource is something encrypted under a merchant's APIv3 key.
type resource struct {
	OriginalType   string `json:"original_type,omitempty"`
	Algorithm      string `json:"algorithm"`
	Ciphertext     string `json:"ciphertext"`
	AssociatedData string `json:"associated_data"`
	Nonce          string `json:"nonce"`
}

func (m Merchant) seal(plain []byte, kind, random string) (resource, error) {
	block, err := aes.NewCipher([]byte(m.APIv3Key))
	if err != nil {
		return resource{}, err
	}
	gcm, err := cipher.NewGCM(block)
	if err != nil {
		return resource{}, err
	}
	nonce := random[:gcm.NonceSize()]
	sealed := base64.StdEncoding.EncodeToString(gcm.Seal(nil, []byte(nonce), plain, []byte(kind)))
	return resource{Algorithm: "AEAD_AES_256_GCM", Ciphertext: sealed, AssociatedData: kind, Nonce: nonce}, nil
}

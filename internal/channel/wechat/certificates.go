package wechat

import (
	"context"
	"crypto/x509"
	"encoding/json"

	"github.com/wechatpay-apiv3/wechatpay-go/utils"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// encrypted is a callback's resource or a certificate, encrypted under the APIv3 key.
type encrypted struct {
	Algorithm      string `json:"algorithm"`
	Nonce          string `json:"nonce"`
	AssociatedData string `json:"associated_data"`
	Ciphertext     string `json:"ciphertext"`
	OriginalType   string `json:"original_type"`
}

// decrypter returns a function that decrypts with the APIv3 key. The key
// stays in the closure, so that printing a Client cannot show it.
func decrypter(key string) func(encrypted) ([]byte, error) {
	const nonceLength = 12 // GCM panics on any other length
	return func(s encrypted) ([]byte, error) {
		if s.Algorithm != "AEAD_AES_256_GCM" || len(s.Nonce) != nonceLength {
			return nil, wire.Malformed(unknownCipher.With(wire.Value(s.Algorithm), reason.Count(len(s.Nonce))))
		}
		plain, err := utils.DecryptAES256GCM(key, s.AssociatedData, s.Nonce, s.Ciphertext)
		if err != nil {
			return nil, wire.Finding(channel.Misconfigured, "CANNOT_DECRYPT",
				wrongDecryptionKey.With())
		}
		return []byte(plain), nil
	}
}

// downloadCertificates fetches the platform certificates. The reply may be signed by
// one of them. They can be trusted all the same, because they decrypt under the APIv3 key.
func (c *Client) downloadCertificates(ctx context.Context, held keySet) ([]*x509.Certificate, error) {
	r := request{path: "/v3/certificates", codes: certificateCodes}
	answer, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	if !answer.succeeded() {
		return nil, c.refusal(ctx, r, answer)
	}
	var list struct {
		Data []struct {
			Certificate encrypted `json:"encrypt_certificate"`
		} `json:"data"`
	}
	readable := json.Unmarshal(answer.body, &list) == nil
	if !readable || len(list.Data) == 0 {
		return nil, answer.withRequestID(wire.Malformed(noCertificates.With()))
	}
	fresh := keySet{public: held.public}
	for _, item := range list.Data {
		text, err := c.decrypt(item.Certificate)
		if err != nil {
			return nil, err
		}
		certificate, ok := parseRSACertificate(text)
		if !ok {
			return nil, answer.withRequestID(wire.Malformed(badCertificate.With()))
		}
		fresh.certificates = append(fresh.certificates, certificate)
	}
	if err := answer.verify(ctx, fresh); err != nil {
		return nil, err
	}
	return fresh.certificates, nil
}

func parseRSACertificate(pem []byte) (*x509.Certificate, bool) {
	certificate, err := utils.LoadCertificate(string(pem))
	if err != nil {
		return nil, false
	}
	return certificate, certificate.PublicKeyAlgorithm == x509.RSA
}

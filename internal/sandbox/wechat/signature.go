package wechat

import (
	"crypto/rand"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
)

const (
	scheme    = "WECHATPAY2-SHA256-RSA2048"
	clockSkew = 5 * time.Minute
)

// authenticate returns the merchant who signed a request.
func (k Keys) authenticate(r *http.Request, body []byte) (Merchant, error) {
	list, ok := strings.CutPrefix(r.Header.Get("Authorization"), scheme+" ")
	if !ok {
		return Merchant{}, refuse("SIGN_ERROR", "Authorization must start with %s", scheme)
	}
	pairs := map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		pairs[name] = strings.Trim(value, `"`)
	}
	m, known := k.merchant(pairs["mchid"])
	seconds, err := strconv.ParseInt(pairs["timestamp"], 10, 64)
	badTimestamp := err != nil
	switch {
	case !known:
		return m, refuse("SIGN_ERROR", "merchant %q does not exist", pairs["mchid"])
	case pairs["serial_no"] != Serial(m.Certificate):
		return m, refuse("SIGN_ERROR", "serial_no is not that of the merchant's certificate")
	case badTimestamp, time.Since(time.Unix(seconds, 0)).Abs() > clockSkew:
		return m, refuse("SIGN_ERROR", "timestamp is more than 5 minutes off")
	case pairs["nonce_str"] == "":
		return m, refuse("SIGN_ERROR", "nonce_str is missing")
	case !m.Key.Signed(lines(r.Method, r.RequestURI, pairs["timestamp"], pairs["nonce_str"], string(body)), pairs["signature"]):
		return m, refuse("SIGN_ERROR", "the signature is wrong")
	}
	return m, nil
}

// sign adds the signature of a reply or callback: by the public key if serial names it, else by the certificate.
func (k Keys) sign(header http.Header, body []byte, serial string, effect inject.Effect) error {
	if effect == inject.NoSignature {
		return nil
	}
	if effect == inject.SignWithPublicKey {
		serial = PublicKeyID
	} else if serial != PublicKeyID || effect == inject.SignWithCertificate {
		serial = Serial(k.Certificate)
	}
	key, _ := k.named(serial)
	timestamp, nonce := strconv.FormatInt(time.Now().Unix(), 10), rand.Text()
	text := lines(timestamp, nonce, string(body))
	if effect == inject.BadSignature {
		text += "?"
	}
	signature, err := key.Signature(text)
	if effect == inject.ProbeSignature {
		signature = "WECHATPAY/SIGNTEST/abc=="
	}
	header.Set("Wechatpay-Timestamp", timestamp)
	header.Set("Wechatpay-Nonce", nonce)
	header.Set("Wechatpay-Serial", serial)
	header.Set("Wechatpay-Signature", signature)
	header.Set("Wechatpay-Signature-Type", scheme)
	return err
}

func lines(parts ...string) string { return strings.Join(parts, "\n") + "\n" }

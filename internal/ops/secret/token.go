package secret

import "encoding/base64"

// Token seals a short text into letters, digits, - and _, for a URL. Nobody without the key can read, change or make one.
func (k *Key) Token(purpose string, content []byte) string {
	return base64.RawURLEncoding.EncodeToString(k.cipher.Seal(nil, nil, content, []byte(purpose)))
}

// OpenToken returns what a token holds. It reports false unless [Key.Token] gave exactly this text, for this purpose.
func (k *Key) OpenToken(purpose, token string) ([]byte, bool) {
	ciphertext, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return nil, false
	}
	// The decoder ignores line breaks and the spare bits of the last letter.
	if base64.RawURLEncoding.EncodeToString(ciphertext) != token {
		return nil, false
	}
	content, err := k.cipher.Open(nil, nil, ciphertext, []byte(purpose))
	return content, err == nil
}

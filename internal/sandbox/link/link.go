// Package link makes and checks the download links of the stand-in channels' bills.
package link

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

type ticket[T any] struct {
	Order   T
	Expires time.Time
}

// Ticket seals an order into a URL-safe token, so that any instance can honour a download link.
func Ticket[T any](secret string, order T, expires time.Time) (string, error) {
	text, err := json.Marshal(ticket[T]{order, expires})
	body := base64.RawURLEncoding.EncodeToString(text)
	return body + "." + seal(secret, body), err
}

// Redeem returns the order in a token that is genuine and has not expired.
func Redeem[T any](secret, token string, now time.Time) (order T, ok bool) {
	body, mac, _ := strings.Cut(token, ".")
	if !hmac.Equal([]byte(mac), []byte(seal(secret, body))) {
		return order, false
	}
	text, err := base64.RawURLEncoding.DecodeString(body)
	if err != nil {
		return order, false
	}
	var t ticket[T]
	if err := json.Unmarshal(text, &t); err != nil {
		return order, false
	}
	return t.Order, now.Before(t.Expires)
}

func seal(secret, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// Origin is the scheme and host by which a request came, for links that lead back here.
func Origin(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

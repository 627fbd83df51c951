package wechat

import (
	"bytes"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"
)

// request is a call whose signature is good.
type request struct {
	*http.Request
	merchant Merchant
	body     []byte
}

func (r *request) serial() string { return r.Header.Get("Wechatpay-Serial") }

func (r *request) query(name string) string { return r.URL.Query().Get(name) }

// decode reads the body, under the rules that WeChat has for all JSON.
func decode[T any](r *request) (in T, err error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return in, refuse("INVALID_REQUEST", "Content-Type must be application/json")
	}
	if err := json.Unmarshal(r.body, &in); err != nil {
		return in, badParam("the body is not the JSON expected: %v", err)
	}
	if !utf8.Valid(r.body) {
		return in, badParam("the body is not UTF-8")
	}
	tokens := json.NewDecoder(bytes.NewReader(r.body))
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		if token == nil {
			return in, badParam("null is not accepted: leave the field out")
		}
		if text, _ := token.(string); strings.ContainsFunc(text, func(c rune) bool { return c > 0xFFFF || c == 0 }) {
			return in, badParam("%q has a character that is not accepted, such as an emoji", text)
		}
	}
	return in, nil
}

// requestNumber is the form of a merchant's number for a refund, share, release or return.
var requestNumber = regexp.MustCompile(`^[0-9A-Za-z_\-|*@]{1,64}$`)

// goodNotifyURL lets plain HTTP pass, which WeChat only advises against.
func goodNotifyURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil {
		return false
	}
	isHTTP := u.Scheme == "https" || u.Scheme == "http"
	hasPath := len(u.Path) > 1
	return isHTTP && u.Host != "" && hasPath && u.RawQuery == ""
}

var errNotifyURL = badParam("notify_url must be a URL with a path and no query string")

func within(text string, least, most int) bool {
	n := utf8.RuneCountInString(text)
	return least <= n && n <= most
}

package alert

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"
)

const (
	sendTimeout = 10 * time.Second
	maxReply    = 16 << 10
)

// failure is why a message was not taken. Its reason is all our own words: Go's
// errors quote the URL, which is a secret, and a reply may echo it.
type failure struct {
	reason   string
	wait     time.Duration // at least, before the next attempt
	hopeless bool          // the message itself was refused, so it would only hold up the later ones
}

// newClient follows no redirect, which would pass the URL on as the referrer, or lose the body and still answer 200.
func newClient() *http.Client {
	return &http.Client{Timeout: sendTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

type reply struct {
	status int
	body   []byte
}

func (o *Outbox) post(ctx context.Context, url string, header http.Header, body []byte) (reply, *failure) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return reply{}, &failure{reason: "the URL is malformed"}
	}
	request.Header = header
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "Zhangfang")
	answer, err := o.client.Do(request)
	if err != nil {
		return reply{}, &failure{reason: explain(err)}
	}
	defer answer.Body.Close()
	content, _ := io.ReadAll(io.LimitReader(answer.Body, maxReply)) // whoever needs the body finds it cut off
	return reply{answer.StatusCode, content}, nil
}

func explain(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host's name cannot be resolved"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the host's certificate is not trusted"
	}
	if cause, ok := errors.AsType[net.Error](err); ok && cause.Timeout() {
		return "no answer in " + sendTimeout.String()
	}
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		return cause.Error()
	}
	return "the connection ended without a valid answer"
}

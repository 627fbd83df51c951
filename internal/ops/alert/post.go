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

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

const (
	sendTimeout = 10 * time.Second
	maxReply    = 16 << 10
)

// failure says why a message was not delivered. The reason uses only our own words, because
// Go's errors quote the URL, which is a secret, and a reply may echo it.
type failure struct {
	why       reason.Reason
	wait      time.Duration // the shortest wait before the next attempt
	permanent bool          // the message itself was refused, so a retry would only hold up the later ones
}

// newClient returns a client that follows no redirect. A redirect would pass the URL on as the referrer, or lose the body and still answer 200.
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
		return reply{}, &failure{why: malformedURL.With()}
	}
	request.Header = header
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "Zhangfang")
	answer, err := o.client.Do(request)
	if err != nil {
		return reply{}, &failure{why: describeError(err)}
	}
	defer answer.Body.Close()
	content, _ := io.ReadAll(io.LimitReader(answer.Body, maxReply)) // after a read error, a caller that needs the body cannot parse it
	return reply{status: answer.StatusCode, body: content}, nil
}

// describeError explains a failed request without quoting its URL.
func describeError(err error) reason.Reason {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return unknownHost.With()
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return untrustedHost.With()
	}
	if cause, ok := errors.AsType[net.Error](err); ok && cause.Timeout() {
		return noAnswer.With(reason.Duration(sendTimeout))
	}
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		return connectionFailed.With(reason.Of(cause))
	}
	return connectionEnded.With()
}

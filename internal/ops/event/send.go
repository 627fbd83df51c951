package event

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
)

const (
	sendTimeout = 10 * time.Second
	maxReply    = 16 << 10 // bytes of a reply's headers, and as many of its body
)

// newClient returns a client for one webhook. It uses no proxy, because a proxy would make the connection itself and bypass checkDial.
func newClient() *http.Client {
	dialer := &net.Dialer{Timeout: sendTimeout, Control: func(_, address string, _ syscall.RawConn) error { return checkDial(address) }}
	return &http.Client{
		Timeout:       sendTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:            dialer.DialContext,
			TLSHandshakeTimeout:    sendTimeout,
			MaxIdleConnsPerHost:    senders,
			IdleConnTimeout:        time.Minute,
			MaxResponseHeaderBytes: maxReply,
			DisableCompression:     true,
		},
	}
}

// attempt posts an event once. The argument now is the service's clock, which a sandbox may have moved.
func attempt(ctx context.Context, client *http.Client, w *endpoint, e Event, now time.Time) DeliveryAttempt {
	began := time.Now()
	status, err := post(ctx, client, w, e, now)
	a := DeliveryAttempt{At: now, Status: status, Millis: time.Since(began).Milliseconds()}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the URL
	}
	if err != nil {
		a.Error = fmt.Sprintf("%.200s", err) // it can quote a malformed reply
	}
	return a
}

// post sends an event and returns the HTTP status. Its errors are not wrapped, because the delivery log shows their text.
func post(ctx context.Context, client *http.Client, w *endpoint, e Event, now time.Time) (status int, err error) {
	body, err := json.Marshal(e)
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Zhangfang")
	if err := secret.Sign(request.Header, w.secrets(now), e.ID, body); err != nil {
		return 0, err
	}
	reply, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, maxReply) // read only so that the connection can be used again
	return reply.StatusCode, nil
}

// Package wire holds what the channels' clients share: HTTP with limits on time and
// size, the fitting of text to a channel's fields, and the building of errors.
package wire

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/setup"
)

const (
	// MaxMessage is the most bytes that a reply or a callback may have. WeChat's largest holds 1 MiB of ciphertext.
	MaxMessage = 2 << 20

	callTimeout = 15 * time.Second
	billTimeout = 10 * time.Minute
	maxBill     = 2 << 30
)

// CallClient returns a client for API calls. A zero timeout means the default.
func CallClient(timeout time.Duration) *http.Client {
	client := newClient(cmp.Or(timeout, callTimeout), MaxMessage)
	client.Transport = observedTransport{client.Transport}
	return client
}

// BillClient returns a client for bill files.
func BillClient() *http.Client { return newClient(billTimeout, maxBill) }

func newClient(timeout time.Duration, maxBody int64) *http.Client {
	return &http.Client{
		Timeout: timeout,
		Transport: boundedTransport{maxBody: maxBody, Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			MaxIdleConnsPerHost: 160, // a payout has that many calls under way
			IdleConnTimeout:     30 * time.Second,
			TLSHandshakeTimeout: callTimeout,
		}},
		// A redirect would carry a signed request to a host that nobody chose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// boundedTransport makes an overlong body an error, where a LimitReader would silently cut it.
type boundedTransport struct {
	*http.Transport
	maxBody int64
}

func (t boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, t.maxBody)
	return response, nil
}

// CallbackBody reads a callback's body, of at most MaxMessage bytes.
func CallbackBody(request *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, request.Body, MaxMessage))
	if err != nil {
		return nil, fmt.Errorf("read the notice: %w", err)
	}
	return body, nil
}

// CheckBillLink refuses a link that leads neither to the endpoint nor to one of the
// channel's own origins ("https://host"). A sandbox on this machine may link only to itself.
func CheckBillLink(link string, endpoint *url.URL, origins ...string) error {
	unusable := Unknown("BAD_BILL_LINK", noBillLink.With())
	address, err := url.Parse(link)
	if err != nil {
		return unusable
	}
	if address.Host == "" || address.User != nil {
		return unusable
	}
	if origin(address) == origin(endpoint) {
		return nil
	}
	if !setup.IsLoopback(endpoint) && slices.Contains(origins, origin(address)) {
		return nil
	}
	return Unknown("BAD_BILL_LINK", foreignBillLink.With(Value(origin(address))))
}

func origin(address *url.URL) string { return address.Scheme + "://" + address.Host }

// WithoutURL drops the address from an HTTP error, because anyone who sees a bill's link can read the bill.
func WithoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}

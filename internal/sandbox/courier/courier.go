// Package courier delivers the stand-in channels' callbacks, and retries them on each channel's schedule.
package courier

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/trouble"
)

const (
	patience   = 5 * time.Second // what WeChat allows for an answer
	answerSize = 512
)

// Sender is a channel's way with callbacks.
type Sender interface {
	// Compose signs a callback afresh, in the form that the effect asks for.
	Compose(callback books.Callback, form trouble.Effect) (http.Header, []byte, error)
	// Acknowledges reports whether an answer ends the retries.
	Acknowledges(status int, body string) bool
	// Retries lists the waits between one attempt and the next.
	Retries(topic books.Topic) []time.Duration
}

// Courier takes every callback to one service, whatever host its notify_url names.
type Courier struct {
	books   *books.Books
	senders map[channel.Name]Sender
	service *url.URL
	client  *http.Client
}

// New returns a courier to the service at a loopback URL. With no URL, every delivery goes unanswered.
func New(b *books.Books, serviceURL string, senders map[channel.Name]Sender) (*Courier, error) {
	c := &Courier{books: b, senders: senders, client: &http.Client{
		Transport:     &http.Transport{IdleConnTimeout: time.Second}, // and no proxy
		Timeout:       patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if serviceURL == "" {
		return c, nil
	}
	var err error
	if c.service, err = url.Parse(serviceURL); err != nil || !loopback(c.service) {
		return nil, fmt.Errorf("sandbox callbacks go only to a loopback URL, such as http://127.0.0.1:8420, not to %q", serviceURL)
	}
	return c, nil
}

func loopback(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return (u.Scheme == "http" || u.Scheme == "https") && (address.IsLoopback() || u.Hostname() == "localhost")
}

// Raise commits a change to the books, and then sends the callback that it returns.
func (c *Courier) Raise(ctx context.Context, sending Sending, change func(*books.Tx) (books.Callback, error)) ([]books.Delivery, error) {
	if err := sending.check(); err != nil {
		return nil, err
	}
	var r round
	err := c.books.Change(ctx, func(tx *books.Tx) error {
		r = round{} // an attempt that was rolled back may have planned one
		callback, err := change(tx)
		if err != nil || callback.ID == 0 {
			return err
		}
		r, err = c.plan(ctx, tx, callback, sending)
		return err
	})
	if err != nil || r.copies == 0 {
		return []books.Delivery{}, err
	}
	deliveries, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	return deliveries, c.books.Change(ctx, func(tx *books.Tx) error { return tx.RecordDeliveries(ctx, deliveries) })
}

// SendDue sends the callback that has been due for longest, if one is.
func (c *Courier) SendDue(ctx context.Context) error {
	_, err := c.Raise(ctx, Sending{}, func(tx *books.Tx) (books.Callback, error) { return tx.DueCallback(ctx) })
	return err
}

func (c *Courier) send(ctx context.Context, r round) ([]books.Delivery, error) {
	sender := c.senders[r.callback.Channel]
	header, body, err := sender.Compose(r.callback, r.form)
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	if !r.concurrent {
		group.SetLimit(1)
	}
	deliveries := make([]books.Delivery, r.copies)
	for i := range deliveries {
		group.Go(func() error {
			d := books.Delivery{Callback: r.callback.ID, SentAt: c.books.Now()}
			d.Status, d.Answer = c.post(ctx, r.callback.URL, header, body)
			d.Accepted = sender.Acknowledges(d.Status, d.Answer)
			d.Answer = strings.ToValidUTF8(strings.ReplaceAll(d.Answer, "\x00", "?"), "?") // PostgreSQL stores only text
			deliveries[i] = d
			return ctx.Err()
		})
	}
	return deliveries, group.Wait()
}

// post returns the answer, or status 0 and the reason why there was none.
func (c *Courier) post(ctx context.Context, notifyURL string, header http.Header, body []byte) (status int, answer string) {
	if c.service == nil {
		return 0, "the sandbox has no address for the service"
	}
	given, err := url.Parse(notifyURL)
	if err != nil {
		return 0, err.Error()
	}
	target := url.URL{Scheme: c.service.Scheme, Host: c.service.Host, Path: given.Path, RawPath: given.RawPath, RawQuery: given.RawQuery}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header = header.Clone()
	response, err := c.client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, answerSize))
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(text)
}

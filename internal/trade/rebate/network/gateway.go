package network

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

const (
	callTimeout = 30 * time.Second
	maxReply    = 16 << 20
	tries       = 3
	shortBan    = time.Minute // a longer one is left to the caller
)

// Account is an application's access to a network.
type Account struct {
	Endpoint       string
	AppKey, Secret string
	CallsPerSecond int // 0 for no limit
}

// LimitError is a network's refusal to answer for a while.
type LimitError struct {
	Wait   time.Duration
	Reason string
}

func (e *LimitError) Error() string { return fmt.Sprintf("rate limited for %s: %s", e.Wait, e.Reason) }

// Gateway makes signed calls. Both networks sign in the same way.
type Gateway struct {
	account Account
	http    *http.Client

	mutex sync.Mutex
	next  time.Time // of the next call
}

// NewGateway returns the gateway of an account.
func NewGateway(account Account) *Gateway {
	return &Gateway{account: account, http: &http.Client{
		Timeout: callTimeout,
		// A redirect would carry a signed request to a host that nobody chose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// sign returns the signature of a form that does not have one yet.
func sign(form url.Values, secret string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(form)) {
		text.WriteString(name + form.Get(name))
	}
	return fmt.Sprintf("%X", md5.Sum([]byte(secret+text.String()+secret)))
}

// Stamp writes a time as both networks take it.
func Stamp(t time.Time) string { return t.In(clock.Beijing).Format(time.DateTime) }

// Call posts a form and returns what open finds in the reply. It sits out short bans.
func (g *Gateway) Call(ctx context.Context, form url.Values, open func(reply gjson.Result) (gjson.Result, error)) (content gjson.Result, err error) {
	var ban time.Duration
	for range tries {
		if err := g.awaitTurn(ctx, ban); err != nil {
			return content, err
		}
		if content, err = g.post(ctx, maps.Clone(form)); err == nil {
			content, err = open(content)
		}
		limit, limited := errors.AsType[*LimitError](err)
		if !limited || limit.Wait > shortBan {
			break
		}
		ban = limit.Wait
	}
	if err != nil {
		return content, fmt.Errorf("%s: %w", form.Get("method"), err)
	}
	return content, nil
}

func (g *Gateway) awaitTurn(ctx context.Context, ban time.Duration) error {
	g.mutex.Lock()
	wait := max(time.Until(g.next), ban)
	if g.account.CallsPerSecond > 0 {
		g.next = time.Now().Add(wait + time.Second/time.Duration(g.account.CallsPerSecond))
	}
	g.mutex.Unlock()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}

func (g *Gateway) post(ctx context.Context, form url.Values) (none gjson.Result, err error) {
	form.Set("app_key", g.account.AppKey)
	form.Set("timestamp", Stamp(time.Now()))
	form.Set("format", "json")
	form.Set("sign_method", "md5")
	form.Set("sign", sign(form, g.account.Secret))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.account.Endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return none, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded;charset=utf-8")
	response, err := g.http.Do(request)
	if err != nil {
		return none, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReply))
	switch {
	case err != nil:
		return none, err
	case response.StatusCode == http.StatusTooManyRequests:
		return none, &LimitError{Wait: 2 * shortBan, Reason: response.Status}
	case !gjson.ValidBytes(body):
		return none, fmt.Errorf("the reply, with status %d, is not JSON", response.StatusCode)
	}
	return gjson.ParseBytes(body), nil
}

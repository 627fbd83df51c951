package network

import (
	"context"
	"crypto/md5"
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
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

const (
	callTimeout = 30 * time.Second
	maxReply    = 16 << 20
	maxAttempts = 3
	shortBan    = time.Minute      // the longest ban that Call waits out; it returns a longer one to its caller
	lastingBan  = 10 * time.Minute // the pause when short bans keep coming
)

// Account is an application's access to a network.
type Account struct {
	Endpoint       string
	AppKey, Secret string
	CallsPerSecond int // 0 for no limit
}

// Gateway makes signed calls. Both networks sign in the same way.
type Gateway struct {
	account Account
	http    *http.Client

	mutex      sync.Mutex
	nextCallAt time.Time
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

// FormatTime writes a time as both networks take it.
func FormatTime(t time.Time) string { return t.In(clock.Beijing).Format(time.DateTime) }

// Call posts a form, and returns the content that unwrap finds in the reply. It waits out short bans and tries again.
// Its error begins with the name of the method. Operators read that text in a cursor's last_error.
func (g *Gateway) Call(ctx context.Context, form url.Values, unwrap func(reply gjson.Result) (gjson.Result, error)) (gjson.Result, error) {
	var ban time.Duration
	for attempt := 1; ; attempt++ {
		if err := g.waitForRateLimit(ctx, ban); err != nil {
			return gjson.Result{}, err
		}
		content, err := g.post(ctx, maps.Clone(form))
		if err == nil {
			content, err = unwrap(content)
		}
		if err == nil {
			return content, nil
		}
		limit := RefusalIn(err, RateLimited)
		worthRetrying := limit != nil && limit.Wait <= shortBan
		if worthRetrying && attempt == maxAttempts {
			limit.Wait = lastingBan
			worthRetrying = false
		}
		if !worthRetrying {
			return content, callError{method: form.Get("method"), err: err}
		}
		ban = limit.Wait
	}
}

// callError is the failure of a call, with the name of its method.
type callError struct {
	method string
	err    error
}

func (e callError) Error() string { return e.Why().String() }

func (e callError) Unwrap() error { return e.err }

func (e callError) Why() reason.Reason {
	return callFailed.With(reason.Text(e.method), reason.Of(e.err))
}

// waitForRateLimit waits until the account's rate allows another call, and at least for the length of a ban.
func (g *Gateway) waitForRateLimit(ctx context.Context, ban time.Duration) error {
	g.mutex.Lock()
	wait := max(time.Until(g.nextCallAt), ban)
	if g.account.CallsPerSecond > 0 {
		g.nextCallAt = time.Now().Add(wait + time.Second/time.Duration(g.account.CallsPerSecond))
	}
	g.mutex.Unlock()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}

// post signs a form and sends it once. The errors of net/http name the request already.
func (g *Gateway) post(ctx context.Context, form url.Values) (gjson.Result, error) {
	form.Set("app_key", g.account.AppKey)
	form.Set("timestamp", FormatTime(time.Now()))
	form.Set("format", "json")
	form.Set("sign_method", "md5")
	form.Set("sign", sign(form, g.account.Secret))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.account.Endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded;charset=utf-8")
	response, err := g.http.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReply))
	switch {
	case err != nil:
		return gjson.Result{}, err
	case response.StatusCode == http.StatusTooManyRequests:
		return gjson.Result{}, &Refusal{Outcome: RateLimited, Wait: 2 * shortBan, Reason: reason.Text(response.Status)}
	case !gjson.ValidBytes(body):
		return gjson.Result{}, notJSON.With(reason.Count(response.StatusCode)).Err()
	}
	return gjson.ParseBytes(body), nil
}

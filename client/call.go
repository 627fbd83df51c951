package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/go-querystring/query"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
	// travel is added to a route's time, so that the service's own time-out is answered first.
	travel = 5 * time.Second
)

// call is one use of a route.
type call struct {
	method, path string
	query        url.Values
	json         func() ([]byte, error)
	file         *io.SectionReader
	repeatable   bool // sending it twice does it once
	timeout      time.Duration
}

func asJSON[T any](body T) func() ([]byte, error) {
	return func() ([]byte, error) { return json.Marshal(body) }
}

func valuesOf[T any](fields T) url.Values {
	values, _ := query.Values(fields) // fails only for what is no struct
	return values
}

// fetch makes a call that is answered with JSON.
func fetch[T any](ctx context.Context, c *Client, r call) (T, error) {
	return persist(ctx, c, r, func(body io.ReadCloser) (out T, err error) {
		defer body.Close()
		text, err := io.ReadAll(body)
		if err == nil {
			err = json.Unmarshal(text, &out)
		}
		return out, err
	})
}

// download makes a call that is answered with a file. Once that has begun, a failure comes from its Read.
func download(ctx context.Context, c *Client, r call) (io.ReadCloser, error) {
	return persist(ctx, c, r, func(body io.ReadCloser) (io.ReadCloser, error) { return body, nil })
}

// persist sends a call until it has a clear answer, or may not be sent again.
func persist[T any](ctx context.Context, c *Client, r call, read func(io.ReadCloser) (T, error)) (out T, err error) {
	request, err := c.request(ctx, r)
	if err != nil {
		return out, fmt.Errorf("zhangfang: %s %s: %w", r.method, r.path, err)
	}
	pauses := backoff.ExponentialBackOff{InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 0.5}
	deadline, inDoubt := time.Now().Add(c.Patience), false
	for {
		var body io.ReadCloser
		if body, err = c.attempt(request, r.timeout+travel); err == nil {
			if out, err = read(body); err == nil {
				return out, nil
			}
		}
		pause, again := pauses.NextBackOff(), r.repeatable
		problem, answered := errors.AsType[*Problem](err)
		switch {
		case !answered || problem.Status >= http.StatusInternalServerError:
			inDoubt = r.method != http.MethodGet
		case problem.Status == http.StatusTooManyRequests, problem.Status == http.StatusRequestTimeout:
			again = true // it was not taken up
		case problem.Status == http.StatusConflict:
			return out, err // the reference is another request's for good
		default:
			again = false // and any doubt stays: an earlier attempt may still be on its way, and find the money there
		}
		if late, ok := errors.AsType[retryAfter](err); ok {
			pause += late.wait
		}
		if !again || time.Now().Add(pause).After(deadline) || !sleep(ctx, pause) {
			if inDoubt { // only as text, so that no Problem can be taken for a refusal
				err = fmt.Errorf("%w: %s", ErrUnknownOutcome, err.Error())
			}
			return out, errors.Join(err, context.Cause(ctx))
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) (slept bool) {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *Client) request(ctx context.Context, r call) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, r.method, c.url+r.path, nil)
	if err != nil {
		return nil, err
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if scheme := request.URL.Scheme; scheme != "http" && scheme != "https" {
		return nil, errors.New("the service's URL must begin with http:// or https://")
	}
	request.URL.RawQuery = r.query.Encode()
	request.Header.Set("Authorization", "Bearer "+c.key)
	body, kind := r.file, "application/octet-stream"
	if r.json != nil {
		text, err := r.json()
		if err != nil {
			return nil, err
		}
		body, kind = io.NewSectionReader(bytes.NewReader(text), 0, int64(len(text))), "application/json"
	}
	if body != nil {
		request.Header.Set("Content-Type", kind)
		request.ContentLength = body.Size()
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(body, 0, body.Size())), nil }
	}
	return request, nil
}

// attempt sends a request once, and returns the body of a success.
func (c *Client) attempt(request *http.Request, timeout time.Duration) (io.ReadCloser, error) {
	request = request.Clone(request.Context())
	if request.GetBody != nil {
		request.Body, _ = request.GetBody() // ours never fails
	}
	timed := *c.HTTP
	timed.Timeout = timeout
	response, err := timed.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusCreated {
		return response.Body, nil
	}
	defer response.Body.Close()
	problem := readProblem(response)
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		return nil, retryAfter{problem, time.Duration(seconds) * time.Second}
	}
	return nil, problem
}

// retryAfter is a problem whose answer said how long to wait.
type retryAfter struct {
	error
	wait time.Duration
}

func (r retryAfter) Unwrap() error { return r.error }

// Package client calls Zhangfang's HTTP API. Amounts are fen.
//
// Each route is a method of [Client], named after its operation in the OpenAPI
// document. A list has two: ListOrders reads a page, and AllOrders goes through them all.
//
// A call that is safe to repeat is sent again, unchanged, until it has a clear
// answer. So a write ends in one of three ways:
//
//   - It returns its record, and has happened once. A batch that is not atomic returns a result for each item, which may be a refusal.
//   - It returns a [*Problem], and has not happened.
//   - Its error is [ErrUnknownOutcome]. Make the same call a few minutes later, under the same reference.
package client

//go:generate go run ../internal/app/clientgen

import (
	"net/http"
	"strings"
	"time"
)

// DefaultPatience outlasts a restart of the service or a failover of its database.
const DefaultPatience = time.Minute

// Client is one application's connection to the service. It is safe for concurrent use. Set its fields before the first call.
type Client struct {
	// HTTP sends the requests. It needs no Timeout, since each attempt has its route's.
	HTTP *http.Client
	// Patience is how long after its start a call may still be sent again. With 0, none is.
	Patience time.Duration

	url, key string
}

// New returns a client of the service at a URL such as "http://127.0.0.1:8420".
func New(url, key string) *Client {
	const keptConnections = 100 // net/http keeps 2, and a busy caller would run out of ports
	return &Client{
		HTTP: &http.Client{
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: keptConnections, IdleConnTimeout: time.Minute},
			// A redirected POST becomes a GET, whose list would pass for the record.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		Patience: DefaultPatience,
		url:      strings.TrimSuffix(url, "/"),
		key:      key,
	}
}

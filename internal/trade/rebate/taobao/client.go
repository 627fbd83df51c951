// Package taobao reads orders, after-sale claims and penalties from Taobao Union (淘宝联盟).
package taobao

import (
	"context"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// Endpoint is Taobao's own gateway.
const Endpoint = "https://gw.api.taobao.com/router/rest"

// Taobao serves at most this many rows and pages for one window.
const (
	pageSize = 100
	maxPages = 100
)

// AllScenes lists Taobao's order scenes: 1 for all orders, 2 for 渠道 orders and 3 for members' orders.
// Scene 1 may leave out the relation and member ids.
var AllScenes = []int{1, 2, 3}

// Client implements [network.Client].
type Client struct {
	gateway *network.Gateway
	window  time.Duration
	scenes  []int
}

// New returns a client. The window may be 3 hours, but only about 20 minutes during big sales.
// Each scene is asked in turn.
func New(account network.Account, window time.Duration, scenes []int) *Client {
	return &Client{gateway: network.NewGateway(account), window: window, scenes: scenes}
}

// Network implements [network.Client].
func (*Client) Network() network.Name { return network.Taobao }

// Window implements [network.Client].
func (c *Client) Window() time.Duration { return c.window }

// page names one page of a window.
type page struct {
	from, to time.Time
	number   int
	position string // Taobao's cursor, from the page before
}

// readAllPages reads the rows under key from every page of a window, in parts if the window is too long or too full.
// The field idName tells the rows apart.
func readAllPages(from, to time.Time, fetch func(page) (gjson.Result, error), key, idName string) ([]gjson.Result, error) {
	read := func(from, to time.Time) ([]gjson.Result, error) { return readPages(from, to, fetch, key) }
	return network.ReadInParts(from, to, read, func(row gjson.Result) string { return row.Get(idName).Raw })
}

func readPages(from, to time.Time, fetch func(page) (gjson.Result, error), key string) ([]gjson.Result, error) {
	var rows []gjson.Result
	var position string
	for number := 1; number <= maxPages; number++ {
		data, err := fetch(page{from: from, to: to, number: number, position: position})
		if err != nil {
			return nil, err
		}
		rows = append(rows, listIn(data.Get(key))...)
		position = data.Get("position_index").String()
		// At its limit, Taobao may deny that there is a next page although rows are left.
		atLimit := len(rows) >= maxPages*pageSize
		if !data.Get("has_next").Bool() && !atLimit {
			return rows, nil
		}
	}
	return nil, &network.Refusal{
		Outcome: network.ShorterWindow,
		Reason:  network.TooManyPages.With(reason.Time(from), reason.Count(maxPages)),
	}
}

// listIn returns the rows of a list. Taobao usually wraps one in an object, under the name of its type.
func listIn(list gjson.Result) []gjson.Result {
	if list.IsObject() {
		list = list.Get("*")
	}
	return list.Array()
}

// call makes a request, and returns the content of the reply's envelope.
func (c *Client) call(ctx context.Context, a api, form url.Values) (gjson.Result, error) {
	form.Set("method", a.method)
	form.Set("v", "2.0")
	return c.gateway.Call(ctx, form, func(reply gjson.Result) (gjson.Result, error) {
		failure := reply.Get("error_response")
		if failure.Exists() {
			return gjson.Result{}, a.refusalOf(failure)
		}
		content := reply.Get(a.envelope)
		if !content.IsObject() {
			return gjson.Result{}, noContent.With(reason.Text(a.envelope)).Err()
		}
		return content, nil
	})
}

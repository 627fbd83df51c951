// Package taobao reads orders and after-sale claims from Taobao Union (淘宝联盟).
package taobao

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// Endpoint is Taobao's own gateway.
const Endpoint = "https://gw.api.taobao.com/router/rest"

// Taobao serves no more of one window than this.
const (
	pageSize = 100
	maxPages = 100
)

// AllScenes are 1 for all orders, 2 for channel orders and 3 for members' orders. The first may leave out their ids.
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
	return &Client{network.NewGateway(account), window, scenes}
}

// Network implements [network.Client].
func (*Client) Network() network.Name { return network.Taobao }

// Window implements [network.Client].
func (c *Client) Window() time.Duration { return c.window }

// page is what a query asks for.
type page struct {
	from, to time.Time
	number   int
	position string
}

// all reads every page of a window. One with more pages than Taobao serves is read in halves.
func all(from, to time.Time, ask func(page) (gjson.Result, error), key string) (rows []gjson.Result, err error) {
	for p := (page{from: from, to: to, number: 1}); p.number <= maxPages; p.number++ {
		data, err := ask(p)
		if err != nil {
			return nil, err
		}
		rows, p.position = append(rows, listIn(data.Get(key))...), data.Get("position_index").String()
		if !data.Get("has_next").Bool() && len(rows) < maxPages*pageSize {
			return rows, nil
		}
	}
	if !to.After(from) {
		return nil, fmt.Errorf("more than %d pages fall in the second %s", maxPages, network.Stamp(from))
	}
	middle := from.Add((to.Sub(from) / 2).Truncate(time.Second))
	if rows, err = all(from, middle, ask, key); err != nil {
		return nil, err
	}
	later, err := all(middle.Add(time.Second), to, ask, key)
	return append(rows, later...), err
}

// listIn returns the rows of a list. Taobao usually wraps one in an object, under the name of its type.
func listIn(list gjson.Result) []gjson.Result {
	if list.IsObject() {
		list = list.Get("*")
	}
	return list.Array()
}

const codeLimited = 7

var banSeconds = regexp.MustCompile(`(\d{1,7}) more seconds`)

// call returns the content of the reply's envelope.
func (c *Client) call(ctx context.Context, method, envelope string, form url.Values) (gjson.Result, error) {
	form.Set("method", method)
	form.Set("v", "2.0")
	return c.gateway.Call(ctx, form, func(reply gjson.Result) (gjson.Result, error) {
		content, failure := reply.Get(envelope), reply.Get("error_response")
		reason := fmt.Sprintf("code %d, %.80q, %.200q", failure.Get("code").Int(), failure.Get("sub_code").Str, cmp.Or(failure.Get("sub_msg").Str, failure.Get("msg").Str))
		switch {
		case failure.Get("code").Int() == codeLimited:
			seconds := 2
			if stated := banSeconds.FindStringSubmatch(failure.Get("sub_msg").Str); stated != nil {
				seconds, _ = strconv.Atoi(stated[1])
			}
			return content, &network.LimitError{Wait: time.Duration(seconds) * time.Second, Reason: reason}
		case failure.Exists():
			return content, errors.New(reason)
		case !content.IsObject():
			return content, fmt.Errorf("the reply has no %s", envelope)
		}
		return content, nil
	})
}

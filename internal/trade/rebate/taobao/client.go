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

// readAllPages reads the rows under key from every page of a window. A window with more pages than Taobao serves is read in halves.
func readAllPages(from, to time.Time, fetch func(page) (gjson.Result, error), key string) ([]gjson.Result, error) {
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

	if !to.After(from) {
		return nil, fmt.Errorf("more than %d pages fall in the second %s", maxPages, network.FormatTime(from))
	}
	middle := from.Add((to.Sub(from) / 2).Truncate(time.Second))
	earlier, err := readAllPages(from, middle, fetch, key)
	if err != nil {
		return nil, err
	}
	later, err := readAllPages(middle.Add(time.Second), to, fetch, key)
	if err != nil {
		return nil, err
	}
	return append(earlier, later...), nil
}

// listIn returns the rows of a list. Taobao usually wraps one in an object, under the name of its type.
func listIn(list gjson.Result) []gjson.Result {
	if list.IsObject() {
		list = list.Get("*")
	}
	return list.Array()
}

const (
	codeRateLimited = 7
	defaultBan      = 2 * time.Second // if Taobao's message does not say how long
)

var banSeconds = regexp.MustCompile(`(\d{1,7}) more seconds`)

// call makes a request, and returns the content of the reply's envelope.
func (c *Client) call(ctx context.Context, method, envelope string, form url.Values) (gjson.Result, error) {
	form.Set("method", method)
	form.Set("v", "2.0")
	return c.gateway.Call(ctx, form, func(reply gjson.Result) (gjson.Result, error) {
		if failure := reply.Get("error_response"); failure.Exists() {
			return gjson.Result{}, errorOf(failure)
		}
		content := reply.Get(envelope)
		if !content.IsObject() {
			return gjson.Result{}, fmt.Errorf("the reply has no %s", envelope)
		}
		return content, nil
	})
}

// errorOf turns Taobao's error_response into an error.
func errorOf(failure gjson.Result) error {
	code := failure.Get("code").Int()
	detail := failure.Get("sub_msg").Str
	reason := fmt.Sprintf("code %d, %.80q, %.200q", code, failure.Get("sub_code").Str, cmp.Or(detail, failure.Get("msg").Str))
	if code != codeRateLimited {
		return errors.New(reason)
	}
	ban := defaultBan
	if stated := banSeconds.FindStringSubmatch(detail); stated != nil {
		seconds, _ := strconv.Atoi(stated[1]) // the pattern admits only a few digits
		ban = time.Duration(seconds) * time.Second
	}
	return &network.LimitError{Wait: ban, Reason: reason}
}

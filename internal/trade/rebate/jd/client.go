// Package jd reads orders from JD Union (京东联盟).
package jd

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// Endpoint is JD's own gateway.
const Endpoint = "https://api.jd.com/routerjson"

const (
	pageSize = 200
	maxPages = 500
	envelope = "jd_union_open_order_row_query_responce" //nolint:misspell // this is JD's spelling
)

// Client implements [network.Client].
type Client struct{ gateway *network.Gateway }

// New returns a client.
func New(account network.Account) *Client { return &Client{gateway: network.NewGateway(account)} }

// Network implements [network.Client].
func (*Client) Network() network.Name { return network.JD }

// Window implements [network.Client].
func (*Client) Window() time.Duration { return time.Hour }

// Claims implements [network.Client]. JD reports no claims. It changes the order's row instead.
func (*Client) Claims(context.Context, time.Time, time.Time) ([]network.ClaimRow, error) {
	return nil, nil
}

var queryTypes = map[network.Basis]int{network.ByCreation: 1, network.ByUpdate: 3}

// orderQuery is the argument of the order query. It has an order's number, or else a window.
type orderQuery struct {
	PageIndex int    `json:"pageIndex"`
	PageSize  int    `json:"pageSize"`
	OrderID   uint64 `json:"orderId,omitempty"`
	Type      int    `json:"type,omitempty"`
	StartTime string `json:"startTime,omitempty"`
	EndTime   string `json:"endTime,omitempty"`
}

// Orders implements [network.Client].
func (c *Client) Orders(ctx context.Context, by network.Basis, from, to time.Time) ([]network.OrderRow, error) {
	read := func(from, to time.Time) ([]network.OrderRow, error) {
		return c.readPages(ctx, orderQuery{Type: queryTypes[by], StartTime: network.FormatTime(from), EndTime: network.FormatTime(to)})
	}
	return network.ReadInParts(from, to, read, func(row network.OrderRow) string { return row.RowID })
}

// Order implements [network.OrderFinder].
func (c *Client) Order(ctx context.Context, orderNo string) ([]network.OrderRow, error) {
	id, err := strconv.ParseUint(orderNo, 10, 64)
	if err != nil {
		return nil, &network.Refusal{Outcome: network.BadRequest, Reason: notAnOrderNumber.With(reason.Quoted(orderNo))}
	}
	return c.readPages(ctx, orderQuery{OrderID: id})
}

func (c *Client) readPages(ctx context.Context, query orderQuery) ([]network.OrderRow, error) {
	var rows []network.OrderRow
	query.PageSize = pageSize
	for query.PageIndex = 1; query.PageIndex <= maxPages; query.PageIndex++ {
		argument, err := json.Marshal(query)
		if err != nil {
			return nil, fmt.Errorf("encode the order query: %w", err)
		}
		form := url.Values{"method": {"jd.union.open.order.row.query"}, "v": {"1.0"}, "360buy_param_json": {`{"orderReq":` + string(argument) + "}"}}
		result, err := c.gateway.Call(ctx, form, unwrapReply)
		if err != nil {
			return nil, err
		}
		for _, fields := range result.Get("data").Array() {
			row, err := readOrder(fields)
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
		if !result.Get("hasMore").Bool() {
			return rows, nil
		}
	}
	return nil, &network.Refusal{Outcome: network.ShorterWindow, Reason: network.TooManyPages.With(reason.Text(query.StartTime), reason.Count(maxPages))}
}

// unwrapReply checks the reply's three levels: the gateway, the envelope, and the JSON inside a string in that.
func unwrapReply(reply gjson.Result) (gjson.Result, error) {
	failure := reply.Get("error_response")
	content := reply.Get(envelope)
	result := gjson.Parse(content.Get("queryResult").Str)
	switch {
	case failure.Exists():
		return result, gatewayRefusal(failure)
	case content.Get("code").Exists() && content.Get("code").String() != "0":
		return result, fmt.Errorf("the reply has no result: %w", gatewayRefusal(content))
	case !content.Get("code").Exists() || !gjson.Valid(result.Raw):
		return result, noResult.With(network.Excerpt(reply.Raw, 200)).Err()
	case result.Get("code").Int() != http.StatusOK:
		return result, orderRefusal(result)
	}
	return result, nil
}

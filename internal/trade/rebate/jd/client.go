// Package jd reads orders from JD Union (京东联盟).
package jd

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// Endpoint is JD's own gateway.
const Endpoint = "https://api.jd.com/routerjson"

const (
	pageSize = 200
	maxPages = 5000
	envelope = "jd_union_open_order_row_query_responce" //nolint:misspell // so JD spells it
)

// Client implements [network.Client].
type Client struct{ gateway *network.Gateway }

// New returns a client.
func New(account network.Account) *Client { return &Client{network.NewGateway(account)} }

// Network implements [network.Client].
func (*Client) Network() network.Name { return network.JD }

// Window implements [network.Client].
func (*Client) Window() time.Duration { return time.Hour }

// Claims implements [network.Client]. There are none: JD rewrites the row instead.
func (*Client) Claims(context.Context, time.Time, time.Time) ([]network.ClaimRow, error) {
	return nil, nil
}

var queryTypes = map[network.Basis]int{network.ByCreation: 1, network.ByUpdate: 3}

// Orders implements [network.Client].
func (c *Client) Orders(ctx context.Context, by network.Basis, from, to time.Time) (rows []network.OrderRow, err error) {
	for page := 1; page <= maxPages; page++ {
		query := fmt.Sprintf(`{"orderReq":{"pageIndex":%d,"pageSize":%d,"type":%d,"startTime":%q,"endTime":%q}}`,
			page, pageSize, queryTypes[by], network.Stamp(from), network.Stamp(to))
		result, err := c.gateway.Call(ctx, url.Values{"method": {"jd.union.open.order.row.query"}, "v": {"1.0"}, "360buy_param_json": {query}}, open)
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
	return nil, fmt.Errorf("the hour from %s has more than %d pages", network.Stamp(from), maxPages)
}

// open checks the reply's three levels: the gateway, the envelope, and the JSON inside a string in that.
func open(reply gjson.Result) (gjson.Result, error) {
	failure, content := reply.Get("error_response"), reply.Get(envelope)
	result := gjson.Parse(content.Get("queryResult").Str)
	switch {
	case failure.Exists():
		return result, fmt.Errorf("code %.20q, %.200q", failure.Get("code").String(), cmp.Or(failure.Get("zh_desc").Str, failure.Get("en_desc").Str))
	case content.Get("code").String() != "0" || !gjson.Valid(result.Raw):
		return result, fmt.Errorf("the reply has no result: %.200q", reply.Raw)
	case result.Get("code").Int() != http.StatusOK:
		return result, fmt.Errorf("code %d, %.200q", result.Get("code").Int(), result.Get("message").Str)
	}
	return result, nil
}

// stateOf reads a validCode. None means settled: that is a completed row whose payMonth has come.
func stateOf(code string) network.State {
	switch code {
	case "15":
		return network.Unpaid
	case "16", "24":
		return network.Paid
	case "17":
		return network.Completed
	case "2", "3", "4", "5", "6", "7", "8", "9", "11", "13", "14", "20", "21", "22", "23":
		return network.Void
	default:
		return network.Unknown
	}
}

func readOrder(fields gjson.Result) (network.OrderRow, error) {
	f := network.Fields{Row: fields}
	row := network.OrderRow{
		RowID: f.Text("id"), OrderNo: f.Text("orderId"), Item: f.Text("skuId"), Title: f.Text("skuName"),
		// JD's own cut is already out of the fees.
		Facts:     network.Facts{State: stateOf(f.Text("validCode")), Price: f.Yuan("estimateCosPrice"), Estimate: f.Yuan("estimateFee"), Commission: f.Yuan("actualFee")},
		Tags:      network.PromoterTags{SubUnion: f.Text("subUnionId"), Position: f.Tag("positionId")},
		OrderedAt: f.Time("orderTime", time.DateTime), ModifiedAt: f.Time("modifyTime", time.DateTime),
	}
	if row.State == network.Unknown {
		f.Reject("validCode", "a known code")
	}
	if row.State == network.Completed {
		row.SettledAt = f.Time("payMonth", "20060102")
	}
	return f.Finish(row)
}

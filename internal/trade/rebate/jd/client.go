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

// Orders implements [network.Client].
func (c *Client) Orders(ctx context.Context, by network.Basis, from, to time.Time) (rows []network.OrderRow, err error) {
	for page := 1; page <= maxPages; page++ {
		query := fmt.Sprintf(`{"orderReq":{"pageIndex":%d,"pageSize":%d,"type":%d,"startTime":%q,"endTime":%q}}`,
			page, pageSize, queryTypes[by], network.FormatTime(from), network.FormatTime(to))
		form := url.Values{"method": {"jd.union.open.order.row.query"}, "v": {"1.0"}, "360buy_param_json": {query}}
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
	return nil, fmt.Errorf("the hour from %s has more than %d pages", network.FormatTime(from), maxPages)
}

// unwrapReply checks the reply's three levels: the gateway, the envelope, and the JSON inside a string in that.
func unwrapReply(reply gjson.Result) (gjson.Result, error) {
	failure := reply.Get("error_response")
	content := reply.Get(envelope)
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

// stateOf reads a validCode. No code means "settled": a completed row is settled once its payMonth has come.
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
		// JD has already taken its own fee out of these amounts, so there is no service fee.
		Facts: network.Facts{
			State:      stateOf(f.Text("validCode")),
			Price:      f.Yuan("estimateCosPrice"),
			Estimate:   f.Yuan("estimateFee"),
			Commission: f.Yuan("actualFee"),
		},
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

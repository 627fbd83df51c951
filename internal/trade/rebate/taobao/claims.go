package taobao

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// upheldByStatus says for each known refund_status whether the commission goes back to Taobao.
var upheldByStatus = map[string]bool{"4": false, "11": false, "3": false, "2": true, "12": true, "13": true, "14": true, "15": true}

// Claims implements [network.Client], from the refund report.
func (c *Client) Claims(ctx context.Context, from, to time.Time) ([]network.ClaimRow, error) {
	found, err := readAllPages(from, to, func(p page) (gjson.Result, error) { return c.claimPage(ctx, p) }, "result", "refund_suit_id")
	if err != nil {
		return nil, err
	}
	claims := make([]network.ClaimRow, len(found))
	for i, fields := range found {
		claims[i], err = readClaim(fields)
		if err != nil {
			return nil, err
		}
	}
	return claims, nil
}

// refundQuery is the argument of Taobao's refund report.
type refundQuery struct {
	StartTime     string `json:"start_time"`
	EndTime       string `json:"end_time"`
	QueryType     int    `json:"query_type"`
	MemberType    int    `json:"member_type"`
	JumpType      int    `json:"jump_type"`
	OrderScene    int    `json:"order_scene"`
	PageSize      int    `json:"page_size"`
	PageNo        int    `json:"page_no"`
	PositionIndex string `json:"position_index,omitempty"`
}

func (c *Client) claimPage(ctx context.Context, p page) (gjson.Result, error) {
	query, err := json.Marshal(refundQuery{
		StartTime:     network.FormatTime(p.from),
		EndTime:       network.FormatTime(p.to),
		QueryType:     5, // by the time of the last update
		MemberType:    4, // in any role
		JumpType:      1, // to the next page
		OrderScene:    1, // all orders
		PageSize:      pageSize,
		PageNo:        p.number,
		PositionIndex: p.position,
	})
	if err != nil {
		return gjson.Result{}, fmt.Errorf("encode the refund query: %w", err)
	}
	form := url.Values{"publisher_refund_order_query_option": {string(query)}}
	content, err := c.call(ctx, claimAPI, form)
	if err != nil {
		return gjson.Result{}, err
	}
	data, err := claimAPI.reportData(content)
	if err != nil {
		return gjson.Result{}, fmt.Errorf("the refund report failed: %w", err)
	}
	if !data.IsObject() {
		return gjson.Result{}, noRefundData.With(network.Excerpt(content.Raw, 300)).Err()
	}
	return data, nil
}

func readClaim(fields gjson.Result) (network.ClaimRow, error) {
	f := network.Fields{Row: fields}
	upheld, known := upheldByStatus[f.Text("refund_status")]
	claim := network.ClaimRow{
		ClaimID: f.Text("refund_suit_id"), RowID: f.Text("tb_trade_id"), Upheld: upheld,
		Amount: f.Yuan("tk_commission_fee_refund") + f.Yuan("tk_subsidy_fee_refund"), ModifiedAt: f.Time("modified_time", time.DateTime),
	}
	if claim.ClaimID == "" || claim.RowID == "" {
		return claim, claimWithoutID.With(network.Excerpt(fields.Raw, 200)).Err()
	}
	if !known {
		f.RejectStatus("refund_status")
	}
	if f.Err != nil {
		claim.Unreadable = reason.Of(f.Err)
	}
	return claim, nil
}

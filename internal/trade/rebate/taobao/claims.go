package taobao

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// upheld says of each refund_status whether the commission goes back.
var upheld = map[string]bool{"4": false, "11": false, "3": false, "2": true, "12": true, "13": true, "14": true, "15": true}

// Claims implements [network.Client], from the refund report.
func (c *Client) Claims(ctx context.Context, from, to time.Time) ([]network.ClaimRow, error) {
	found, err := all(from, to, func(p page) (gjson.Result, error) { return c.claimPage(ctx, p) }, "result")
	if err != nil {
		return nil, err
	}
	claims := make([]network.ClaimRow, len(found))
	for i, fields := range found {
		if claims[i], err = readClaim(fields); err != nil {
			return nil, err
		}
	}
	return claims, nil
}

func (c *Client) claimPage(ctx context.Context, p page) (none gjson.Result, err error) {
	const byUpdate, anyRole, nextPage, allOrders = 5, 4, 1, 1
	option, err := json.Marshal(struct {
		StartTime     string `json:"start_time"`
		EndTime       string `json:"end_time"`
		QueryType     int    `json:"query_type"`
		MemberType    int    `json:"member_type"`
		JumpType      int    `json:"jump_type"`
		OrderScene    int    `json:"order_scene"`
		PageSize      int    `json:"page_size"`
		PageNo        int    `json:"page_no"`
		PositionIndex string `json:"position_index,omitempty"`
	}{network.Stamp(p.from), network.Stamp(p.to), byUpdate, anyRole, nextPage, allOrders, pageSize, p.number, p.position})
	if err != nil {
		return none, err
	}
	content, err := c.call(ctx, "taobao.tbk.order.refund.get", "tbk_order_refund_get_response", url.Values{"publisher_refund_order_query_option": {string(option)}})
	if err != nil {
		return none, err
	}
	if wrapped := content.Get("result"); wrapped.IsObject() {
		content = wrapped
	}
	result, business, data := content.Get("result_code").Int(), content.Get("biz_error_code").Int(), content.Get("data")
	if result != 0 && result != 200 || business != 0 || !data.IsObject() {
		return none, fmt.Errorf("the refund report failed: %.300q", content.Raw)
	}
	return data, nil
}

func readClaim(fields gjson.Result) (network.ClaimRow, error) {
	f := network.Fields{Row: fields}
	goesBack, known := upheld[f.Text("refund_status")]
	claim := network.ClaimRow{
		ClaimID: f.Text("refund_suit_id"), RowID: f.Text("tb_trade_id"), Upheld: goesBack,
		Amount: f.Yuan("tk_commission_fee_refund") + f.Yuan("tk_subsidy_fee_refund"), ModifiedAt: f.Time("modified_time", time.DateTime),
	}
	switch {
	case claim.ClaimID == "" || claim.RowID == "":
		return claim, fmt.Errorf("a claim has no id or no sub-order: %.200q", fields.Raw)
	case !known:
		f.Reject("refund_status", "a known status")
	}
	if f.Err != nil {
		claim.Doubt = f.Err.Error()
	}
	return claim, nil
}

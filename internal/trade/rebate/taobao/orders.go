package taobao

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

var (
	queryTypes = map[network.Basis]string{network.ByCreation: "1", network.ByUpdate: "4"}
	states     = map[string]network.State{
		"11": network.Unpaid,
		"12": network.Paid,
		"14": network.Completed,
		"3":  network.Settled,
		"13": network.Void,
	}
)

// Orders implements [network.Client]. A row that several scenes return comes once, with the ids from all of them.
func (c *Client) Orders(ctx context.Context, by network.Basis, from, to time.Time) (rows []network.OrderRow, err error) {
	indexOf := map[string]int{}
	for _, scene := range c.scenes {
		found, err := readAllPages(from, to, func(p page) (gjson.Result, error) { return c.orderPage(ctx, by, scene, p) }, "results", "trade_id")
		if err != nil {
			return nil, err
		}
		for _, fields := range found {
			row, err := readOrder(fields)
			if err != nil {
				return nil, err
			}
			if i, seen := indexOf[row.RowID]; seen {
				row.Tags = row.Tags.Merge(rows[i].Tags)
				rows[i] = row
			} else {
				indexOf[row.RowID] = len(rows)
				rows = append(rows, row)
			}
		}
	}
	return rows, nil
}

func (c *Client) orderPage(ctx context.Context, by network.Basis, scene int, p page) (gjson.Result, error) {
	form := url.Values{
		"start_time":  {network.FormatTime(p.from)},
		"end_time":    {network.FormatTime(p.to)},
		"query_type":  {queryTypes[by]},
		"order_scene": {strconv.Itoa(scene)},
		"page_size":   {strconv.Itoa(pageSize)},
		"page_no":     {strconv.Itoa(p.number)},
	}
	if p.position != "" {
		form.Set("position_index", p.position)
		form.Set("jump_type", "1") // to the next page
	}
	return c.call(ctx, orderAPI, form)
}

func readOrder(fields gjson.Result) (network.OrderRow, error) {
	f := network.Fields{Row: fields}
	row := network.OrderRow{
		RowID: f.Text("trade_id"), OrderNo: f.Text("trade_parent_id"), Item: f.Text("item_id"), Title: f.Text("item_title"),
		Facts: network.Facts{
			State: states[f.Text("tk_status")], Price: f.Yuan("alipay_total_price"),
			Estimate: f.Yuan("pub_share_pre_fee"), Commission: f.Yuan("pub_share_fee"), ServiceFee: f.Yuan("alimama_share_fee"),
		},
		Tags:      network.PromoterTags{Relation: f.Tag("relation_id"), Member: f.Tag("special_id"), AdSlot: f.Tag("adzone_id")},
		OrderedAt: f.Time("tk_create_time", time.DateTime), ModifiedAt: f.Time("modified_time", time.DateTime),
	}
	if row.State == "" {
		f.RejectStatus("tk_status")
	}
	if row.State == network.Settled {
		row.SettledAt = f.Time("tk_earning_time", time.DateTime)
	}
	return f.Finish(row)
}

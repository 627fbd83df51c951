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

const (
	punishReleased  = "1" // a punish_status; 0 is frozen
	maxPenaltyPages = 2000
)

// penaltyQuery is the argument of Taobao's penalty list.
type penaltyQuery struct {
	StartTime string `json:"start_time"`
	Span      int    `json:"span"` // in days
	PageSize  int    `json:"page_size"`
	PageNo    int    `json:"page_no"`
}

// Penalties implements [network.PenaltyLister].
// Taobao states no largest page, so a short page is not taken for the last one.
func (c *Client) Penalties(ctx context.Context, from time.Time) ([]network.PenaltyRow, error) {
	var rows []network.PenaltyRow
	for number := 1; number <= maxPenaltyPages; number++ {
		data, err := c.penaltyPage(ctx, from, number)
		if err != nil {
			return nil, err
		}
		found := listIn(data.Get("results"))
		for _, fields := range found {
			row, err := readPenalty(fields)
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
		total := int(data.Get("total_count").Int())
		if len(found) == 0 || (total > 0 && len(rows) >= total) {
			return rows, nil
		}
	}
	return nil, tooManyPenalties.With(reason.Time(from), reason.Count(maxPenaltyPages)).Err()
}

func (c *Client) penaltyPage(ctx context.Context, from time.Time, number int) (gjson.Result, error) {
	query, err := json.Marshal(penaltyQuery{StartTime: network.FormatTime(from), Span: network.PenaltyDays, PageSize: pageSize, PageNo: number})
	if err != nil {
		return gjson.Result{}, fmt.Errorf("encode the penalty query: %w", err)
	}
	content, err := c.call(ctx, penaltyAPI, url.Values{"af_order_option": {string(query)}})
	if err != nil {
		return gjson.Result{}, err
	}
	data, err := penaltyAPI.reportData(content)
	if err != nil {
		return gjson.Result{}, fmt.Errorf("the penalty list failed: %w", err)
	}
	return data, nil
}

// readPenalty takes a status that Taobao has not documented as frozen, since a release cannot be undone once it is spent.
func readPenalty(fields gjson.Result) (network.PenaltyRow, error) {
	f := network.Fields{Row: fields}
	row := network.PenaltyRow{RowID: f.Tag("tb_trade_id"), Frozen: f.Text("punish_status") != punishReleased, Violation: f.Text("violation_type")}
	if row.RowID == "" {
		return row, penaltyWithoutID.With(network.Excerpt(fields.Raw, 200)).Err()
	}
	return row, nil
}

package union

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

var (
	// The column that each query_type goes by.
	taobaoColumns = map[string]string{"1": "ordered_at", "4": "modified_at"}
	claimColumns  = map[string]string{"5": "modified_at"}

	taobaoStates = map[network.State]int{
		network.Unknown:   99,
		network.Unpaid:    11,
		network.Paid:      12,
		network.Completed: 14,
		network.Settled:   3,
		network.Void:      13,
	}
)

func taobaoError(code int, subCode, message string) object {
	return object{"error_response": object{"code": code, "msg": "Remote service error", "sub_code": subCode, "sub_msg": message}}
}

func (n *Networks) taobao(ctx context.Context, form url.Values) (reply object, err error) {
	ban, err := n.banned(ctx, network.Taobao)
	switch {
	case err != nil:
		return nil, err
	case !authentic(form, "2.0"):
		return taobaoError(25, "", "Invalid signature"), nil
	case ban > 0:
		return taobaoError(7, "accesscontrol.limited-by-app-access-count", fmt.Sprintf("This ban will last for %d more seconds", ban/time.Second+1)), nil
	case form.Get("method") == "taobao.tbk.order.details.get":
		reply, err = n.taobaoOrders(ctx, form)
	case form.Get("method") == "taobao.tbk.order.refund.get":
		reply, err = n.taobaoClaims(ctx, gjson.Parse(form.Get("publisher_refund_order_query_option")))
	default:
		return taobaoError(22, "", "Invalid method"), nil
	}
	if errors.Is(err, errQuery) {
		return taobaoError(15, "isv.invalid-parameter", err.Error()), nil
	}
	return reply, err
}

// taobaoPage reads a page, whose position_index is its offset.
func taobaoPage[T any](
	ctx context.Context, d *db.DB, kind network.Name, column string, field func(string) string,
) (rows []T, data object, err error) {
	const most = 100
	number, _ := strconv.Atoi(cmp.Or(field("page_no"), "1"))
	size, _ := strconv.Atoi(cmp.Or(field("page_size"), "20"))
	offset, _ := strconv.Atoi(strings.TrimPrefix(field("position_index"), "at_"))
	outOfRange := min(number, size) < 1 || max(number, size) > most || offset < 0
	continues := offset > 0 && field("jump_type") == "1"
	if outOfRange || (number > 1 && !continues) {
		return nil, nil, fmt.Errorf("%w: page_no and page_size go from 1 to %d, and later pages need position_index and jump_type", errQuery, most)
	}
	rows, more, err := find[T](ctx, d, kind, query{column, field("start_time"), field("end_time"), TaobaoWindow, offset, size})
	return rows, object{"has_next": more, "page_no": number, "page_size": size, "position_index": fmt.Sprint("at_", offset+len(rows))}, err
}

// taobaoOrders gives a relation id only in scene 2, and a member id only in scene 3.
func (n *Networks) taobaoOrders(ctx context.Context, form url.Values) (object, error) {
	rows, data, err := taobaoPage[network.OrderRow](ctx, n.db, network.Taobao, taobaoColumns[form.Get("query_type")], form.Get)
	if err != nil {
		return nil, err
	}
	var list []object
	for _, row := range rows {
		fields := taobaoOrder(row)
		switch scene := cmp.Or(form.Get("order_scene"), "1"); {
		case scene == "2" && row.Tags.Relation != "":
			fields["relation_id"] = id(row.Tags.Relation)
		case scene == "3" && row.Tags.Member != "":
			fields["special_id"] = id(row.Tags.Member)
		case scene != "1":
			continue
		}
		list = append(list, fields)
	}
	results := object{}
	if len(list) > 0 {
		results["publisher_order_dto"] = list
	}
	data["results"] = results
	return object{"tbk_order_details_get_response": object{"data": data}}, nil
}

func taobaoOrder(row network.OrderRow) object {
	earned := "--"
	if !row.SettledAt.IsZero() {
		earned = stamp(row.SettledAt)
	}
	return object{
		"trade_id":           row.RowID,
		"trade_parent_id":    row.OrderNo,
		"item_id":            row.Item,
		"item_title":         row.Title,
		"tk_status":          taobaoStates[row.State],
		"alipay_total_price": row.Price.Yuan(),
		"pub_share_pre_fee":  row.Estimate.Yuan(),
		"pub_share_fee":      row.Commission.Yuan(),
		"alimama_share_fee":  row.ServiceFee.Yuan(),
		"adzone_id":          id(row.Tags.AdSlot),
		"tk_create_time":     stamp(row.OrderedAt),
		"tk_earning_time":    earned,
		"modified_time":      stamp(row.ModifiedAt),
	}
}

func (n *Networks) taobaoClaims(ctx context.Context, option gjson.Result) (object, error) {
	field := func(name string) string { return option.Get(name).String() }
	claims, data, err := taobaoPage[network.ClaimRow](ctx, n.db, claimsNetwork, claimColumns[field("query_type")], field)
	if err != nil {
		return nil, err
	}
	list := []object{}
	for _, claim := range claims {
		const opened, upheld = 4, 2
		status := opened
		if claim.Upheld {
			status = upheld
		}
		list = append(list, object{
			"refund_suit_id": claim.ClaimID, "tb_trade_id": claim.RowID, "refund_status": status,
			"tk_commission_fee_refund": claim.Amount.Yuan(), "tk_subsidy_fee_refund": "0.00", "modified_time": stamp(claim.ModifiedAt),
		})
	}
	data["result"] = list
	return object{"tbk_order_refund_get_response": object{"result_code": 200, "biz_error_code": 0, "data": data}}, nil
}

package union

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

var (
	jdColumns = map[int64]string{1: "ordered_at", 3: "modified_at"}
	jdCodes   = map[network.State]int{
		network.Unknown:   -1,
		network.Unpaid:    15,
		network.Paid:      16,
		network.Completed: 17,
		network.Settled:   17,
		network.Void:      3,
	}
)

func jdError(code, message string) object {
	return object{"error_response": object{"code": code, "en_desc": message}}
}

func (n *Networks) jd(ctx context.Context, form url.Values) (object, error) {
	ban, err := n.banned(ctx, network.JD)
	switch {
	case err != nil:
		return nil, err
	case !authentic(form, "1.0"):
		return jdError("12", "Invalid signature"), nil
	case ban > 0:
		return jdError("2", "Call limited"), nil
	case form.Get("method") != "jd.union.open.order.row.query":
		return jdError("15", "Unknown method"), nil
	}
	result, err := n.jdOrders(ctx, gjson.Get(form.Get("360buy_param_json"), "orderReq"))
	if errors.Is(err, errQuery) {
		result = object{"code": http.StatusBadRequest, "message": err.Error()}
	} else if err != nil {
		return nil, err
	}
	text, err := json.Marshal(result)
	return object{"jd_union_open_order_row_query_responce": object{"code": "0", "queryResult": string(text)}}, err //nolint:misspell // so JD spells it
}

func (n *Networks) jdOrders(ctx context.Context, request gjson.Result) (object, error) {
	const largest = 200
	page, size := int(request.Get("pageIndex").Int()), int(request.Get("pageSize").Int())
	if page < 1 || size < 1 || size > largest {
		return nil, fmt.Errorf("%w: pageIndex counts from 1, and pageSize goes up to %d", errQuery, largest)
	}
	rows, more, err := find[network.OrderRow](ctx, n.db, network.JD,
		query{jdColumns[request.Get("type").Int()], request.Get("startTime").Str, request.Get("endTime").Str, time.Hour, (page - 1) * size, size})
	result := object{"code": http.StatusOK, "message": "success", "hasMore": more}
	var data []object
	for _, row := range rows {
		data = append(data, jdOrder(row))
	}
	if len(data) > 0 {
		result["data"] = data
	}
	return result, err
}

func jdOrder(row network.OrderRow) object {
	payMonth := "0"
	if !row.SettledAt.IsZero() {
		payMonth = row.SettledAt.In(clock.Beijing).Format("20060102")
	}
	return object{
		"id":               row.RowID,
		"orderId":          id(row.OrderNo),
		"skuId":            id(row.Item),
		"skuName":          row.Title,
		"validCode":        jdCodes[row.State],
		"payMonth":         json.Number(payMonth),
		"estimateCosPrice": json.Number(row.Price.Yuan()),
		"estimateFee":      json.Number(row.Estimate.Yuan()),
		"actualFee":        json.Number(row.Commission.Yuan()),
		"subUnionId":       row.Tags.SubUnion,
		"positionId":       id(row.Tags.Position),
		"orderTime":        stamp(row.OrderedAt),
		"modifyTime":       stamp(row.ModifiedAt),
	}
}

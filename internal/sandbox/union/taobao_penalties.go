package union

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// PenaltyStatus is how a row stands in Taobao's penalty list.
type PenaltyStatus string

// The statuses of a penalty. Taobao does not say how long it lists one.
const (
	Frozen   PenaltyStatus = "frozen"
	Released PenaltyStatus = "released"
	Unlisted PenaltyStatus = "unlisted"
)

var punishStatuses = map[PenaltyStatus]string{Frozen: "0", Released: "1"}

// AffiliatePenalty (处罚) is an entry in Taobao's penalty list.
type AffiliatePenalty struct {
	RowID     string        `json:"row_id" minLength:"1" maxLength:"64" doc:"Of a row that Taobao has."`
	Status    PenaltyStatus `json:"status" enum:"frozen,released,unlisted"`
	Violation string        `json:"violation,omitempty" maxLength:"64" doc:"The default is 店铺淘宝客."`
}

type penalty struct {
	AffiliatePenalty
	OrderedAt time.Time `json:"ordered_at"`
}

func putPenalty(ctx context.Context, tx *db.Tx, p AffiliatePenalty, visible time.Time) error {
	if p.Status == Unlisted {
		_, err := tx.Exec(ctx, `DELETE FROM sandbox_union_rows WHERE network = $1 AND row_id = $2`, penaltiesNetwork, p.RowID)
		if err != nil {
			return fmt.Errorf("remove the penalty on %s: %w", p.RowID, err)
		}
		return nil
	}
	row, err := findOrder(ctx, tx, network.Taobao, p.RowID)
	if err != nil {
		return err
	}
	if row.RowID == "" {
		return fault.BadField("penalties", unknownRow.With(reason.Quoted(p.RowID)))
	}
	return put(ctx, tx, stored[penalty]{
		Network:   penaltiesNetwork,
		RowID:     p.RowID,
		OrderedAt: row.OrderedAt.Truncate(time.Second),
		VisibleAt: visible,
		Content:   penalty{AffiliatePenalty: p, OrderedAt: row.OrderedAt},
	})
}

// taobaoPenalties selects by the time of ordering. Taobao states no largest page, so this one is cut short without an error.
func (n *Networks) taobaoPenalties(ctx context.Context, option gjson.Result, rules books.AffiliateRules) (object, error) {
	const longestSpan, largestPage = 30, 50
	span := int(option.Get("span").Int())
	number := int(option.Get("page_no").Int())
	size := min(int(option.Get("page_size").Int()), largestPage)
	start, err := time.ParseInLocation(time.DateTime, option.Get("start_time").Str, clock.Beijing)
	if err != nil {
		return nil, invalidParameter("start_time is not a time")
	}
	if min(span, number, size) < 1 || span > longestSpan {
		return nil, invalidParameter("span goes from 1 to 30 days, and page_no and page_size count from 1")
	}
	if rules.TaobaoRecentPenalties && n.db.Clock().Now().Sub(start) > history {
		return nil, invalidParameter("start_time is more than 90 days ago")
	}

	w := window{kind: penaltiesNetwork, column: "ordered_at", from: start, to: start.AddDate(0, 0, span)}
	total, err := w.count(ctx, n.db)
	if err != nil {
		return nil, err
	}
	penalties, _, err := find[penalty](ctx, n.db, w, (number-1)*size, size)
	if err != nil {
		return nil, err
	}
	var list []object
	for _, p := range penalties {
		list = append(list, object{
			"tb_trade_id":          id(p.RowID),
			"punish_status":        punishStatuses[p.Status],
			"violation_type":       cmp.Or(p.Violation, "店铺淘宝客"),
			"tk_trade_create_time": stamp(p.OrderedAt),
		})
	}
	data := object{"page_no": number, "page_size": size, "total_count": total, "results": wrapList("result", list)}
	return object{"tbk_dg_punish_order_get_response": object{"result": object{"result_code": 200, "result_msg": "ok", "data": data}}}, nil
}

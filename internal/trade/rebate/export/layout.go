package export

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// layout gives the titles that a network's exports have had for each column, the likeliest first.
type layout struct {
	console string
	marks   []string // titles that only this network uses

	orderNo, rowID, item, title, state           []string
	price, estimate, commission, serviceFee      []string
	orderedAt, settledAt                         []string
	subUnion, relation, member, position, adSlot []string
}

var layouts = map[network.Name]layout{
	network.Taobao: {
		console: "Taobao Union", marks: []string{"效果预估", "付款预估收入"},
		orderNo: []string{"淘宝订单编号", "订单编号"}, rowID: []string{"淘宝子订单号", "子订单号"},
		item: []string{"商品ID"}, title: []string{"商品标题", "商品信息"}, state: []string{"订单状态"},
		price: []string{"付款金额"}, estimate: []string{"付款预估收入", "效果预估"}, commission: []string{"结算预估收入", "预估收入"},
		serviceFee: []string{"平台技术服务费", "技术服务费"},
		orderedAt:  []string{"创建时间"}, settledAt: []string{"结算时间"},
		relation: []string{"渠道关系ID"}, member: []string{"会员运营ID"}, adSlot: []string{"推广位ID", "广告位ID"},
	},
	network.JD: {
		console: "JD Union", marks: []string{"预估佣金"},
		orderNo: []string{"订单号"},
		item:    []string{"商品ID", "商品编号", "SKU"}, title: []string{"商品名称"}, state: []string{"订单状态"},
		price: []string{"预估金额", "预估计佣金额"}, estimate: []string{"预估佣金"}, commission: []string{"实际佣金"},
		orderedAt: []string{"下单时间"}, settledAt: []string{"结算时间"},
		subUnion: []string{"子联盟ID", "subUnionId"}, position: []string{"推广位ID"},
	},
}

var states = map[string]network.State{
	"待付款": network.Unpaid, "未付款": network.Unpaid, "订单创建": network.Unpaid,
	"订单付款": network.Paid, "已付款": network.Paid, "已付定金": network.Paid,
	"订单成功": network.Completed, "已收货": network.Completed, "已完成": network.Completed,
	"订单结算": network.Settled, "已结算": network.Settled,
	"订单失效": network.Void, "已失效": network.Void,
}

// stateOf reads a status, or returns "". JD writes its reason after 无效.
func stateOf(text string) network.State {
	if text = tabular.Fold(text); strings.HasPrefix(text, "无效") {
		return network.Void
	}
	return states[text]
}

// columns are a layout's, found in one table.
type columns struct {
	orderNo, rowID, item, title, state           tabular.Column
	price, estimate, commission, serviceFee      tabular.Column
	orderedAt, settledAt                         tabular.Column
	subUnion, relation, member, position, adSlot tabular.Column
}

func (l layout) find(t *tabular.Table) columns {
	return columns{
		t.Require(l.orderNo...), t.Column(l.rowID...), t.Require(l.item...), t.Column(l.title...), t.Require(l.state...),
		t.Column(l.price...), t.Require(l.estimate...), t.Require(l.commission...), t.Column(l.serviceFee...),
		t.Column(l.orderedAt...), t.Require(l.settledAt...),
		t.Column(l.subUnion...), t.Column(l.relation...), t.Column(l.member...), t.Column(l.position...), t.Column(l.adSlot...),
	}
}

func (c columns) read(r *tabular.Row) network.OrderRow {
	r.CheckShape()
	tag := func(column tabular.Column) string { return network.Tag(id(r, column)) }
	row := network.OrderRow{
		OrderNo: id(r, c.orderNo), RowID: id(r, c.rowID), Item: id(r, c.item), Title: storable(r.Text(c.title)),
		Facts: network.Facts{
			State: stateOf(r.Text(c.state)), Price: amount(r, c.price), Estimate: amount(r, c.estimate),
			Commission: amount(r, c.commission), ServiceFee: amount(r, c.serviceFee), SettledAt: r.OptionalTime(c.settledAt),
		},
		Tags:      network.PromoterTags{SubUnion: tag(c.subUnion), Relation: tag(c.relation), Member: tag(c.member), Position: tag(c.position), AdSlot: tag(c.adSlot)},
		OrderedAt: r.OptionalTime(c.orderedAt),
	}
	switch {
	case row.OrderNo == "":
		r.Reject(c.orderNo, "is not an order number")
	case row.State == "":
		r.Reject(c.state, "is not a known status")
	case row.State != network.Settled:
		row.SettledAt = time.Time{}
	case row.SettledAt.IsZero():
		r.Fail("the row is settled, but has no %s", c.settledAt.Title)
	case r.Blank(c.commission):
		r.Fail("the row is settled, but has no %s", c.commission.Title)
	}
	return row
}

// id reads an identifier, which some programs save as 123.0. One with thousands marks would pass for another order.
func id(r *tabular.Row, column tabular.Column) string {
	text := width.Fold.String(r.ID(column))
	if whole, fraction, found := strings.Cut(text, "."); found && strings.Trim(fraction, "0") == "" && len(fraction) < 3 {
		text = whole
	}
	if strings.ContainsFunc(text, func(c rune) bool {
		return unicode.IsControl(c) || unicode.IsSpace(c) || strings.ContainsRune(",.'’", c)
	}) {
		r.Reject(column, "has been formatted as a number: use the original export, or format this column as text (文本)")
	}
	return text
}

func amount(r *tabular.Row, column tabular.Column) money.Fen {
	if r.Blank(column) {
		return 0
	}
	fen := r.Amount(column)
	if fen < 0 || fen > network.MaxAmount {
		r.Reject(column, "must be from 0 to %s", network.MaxAmount.Yuan())
	}
	return fen
}

func storable(text string) string {
	const longest = 512
	return fmt.Sprintf("%.*s", longest, strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), ""))
}

package export

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// layout gives the titles that a network's exports have had for each column. The most likely title comes first.
type layout struct {
	console   reason.Reason // the name that error messages use
	ownTitles []string      // titles that only this network uses

	orderNo, rowID, item, title, state           []string
	price, estimate, commission, serviceFee      []string
	orderedAt, settledAt                         []string
	subUnion, relation, member, position, adSlot []string
}

var layouts = map[network.Name]layout{
	network.Taobao: {
		console:    taobaoUnion.With(),
		ownTitles:  []string{"效果预估", "付款预估收入"},
		orderNo:    []string{"淘宝订单编号", "订单编号"},
		rowID:      []string{"淘宝子订单号", "子订单号"},
		item:       []string{"商品ID"},
		title:      []string{"商品标题", "商品信息"},
		state:      []string{"订单状态"},
		price:      []string{"付款金额"},
		estimate:   []string{"付款预估收入", "效果预估"},
		commission: []string{"结算预估收入", "预估收入"},
		serviceFee: []string{"平台技术服务费", "技术服务费"},
		orderedAt:  []string{"创建时间"},
		settledAt:  []string{"结算时间"},
		relation:   []string{"渠道关系ID"},
		member:     []string{"会员运营ID"},
		adSlot:     []string{"推广位ID", "广告位ID"},
	},
	network.JD: {
		console:    jdUnion.With(),
		ownTitles:  []string{"预估佣金"},
		orderNo:    []string{"订单号"},
		item:       []string{"商品ID", "商品编号", "SKU"},
		title:      []string{"商品名称"},
		state:      []string{"订单状态"},
		price:      []string{"预估金额", "预估计佣金额"},
		estimate:   []string{"预估佣金"},
		commission: []string{"实际佣金"},
		orderedAt:  []string{"下单时间"},
		settledAt:  []string{"结算时间"},
		subUnion:   []string{"子联盟ID", "subUnionId"},
		position:   []string{"推广位ID"},
	},
}

var states = map[string]network.State{
	"待付款": network.Unpaid, "未付款": network.Unpaid, "订单创建": network.Unpaid,
	"订单付款": network.Paid, "已付款": network.Paid, "已付定金": network.Paid,
	"订单成功": network.Completed, "已收货": network.Completed, "已完成": network.Completed,
	"订单结算": network.Settled, "已结算": network.Settled,
	"订单失效": network.Void, "已失效": network.Void,
	cardTopUp: network.Settled,
}

// cardTopUp is JD's status for a top-up of its supermarket card, which may or may not be settled.
const cardTopUp = "超市卡充值订单"

// stateOf reads a status, or returns "". JD writes its reason after 无效 or 违规.
func stateOf(text string) network.State {
	text = tabular.Fold(text)
	if strings.HasPrefix(text, "无效") || strings.HasPrefix(text, "违规") {
		return network.Void
	}
	return states[text]
}

// columns say where a layout's columns are in one table.
type columns struct {
	orderNo, rowID, item, title, state           tabular.Column
	price, estimate, commission, serviceFee      tabular.Column
	orderedAt, settledAt                         tabular.Column
	subUnion, relation, member, position, adSlot tabular.Column
}

func (l layout) find(t *tabular.Table) columns {
	return columns{
		orderNo:    t.Require(l.orderNo...),
		rowID:      t.Column(l.rowID...),
		item:       t.Require(l.item...),
		title:      t.Column(l.title...),
		state:      t.Require(l.state...),
		price:      t.Column(l.price...),
		estimate:   t.Require(l.estimate...),
		commission: t.Require(l.commission...),
		serviceFee: t.Column(l.serviceFee...),
		orderedAt:  t.Column(l.orderedAt...),
		settledAt:  t.Require(l.settledAt...),
		subUnion:   t.Column(l.subUnion...),
		relation:   t.Column(l.relation...),
		member:     t.Column(l.member...),
		position:   t.Column(l.position...),
		adSlot:     t.Column(l.adSlot...),
	}
}

// read converts one row. It records what is wrong with the row in r.
func (c columns) read(r *tabular.Row) network.OrderRow {
	r.CheckShape()
	tag := func(column tabular.Column) string { return network.NormalizeTag(readID(r, column)) }
	row := network.OrderRow{
		OrderNo: readID(r, c.orderNo), RowID: readID(r, c.rowID), Item: readID(r, c.item), Title: readTitle(r, c.title),
		Facts: network.Facts{
			State: stateOf(r.Text(c.state)), Price: readAmount(r, c.price), Estimate: readAmount(r, c.estimate),
			Commission: readAmount(r, c.commission), ServiceFee: readAmount(r, c.serviceFee), SettledAt: r.OptionalTime(c.settledAt),
		},
		Tags: network.PromoterTags{
			SubUnion: tag(c.subUnion),
			Relation: tag(c.relation),
			Member:   tag(c.member),
			Position: tag(c.position),
			AdSlot:   tag(c.adSlot),
		},
		OrderedAt: r.OptionalTime(c.orderedAt),
	}
	if tabular.Fold(r.Text(c.state)) == cardTopUp {
		row.Facts = row.AsCardTopUp()
	}
	switch {
	case row.OrderNo == "":
		r.Reject(c.orderNo, notOrderNumber.With())
	case row.State == "":
		r.Reject(c.state, unknownStatus.With())
	case row.State != network.Settled:
		row.SettledAt = time.Time{}
	case row.SettledAt.IsZero():
		r.Fail(settledWithout.With(tabular.Shown(c.settledAt.Title)))
	case r.Blank(c.commission):
		r.Fail(settledWithout.With(tabular.Shown(c.commission.Title)))
	}
	return row
}

// readID reads an identifier. Some programs save 123 as 123.0, which is accepted.
// An id with thousands separators is rejected, because it would pass for another order.
func readID(r *tabular.Row, column tabular.Column) string {
	text := width.Fold.String(r.ID(column))
	whole, fraction, _ := strings.Cut(text, ".")
	if fraction == "" || fraction == "0" || fraction == "00" {
		text = whole
	}
	if strings.ContainsFunc(text, isNumberFormatting) {
		r.Reject(column, formattedAsNumber.With())
	}
	return text
}

func isNumberFormatting(c rune) bool {
	return unicode.IsControl(c) || unicode.IsSpace(c) || strings.ContainsRune(",.'’", c)
}

func readAmount(r *tabular.Row, column tabular.Column) money.Fen {
	if r.Blank(column) {
		return 0
	}
	fen := r.Amount(column)
	if fen < 0 || fen > network.MaxAmount {
		r.Reject(column, amountOutOfRange.With(reason.Text(network.MaxAmount.Yuan())))
	}
	return fen
}

// readTitle reads an item's title, and cuts it to the length that a push may have.
func readTitle(r *tabular.Row, column tabular.Column) string {
	const maxCharacters = 512
	return fmt.Sprintf("%.*s", maxCharacters, network.Storable(r.Text(column)))
}

package importer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// orderRow is a paid order. Its parts are as they were before any refund.
type orderRow struct {
	Imported   bool `json:"imported"` // tells its key from a caller's
	collection      // empty if a wallet paid

	Supplier         string     `json:"supplier"`
	Helper           string     `json:"helper"`
	Buyer            string     `json:"buyer"`
	Category         string     `json:"category"`
	Total            money.Fen  `json:"total"`
	SupplierAmount   money.Fen  `json:"supplier_amount"`
	HelperAmount     money.Fen  `json:"helper_amount"`
	Refunded         money.Fen  `json:"refunded"`
	SupplierRefunded money.Fen  `json:"supplier_refunded"`
	HelperRefunded   money.Fen  `json:"helper_refunded"`
	Fee              *money.Fen `json:"channel_fee"`
	Settled          bool       `json:"settled"`
	PaidAt           time.Time  `json:"paid_at"`
	CompletedAt      time.Time  `json:"completed_at"`
	Account          string     `json:"account"` // the wallet that paid

	reference  string
	wallet     walletName
	merchant   payment.MerchantAccount
	supplierID int64
}

func (o *orderRow) shardKey() int64 { return o.supplierID }

func (o *orderRow) parts() split.Parts {
	return divided(o.Total, o.SupplierAmount, o.HelperAmount)
}

func (o *orderRow) refunded() split.Parts {
	return divided(o.Refunded, o.SupplierRefunded, o.HelperRefunded)
}

func divided(whole, supplier, helper money.Fen) split.Parts {
	return split.Parts{Supplier: supplier, Helper: helper, Platform: whole - supplier - helper}
}

type orders struct {
	*job

	collections *collections
}

var orderLayout = layout{identity: "reference", batch: 200, fields: []field{
	required("reference", "order_no", "order_id", "订单号", "订单编号"),
	required("supplier", "供货团长", "大团长"),
	required("helper", "帮卖团长"),
	required("buyer", "买家", "user_id", "用户ID", "用户"),
	required("total", "amount", "实付金额", "订单金额"),
	required("supplier_amount", "供货金额", "供货团长收入"),
	required("helper_amount", "帮卖佣金"),
	refundedColumn,
	required("settled", "已结算", "是否结算", "结算状态"),
	paidAtColumn,
	required("merchant_account", merchantTitles...),
	optional("out_trade_no", numberTitles...),
	optional("channel_number", channelTitles...),
	subMerchantColumn,
	methodColumn,
	optional("channel_fee", "手续费"),
	optional("completed_at", "完成时间", "确认收货时间"),
	optional("supplier_refunded", "供货团长承担退款"),
	optional("helper_refunded", "帮卖团长承担退款"),
	optional("category", "品类"),
	optional("type", "account_type", "账户类型"),
	accountColumn,
}}

var (
	settlement = wordsFor(meaning[bool]{true, "yes y true 1 settled 是 已结算"}, meaning[bool]{false, "no n false 0 unsettled 否 未结算 待结算"})
	fromWallet = wordsFor(meaning[bool]{true, "wallet 钱包 余额 余额支付"})
)

func (orders) Layout() layout { return orderLayout }

func (k orders) Read(c *cells) orderRow {
	c.need("reference", "supplier", "buyer", "supplier_amount", "settled")
	now := k.DB.Clock().Now()
	o := orderRow{
		Imported: true, reference: c.id("reference", idempotency.MaxReference), Supplier: c.id("supplier", idempotency.MaxReference),
		Helper: c.id("helper", idempotency.MaxReference), Buyer: c.id("buyer", rule.MaxID), Category: c.text("category", 32),
		Settled: settlement.read(c, "settled", false), PaidAt: c.paidAt(now), CompletedAt: c.past("completed_at", now),
	}
	switch {
	case o.Helper == o.Supplier:
		c.reject("helper", "is also the supplier")
	case !o.CompletedAt.IsZero() && o.CompletedAt.Before(o.PaidAt):
		c.reject("completed_at", "is before the order was paid")
	}
	o.readParts(c)
	o.readRefund(c)
	k.readFunding(c, &o)
	return o
}

func (o *orderRow) readParts(c *cells) {
	o.Total, o.SupplierAmount, o.HelperAmount = c.positive("total", c.amount("total")), c.amount("supplier_amount"), c.amount("helper_amount")
	switch {
	case o.parts().Platform < 0:
		c.reject("total", "is less than the supplier and the helper get")
	case o.Helper == "" && o.HelperAmount > 0:
		c.reject("helper_amount", "has no helper to go to")
	}
}

// readRefund divides earlier refunds pro rata, unless the row says who bore them.
func (o *orderRow) readRefund(c *cells) {
	o.Refunded, o.SupplierRefunded, o.HelperRefunded = c.amount("refunded"), c.amount("supplier_refunded"), c.amount("helper_refunded")
	if o.Refunded >= o.Total {
		c.reject("refunded", "leaves nothing of the order: leave it out")
	}
	if c.Err() != nil {
		return
	}
	if !c.given("supplier_refunded") && !c.given("helper_refunded") {
		shares := split.DivideRefund(o.Refunded, o.parts())
		o.SupplierRefunded, o.HelperRefunded = shares.Supplier, shares.Helper
	}
	switch left := o.parts().Minus(o.refunded()); {
	case left.Supplier < 0:
		c.reject("supplier_refunded", "is more than the supplier's part")
	case left.Helper < 0:
		c.reject("helper_refunded", "is more than the helper's part")
	case o.refunded().Platform < 0:
		c.reject("refunded", "is less than the supplier and the helper bore")
	case left.Platform < 0:
		c.reject("refunded", "leaves the platform to bear more than its part")
	}
}

func (k orders) readFunding(c *cells, o *orderRow) {
	name := c.Text(c.at("merchant_account"))
	if _, configured := k.merchant(name); !configured && fromWallet.meanings[tabular.Fold(name)] {
		if o.wallet = c.moneyWallet("buyer"); c.given("channel_number") {
			c.reject("channel_number", "is given for an order that a wallet paid")
		}
		return
	}
	if o.collection, o.merchant = k.collections.read(c); o.merchant.Channel == channel.Alipay {
		c.need("method") // which decides whether a refund takes shares back by itself
	}
	if c.given("channel_fee") {
		if o.Fee = new(c.amount("channel_fee")); *o.Fee > o.Total {
			c.reject("channel_fee", "is more than was paid")
		}
	}
}

func (orders) Count(o orderRow, add func(string, ledger.Unit, money.Fen)) {
	via := cmp.Or(o.MerchantAccount, "wallet")
	if add(via+" paid", ledger.Yuan, o.Total); o.Refunded > 0 {
		add(via+" refunded", ledger.Yuan, o.Refunded)
	}
	if left := o.parts().Minus(o.refunded()); !o.Settled {
		if add("unpaid to suppliers", ledger.Yuan, left.Supplier); o.Helper != "" {
			add("unpaid to helpers", ledger.Yuan, left.Helper)
		}
	}
}

func (k orders) Resolve(ctx context.Context, rows []*row[orderRow]) error {
	accounts, err := walletsOf(ctx, k.job, rows, func(o orderRow) walletName { return o.wallet })
	for i := 0; i < len(rows) && err == nil; i++ {
		r, o := rows[i], &rows[i].record
		err = cmp.Or(k.findLeader(ctx, &r.place, "supplier", o.Supplier), k.findLeader(ctx, &r.place, "helper", o.Helper))
		if r.number, o.supplierID = k.number(idempotency.Orders, o.reference), k.leaders[o.Supplier].ID; o.Number == "" {
			o.Account = accounts.existing(&r.place, "buyer", o.wallet).Number
		}
	}
	return err
}

func (k orders) Admit(ctx context.Context, rows []*row[orderRow]) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *row[orderRow]) bool { return r.record.Number == "" })
	if err := admitNumbers(ctx, k.job, rows, func(r *row[orderRow]) string { return r.record.Number }); err != nil {
		return err
	}
	references := each(rows, func(r *row[orderRow]) string { return k.number(idempotency.Payments, r.record.Number) })
	taken, err := idempotency.Recall(ctx, k.DB, references)
	for i, r := range rows {
		o := r.record
		collector, collects := k.leaders[o.Supplier].Collector(o.MerchantAccount)
		switch {
		case taken.Has(references[i]):
			r.reject("out_trade_no", "%q is already the reference of another payment here", o.Number)
		// What is not shared stays with whoever collected, and would be booked as paid to the supplier.
		case !o.Settled && (!collects || collector.SubMerchant != o.SubMerchant):
			r.reject("merchant_account", "%q is not among those that the supplier %q collects through", strings.TrimSuffix(o.MerchantAccount+":"+o.SubMerchant, ":"), o.Supplier)
		}
	}
	return err
}

func (k orders) Write(ctx context.Context, tx *db.Tx, rows []*row[orderRow], ids []int64) error {
	imported := make([]order.ImportedOrder, len(rows))
	for i, r := range rows {
		o := &r.record
		imported[i] = order.ImportedOrder{Buyer: o.Buyer, Category: o.Category, Merchant: o.merchant, ImportedPayout: order.ImportedPayout{
			Promise: order.Promise{
				Order: order.Key{LeaderID: o.supplierID, ID: ids[i]}, Number: r.number, Reference: o.reference,
				Supplier: k.leaders[o.Supplier], Helper: k.leaders[o.Helper], Parts: o.parts(),
			},
			Funding: o.funding(), Refunded: o.refunded(), Settled: o.Settled, CompletedAt: o.CompletedAt,
		}}
	}
	return k.Orders.Import(ctx, tx, k.caller, imported)
}

func (o *orderRow) funding() order.Funding {
	if o.Number == "" {
		return order.Funding{Account: o.Account, PaidAt: o.PaidAt}
	}
	return order.Funding{
		Payment: o.Number, Channel: o.merchant.Channel, MerchantAccount: o.MerchantAccount, SubMerchant: o.SubMerchant, ChannelNumber: o.ChannelNumber,
		Method: cmp.Or(o.Method, channel.QR), Fee: *cmp.Or(o.Fee, new(o.merchant.RateBP.Of(o.Total, money.HalfUp))), PaidAt: o.PaidAt,
	}
}

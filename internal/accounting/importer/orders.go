package importer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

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

// orderRow is a paid order (订单). Its parts are as they were before any refund.
type orderRow struct {
	Imported       bool `json:"imported"` // always true, so that its fingerprint differs from that of any API request
	channelPayment      // empty if a wallet paid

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

// paidFromWallet reports whether a wallet paid the order, and not a channel.
func (o *orderRow) paidFromWallet() bool { return o.Number == "" }

// orders is the handler for a file of orders.
type orders struct {
	*job

	channelPayments *channelPaymentReader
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
	settledWords = wordsFor(
		meaning[bool]{true, "yes y true 1 settled 是 已结算"},
		meaning[bool]{false, "no n false 0 unsettled 否 未结算 待结算"},
	)
	walletWords = wordsFor(meaning[bool]{true, "wallet 钱包 余额 余额支付"})
)

func (orders) Layout() layout { return orderLayout }

func (k orders) Read(c *cells) orderRow {
	c.require("reference", "supplier", "buyer", "supplier_amount", "settled")
	now := k.DB.Clock().Now()
	o := orderRow{
		Imported:    true,
		reference:   c.id("reference", idempotency.MaxReference),
		Supplier:    c.id("supplier", idempotency.MaxReference),
		Helper:      c.id("helper", idempotency.MaxReference),
		Buyer:       c.id("buyer", rule.MaxOwnerID),
		Category:    c.text("category", 32),
		Settled:     settledWords.read(c, "settled", false),
		PaidAt:      c.paidAt(now),
		CompletedAt: c.pastTime("completed_at", now),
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

// readFunding reads how the order was paid: from a wallet, or through a channel.
func (k orders) readFunding(c *cells, o *orderRow) {
	name := c.Text(c.column("merchant_account"))
	_, isMerchant := k.merchant(name) // a merchant account may be called "wallet"
	if !isMerchant && walletWords.meanings[tabular.Fold(name)] {
		o.wallet = c.moneyWallet("buyer")
		if c.given("channel_number") {
			c.reject("channel_number", "is given for an order that a wallet paid")
		}
		return
	}
	o.channelPayment, o.merchant = k.channelPayments.read(c)
	if o.merchant.Channel == channel.Alipay {
		c.require("method") // the method decides whether Alipay takes shares back by itself on a refund
	}
	if c.given("channel_fee") {
		fee := c.amount("channel_fee")
		if fee > o.Total {
			c.reject("channel_fee", "is more than was paid")
		}
		o.Fee = &fee
	}
}

func (orders) Count(o orderRow, add addToTotal) {
	via := cmp.Or(o.MerchantAccount, "wallet")
	add(via+" paid", ledger.Yuan, o.Total)
	if o.Refunded > 0 {
		add(via+" refunded", ledger.Yuan, o.Refunded)
	}
	if o.Settled {
		return
	}
	unpaid := o.parts().Minus(o.refunded())
	add("unpaid to suppliers", ledger.Yuan, unpaid.Supplier)
	if o.Helper != "" {
		add("unpaid to helpers", ledger.Yuan, unpaid.Helper)
	}
}

func (k orders) Resolve(ctx context.Context, rows []*row[orderRow]) error {
	accounts, err := walletsOf(ctx, k.job, rows, func(o orderRow) walletName { return o.wallet })
	if err != nil {
		return err
	}
	for _, r := range rows {
		o := &r.record
		if err := k.findLeader(ctx, &r.place, "supplier", o.Supplier); err != nil {
			return err
		}
		if err := k.findLeader(ctx, &r.place, "helper", o.Helper); err != nil {
			return err
		}
		r.number = k.number(idempotency.Orders, o.reference)
		o.supplierID = k.leaders[o.Supplier].ID
		if o.paidFromWallet() {
			o.Account = accounts.existing(&r.place, "buyer", o.wallet).Number
		}
	}
	return nil
}

// Check checks the orders that a channel paid. Each brings a payment, whose out_trade_no is both its number and its reference.
func (k orders) Check(ctx context.Context, rows []*row[orderRow]) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *row[orderRow]) bool { return r.record.paidFromWallet() })
	if err := checkPaymentNumbers(ctx, k.job, rows, func(r *row[orderRow]) string { return r.record.Number }); err != nil {
		return err
	}
	references := mapRows(rows, func(r *row[orderRow]) string { return k.number(idempotency.Payments, r.record.Number) })
	taken, err := idempotency.FindTaken(ctx, k.DB, references)
	if err != nil {
		return err
	}
	for i, r := range rows {
		o := &r.record
		switch {
		case taken.Has(references[i]):
			r.reject("out_trade_no", "%q is already the reference of another payment here", o.Number)
		// Money that is not shared out stays with whoever collected it, and we book it as paid to the supplier.
		case !o.Settled && !k.supplierCollected(o):
			account := strings.TrimSuffix(o.MerchantAccount+":"+o.SubMerchant, ":")
			r.reject("merchant_account", "%q is not among those that the supplier %q collects through", account, o.Supplier)
		}
	}
	return nil
}

// supplierCollected reports whether the order was paid into an account that its supplier collects through.
func (k orders) supplierCollected(o *orderRow) bool {
	collector, collects := k.leaders[o.Supplier].Collector(o.MerchantAccount)
	return collects && collector.SubMerchant == o.SubMerchant
}

func (k orders) Write(ctx context.Context, tx *db.Tx, rows []*row[orderRow], ids []int64) error {
	imported := make([]order.ImportedOrder, len(rows))
	for i, r := range rows {
		o := &r.record
		promise := order.PlacedOrder{
			Order:     order.Key{LeaderID: o.supplierID, ID: ids[i]},
			Number:    r.number,
			Reference: o.reference,
			Supplier:  k.leaders[o.Supplier],
			Helper:    k.leaders[o.Helper],
			Parts:     o.parts(),
		}
		imported[i] = order.ImportedOrder{
			Buyer:    o.Buyer,
			Category: o.Category,
			Merchant: o.merchant,
			ImportedPayout: order.ImportedPayout{
				PlacedOrder: promise,
				Funding:     o.funding(),
				Refunded:    o.refunded(),
				Settled:     o.Settled,
				CompletedAt: o.CompletedAt,
			},
		}
	}
	return k.Orders.Import(ctx, tx, k.caller, imported)
}

func (o *orderRow) funding() order.Funding {
	if o.paidFromWallet() {
		return order.Funding{Account: o.Account, PaidAt: o.PaidAt}
	}
	return order.Funding{
		Payment:         o.Number,
		Channel:         o.merchant.Channel,
		MerchantAccount: o.MerchantAccount,
		SubMerchant:     o.SubMerchant,
		ChannelNumber:   o.ChannelNumber,
		Method:          cmp.Or(o.Method, channel.QR),
		Fee:             o.channelFee(),
		PaidAt:          o.PaidAt,
	}
}

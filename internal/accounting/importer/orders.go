package importer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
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
	orderShipping

	Supplier         string     `json:"supplier"`
	Helper           string     `json:"helper"`
	Buyer            string     `json:"buyer"`
	Category         string     `json:"category"`
	Group            string     `json:"group"`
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
	Account          string     `json:"account"` // the wallet that paid it, or a part of it

	Inviter          string    `json:"inviter"`
	InviterAmount    money.Fen `json:"inviter_amount"`
	InviterRefunded  money.Fen `json:"inviter_refunded"`
	Freight          money.Fen `json:"freight"`
	FreightRefunded  money.Fen `json:"freight_refunded"`
	SupplierDiscount money.Fen `json:"supplier_discount"`
	HelperDiscount   money.Fen `json:"helper_discount"`
	PlatformDiscount money.Fen `json:"platform_discount"`
	AccountAmount    money.Fen `json:"account_amount"` // 0 unless a channel paid the rest
	AccountRefunded  money.Fen `json:"account_refunded"`
	Subsidy          money.Fen `json:"subsidy"`
	Coupon           money.Fen `json:"merchant_coupon,omitempty"`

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
	optional("completes", "完成方式"),
	optional("ship_by", "承诺发货时间", "预计发货时间"),
	optional("shipped_at", "发货时间"),
	optional("app_id", "appid"),
	optional("supplier_refunded", "供货团长承担退款"),
	optional("helper_refunded", "帮卖团长承担退款"),
	optional("inviter", "邀请人"),
	optional("inviter_amount", "邀请人佣金", "邀请佣金"),
	optional("inviter_refunded", "邀请人承担退款"),
	optional("freight", "运费"),
	optional("freight_refunded", "已退运费"),
	optional("supplier_discount", "供货团长优惠"),
	optional("helper_discount", "帮卖团长优惠"),
	optional("platform_discount", "平台优惠"),
	optional("account_amount", "wallet_amount", "余额抵扣", "余额支付金额"),
	optional("account_refunded", "wallet_refunded", "已退回余额"),
	optional("subsidy", "补差金额"),
	optional("merchant_coupon", "渠道优惠", "免充值券金额"),
	optional("category", "品类"),
	optional("group", "团号"),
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
		Inviter:     c.id("inviter", idempotency.MaxReference),
		Buyer:       c.id("buyer", rule.MaxOwnerID),
		Category:    c.text("category", 32),
		Group:       c.id("group", order.MaxGroupLength),
		Settled:     settledWords.read(c, "settled", false),
		PaidAt:      c.paidAt(now),
		CompletedAt: c.pastTime("completed_at", now),
	}
	switch {
	case o.Helper == o.Supplier:
		c.reject("helper", helperIsSupplier.With())
	case o.Inviter != "" && o.Helper == "":
		c.reject("inviter", inviterWithoutHelper.With())
	case o.Inviter != "" && o.Inviter == o.Helper:
		c.reject("inviter", inviterIsHelper.With())
	case !o.CompletedAt.IsZero() && o.CompletedAt.Before(o.PaidAt):
		c.reject("completed_at", beforePayment.With())
	}
	if o.Inviter != "" {
		c.require("inviter_amount")
	}
	o.readShipping(c, now)
	o.readParts(c)
	o.readRefund(c)
	o.readWalletPart(c)
	k.readFunding(c, &o)
	k.readSubsidy(c, &o)
	return o
}

// readFunding reads how the order was paid: from a wallet, through a channel, or both.
func (k orders) readFunding(c *cells, o *orderRow) {
	name := c.Text(c.column("merchant_account"))
	_, isMerchant := k.merchant(name) // a merchant account may be called "wallet"
	if !isMerchant && walletWords.meanings[tabular.Fold(name)] {
		o.wallet = c.moneyWallet("buyer")
		if c.given("channel_number") {
			c.reject("channel_number", paidByWallet.With())
		}
		if c.amount("merchant_coupon") > 0 {
			c.reject("merchant_coupon", paidByWallet.With())
		}
		if o.AccountAmount > 0 && o.AccountAmount < o.Total {
			c.reject("account_amount", restUnpaid.With())
		}
		// An export may fill these columns whenever a wallet paid. They then repeat total and refunded.
		o.AccountAmount = 0
		o.AccountRefunded = 0
		return
	}
	if o.AccountAmount == o.Total {
		c.reject("account_amount", nothingAtChannel.With())
	}
	if o.AccountAmount > 0 {
		o.wallet = c.moneyWallet("buyer")
	}
	o.channelPayment, o.merchant = k.channelPayments.read(c)
	if o.merchant.Channel == channel.Alipay {
		c.require("method") // the method decides whether Alipay takes shares back by itself on a refund
	}
	o.Coupon = c.amount("merchant_coupon")
	if o.Coupon > o.atChannel() {
		c.reject("merchant_coupon", overPaid.With())
	}
	if c.given("channel_fee") {
		fee := c.amount("channel_fee")
		if fee > o.atChannel() {
			c.reject("channel_fee", overPaid.With())
		}
		o.Fee = &fee
	}
}

// readSubsidy reads the subsidy (补差) that the other system declared with the payment.
// Unless the order is settled, the channel is still waiting for it.
func (k orders) readSubsidy(c *cells, o *orderRow) {
	o.Subsidy = c.amount("subsidy")
	if o.Subsidy == 0 {
		return
	}
	var most money.Fen
	for _, m := range k.Payments.Merchants() {
		if m.Name == o.MerchantAccount {
			most = m.Client.SharingRules(o.Method).MaxSubsidy
		}
	}
	switch {
	case most == 0:
		c.reject("subsidy", subsidyNeedsPlatform.With())
	case o.Subsidy > most:
		c.reject("subsidy", subsidyTooLarge.With(reason.Yuan(most)))
	}
}

func (orders) Count(o orderRow, add addToTotal) {
	addAny := func(name totalName, amount money.Fen) {
		if amount > 0 {
			add(name, ledger.Yuan, amount)
		}
	}
	if o.MerchantAccount == "" {
		addAny(totalName{entry: &totalWalletPaid}, o.Total)
		addAny(totalName{entry: &totalWalletRefunded}, o.Refunded)
	} else {
		addAny(totalName{entry: &totalPaid, merchantAccount: o.MerchantAccount}, o.Total-o.AccountAmount)
		addAny(totalName{entry: &totalRefunded, merchantAccount: o.MerchantAccount}, o.Refunded-o.AccountRefunded)
		addAny(totalName{entry: &totalWalletPaid}, o.AccountAmount)
		addAny(totalName{entry: &totalWalletRefunded}, o.AccountRefunded)
	}
	if o.Settled {
		return
	}
	unpaid := o.parts().Minus(o.refunded())
	add(totalName{entry: &totalUnpaidSuppliers}, ledger.Yuan, unpaid.Supplier)
	if o.Helper != "" {
		add(totalName{entry: &totalUnpaidHelpers}, ledger.Yuan, unpaid.Helper)
	}
	addAny(totalName{entry: &totalUnpaidInviters}, unpaid.Inviter)
	addAny(totalName{entry: &totalSubsidies}, o.Subsidy)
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
		if err := k.findLeader(ctx, &r.place, "inviter", o.Inviter); err != nil {
			return err
		}
		r.number = k.number(idempotency.Orders, o.reference)
		o.supplierID = k.leaders[o.Supplier].ID
		if o.paidFromWallet() || o.AccountAmount > 0 {
			o.Account = accounts.existing(&r.place, "buyer", o.wallet).Number
		}
	}
	return nil
}

func (k orders) Check(ctx context.Context, rows []*row[orderRow]) error {
	if err := k.checkGroups(ctx, rows); err != nil {
		return err
	}
	return k.checkPayments(ctx, rows)
}

// checkGroups rejects an order of a cancelled group, since that cancellation would never refund it.
func (k orders) checkGroups(ctx context.Context, rows []*row[orderRow]) error {
	groups := mapRows(rows, func(r *row[orderRow]) string { return r.record.Group })
	cancelled, err := order.CancelledGroups(ctx, k.DB, k.caller.Application, groups)
	if err != nil {
		return err
	}
	for _, r := range rows {
		if number, found := cancelled[r.record.Group]; found {
			r.reject("group", groupCancelled.With(reason.Quoted(r.record.Group), reason.Record(number)))
		}
	}
	return nil
}

// checkPayments checks the orders that a channel paid. Each brings a payment, whose out_trade_no is both its number and its reference.
func (k orders) checkPayments(ctx context.Context, rows []*row[orderRow]) error {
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
			r.reject("out_trade_no", paymentTaken.With(reason.Quoted(o.Number)))
		// Money that is not shared out stays with whoever collected it, and we book it as paid to the supplier.
		case !o.Settled && !k.supplierCollected(o):
			account := strings.TrimSuffix(o.MerchantAccount+":"+o.SubMerchant, ":")
			r.reject("merchant_account", notSuppliersAccount.With(reason.Quoted(account), reason.Quoted(o.Supplier)))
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
			Parts:     o.asBooked(o.parts()),
		}
		if promise.Parts.Inviter > 0 {
			promise.Inviter = k.leaders[o.Inviter]
		}
		imported[i] = order.ImportedOrder{
			Buyer:     o.Buyer,
			Category:  o.Category,
			Group:     o.Group,
			Freight:   o.Freight,
			Discounts: o.discounts(),
			Merchant:  o.merchant,
			AppID:     o.AppID,
			Terms:     order.DeliveryTerms{Completes: o.Completes, ShipBy: o.ShipBy},
			ShippedAt: o.ShippedAt,
			ImportedPayout: order.ImportedPayout{
				PlacedOrder:     promise,
				Funding:         o.funding(),
				WalletPart:      o.walletPart(),
				Refunded:        o.asBooked(o.refunded()),
				FreightRefunded: o.FreightRefunded,
				Settled:         o.Settled,
				CompletedAt:     o.CompletedAt,
			},
		}
	}
	return k.Orders.Import(ctx, tx, k.caller, imported)
}

func (o *orderRow) walletPart() order.WalletPart {
	if o.AccountAmount == 0 {
		return order.WalletPart{}
	}
	return order.WalletPart{Wallet: o.Account, WalletAmount: o.AccountAmount, WalletRefunded: o.AccountRefunded}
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
		Coupon:          o.Coupon,
		Subsidy:         o.Subsidy,
		PaidAt:          o.PaidAt,
	}
}

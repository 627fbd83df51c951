package importer

import (
	"cmp"
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// paymentRow is a payment into a wallet.
type paymentRow struct {
	Imported bool `json:"imported"` // tells its key from a caller's
	collection

	Account     string    `json:"owner"`
	Amount      money.Fen `json:"amount"`
	Refunded    money.Fen `json:"refunded"`
	PaidAt      time.Time `json:"paid_at"`
	Description string    `json:"description"`

	reference string
	wallet    walletName
	merchant  payment.MerchantAccount
}

type payments struct {
	*job

	collections *collections
}

var paymentLayout = layout{identity: "reference", batch: 2000, fields: []field{
	required("out_trade_no", append([]string{"number"}, numberTitles...)...),
	required("channel_number", channelTitles...),
	required("merchant_account", merchantTitles...),
	required("owner", ownerTitles...),
	required("amount", "支付金额", "订单金额", "金额"),
	refundedColumn,
	paidAtColumn,
	optional("reference", "业务单号"),
	optional("type", "account_type", "账户类型"),
	accountColumn,
	subMerchantColumn,
	methodColumn,
	optional("description", "商品名称", "描述"),
}}

func (payments) Layout() layout { return paymentLayout }

func (k payments) Read(c *cells) paymentRow {
	p := paymentRow{Imported: true}
	p.collection, p.merchant = k.collections.read(c)
	p.reference, p.wallet = cmp.Or(c.id("reference", idempotency.MaxReference), p.Number), c.moneyWallet("owner")
	p.Amount, p.Refunded = c.positive("amount", c.amount("amount")), c.amount("refunded")
	if p.Refunded > p.Amount {
		c.reject("refunded", "is more than was paid")
	}
	p.PaidAt, p.Description = c.paidAt(k.DB.Clock().Now()), c.text("description", 256)
	return p
}

func (payments) Count(p paymentRow, add func(string, ledger.Unit, money.Fen)) {
	if add(p.MerchantAccount+" paid", ledger.Yuan, p.Amount); p.Refunded > 0 {
		add(p.MerchantAccount+" refunded", ledger.Yuan, p.Refunded)
	}
}

func (k payments) Resolve(ctx context.Context, rows []*row[paymentRow]) error {
	accounts, err := walletsOf(ctx, k.job, rows, func(p paymentRow) walletName { return p.wallet })
	for _, r := range rows {
		r.record.Account, r.number = accounts.existing(&r.place, "owner", r.record.wallet).Number, k.number(idempotency.Payments, r.record.reference)
	}
	return err
}

func (k payments) Admit(ctx context.Context, rows []*row[paymentRow]) error {
	return admitNumbers(ctx, k.job, rows, func(r *row[paymentRow]) string { return r.record.Number })
}

// Write leaves the ids unused: they are the references', and a payment has that of its number.
func (k payments) Write(ctx context.Context, tx *db.Tx, rows []*row[paymentRow], _ []int64) error {
	return k.Payments.Import(ctx, tx, k.caller, each(rows, func(r *row[paymentRow]) payment.Imported {
		p := r.record
		return payment.Imported{
			Number: p.Number, ChannelNumber: p.ChannelNumber, Reference: p.reference, Merchant: p.merchant, SubMerchant: p.SubMerchant, Method: cmp.Or(p.Method, channel.QR),
			Account: p.Account, Description: p.Description, Amount: p.Amount, Refunded: p.Refunded, PaidAt: p.PaidAt,
		}
	}))
}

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

// paymentRow is a top-up (充值): a payment into a wallet.
type paymentRow struct {
	Imported bool `json:"imported"` // always true, so that its fingerprint differs from that of any API request
	channelPayment

	Account     string    `json:"owner"` // the wallet's number
	Amount      money.Fen `json:"amount"`
	Refunded    money.Fen `json:"refunded"`
	PaidAt      time.Time `json:"paid_at"`
	Description string    `json:"description"`

	reference string
	wallet    walletName
	merchant  payment.MerchantAccount
}

// payments is the handler for a file of payments.
type payments struct {
	*job

	channelPayments *channelPaymentReader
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
	p.channelPayment, p.merchant = k.channelPayments.read(c)
	p.reference = cmp.Or(c.id("reference", idempotency.MaxReference), p.Number)
	p.wallet = c.moneyWallet("owner")
	p.Amount = c.positive("amount", c.amount("amount"))
	p.Refunded = c.amount("refunded")
	if p.Refunded > p.Amount {
		c.reject("refunded", overPaid.With())
	}
	p.PaidAt = c.paidAt(k.DB.Clock().Now())
	p.Description = c.text("description", 256)
	return p
}

func (payments) Count(p paymentRow, add addToTotal) {
	add(totalName{entry: &totalPaid, merchantAccount: p.MerchantAccount}, ledger.Yuan, p.Amount)
	if p.Refunded > 0 {
		add(totalName{entry: &totalRefunded, merchantAccount: p.MerchantAccount}, ledger.Yuan, p.Refunded)
	}
}

func (k payments) Resolve(ctx context.Context, rows []*row[paymentRow]) error {
	accounts, err := walletsOf(ctx, k.job, rows, func(p paymentRow) walletName { return p.wallet })
	if err != nil {
		return err
	}
	for _, r := range rows {
		p := &r.record
		p.Account = accounts.existing(&r.place, "owner", p.wallet).Number
		r.number = k.number(idempotency.Payments, p.reference)
	}
	return nil
}

func (k payments) Check(ctx context.Context, rows []*row[paymentRow]) error {
	return checkPaymentNumbers(ctx, k.job, rows, func(r *row[paymentRow]) string { return r.record.Number })
}

// Write ignores the ids. They belong to the keys of the references, and a payment takes its id from the key of its number.
func (k payments) Write(ctx context.Context, tx *db.Tx, rows []*row[paymentRow], _ []int64) error {
	imported := mapRows(rows, func(r *row[paymentRow]) payment.Imported {
		p := r.record
		return payment.Imported{
			Number:        p.Number,
			ChannelNumber: p.ChannelNumber,
			Reference:     p.reference,
			Merchant:      p.merchant,
			SubMerchant:   p.SubMerchant,
			Method:        cmp.Or(p.Method, channel.QR),
			Account:       p.Account,
			Description:   p.Description,
			Amount:        p.Amount,
			Refunded:      p.Refunded,
			PaidAt:        p.PaidAt,
		}
	})
	return k.Payments.Import(ctx, tx, k.caller, imported)
}

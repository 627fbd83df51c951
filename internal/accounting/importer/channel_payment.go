package importer

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// channelPayment is what a channel knows of a payment or of the payment of an order.
type channelPayment struct {
	Number          string         `json:"out_trade_no"`
	ChannelNumber   string         `json:"channel_number"`
	MerchantAccount string         `json:"merchant_account"`
	SubMerchant     string         `json:"sub_merchant"`
	Method          channel.Method `json:"method"`
}

// The columns that payments and orders share. The refunded column is required:
// otherwise a file that has it under an unknown title would be imported as if nothing had been refunded.
var (
	numberTitles   = []string{"payment_no", "商户订单号", "商户单号", "支付单号"}
	channelTitles  = []string{"transaction_id", "trade_no", "渠道单号", "微信订单号", "微信支付单号", "支付宝交易号"}
	merchantTitles = []string{"商户账户", "channel", "渠道", "支付渠道"}

	subMerchantColumn = optional("sub_merchant", "sub_mchid", "二级商户号", "特约商户号")
	methodColumn      = optional("method", "trade_type", "支付方式", "交易类型")
	paidAtColumn      = required("paid_at", "pay_time", "支付时间", "付款时间")
	refundedColumn    = required("refunded", "refunded_amount", "refund_amount", "已退款金额", "已退金额", "退款金额")
)

var (
	subMerchantPattern = regexp.MustCompile(`^[0-9]{1,32}$`)
	numberPatterns     = map[channel.Name]*regexp.Regexp{
		channel.WeChat: regexp.MustCompile(`^[0-9A-Za-z_|*-]{6,32}$`),
		channel.Alipay: regexp.MustCompile(`^[0-9A-Za-z_-]{1,64}$`),
	}
	channelWords = wordsFor(
		meaning[channel.Name]{channel.WeChat, "wechat wxpay weixin 微信 微信支付"},
		meaning[channel.Name]{channel.Alipay, "alipay 支付宝"},
	)
	methods = wordsFor(
		meaning[channel.Method]{channel.QR, "qr native precreate 扫码 当面付"},
		meaning[channel.Method]{channel.H5, "h5 mweb wap 手机网站"},
		meaning[channel.Method]{channel.App, "app"},
		meaning[channel.Method]{channel.JSAPI, "jsapi 公众号 小程序"},
		meaning[channel.Method]{channel.Page, "page 电脑网站"},
	)
)

// describeMerchants says which merchant accounts there are, for messages.
func (j *job) describeMerchants() reason.Reason {
	var names []string
	for _, m := range j.Payments.Merchants() {
		names = append(names, m.Name)
	}
	if len(names) == 0 {
		return noMerchants.With()
	}
	slices.Sort(names)
	return merchantsAre.With(reason.Each(reason.Text, names))
}

// merchant returns the merchant account of a name or, failing that, the only one of the channel that it names.
func (j *job) merchant(name string) (payment.MerchantAccount, bool) {
	var ofChannel []payment.MerchantAccount
	for _, m := range j.Payments.Merchants() {
		if strings.EqualFold(m.Name, width.Fold.String(name)) {
			return m.MerchantAccount, true
		}
		if m.Channel == channelWords.meanings[tabular.Fold(name)] {
			ofChannel = append(ofChannel, m.MerchantAccount)
		}
	}
	if len(ofChannel) != 1 {
		return payment.MerchantAccount{}, false
	}
	return ofChannel[0], true
}

// channelPaymentReader reads and checks the channel payments of one file.
type channelPaymentReader struct {
	job        *job
	firstLines map[fieldValue]int // the line on which each number first stands
}

type fieldValue struct{ field, value string }

func newChannelPaymentReader(j *job) *channelPaymentReader {
	return &channelPaymentReader{job: j, firstLines: map[fieldValue]int{}}
}

func (p *channelPaymentReader) read(c *cells) (channelPayment, payment.MerchantAccount) {
	c.require("out_trade_no", "channel_number", "merchant_account")
	m, known := p.job.merchant(c.Text(c.column("merchant_account")))
	paid := channelPayment{
		Number:          c.id("out_trade_no", 64),
		ChannelNumber:   c.id("channel_number", 64),
		MerchantAccount: m.Name,
		SubMerchant:     c.id("sub_merchant", 32),
		Method:          methods.read(c, "method", ""),
	}
	if paid.SubMerchant == "0" { // as WeChat's bills write none
		paid.SubMerchant = ""
	}
	switch {
	case !known:
		c.reject("merchant_account", unknownMerchant.With(p.job.describeMerchants()))
	case !numberPatterns[m.Channel].MatchString(paid.Number):
		c.reject("out_trade_no", badTradeNumber.With(reason.Term(m.Channel)))
	case m.Partner && !subMerchantPattern.MatchString(paid.SubMerchant):
		c.reject("sub_merchant", needsSubMerchant.With(tabular.Shown(m.Name)))
	case !m.Partner && paid.SubMerchant != "":
		c.reject("sub_merchant", noSubMerchants.With(tabular.Shown(m.Name)))
	}
	p.rejectRepeat(c, "out_trade_no", paid.Number)
	p.rejectRepeat(c, "channel_number", paid.ChannelNumber)
	return paid, m
}

// rejectRepeat rejects a number that an earlier row has in the same field.
func (p *channelPaymentReader) rejectRepeat(c *cells, field, number string) {
	key := fieldValue{field, number}
	if line, repeated := p.firstLines[key]; repeated {
		c.reject(field, repeatsLine.With(reason.Count(line)))
		return
	}
	p.firstLines[key] = c.Line
}

func (c *cells) paidAt(now time.Time) time.Time {
	t := c.pastTime("paid_at", now)
	if t.IsZero() {
		c.reject("paid_at", neverPaid.With())
	}
	return t
}

// checkPaymentNumbers rejects the rows whose out_trade_no is taken.
// The directory has one space of numbers, whatever the merchant account.
func checkPaymentNumbers[R any](ctx context.Context, j *job, rows []*row[R], number func(*row[R]) string) error {
	numbers := mapRows(rows, number)
	taken, err := idempotency.FindTaken(ctx, j.DB, numbers)
	if err != nil {
		return err
	}
	for i, r := range rows {
		if taken.Has(numbers[i]) {
			r.reject("out_trade_no", numberTaken.With(reason.Quoted(numbers[i])))
		}
	}
	return nil
}

package billcheck

import (
	"maps"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// blankWord stands for an empty cell in --status and --type.
const blankWord = "blank"

// kindWords are the usual words of a type column, parted by spaces.
var kindWords = map[bill.Kind]string{
	bill.Payment: "支付 付款 收款 收入 交易 消费 充值 销售 在线支付 订单支付 payment pay charge sale income in",
	bill.Refund:  "退款 支出 退货 退货退款 部分退款 全额退款 订单退款 交易退款 撤销 refund partial_refund out",
}

// tradeTypes are WeChat's 交易类型. They say how an order was paid, and stand on
// its refunds too, so they give no direction.
var tradeTypes = []string{"JSAPI", "NATIVE", "APP", "MWEB", "MICROPAY", "FACEPAY"}

func isTradeType(word string) bool { return slices.Contains(tradeTypes, strings.ToUpper(word)) }

// statusWords are the usual words of a status column. Numbers are absent on purpose:
// 1 means paid in one system and unpaid in the next.
var statusWords = map[bill.Status]string{
	bill.Succeeded: "成功 已成功 支付成功 付款成功 交易成功 已支付 已付款 已收款 已到账 完成 已完成 交易完成 待发货 已发货 待收货 已收货 已签收 待评价 已结算 " +
		"success succeeded successful paid complete completed finished settled shipped delivered TRADE_SUCCESS TRADE_FINISHED",
	bill.Pending: "处理中 支付中 待处理 待支付 待付款 未支付 未付款 等待付款 等待买家付款 " +
		"pending processing unpaid created NOTPAY USERPAYING WAIT_BUYER_PAY",
	bill.Failed: "失败 支付失败 付款失败 交易失败 关闭 已关闭 交易关闭 取消 已取消 已撤销 已过期 已超时 已作废 已拒绝 " +
		"fail failed failure closed canceled cancelled expired revoked rejected PAYERROR TRADE_CLOSED",
	bill.Abnormal: "异常 abnormal",
}

// refundWords give a refund's status. On a payment they all mean that it was
// made, or there would be nothing to refund.
var refundWords = map[bill.Status]string{
	bill.Succeeded: "已退款 退款成功 退款完成 部分退款 已部分退款 全额退款 已全额退款 转入退款 refund refunded partially_refunded REFUND_SUCCESS",
	bill.Pending:   "退款中 退款处理中 待退款 refunding",
	bill.Failed:    "退款失败 退款关闭 refund_failed REFUNDCLOSE",
	bill.Abnormal:  "退款异常",
}

// vocabulary gives the meaning of words, whatever their case and spacing.
type vocabulary[T ~string] map[string]T

// newVocabulary joins the usual words and those that the user gave by flag.
func newVocabulary[T ~string](usual map[T]string, flag string, given map[string]string) (vocabulary[T], error) {
	v := vocabulary[T]{}
	for meaning, words := range usual {
		for word := range strings.FieldsSeq(words) {
			v[fold(word)] = meaning
		}
	}
	for word, meaning := range given {
		if _, known := usual[T(meaning)]; !known {
			meanings := reason.Each(reason.Text, slices.Sorted(maps.Keys(usual)))
			return nil, badOption(unknownMeaning.With(reason.Text(flag), tabular.Shown(word), tabular.Shown(meaning), meanings))
		}
		v[fold(word)] = T(meaning)
	}
	return v, nil
}

func (v vocabulary[T]) meaning(word string) (T, bool) {
	meaning, known := v[word] // most words need no folding
	if !known {
		meaning, known = v[fold(word)]
	}
	return meaning, known
}

// fold keeps the sign that tabular.Fold drops, so that status -1 is not status 1.
func fold(word string) string {
	if strings.HasPrefix(word, "-") {
		return "-" + tabular.Fold(word)
	}
	return tabular.Fold(word)
}

func badOption(why reason.Reason) error {
	return fault.New(fault.Invalid, "invalid_option", why)
}

// channelWords are parts of words: 微信 finds 微信小程序 too.
var channelWords = map[channel.Name][]string{
	channel.WeChat: {"微信", "wechat", "weixin", "wx"},
	channel.Alipay: {"支付宝", "花呗", "余额宝", "alipay"},
	channel.Manual: {"余额", "钱包", "现金", "线下", "银联", "云闪付", "货到付款", "balance", "wallet", "cash", "unionpay"},
}

// channelOf returns the one way to pay that word names. A word that is not known
// may mean the bill's channel, so it gives "", and its row is compared.
func channelOf(word string) channel.Name {
	if word == "" {
		return ""
	}
	word = strings.ToLower(word)
	mentions := func(name channel.Name) bool {
		return slices.ContainsFunc(channelWords[name], func(part string) bool { return strings.Contains(word, part) })
	}
	wechat := mentions(channel.WeChat)
	alipay := mentions(channel.Alipay)
	switch {
	case wechat && alipay:
		return ""
	case wechat:
		return channel.WeChat
	case alipay:
		return channel.Alipay
	case mentions(channel.Manual):
		return channel.Manual
	default:
		return ""
	}
}

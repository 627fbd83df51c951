package leader

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
)

// PayoutDetails say where a leader's money goes at the channels.
type PayoutDetails struct {
	Collects []Collector       `json:"collects,omitempty" maxItems:"20" doc:"As a supplier: their own merchant accounts, which alone may collect for their orders."`
	WeChat   *channel.Receiver `json:"wechat,omitempty" doc:"Where shares go at WeChat Pay."`
	Alipay   *channel.Receiver `json:"alipay,omitempty" doc:"Where shares go at Alipay."`

	WeChatOpenIDs []AppOpenID `json:"wechat_openids,omitempty" maxItems:"20" doc:"If wechat is a person: their openids in your other apps. A share uses one whose app is bound to the order's merchant account."`
}

// Collector (收款商户) is a supplier's own account at a channel, into which buyers pay.
type Collector struct {
	MerchantAccount string `json:"merchant_account" maxLength:"32" example:"wechat-partner"`
	SubMerchant     string `json:"sub_merchant,omitempty" pattern:"^[0-9]{1,32}$" doc:"Their sub_mchid, under a partner account." example:"1900000109"`
}

// Collector reports whether the leader collects through a merchant account, and if so as which sub-merchant.
func (l Leader) Collector(merchantAccount string) (Collector, bool) {
	for _, c := range l.Payout.Collects {
		if c.MerchantAccount == merchantAccount {
			return c, true
		}
	}
	return Collector{}, false
}

// CheckPayout refuses payout details that do not fit the configured merchant accounts.
func (s *Service) CheckPayout(payout PayoutDetails) error {
	merchants := s.Merchants()
	seen := map[string]bool{}
	for i, c := range payout.Collects {
		field := fmt.Sprintf("payout.collects[%d]", i)
		at := slices.IndexFunc(merchants, func(m payment.Merchant) bool { return m.Name == c.MerchantAccount })
		if at < 0 {
			return fault.BadField(field+".merchant_account", noSuchMerchantAccount.With())
		}
		hasSubMerchant := c.SubMerchant != ""
		if hasSubMerchant != merchants[at].Partner {
			return fault.BadField(field+".sub_merchant", subMerchantOnlyForPartner.With())
		}
		if seen[c.MerchantAccount] {
			return fault.BadField(field+".merchant_account", namedTwice.With())
		}
		seen[c.MerchantAccount] = true
	}
	return payout.CheckReceivers()
}

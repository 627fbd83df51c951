package leader

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
)

// maxReceiverAccount is the longest account name of a share's receiver.
const maxReceiverAccount = 128

// AppOpenID is a person's openid in one WeChat app.
type AppOpenID struct {
	AppID  string `json:"app_id" pattern:"^[0-9A-Za-z]{1,32}$" example:"wx0123456789abcdef"`
	OpenID string `json:"openid" minLength:"1" maxLength:"128" example:"oUpF8uMuAJO_M2pxb1Q9zNjWeS6o"`
}

// Receiver returns where the leader is paid shares (分账接收方) of what a merchant account collects for a
// sub-merchant, which is empty at a direct account. It returns nil if that account cannot reach the leader.
func (l Leader) Receiver(m payment.Merchant, subMerchant string) *channel.Receiver {
	if m.Channel != channel.WeChat {
		return l.Payout.Alipay
	}
	return l.Payout.wechatReceiver(func(appID string) bool { return m.Client.SharesInApp(appID, subMerchant) })
}

// wechatReceiver prefers an openid whose app is known to be bound. One that names no app is only assumed to be the default app's.
func (p PayoutDetails) wechatReceiver(isBound func(appID string) bool) *channel.Receiver {
	if p.WeChat == nil {
		return nil
	}
	if p.WeChat.AppID != "" && isBound(p.WeChat.AppID) {
		return p.WeChat
	}
	for _, other := range p.WeChatOpenIDs {
		if isBound(other.AppID) {
			return &channel.Receiver{Type: channel.Person, Account: other.OpenID, Name: p.WeChat.Name, AppID: other.AppID}
		}
	}
	if p.WeChat.AppID == "" {
		return p.WeChat
	}
	return nil
}

// Masked (脱敏) is the details as shown to those who need not know the leader's accounts or names.
func (p PayoutDetails) Masked() PayoutDetails {
	p.WeChat = p.WeChat.Masked()
	p.Alipay = p.Alipay.Masked()
	p.WeChatOpenIDs = slices.Clone(p.WeChatOpenIDs)
	for i, other := range p.WeChatOpenIDs {
		p.WeChatOpenIDs[i].OpenID = channel.Mask(other.OpenID)
	}
	return p
}

// CheckReceivers refuses receivers that contradict themselves. It does not ask whether
// their apps are configured, since a leader's openid may be saved before its app is.
func (p PayoutDetails) CheckReceivers() error {
	if err := checkAlipayReceiver(p.Alipay); err != nil {
		return err
	}
	if err := checkWeChatReceiver(p.WeChat); err != nil {
		return err
	}
	return p.checkOpenIDs()
}

func checkAlipayReceiver(r *channel.Receiver) error {
	switch {
	case r == nil:
		return nil
	case r.AppID != "":
		return fault.BadField("payout.alipay.app_id", onlyForWeChat.With())
	case r.SubMerchant:
		return fault.BadField("payout.alipay.sub_merchant", onlyForWeChat.With())
	}
	return fault.CheckName("payout.alipay.account", r.Account, maxReceiverAccount)
}

func checkWeChatReceiver(r *channel.Receiver) error {
	switch {
	case r == nil:
		return nil
	case r.AppID != "" && r.Type != channel.Person:
		return fault.BadField("payout.wechat.app_id", onlyForPerson.With())
	case r.SubMerchant && r.Type != channel.Merchant:
		return fault.BadField("payout.wechat.sub_merchant", onlyForMerchant.With())
	}
	return fault.CheckName("payout.wechat.account", r.Account, maxReceiverAccount)
}

func (p PayoutDetails) checkOpenIDs() error {
	if len(p.WeChatOpenIDs) == 0 {
		return nil
	}
	if p.WeChat == nil || p.WeChat.Type != channel.Person {
		return fault.BadField("payout.wechat_openids", needsPerson.With())
	}
	seen := map[string]bool{p.WeChat.AppID: true}
	for i, other := range p.WeChatOpenIDs {
		field := fmt.Sprintf("payout.wechat_openids[%d]", i)
		if seen[other.AppID] {
			return fault.BadField(field+".app_id", namedTwice.With())
		}
		seen[other.AppID] = true
		if err := fault.CheckName(field+".openid", other.OpenID, maxReceiverAccount); err != nil {
			return err
		}
	}
	return nil
}

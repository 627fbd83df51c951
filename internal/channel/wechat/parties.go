package wechat

import (
	"cmp"

	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// parties names the merchant and app of a message. A direct merchant uses the
// first two fields, and a partner (a 收付通 platform or a service provider) the others.
type parties struct {
	AppID        string `json:"appid,omitempty"`
	MerchantID   string `json:"mchid,omitempty"`
	PartnerAppID string `json:"sp_appid,omitempty"`
	PartnerID    string `json:"sp_mchid,omitempty"`
	SubAppID     string `json:"sub_appid,omitempty"`
	SubMerchant  string `json:"sub_mchid,omitempty"`
}

// parties names the payee, and the app unless appID is empty.
func (c *Client) parties(appID, subMerchant string) parties {
	switch {
	case !c.config.hasSubMerchants():
		return parties{AppID: appID, MerchantID: c.config.MerchantID}
	case c.config.isSubApp(appID, subMerchant):
		// WeChat wants one of the partner's own apps beside the sub-merchant's.
		return parties{PartnerAppID: c.config.AppID, PartnerID: c.config.MerchantID, SubAppID: appID, SubMerchant: subMerchant}
	}
	return parties{PartnerAppID: appID, PartnerID: c.config.MerchantID, SubMerchant: subMerchant}
}

// checkSubMerchant refuses a call whose sub-merchant does not fit the
// account's mode, since it would reach another account than the caller means.
func (c *Client) checkSubMerchant(subMerchant string) error {
	switch {
	case c.config.hasSubMerchants() && subMerchant == "":
		return wire.Unsendable(needsSubMerchant.With())
	case !c.config.hasSubMerchants() && subMerchant != "":
		return wire.Unsendable(noSubMerchants.With())
	}
	return nil
}

// expectMerchant returns an error if a message is about another merchant.
func (c *Client) expectMerchant(p parties) error {
	if c.config.hasSubMerchants() {
		return wire.Expect("sp_mchid", p.PartnerID, c.config.MerchantID)
	}
	return wire.Expect("mchid", p.MerchantID, c.config.MerchantID)
}

// expectApp returns an error if a message is about none of the merchant's own apps.
// A payment in a sub-merchant's app names one of those too.
func (c *Client) expectApp(p parties) error {
	appID := cmp.Or(p.PartnerAppID, p.AppID)
	if c.config.isOwnApp(appID) {
		return nil
	}
	return wire.Expect("appid", appID, c.config.AppID)
}

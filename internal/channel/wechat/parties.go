package wechat

import (
	"cmp"

	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// parties names the merchant and app of a message. A direct merchant uses the
// first two fields, and a 收付通 platform the others.
type parties struct {
	AppID         string `json:"appid,omitempty"`
	MerchantID    string `json:"mchid,omitempty"`
	PlatformAppID string `json:"sp_appid,omitempty"`
	PlatformID    string `json:"sp_mchid,omitempty"`
	SubMerchant   string `json:"sub_mchid,omitempty"`
}

func (c *Client) parties(appID, subMerchant string) parties {
	if c.config.Partner {
		return parties{PlatformAppID: appID, PlatformID: c.config.MerchantID, SubMerchant: subMerchant}
	}
	return parties{AppID: appID, MerchantID: c.config.MerchantID}
}

// checkSubMerchant refuses a call whose sub-merchant does not fit the
// account's mode, since it would reach another account than the caller means.
func (c *Client) checkSubMerchant(subMerchant string) error {
	switch {
	case c.config.Partner && subMerchant == "":
		return wire.Unsendable("a 收付通 platform needs the sub-merchant")
	case !c.config.Partner && subMerchant != "":
		return wire.Unsendable("a direct merchant has no sub-merchants")
	}
	return nil
}

// expectMerchant returns an error if a message is about another merchant.
func (c *Client) expectMerchant(p parties) error {
	if c.config.Partner {
		return wire.Expect("sp_mchid", p.PlatformID, c.config.MerchantID)
	}
	return wire.Expect("mchid", p.MerchantID, c.config.MerchantID)
}

// expectApp returns an error if a message is about neither of the merchant's apps.
func (c *Client) expectApp(p parties) error {
	appID := cmp.Or(p.PlatformAppID, p.AppID)
	if appID == c.config.MobileAppID {
		return nil
	}
	return wire.Expect("appid", appID, c.config.AppID)
}

package wechat

import (
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// SharedSubAppID is an app that is bound to every sub-merchant, as a marketplace's own mini-program may be.
const SharedSubAppID = "wx5a0d0b0c20000000"

// SubMerchantsAppID returns the app that is bound to one sub-merchant alone.
func SubMerchantsAppID(subMerchant string) string { return "wx5a0d0b" + subMerchant }

// OtherAppID is the second app that is bound to the merchant number.
func (m Merchant) OtherAppID() string { return strings.Replace(m.AppID, "0c0", "0c1", 1) }

// checkApp makes sure that an app is bound to the merchant number.
func (m Merchant) checkApp(id string) error {
	if id != m.AppID && id != m.OtherAppID() && id != books.MiniProgramID {
		return refuse("APPID_MCHID_NOT_MATCH", "app %q does not belong to merchant %s", id, m.ID)
	}
	return nil
}

// checkSubApp makes sure that a sub_appid, if there is one, is bound to the sub-merchant.
func checkSubApp(id, subMerchant string) error {
	bound := subMerchant != "" && (id == SharedSubAppID || id == SubMerchantsAppID(subMerchant))
	if id != "" && !bound {
		return refuse("APPID_MCHID_NOT_MATCH", "sub_appid %q does not belong to sub-merchant %q", id, subMerchant)
	}
	return nil
}

// appOfOpenID returns the app that issued an openid. An openid that ends
// in "_" and an AppID is that app's, and any other is the merchant's first app's.
func (m Merchant) appOfOpenID(openID string) string {
	if app := appInOpenID(openID); app != "" {
		return app
	}
	return m.AppID
}

func appInOpenID(openID string) string {
	at := strings.LastIndex(openID, "_wx5a0d0b")
	if at < 0 {
		return ""
	}
	return openID[at+1:]
}

// receiverApps are the fields of a sharing call that say which apps its openids are from.
type receiverApps struct {
	AppID    string `json:"appid"`
	SubAppID string `json:"sub_appid"`
}

// check makes sure that the apps which are named are bound, and that a personal receiver's openid is from the right one.
func (in receiverApps) check(m Merchant, subMerchant, kind, account string) error {
	if err := checkReceiver(kind, account); err != nil {
		return err
	}
	if in.AppID != "" || kind == personReceiver {
		if err := m.checkApp(in.AppID); err != nil {
			return err
		}
	}
	if m.ServiceProvider {
		if err := checkSubApp(in.SubAppID, subMerchant); err != nil {
			return err
		}
	}
	switch {
	case kind == subAppPersonReceiver && !m.ServiceProvider:
		return badParam("%s is only for service providers", kind)
	case kind == subAppPersonReceiver && m.appOfOpenID(account) != in.SubAppID:
		return refuse("INVALID_REQUEST", "sub_appid与sub_openid不匹配")
	case kind == personReceiver && m.appOfOpenID(account) != in.AppID:
		return refuse("INVALID_REQUEST", "appid与openid不匹配")
	}
	return nil
}

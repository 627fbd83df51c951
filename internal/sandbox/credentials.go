package sandbox

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/alipay"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/wechat"
)

// Credentials are what the channels' consoles would give a merchant. Keys and certificates are PEM text.
type Credentials struct {
	WeChat         WeChatMerchant // a direct merchant
	WeChatPlatform WeChatMerchant // a 收付通 platform
	WeChatProvider WeChatMerchant // an ordinary service provider (普通服务商)
	Alipay         AlipayApp      // in certificate mode
	AlipayKeyMode  AlipayApp      // cannot transfer
	MiniProgram    MiniProgram    // bound to every WeChat merchant
}

// WeChatMerchant works with either of WeChat's keys. Replies are signed by the key that
// the request's Wechatpay-Serial names, and by the certificate if it names none.
// Callbacks follow the request that created their record.
type WeChatMerchant struct {
	MerchantID   string
	AppID        string
	OtherAppID   string // a second app that is bound to MerchantID
	SubAppID     string // an app that is bound to all its sub-merchants, if it has any
	PrivateKey   string
	Certificate  string // the merchant's
	Serial       string // of the merchant's certificate
	APIv3Key     string
	SubMerchants []string // those that a platform or a provider starts with

	PlatformCertificate string // WeChat's, also served at /v3/certificates
	PlatformSerial      string
	PublicKey           string // WeChat's
	PublicKeyID         string
}

// MiniProgram is the WeChat app that must report its shipments.
type MiniProgram struct {
	AppID  string
	Secret string
}

// OpenID returns a person's openid in one of the stand-in's WeChat apps.
// An openid of any other form belongs to the first app of the merchant who names it.
func OpenID(person, appID string) string { return person + "_" + appID }

// SubMerchantsAppID returns the WeChat app that is bound to one sub-merchant alone.
func SubMerchantsAppID(subMerchant string) string { return wechat.SubMerchantsAppID(subMerchant) }

// AlipayApp is an application and its seller. The certificates are empty in key mode.
type AlipayApp struct {
	AppID           string
	SellerID        string
	MiniAppID       string // a mini-program in which buyers can pay the seller
	PrivateKey      string
	AppPublicKey    string
	AlipayPublicKey string

	AppCertificate    string
	AlipayCertificate string
	RootCertificates  string
}

// Credentials returns the merchants' credentials, which stay the same for the life of the database.
func (s *Sandbox) Credentials() Credentials {
	w, a := s.keys.WeChat, s.keys.Alipay
	merchant := func(m wechat.Merchant, subMerchants []string) WeChatMerchant {
		credentials := WeChatMerchant{
			MerchantID: m.ID, AppID: m.AppID, PrivateKey: m.Key.PrivatePEM(), Certificate: m.Certificate.PEM(),
			Serial: wechat.Serial(m.Certificate), APIv3Key: m.APIv3Key, SubMerchants: subMerchants,
			PlatformCertificate: w.Certificate.PEM(), PlatformSerial: wechat.Serial(w.Certificate),
			PublicKey: w.PublicKey.PublicPEM(), PublicKeyID: wechat.PublicKeyID, OtherAppID: m.OtherAppID(),
		}
		if subMerchants != nil {
			credentials.SubAppID = wechat.SharedSubAppID
		}
		return credentials
	}
	app := func(app alipay.App) AlipayApp {
		return AlipayApp{
			AppID: app.ID, SellerID: app.SellerID, MiniAppID: alipay.MiniAppID, PrivateKey: app.Key.PrivatePEM(),
			AppPublicKey: app.Key.PublicPEM(), AlipayPublicKey: a.Key.PublicPEM(),
		}
	}
	c := Credentials{
		WeChat:         merchant(w.Direct, nil),
		WeChatPlatform: merchant(w.Platform, slices.Clone(firstSubMerchants)),
		WeChatProvider: merchant(w.Provider, slices.Clone(providersSubMerchants)),
		Alipay:         app(a.CertificateApp),
		AlipayKeyMode:  app(a.KeyApp),
		MiniProgram:    MiniProgram{AppID: MiniProgramID, Secret: s.keys.miniProgramSecret()},
	}
	c.Alipay.AppCertificate, c.Alipay.AlipayCertificate = a.CertificateApp.Certificate.PEM(), a.Certificate.PEM()
	for _, root := range a.Roots {
		c.Alipay.RootCertificates += root.PEM()
	}
	return c
}

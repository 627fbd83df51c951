package config

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/alipay"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/wechat"
)

// WeChat is a merchant's [merchants.wechat] section. [wechat.Config] explains the fields.
type WeChat struct {
	MerchantID           string         `toml:"merchant_id"`
	AppID                string         `toml:"app_id"`
	MobileAppID          string         `toml:"mobile_app_id"`
	OtherAppIDs          []string       `toml:"other_app_ids"`
	SubApps              []SubApp       `toml:"sub_apps"`
	MiniPrograms         []MiniProgram  `toml:"mini_programs"`
	MiniProgramEndpoint  string         `toml:"mini_program_endpoint"`
	Partner              bool           `toml:"partner"`
	ServiceProvider      bool           `toml:"service_provider"`
	PrivateKey           Secret         `toml:"private_key"`
	Certificate          Secret         `toml:"certificate"`
	CertificateSerial    string         `toml:"certificate_serial"`
	APIv3Key             Secret         `toml:"api_v3_key"`
	PublicKeyID          string         `toml:"public_key_id"`
	PublicKey            Secret         `toml:"public_key"`
	PlatformCertificates Secret         `toml:"platform_certificates"`
	Endpoint             string         `toml:"endpoint"`
	Transfer             WeChatTransfer `toml:"transfer"`
}

// SubApp is an app that is bound to sub-merchants.
type SubApp struct {
	AppID        string   `toml:"app_id"`
	SubMerchants []string `toml:"sub_merchants"`
}

// MiniProgram is one of an account's apps, whose shipments the service reports to WeChat.
type MiniProgram struct {
	AppID  string `toml:"app_id"`
	Secret Secret `toml:"secret"`
}

// WeChatTransfer adds what only WeChat Pay has to Transfer.
type WeChatTransfer struct {
	Transfer
	RequireName bool `toml:"require_name"`
}

// HasSubMerchants reports whether the account is a 收付通 platform's or a service provider's.
func (m Merchant) HasSubMerchants() bool {
	return m.WeChat != nil && (m.WeChat.Partner || m.WeChat.ServiceProvider)
}

// Alipay is a merchant's [merchants.alipay] section. [alipay.Config] explains the fields.
type Alipay struct {
	AppID             string   `toml:"app_id"`
	SellerID          string   `toml:"seller_id"`
	PrivateKey        Secret   `toml:"private_key"`
	AlipayPublicKey   Secret   `toml:"alipay_public_key"`
	AppCertificate    Secret   `toml:"app_certificate"`
	AlipayCertificate Secret   `toml:"alipay_certificate"`
	RootCertificate   Secret   `toml:"root_certificate"`
	MiniAppIDs        []string `toml:"mini_app_ids"`
	QRProduct         string   `toml:"qr_product"`
	Endpoint          string   `toml:"endpoint"`
	Transfer          Transfer `toml:"transfer"`
}

// Transfer is what the channel has approved for a merchant's payouts.
type Transfer struct {
	Scene     string           `toml:"scene"`
	Reports   []TransferReport `toml:"reports"`
	MaxAmount money.Fen        `toml:"max_amount"`
}

// TransferReport is a line of what a scene requires the channel to be told.
type TransferReport struct {
	Type    string `toml:"type"`
	Content string `toml:"content"`
}

func (w *WeChat) secrets() []namedSecret {
	secrets := []namedSecret{
		{"private_key", &w.PrivateKey},
		{"certificate", &w.Certificate},
		{"api_v3_key", &w.APIv3Key},
		{"public_key", &w.PublicKey},
		{"platform_certificates", &w.PlatformCertificates},
	}
	for i := range w.MiniPrograms {
		secrets = append(secrets, namedSecret{"mini_programs.secret", &w.MiniPrograms[i].Secret})
	}
	return secrets
}

func (m Merchant) wechatConfig(notifyURL string) wechat.Config {
	w := m.WeChat
	config := wechat.Config{
		MerchantID:           w.MerchantID,
		AppID:                w.AppID,
		MobileAppID:          w.MobileAppID,
		OtherAppIDs:          w.OtherAppIDs,
		Partner:              w.Partner,
		ServiceProvider:      w.ServiceProvider,
		PrivateKey:           w.PrivateKey.Reveal(),
		Certificate:          w.Certificate.Reveal(),
		CertificateSerial:    w.CertificateSerial,
		APIv3Key:             w.APIv3Key.Reveal(),
		PublicKeyID:          w.PublicKeyID,
		PublicKey:            w.PublicKey.Reveal(),
		PlatformCertificates: w.PlatformCertificates.Reveal(),
		Endpoint:             w.Endpoint,
		MiniProgramEndpoint:  w.MiniProgramEndpoint,
		NotifyURL:            notifyURL,
		Methods:              m.Methods,
		ShareCap:             m.shareCap(),
		TransferScene:        w.Transfer.Scene,
		MaxTransfer:          w.Transfer.MaxAmount,
		RequirePayeeName:     w.Transfer.RequireName,
	}
	for _, app := range w.SubApps {
		config.SubApps = append(config.SubApps, wechat.SubApp(app))
	}
	for _, app := range w.MiniPrograms {
		config.MiniPrograms = append(config.MiniPrograms, wechat.MiniProgram{AppID: app.AppID, Secret: app.Secret.Reveal()})
	}
	for _, report := range w.Transfer.Reports {
		config.TransferReports = append(config.TransferReports, wechat.Report(report))
	}
	return config
}

func (a *Alipay) secrets() []namedSecret {
	return []namedSecret{
		{"private_key", &a.PrivateKey},
		{"alipay_public_key", &a.AlipayPublicKey},
		{"app_certificate", &a.AppCertificate},
		{"alipay_certificate", &a.AlipayCertificate},
		{"root_certificate", &a.RootCertificate},
	}
}

func (m Merchant) alipayConfig(notifyURL string) alipay.Config {
	a := m.Alipay
	config := alipay.Config{
		AppID:             a.AppID,
		SellerID:          a.SellerID,
		PrivateKey:        a.PrivateKey.Reveal(),
		AlipayPublicKey:   a.AlipayPublicKey.Reveal(),
		AppCertificate:    a.AppCertificate.Reveal(),
		AlipayCertificate: a.AlipayCertificate.Reveal(),
		RootCertificate:   a.RootCertificate.Reveal(),
		MiniAppIDs:        a.MiniAppIDs,
		QRProduct:         a.QRProduct,
		Endpoint:          a.Endpoint,
		NotifyURL:         notifyURL,
		Methods:           m.Methods,
		ShareCap:          m.shareCap(),
		TransferScene:     a.Transfer.Scene,
		MaxTransfer:       a.Transfer.MaxAmount,
	}
	for _, report := range a.Transfer.Reports {
		config.TransferReports = append(config.TransferReports, alipay.Report(report))
	}
	return config
}

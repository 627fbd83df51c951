package standalone

import (
	_ "embed" // for the configuration's text
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"text/template"

	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/union"
)

//go:embed zhangfang.toml.tmpl
var configText string

var configTemplate = template.Must(template.New(configName).Parse(configText))

type configValues struct {
	sandbox.Credentials
	URL, PublicURL                  string
	AlipayGateway, TaobaoURL, JDURL string
	UnionKey                        string
}

// renderConfig returns the configuration of a service at publicURL that uses the stand-ins at url.
func renderConfig(credentials sandbox.Credentials, url, publicURL string) (string, error) {
	var text strings.Builder
	err := configTemplate.Execute(&text, configValues{
		Credentials:   credentials,
		URL:           url,
		PublicURL:     publicURL,
		AlipayGateway: url + sandbox.AlipayGateway,
		TaobaoURL:     url + union.TaobaoPath,
		JDURL:         url + union.JDPath,
		UnionKey:      union.AppKey,
	})
	if err != nil {
		return "", fmt.Errorf("render the configuration: %w", err)
	}
	return text.String(), nil
}

const (
	privateMode fs.FileMode = 0o600
	publicMode  fs.FileMode = 0o644
)

type keyFile struct {
	name string // under the keys' folder
	text string
	mode fs.FileMode
}

// keyFiles are named as the channels' consoles name them. They include what only other programs need.
func keyFiles(c sandbox.Credentials) []keyFile {
	return slices.Concat(
		wechatKeyFiles("wechat", c.WeChat),
		wechatKeyFiles("wechat-partner", c.WeChatPlatform),
		wechatKeyFiles("wechat-provider", c.WeChatProvider),
		[]keyFile{
			{"alipay/app_private_key.pem", c.Alipay.PrivateKey, privateMode},
			{"alipay/appCertPublicKey.crt", c.Alipay.AppCertificate, publicMode},
			{"alipay/alipayCertPublicKey_RSA2.crt", c.Alipay.AlipayCertificate, publicMode},
			{"alipay/alipayRootCert.crt", c.Alipay.RootCertificates, publicMode},
			{"alipay-key-mode/app_private_key.pem", c.AlipayKeyMode.PrivateKey, privateMode},
			{"alipay-key-mode/alipay_public_key.pem", c.AlipayKeyMode.AlipayPublicKey, publicMode},
			{"mini-program/app_secret.txt", c.MiniProgram.Secret, privateMode},
			{"affiliates/app_secret.txt", union.AppSecret, privateMode},
		},
	)
}

func wechatKeyFiles(account string, m sandbox.WeChatMerchant) []keyFile {
	return []keyFile{
		{account + "/apiclient_key.pem", m.PrivateKey, privateMode},
		{account + "/apiclient_cert.pem", m.Certificate, publicMode},
		{account + "/api_v3_key.txt", m.APIv3Key, privateMode},
		{account + "/pub_key.pem", m.PublicKey, publicMode},
		{account + "/platform_cert.pem", m.PlatformCertificate, publicMode},
	}
}

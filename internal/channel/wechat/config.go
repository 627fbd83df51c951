package wechat

import (
	"cmp"
	"context"
	"crypto/rsa"
	"crypto/x509"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/wechatpay-apiv3/wechatpay-go/core/consts"
	"github.com/wechatpay-apiv3/wechatpay-go/utils"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/setup"
)

// Config is one merchant account. Keys and certificates are PEM text.
type Config struct {
	MerchantID string // mchid; with sub-merchants, their partner's sp_mchid

	// With one of these, every payment names a sub-merchant. With neither, the account is a direct merchant's.
	Partner         bool // a 收付通 platform
	ServiceProvider bool // an ordinary service provider (普通服务商)

	AppID       string   // the app of a payment or an openid that names none
	MobileAppID string   // the same for App payments, if it is not AppID
	OtherAppIDs []string // further apps that are bound to MerchantID
	SubApps     []SubApp

	MiniPrograms        []MiniProgram // those of the apps above whose shipments the client reports
	MiniProgramEndpoint string        // default: WeChat itself, or Endpoint if that is on this machine

	PrivateKey        string `json:"-"`
	Certificate       string // the merchant's API certificate; either this or CertificateSerial is needed
	CertificateSerial string
	APIv3Key          string `json:"-"`

	// With a public key, WeChat is asked to sign with it. Messages signed by a platform
	// certificate are accepted either way, and the certificates are downloaded when needed.
	PublicKeyID          string
	PublicKey            string
	PlatformCertificates string

	Endpoint  string // default: WeChat Pay itself
	NotifyURL string
	Timeout   time.Duration    // of one call; default 15 s
	Methods   []channel.Method // default: all four

	// OnUnlistedCode, if set, is told of each refusal whose code is in no table of the client's.
	OnUnlistedCode func(context.Context, channel.UnlistedCode) `json:"-"`

	ShareCap money.Rate // the most of a payment that the channel lets this account share; default 30%

	TransferScene   string // transfer_scene_id; without it the account makes no transfers
	TransferReports []Report
	MaxTransfer     money.Fen // default ¥200, as at WeChat
	// RequirePayeeName refuses a transfer without the payee's name, for which WeChat would issue no receipt (电子回单).
	RequirePayeeName bool
}

func (c Config) hasSubMerchants() bool { return c.Partner || c.ServiceProvider }

// String names the merchant, and leaves the keys out.
func (c Config) String() string { return "WeChat Pay merchant " + c.MerchantID }

// GoString keeps the keys out of %#v too.
func (c Config) GoString() string { return c.String() }

// Review returns every mistake for which New would refuse c, and notes on what is merely worth knowing.
func (c Config) Review() (mistakes []channel.Mistake, notes []string) {
	var review setup.Review
	c.read(&review)
	return review.Mistakes, review.Notes
}

const (
	apiKeyLength       = 32
	defaultMaxTransfer = 200_00
)

var (
	merchantIDPattern  = regexp.MustCompile(`^[0-9]{1,32}$`)
	appIDPattern       = regexp.MustCompile(`^w[0-9A-Za-z]{1,31}$`)
	serialPattern      = regexp.MustCompile(`^[0-9A-Fa-f]{1,64}$`)
	publicKeyIDPattern = regexp.MustCompile(`^` + publicKeyPrefix + `[0-9]+$`)

	allMethods = []channel.Method{channel.QR, channel.H5, channel.App, channel.JSAPI}
)

// parsedConfig holds the settings of a Config that have to be parsed or given defaults.
type parsedConfig struct {
	endpoint     *url.URL
	openEndpoint *url.URL // where mini-programs are called
	shareCap     money.Rate
	methods      []channel.Method
	privateKey   *rsa.PrivateKey
	serial       string
	publicKey    *rsa.PublicKey
	certificates []*x509.Certificate
}

// read parses the settings, and records in review what is wrong with them.
func (c Config) read(review *setup.Review) parsedConfig {
	review.Match("merchant_id", c.MerchantID, merchantIDPattern, "the merchant number (商户号), which is all digits")
	if c.Partner && c.ServiceProvider {
		review.Mistake("service_provider", "cannot be set with partner: a merchant number is either a 收付通 platform or an ordinary service provider")
	}
	c.reviewApps(review)
	length := len(setup.Trim(c.APIv3Key))
	if length != apiKeyLength {
		review.Mistake("api_v3_key", "has %d bytes, not %d; give the APIv3 key (APIv3密钥) exactly as it was set in the merchant console",
			length, apiKeyLength)
	}
	review.BareURL("notify_url", c.NotifyURL)

	p := parsedConfig{
		endpoint:   review.BareURL("endpoint", cmp.Or(c.Endpoint, consts.WechatPayAPIServer)),
		methods:    review.Methods(c.Methods, allMethods),
		shareCap:   review.ShareCap(c.ShareCap),
		privateKey: review.PrivateKey("private_key", c.PrivateKey, "the merchant's private key, apiclient_key.pem"),
	}
	if p.endpoint != nil && strings.Trim(p.endpoint.Path, "/") != "" {
		review.Mistake("endpoint", "must have no path; give only the scheme and host")
	}
	p.openEndpoint = c.readMiniPrograms(review, p.endpoint)
	p.serial = c.readSerial(review, p.privateKey)
	p.publicKey = c.readPublicKey(review, p.privateKey)
	p.certificates = c.readPlatformCertificates(review, p.privateKey)
	c.reviewTransfers(review)
	return p
}

// readSerial returns the serial of the merchant's API certificate, and checks the certificate if one is given.
func (c Config) readSerial(review *setup.Review, privateKey *rsa.PrivateKey) string {
	if c.Certificate == "" {
		review.Match("certificate_serial", c.CertificateSerial, serialPattern,
			"the hexadecimal serial of the merchant's API certificate, or apiclient_cert.pem as certificate")
		return strings.ToUpper(c.CertificateSerial)
	}
	certificates := review.Certificates("certificate", c.Certificate, "the merchant's API certificate, apiclient_cert.pem")
	if len(certificates) == 0 {
		return ""
	}
	certificate := certificates[0]
	serial := utils.GetCertificateSerialNumber(*certificate)
	if privateKey != nil && !setup.IsPair(privateKey, setup.KeyOf(certificate)) {
		review.Mistake("private_key", "does not match certificate; give apiclient_key.pem and apiclient_cert.pem from the same download")
	}
	if c.CertificateSerial != "" && normalSerial(c.CertificateSerial) != normalSerial(serial) {
		review.Mistake("certificate_serial", "is not the serial of certificate, which is %s; correct it or leave it out", serial)
	}
	owner := certificate.Subject.CommonName
	if merchantIDPattern.MatchString(owner) && owner != c.MerchantID {
		review.Mistake("certificate", "was issued to merchant %s; correct merchant_id, or give that merchant's own certificate and key", owner)
	}
	review.CheckDates("certificate", certificate, "renew the API certificate in the merchant console")
	return serial
}

func (c Config) readPublicKey(review *setup.Review, privateKey *rsa.PrivateKey) *rsa.PublicKey {
	if c.PublicKey == "" && c.PublicKeyID == "" {
		if c.PlatformCertificates == "" {
			review.Note("there is no public_key, so platform certificates will be downloaded; newer merchants have none and need public_key and public_key_id")
		}
		return nil
	}
	const want = "WeChat Pay's public key (微信支付公钥), pub_key.pem from the merchant console"
	review.Match("public_key_id", c.PublicKeyID, publicKeyIDPattern, "the id shown beside the public key, with its "+publicKeyPrefix+" prefix")
	key := review.PublicKey("public_key", c.PublicKey, want)
	if setup.IsPair(privateKey, key) {
		review.Mistake("public_key", "is the merchant's own public key; give %s", want)
	}
	return key
}

func (c Config) readPlatformCertificates(review *setup.Review, privateKey *rsa.PrivateKey) []*x509.Certificate {
	if c.PlatformCertificates == "" {
		return nil
	}
	const (
		setting = "platform_certificates"
		want    = "WeChat Pay's platform certificates (平台证书), or leave it out to have them downloaded"
	)
	certificates := review.Certificates(setting, c.PlatformCertificates, want)
	for _, certificate := range certificates {
		if setup.IsPair(privateKey, setup.KeyOf(certificate)) {
			review.Mistake(setting, "holds the merchant's own certificate, which belongs in certificate; give %s", want)
		}
		review.CheckDates(setting, certificate, "replace it, or leave the setting out to have the current ones downloaded")
	}
	return certificates
}

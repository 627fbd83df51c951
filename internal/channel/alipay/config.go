package alipay

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/setup"
)

// Config is one Alipay app. Keys and certificates are PEM text or bare base64.
type Config struct {
	AppID      string
	SellerID   string // the PID of the account that is paid
	PrivateKey string `json:"-"`

	// Key mode.
	AlipayPublicKey string

	// Certificate mode, which transfers need.
	AppCertificate    string
	AlipayCertificate string // may hold the old and the new one while Alipay changes it
	RootCertificate   string

	Endpoint  string // the gateway's full URL; default: Alipay itself
	NotifyURL string
	Timeout   time.Duration    // of one call; default 15 s
	Methods   []channel.Method // default: all, but JSAPI only with MiniAppIDs
	QRProduct string           // FACE_TO_FACE_PAYMENT (the default) or QR_CODE_OFFLINE, by contract

	MiniAppIDs []string // the mini-programs in which buyers can pay; the first is the default

	// OnUnlistedCode, if set, is told of each refusal whose code is in no table of the client's.
	OnUnlistedCode func(context.Context, channel.UnlistedCode) `json:"-"`

	ShareCap money.Rate // the most of a payment that the channel lets this account share; default 30%

	TransferScene   string // transfer_scene_name, which most merchants must send
	TransferReports []Report
	MaxTransfer     money.Fen // default ¥50,000
}

// Report (转账场景报备信息) is one line of what a transfer scene requires Alipay to be told.
type Report struct {
	Type    string `json:"info_type"`
	Content string `json:"info_content"`
}

func (r Report) incomplete() bool { return r.Type == "" || r.Content == "" }

func (c Config) hasReport(reportType string) bool {
	return slices.ContainsFunc(c.TransferReports, func(r Report) bool { return r.Type == reportType })
}

// String names the app, and leaves the keys out.
func (c Config) String() string { return "Alipay app " + c.AppID }

// GoString keeps the keys out of %#v too.
func (c Config) GoString() string { return c.String() }

// Review returns every mistake for which New would refuse c, and notes on what is merely worth knowing.
func (c Config) Review() (mistakes []channel.Mistake, notes []string) {
	var review setup.Review
	c.read(&review)
	return review.Mistakes, review.Notes
}

const (
	defaultEndpoint    = "https://openapi.alipay.com/gateway.do"
	defaultMaxTransfer = 50_000_00
	faceToFace         = "FACE_TO_FACE_PAYMENT"
	offlineQR          = "QR_CODE_OFFLINE"
)

var (
	appIDPattern  = regexp.MustCompile(`^[0-9]{1,32}$`)
	userIDPattern = regexp.MustCompile(`^2088[0-9]{12}$`)

	usualMethods = []channel.Method{channel.QR, channel.H5, channel.App, channel.Page}
)

// parsedConfig holds the settings of a Config that have to be parsed or given defaults.
type parsedConfig struct {
	endpoint *url.URL
	shareCap money.Rate
	methods  []channel.Method
	keys     *keys
}

// read parses the settings, and records in review what is wrong with them.
func (c Config) read(review *setup.Review) parsedConfig {
	review.Match("app_id", c.AppID, appIDPattern, "the app's APPID, which is all digits")
	review.Match("seller_id", c.SellerID, userIDPattern, "the PID of the account that is paid: 16 digits that start with 2088")
	review.URL("notify_url", c.NotifyURL)
	if c.QRProduct != "" && c.QRProduct != faceToFace && c.QRProduct != offlineQR {
		review.Mistake("qr_product", "must be %s or %s, whichever your contract names", faceToFace, offlineQR)
	}
	p := parsedConfig{
		endpoint: review.BareURL("endpoint", cmp.Or(c.Endpoint, defaultEndpoint)),
		methods:  c.readMethods(review),
		shareCap: review.ShareCap(c.ShareCap),
		keys:     &keys{},
	}
	if p.endpoint != nil && strings.Trim(p.endpoint.Path, "/") == "" {
		review.Mistake("endpoint", "has no path; give the gateway's full URL, which ends in /gateway.do")
	}
	p.keys.private = review.PrivateKey("private_key", c.PrivateKey, "the app's private key (应用私钥)")
	keyMode := c.AppCertificate == "" && c.AlipayCertificate == "" && c.RootCertificate == ""
	if keyMode {
		c.readPublicKey(review, p.keys)
	} else {
		c.readCertificates(review, p.keys)
	}
	c.reviewTransfers(review, keyMode)
	return p
}

// readMethods leaves JSAPI out of the default for an account that has no mini-program.
func (c Config) readMethods(review *setup.Review) []channel.Method {
	for _, id := range c.MiniAppIDs {
		review.Match("mini_app_ids", id, appIDPattern, "each mini-program's APPID, which is all digits")
	}
	if len(c.MiniAppIDs) == 0 {
		if len(c.Methods) == 0 {
			return usualMethods
		}
		if slices.Contains(c.Methods, channel.JSAPI) {
			review.Mistake("methods", "lists %q, which needs mini_app_ids; give the mini-program's APPID there", channel.JSAPI)
		}
	}
	return review.Methods(c.Methods, slices.Concat(usualMethods, []channel.Method{channel.JSAPI}))
}

func (c Config) readPublicKey(review *setup.Review, k *keys) {
	const want = "Alipay's public key (支付宝公钥), which the console shows once the app's key is uploaded"
	key := review.PublicKey("alipay_public_key", c.AlipayPublicKey, want)
	if setup.IsPair(k.private, key) {
		review.Mistake("alipay_public_key", "is the app's own public key (应用公钥); give %s", want)
	}
	k.alipay = []alipayKey{{key: key}}
	review.Note("this app is in key mode, so it pays no withdrawals: Alipay transfers need certificate mode")
}

package alipay

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"crypto/x509"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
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
	Methods   []channel.Method // default: all four
	QRProduct string           // FACE_TO_FACE_PAYMENT (the default) or QR_CODE_OFFLINE, by contract

	ShareCap money.Rate // the most of a payment that the channel lets this account share; default 30%

	TransferScene   string // transfer_scene_name, for merchants that must send one
	TransferReports []Report
	MaxTransfer     money.Fen // default ¥50,000
}

// Report is a line of what a transfer scene requires Alipay to be told.
type Report struct {
	Type    string `json:"info_type"`
	Content string `json:"info_content"`
}

// String leaves the keys out.
func (c Config) String() string { return "Alipay app " + c.AppID }

// GoString leaves the keys out.
func (c Config) GoString() string { return c.String() }

// Review returns every mistake for which New would refuse c, and notes on what is merely worth knowing.
func (c Config) Review() (mistakes []*fault.Error, notes []string) {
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

	allMethods = []channel.Method{channel.QR, channel.H5, channel.App, channel.Page}
)

// parsed is the part of a Config that needs reading.
type parsed struct {
	endpoint *url.URL
	shareCap money.Rate
	methods  []channel.Method
	keys     keys
}

func (c Config) read(review *setup.Review) parsed {
	review.Match("app_id", c.AppID, appIDPattern, "the app's APPID, which is all digits")
	review.Match("seller_id", c.SellerID, userIDPattern, "the PID of the account that is paid: 16 digits that start with 2088")
	review.URL("notify_url", c.NotifyURL)
	if c.QRProduct != "" && c.QRProduct != faceToFace && c.QRProduct != offlineQR {
		review.Mistake("qr_product", "must be %s or %s, whichever your contract names", faceToFace, offlineQR)
	}
	p := parsed{
		endpoint: review.BareURL("endpoint", cmp.Or(c.Endpoint, defaultEndpoint)),
		methods:  review.Methods(c.Methods, allMethods),
		shareCap: review.ShareCap(c.ShareCap),
	}
	if p.endpoint != nil && strings.Trim(p.endpoint.Path, "/") == "" {
		review.Mistake("endpoint", "has no path; give the gateway's full URL, which ends in /gateway.do")
	}
	p.keys.private = review.PrivateKey("private_key", c.PrivateKey, "the app's private key (应用私钥)")
	if c.AppCertificate == "" && c.AlipayCertificate == "" && c.RootCertificate == "" {
		c.readPublicKey(review, &p.keys)
	} else {
		c.readCertificates(review, &p.keys)
	}
	c.reviewTransfers(review)
	return p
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

func (c Config) readCertificates(review *setup.Review, k *keys) {
	const (
		wantApp    = "the app's certificate (应用公钥证书), appCertPublicKey_….crt"
		wantAlipay = "Alipay's certificate (支付宝公钥证书), alipayCertPublicKey_RSA2.crt"
		wantRoot   = "Alipay's root certificates (支付宝根证书), alipayRootCert.crt"
	)
	if c.AlipayPublicKey != "" {
		review.Mistake("alipay_public_key", "is for key mode, but certificates are given too; keep only the mode that the app has in the console")
	}
	app := readLeaves(review, "app_certificate", c.AppCertificate, wantApp)
	alipay := readLeaves(review, "alipay_certificate", c.AlipayCertificate, wantAlipay)

	isOwn := func(certificate *x509.Certificate) bool { return setup.IsPair(k.private, setup.KeyOf(certificate)) }
	appIsWrong := k.private != nil && len(app) > 0 && !isOwn(app[0])
	switch alipayIsOwn := slices.ContainsFunc(alipay, isOwn); {
	case appIsWrong && alipayIsOwn:
		review.Mistake("app_certificate", "and alipay_certificate are swapped; exchange them")
	case appIsWrong:
		review.Mistake("private_key", "does not match app_certificate; give the key that was made with the certificate's request (CSR)")
	case alipayIsOwn:
		review.Mistake("alipay_certificate", "is the app's own certificate; give %s", wantAlipay)
	}
	if len(app) > 0 {
		k.appSN = serialNumber(app[0])
	}
	for _, certificate := range alipay {
		k.alipay = append(k.alipay, alipayKey{sn: serialNumber(certificate), key: setup.KeyOf(certificate)})
	}

	roots := review.Certificates("root_certificate", c.RootCertificate, wantRoot)
	k.rootSN = rootSerialNumber(roots)
	isLeaf := func(certificate *x509.Certificate) bool { return !isAuthority(certificate, roots) }
	if len(roots) > 0 && (k.rootSN == "" || slices.ContainsFunc(roots, isLeaf)) {
		review.Mistake("root_certificate", "holds a certificate that is not a root; give %s", wantRoot)
	}
}

// isAuthority also goes by who issued whom, since Alipay's intermediates are not always marked.
func isAuthority(certificate *x509.Certificate, file []*x509.Certificate) bool {
	return certificate.IsCA || slices.ContainsFunc(file, func(other *x509.Certificate) bool {
		return !other.Equal(certificate) && bytes.Equal(other.RawIssuer, certificate.RawSubject)
	})
}

// readLeaves leaves out the authorities that Alipay appends to a certificate: they sign no messages.
func readLeaves(review *setup.Review, setting, text, want string) []*x509.Certificate {
	var leaves []*x509.Certificate
	all := review.Certificates(setting, text, want)
	for _, certificate := range all {
		if !isAuthority(certificate, all) {
			review.CheckDates(setting, certificate, "download a new one from Alipay's console")
			leaves = append(leaves, certificate)
		}
	}
	if len(all) > 0 && len(leaves) == 0 {
		review.Mistake(setting, "holds only root certificates; give %s", want)
	}
	return leaves
}

// serialNumber is Alipay's name for a certificate.
func serialNumber(certificate *x509.Certificate) string {
	sum := md5.Sum([]byte(certificate.Issuer.String() + certificate.SerialNumber.String()))
	return hex.EncodeToString(sum[:])
}

func rootSerialNumber(roots []*x509.Certificate) string {
	var numbers []string
	for _, root := range roots {
		if root.SignatureAlgorithm == x509.SHA1WithRSA || root.SignatureAlgorithm == x509.SHA256WithRSA {
			numbers = append(numbers, serialNumber(root))
		}
	}
	return strings.Join(numbers, "_")
}

func (c Config) reviewTransfers(review *setup.Review) {
	const commission, commissionReport = "佣金报酬", "佣金报酬说明"
	if c.MaxTransfer < 0 || c.MaxTransfer > money.Max {
		review.Mistake("transfer.max_amount", "must be a positive number of fen")
	}
	if slices.ContainsFunc(c.TransferReports, func(r Report) bool { return r.Type == "" || r.Content == "" }) {
		review.Mistake("transfer.reports", "must give a type and a content for each line")
	}
	if c.TransferScene == commission && !slices.ContainsFunc(c.TransferReports, func(r Report) bool { return r.Type == commissionReport }) {
		review.Mistake("transfer.reports", "lacks the type %s, which scene %s requires; add it", commissionReport, commission)
	}
}

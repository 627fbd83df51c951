package wechat

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wechatpay-apiv3/wechatpay-go/utils"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const maxDescription = 127

var prepayPaths = map[channel.Method]string{
	channel.QR:    "/native",
	channel.H5:    "/h5",
	channel.App:   "/app",
	channel.JSAPI: "/jsapi",
}

type prepayRequest struct {
	parties
	Description string     `json:"description"`
	Number      string     `json:"out_trade_no"`
	ExpiresAt   string     `json:"time_expire,omitempty"`
	NotifyURL   string     `json:"notify_url"`
	Amount      amount     `json:"amount"`
	Payer       payer      `json:"payer,omitzero"`
	Scene       sceneInfo  `json:"scene_info,omitzero"`
	Settlement  settleInfo `json:"settle_info,omitzero"`
}

type sceneInfo struct {
	ClientIP string `json:"payer_client_ip"`
	H5       struct {
		Type string `json:"type"`
	} `json:"h5_info"`
}

type settleInfo struct {
	Shared  bool      `json:"profit_sharing"`
	Subsidy money.Fen `json:"subsidy_amount,omitempty"`
}

type prepayReply struct {
	PrepayID string `json:"prepay_id"`
	CodeURL  string `json:"code_url"`
	H5URL    string `json:"h5_url"`
}

// CreatePayment implements channel.Client. A repeat refreshes a checkout that has gone stale.
func (c *Client) CreatePayment(ctx context.Context, payment channel.Payment) (channel.Checkout, error) {
	if err := c.checkPayment(payment); err != nil {
		return channel.Checkout{}, err
	}
	var prepaid prepayReply
	r := request{path: c.transactionsPath() + prepayPaths[payment.Method], body: c.prepayRequest(payment), codes: prepayCodes}
	if err := c.call(ctx, r, &prepaid); err != nil {
		return channel.Checkout{}, err
	}
	return c.checkout(ctx, payment, prepaid)
}

// checkout makes what the payer's device needs out of WeChat's reply.
func (c *Client) checkout(ctx context.Context, payment channel.Payment, prepaid prepayReply) (channel.Checkout, error) {
	switch {
	case payment.Method == channel.QR && prepaid.CodeURL != "":
		return channel.Checkout{QRCode: prepaid.CodeURL}, nil
	case payment.Method == channel.H5 && prepaid.H5URL != "":
		return channel.Checkout{URL: withReturnURL(prepaid.H5URL, payment.ReturnURL)}, nil
	case payment.Method == channel.JSAPI && prepaid.PrepayID != "":
		return c.jsapiCheckout(ctx, payment, prepaid.PrepayID)
	case payment.Method == channel.App && prepaid.PrepayID != "":
		return c.appCheckout(ctx, payment, prepaid.PrepayID)
	}
	return channel.Checkout{}, wire.Lacks("code_url", "h5_url", "prepay_id")
}

func (c *Client) checkPayment(payment channel.Payment) error {
	_, ipErr := netip.ParseAddr(payment.ClientIP)
	hasIP := ipErr == nil
	switch {
	case !slices.Contains(c.config.Methods, payment.Method):
		return wire.Unsendable(wire.MethodNotOffered.With(reason.Term(payment.Method)))
	case !c.PaysInApp(c.appOf(payment), payment.SubMerchant):
		return wire.Unsendable(paysInForeignApp.With(reason.Quoted(payment.AppID)))
	case payment.Amount <= 0:
		return wire.Unsendable(wire.NotPositive.With())
	case payment.Subsidy < 0 || payment.Subsidy > c.config.maxSubsidy():
		return wire.Unsendable(subsidyTooLarge.With(reason.Yuan(c.config.maxSubsidy())))
	case payment.Subsidy > 0 && !payment.Shared:
		return wire.Unsendable(subsidyNeedsSharing.With())
	case payment.Method == channel.JSAPI && payment.OpenID == "":
		return wire.Unsendable(needsPayer.With())
	case payment.Method == channel.H5 && !hasIP:
		return wire.Unsendable(needsPayersAddress.With())
	}
	return c.checkSubMerchant(payment.SubMerchant)
}

func (c *Client) prepayRequest(payment channel.Payment) prepayRequest {
	body := prepayRequest{
		parties:     c.parties(c.appOf(payment), payment.SubMerchant),
		Description: cmp.Or(wire.FitBytes(payment.Description, maxDescription), payment.Number),
		Number:      payment.Number,
		NotifyURL:   c.config.NotifyURL,
		Amount:      amount{Total: payment.Amount, Currency: currencyCNY},
	}
	body.Settlement.Shared = payment.Shared
	body.Settlement.Subsidy = payment.Subsidy
	if !payment.ExpiresAt.IsZero() {
		body.ExpiresAt = payment.ExpiresAt.In(clock.Beijing).Format(time.RFC3339)
	}
	switch {
	case payment.Method == channel.H5:
		body.Scene.ClientIP = payment.ClientIP
		body.Scene.H5.Type = "Wap"
	case payment.Method == channel.JSAPI && body.SubAppID != "":
		body.Payer.SubOpenID = payment.OpenID
	case payment.Method == channel.JSAPI && c.config.hasSubMerchants():
		body.Payer.PartnerOpenID = payment.OpenID
	case payment.Method == channel.JSAPI:
		body.Payer.OpenID = payment.OpenID
	}
	return body
}

// withReturnURL adds the return address to the end of an H5 link, because WeChat forbids rewriting the rest of it.
func withReturnURL(link, returnURL string) string {
	if returnURL == "" {
		return link
	}
	separator := "?"
	if strings.Contains(link, "?") {
		separator = "&"
	}
	return link + separator + "redirect_url=" + url.QueryEscape(returnURL)
}

func (c *Client) jsapiCheckout(ctx context.Context, payment channel.Payment, prepayID string) (channel.Checkout, error) {
	appID := c.appOf(payment)
	prepayPackage := "prepay_id=" + prepayID
	signed, err := c.signForDevice(ctx, appID, prepayPackage)
	if err != nil {
		return channel.Checkout{}, err
	}
	return channel.Checkout{JSAPI: &channel.JSAPIParams{
		AppID:     appID,
		TimeStamp: signed.timestamp,
		NonceStr:  signed.nonce,
		Package:   prepayPackage,
		SignType:  "RSA",
		PaySign:   signed.signature,
	}}, nil
}

func (c *Client) appCheckout(ctx context.Context, payment channel.Payment, prepayID string) (channel.Checkout, error) {
	appID := c.appOf(payment)
	appOwner := c.config.MerchantID
	if c.config.isSubApp(appID, payment.SubMerchant) {
		appOwner = payment.SubMerchant
	}
	signed, err := c.signForDevice(ctx, appID, prepayID)
	if err != nil {
		return channel.Checkout{}, err
	}
	return channel.Checkout{App: &channel.AppParams{
		AppID:        appID,
		PartnerID:    appOwner,
		PrepayID:     prepayID,
		PackageValue: "Sign=WXPay",
		NonceStr:     signed.nonce,
		TimeStamp:    signed.timestamp,
		Sign:         signed.signature,
	}}, nil
}

// deviceSignature is the merchant's signature on the parameters with which the payer's device opens WeChat Pay.
type deviceSignature struct{ timestamp, nonce, signature string }

func (c *Client) signForDevice(ctx context.Context, appID, prepay string) (deviceSignature, error) {
	nonce, err := utils.GenerateNonce()
	if err != nil {
		return deviceSignature{}, err
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	signed, err := c.api.Sign(ctx, appID+"\n"+now+"\n"+nonce+"\n"+prepay+"\n")
	if err != nil {
		return deviceSignature{}, err
	}
	return deviceSignature{timestamp: now, nonce: nonce, signature: signed.Signature}, nil
}

package alipay

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	maxSubject           = 256
	maxPayment money.Fen = 100_000_000_00
)

var (
	numberPattern = regexp.MustCompile(`^[0-9A-Za-z_]{1,64}$`)

	// products gives the API method and the product_code for each way to pay.
	products = map[channel.Method]struct{ method, code string }{
		channel.QR:    {method: "alipay.trade.precreate"}, // the code is Config.QRProduct
		channel.JSAPI: {method: "alipay.trade.create", code: "JSAPI_PAY"},
		channel.Page:  {method: "alipay.trade.page.pay", code: "FAST_INSTANT_TRADE_PAY"},
		channel.H5:    {method: "alipay.trade.wap.pay", code: "QUICK_WAP_WAY"},
		channel.App:   {method: "alipay.trade.app.pay", code: "QUICK_MSECURITY_PAY"},
	}
)

// tradeRequest is the biz_content of a new payment.
type tradeRequest struct {
	Number    string `json:"out_trade_no"`
	Amount    yuan   `json:"total_amount"`
	Subject   string `json:"subject"`
	Product   string `json:"product_code"`
	ExpiresAt string `json:"time_expire,omitempty"`
	QuitURL   string `json:"quit_url,omitempty"`
	miniProgramBuyer
	Extension struct {
		Freeze string `json:"royalty_freeze"`
	} `json:"extend_params,omitzero"`
}

// CreatePayment implements channel.Client. Only QR and mini-program payments call Alipay.
// Of any but a mini-program's, Alipay has no record until the buyer arrives.
func (c *Client) CreatePayment(ctx context.Context, payment channel.Payment) (channel.Checkout, error) {
	if err := c.checkPayment(payment); err != nil {
		return channel.Checkout{}, err
	}
	r := c.newTradeRequest(payment)
	if payment.Method == channel.QR {
		return c.precreate(ctx, r, payment.Number)
	}
	if payment.Method == channel.JSAPI {
		return c.createTrade(ctx, r, payment.Number)
	}
	fields, err := c.signedForm(r)
	if err != nil {
		return channel.Checkout{}, err
	}
	if payment.Method == channel.App {
		return channel.Checkout{OrderString: fields.Encode()}, nil
	}
	return channel.Checkout{URL: c.endpoint.String() + "?" + fields.Encode()}, nil
}

// checkPayment refuses a payment that Alipay would refuse. Otherwise the buyer would be the first to see the error.
func (c *Client) checkPayment(payment channel.Payment) error {
	switch {
	case !slices.Contains(c.config.Methods, payment.Method):
		return wire.Unsendable(wire.MethodNotOffered.With(reason.Term(payment.Method)))
	case !numberPattern.MatchString(payment.Number):
		return wire.Unsendable(badNumber.With())
	case payment.Amount <= 0 || payment.Amount > maxPayment:
		return wire.Unsendable(badAmount.With(reason.Yuan(maxPayment)))
	case payment.SubMerchant != "":
		return wire.Unsendable(noSubMerchants.With())
	case payment.Subsidy != 0:
		return refuseSubsidy()
	case payment.Method == channel.JSAPI:
		return c.checkMiniProgramPayment(payment)
	}
	return nil
}

func (c *Client) newTradeRequest(payment channel.Payment) request {
	product := products[payment.Method]
	content := tradeRequest{
		Number:  payment.Number,
		Amount:  yuan(payment.Amount),
		Subject: cmp.Or(fitText(payment.Description, maxSubject), payment.Number),
		Product: cmp.Or(product.code, c.config.QRProduct),
	}
	if !payment.ExpiresAt.IsZero() {
		content.ExpiresAt = formatTime(payment.ExpiresAt)
	}
	if payment.Shared {
		content.Extension.Freeze = "true"
	}
	if payment.Method == channel.H5 {
		content.QuitURL = payment.ReturnURL
	}
	codes := precreateCodes
	if payment.Method == channel.JSAPI {
		content.miniProgramBuyer = c.miniProgramBuyerOf(payment)
		codes = createCodes
	}
	r := request{method: product.method, content: content, notifyURL: c.config.NotifyURL, codes: codes}
	if payment.Method == channel.H5 || payment.Method == channel.Page {
		r.returnURL = payment.ReturnURL
	}
	return r
}

// precreate asks Alipay for a payment's QR code.
func (c *Client) precreate(ctx context.Context, r request, number string) (channel.Checkout, error) {
	var created struct {
		Number string `json:"out_trade_no"`
		QRCode string `json:"qr_code"`
	}
	if err := c.call(ctx, r, &created); err != nil {
		return channel.Checkout{}, err
	}
	if err := wire.Expect("out_trade_no", created.Number, number); err != nil {
		return channel.Checkout{}, err
	}
	if created.QRCode == "" {
		return channel.Checkout{}, wire.Lacks("qr_code")
	}
	return channel.Checkout{QRCode: created.QRCode}, nil
}

package payment

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// PaymentRequest asks to collect money through a channel.
type PaymentRequest struct { //nolint:revive // beside RefundRequest and WithdrawalRequest, "Request" would be the odd one
	Reference       string          `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for this attempt, and the idempotency key." example:"top-up-20260105-0001"`
	Amount          money.Fen       `json:"amount" minimum:"1" maximum:"9007199254740991" example:"10000"`
	Description     string          `json:"description" minLength:"1" maxLength:"256" doc:"Shown to the payer." example:"余额充值"`
	Account         string          `json:"account,omitempty" maxLength:"32" doc:"The wallet to credit." example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Order           string          `json:"order,omitempty" maxLength:"32" doc:"Instead of a wallet: the order to pay. The amount must be its due."`
	Orders          []string        `json:"orders,omitempty" maxItems:"50" doc:"Instead of order: a cart (合单) of orders, which one WeChat checkout pays, all or none. The amount must be the sum of their due. A list of one is the same as order."`
	Purchase        string          `json:"purchase,omitempty" maxLength:"64" doc:"Your id for what is being paid, if the payer may try several ways. The first payment of a purchase to succeed counts; the others are closed, or refunded."`
	Channel         channel.Name    `json:"channel,omitempty" enum:"wechat,alipay" doc:"Without it, routing chooses."`
	MerchantAccount string          `json:"merchant_account,omitempty" maxLength:"32" doc:"Without it, routing chooses."`
	SubMerchant     string          `json:"sub_merchant,omitempty" pattern:"^[0-9]{1,32}$" doc:"At a WeChat partner account: the sub_mchid that collects."`
	Method          channel.Method  `json:"method,omitempty" enum:"qr,h5,app,jsapi,page" doc:"qr unless given. page is Alipay's only. jsapi (also mini-programs) goes to WeChat, unless channel, merchant_account or app_id is Alipay's."`
	AppID           string          `json:"app_id,omitempty" pattern:"^[0-9A-Za-z]{1,32}$" doc:"The app or mini-program in which the payer pays, and to which payer.openid belongs. Without it, the merchant account's default."`
	Payer           Payer           `json:"payer,omitzero"`
	ExpiresAt       time.Time       `json:"expires_at,omitzero" doc:"From a minute to 7 days ahead. Without it, as configured: 30 minutes."`
	Metadata        ledger.Metadata `json:"metadata,omitempty" maxProperties:"20"`
}

// check refuses a request that is wrong in itself.
func (r PaymentRequest) check() error {
	forWallet := r.Account != ""
	forOrder := r.Order != "" || len(r.Orders) > 0
	if forWallet == forOrder {
		return fault.BadField("account", needsOneTarget.With(reason.Field("order")))
	}
	if err := r.checkOrders(); err != nil {
		return err
	}
	if forOrder && (r.Purchase != "" || r.SubMerchant != "") {
		return fault.BadField("order", orderIsOwnPurchase.With(reason.Field("purchase"), reason.Field("sub_merchant")))
	}
	if err := r.checkPayerIP(); err != nil {
		return err
	}
	if r.Method == channel.JSAPI && r.Payer.OpenID == "" {
		return fault.BadField("payer.openid", neededForJSAPI.With())
	}
	if err := fault.CheckAmount("amount", r.Amount); err != nil {
		return err
	}
	return r.Metadata.Check()
}

func (r PaymentRequest) checkOrders() error {
	if r.Order != "" && len(r.Orders) > 0 {
		return fault.Exclusive("orders", "order")
	}
	if len(r.Orders) > channel.MaxCartPayments {
		return fault.BadField("orders", tooManyOrders.With(reason.Count(channel.MaxCartPayments)))
	}
	for i, order := range r.Orders {
		field := fmt.Sprintf("orders[%d]", i)
		if err := fault.CheckName(field, order, maxOrderNumber); err != nil {
			return err
		}
		if slices.Contains(r.Orders[:i], order) {
			return fault.BadField(field, repeatsOrder.With(reason.Record(order)))
		}
	}
	return nil
}

// maxOrderNumber is the most characters that a request may give for an order.
const maxOrderNumber = 32

func (r PaymentRequest) checkPayerIP() error {
	if r.Payer.IP == "" {
		return nil
	}
	if _, err := netip.ParseAddr(r.Payer.IP); err != nil {
		return fault.BadField("payer.ip", notAnAddress.With())
	}
	if label, ok := r.Metadata[ledger.IPLabel]; ok && label != r.Payer.IP {
		return fault.BadField("payer.ip", otherAddress.With())
	}
	return nil
}

// wantedChannel is the channel that the request asks for, or "" if routing may choose. An openid is good
// at one channel only, so a jsapi payment is WeChat's unless the request names its channel, account or app.
func (r PaymentRequest) wantedChannel() channel.Name {
	namesNothing := r.Channel == "" && r.MerchantAccount == "" && r.AppID == ""
	if r.Method == channel.JSAPI && namesNothing {
		return channel.WeChat
	}
	return r.Channel
}

// labels returns the metadata with the payer's IP address added, because risk rules look for it there.
func (r PaymentRequest) labels() ledger.Metadata {
	if r.Payer.IP == "" {
		return r.Metadata
	}
	labels := ledger.Metadata{ledger.IPLabel: r.Payer.IP}
	maps.Copy(labels, r.Metadata)
	return labels
}

// newPayment returns the payment that the request asks for, before it has a route or an expiry.
func (r PaymentRequest) newPayment(identity idempotency.Identity, caller idempotency.Caller) Payment {
	return Payment{
		Header: Header{
			ID:          identity.ID,
			Number:      identity.Number,
			Application: caller.Application,
			Actor:       caller.Actor,
			Reference:   r.Reference,
			Status:      Created,
			Amount:      r.Amount,
		},
		Account:     r.Account,
		OrderNumber: r.Order,
		Purchase:    r.Purchase,
		Description: r.Description,
		Method:      cmp.Or(r.Method, channel.QR),
		AppID:       r.AppID,
		SubMerchant: r.SubMerchant,
		Payer:       r.Payer,
		Metadata:    r.labels(),
	}
}

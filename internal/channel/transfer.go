package channel

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Payee (收款人) is the person who receives a channel transfer.
type Payee struct {
	Account string `json:"account" minLength:"1" maxLength:"128" doc:"WeChat: the openid. Alipay: the user id (2088…), login (phone or e-mail) or openid. Manual: the bank card number." example:"oUpF8uMuAJO_M2pxb1Q9zNjWeS6o"`
	Name    string `json:"name,omitempty" maxLength:"64" doc:"The legal name, which the channel checks. Needed for Alipay logins, WeChat from ¥2,000, and bank cards. WeChat issues no receipt for a transfer without it."`
	Bank    string `json:"bank,omitempty" maxLength:"128" doc:"Bank and branch, for the manual channel."`
	AppID   string `json:"app_id,omitempty" pattern:"^[0-9A-Za-z]{1,32}$" doc:"WeChat: the app that the openid belongs to. Without it, the merchant account's app_id."`
}

// Transfer is a channel transfer (商家转账): money to be paid out of the merchant's balance.
type Transfer struct {
	Number string // out_bill_no, out_biz_no
	Amount money.Fen
	Payee  Payee
	Remark string // shown to the payee; the client makes it fit the channel's rules
	// Consent is the number of the payee's standing consent. With it, WeChat pays unconfirmed and sends no callback.
	Consent string
}

// TransferResult is what the channel reports about a channel transfer.
type TransferResult struct {
	Number        string
	State         State // Pending, AwaitsPayee, Succeeded or Failed
	ChannelNumber string
	Amount        money.Fen // 0 where the message leaves it out
	FinishedAt    time.Time
	Confirmation  *Confirmation // set with AwaitsPayee by Transfer; queries do not carry it
	Reason        reason.Reason
}

// Confirmation is what the payee's page passes to WeChat's requestMerchantTransfer, under WeChat's field names.
type Confirmation struct {
	MchID   string `json:"mchId"`
	AppID   string `json:"appId"`
	Package string `json:"package"`
}

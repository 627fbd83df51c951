package channel

import (
	"context"
	"strings"
)

// Redirector is a [Client] whose channel can send an [Abnormal] refund somewhere else (发起异常退款).
type Redirector interface {
	// SealCard encrypts a card so that only the channel can read it.
	SealCard(ctx context.Context, card Card) (SealedCard, error)
	// RedirectRefund has no number of its own, and no query: the refund's state is all that shows of it.
	// A repeat cannot pay twice, since the refund's money leaves the channel once.
	RedirectRefund(ctx context.Context, redirection Redirection) (RefundResult, error)
}

// Redirection says where an abnormal refund is to go.
type Redirection struct {
	Refund        Refund
	ChannelNumber string      // the refund's
	Card          *SealedCard // the buyer's; nil for the bank account of the merchant who collected the payment
}

// Bank is a bank to whose debit cards WeChat redirects refunds.
type Bank string

// BankName names a bank in English. Its Chinese name is the catalogue's term for its code.
type BankName struct {
	Bank    Bank
	English string
}

// Banks lists every Bank.
var Banks = []BankName{
	{"ICBC", "Industrial and Commercial Bank of China"},
	{"ABC", "Agricultural Bank of China"},
	{"BOC", "Bank of China"},
	{"CCB", "China Construction Bank"},
	{"COMM", "Bank of Communications"},
	{"PSBC", "Postal Savings Bank of China"},
	{"CMB", "China Merchants Bank"},
	{"PAB", "Ping An Bank"},
	{"SPDB", "Shanghai Pudong Development Bank"},
	{"CITIC", "China CITIC Bank"},
	{"CEB", "China Everbright Bank"},
	{"CMBC", "China Minsheng Bank"},
	{"CIB", "Industrial Bank"},
	{"GDB", "China Guangfa Bank"},
	{"NBCB", "Bank of Ningbo"},
}

// Card is a person's debit card (借记卡).
type Card struct {
	Bank   Bank   `json:"bank" enum:"ICBC,ABC,BOC,CCB,COMM,PSBC,CMB,PAB,SPDB,CITIC,CEB,CMBC,CIB,GDB,NBCB" doc:"WeChat takes the debit cards of these banks only." example:"ICBC"`
	Number string `json:"number" maxLength:"32" doc:"12 to 19 digits; spaces are ignored. Masked in answers." example:"6222020200112233445"`
	Name   string `json:"name" maxLength:"50" doc:"The holder's. Masked in answers." example:"王小明"`
}

// Masked is the card as it is kept and shown.
func (c Card) Masked() Card {
	c.Number = Mask(c.Number)
	c.Name = Mask(c.Name)
	return c
}

// SealedCard is a card that only its channel can read. Its JSON is stored.
type SealedCard struct {
	Bank   Bank   `json:"bank"`
	Number string `json:"number"`
	Name   string `json:"name"`
	Key    string `json:"key"` // the id of the channel's key
}

// WentToMerchant reports whether WeChat paid a refund into the merchant's own account, and not to the buyer.
// 企业支付商户 is a buyer, so the word 商户 must come first.
func (r RefundResult) WentToMerchant() bool { return strings.HasPrefix(r.ReceivedBy, "商户") }

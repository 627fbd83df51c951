package order

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Key is an order's key: its supplier, and its own id.
type Key struct{ LeaderID, ID int64 }

// ByShard sorts keys by their leader.
func ByShard(keys []Key) db.ByShard {
	ids := db.ByShard{}
	for _, key := range keys {
		ids.Add(key.LeaderID, key.ID)
	}
	return ids
}

// Payout is where an order's money stands.
//
// For an order paid through a channel, the supplier is the payee and so has whatever
// the others do not. This always holds:
//
//	Held = the supplier's owed + the helper's owed + PlatformDue
type Payout struct {
	Key         `json:"-"`
	OrderNumber string       `json:"order"`
	Application string       `json:"-"`
	Reference   string       `json:"-"`
	HelperID    int64        `json:"-"`
	Total       money.Fen    `json:"total"`
	Platform    money.Fen    `json:"platform" doc:"The platform's part, less refunds and before the channel's fee."`
	Funding     Funding      `json:"funding,omitzero" doc:"Absent until the order is paid."`
	Refunded    money.Fen    `json:"refunded"`
	FeeReturned money.Fen    `json:"fee_returned" doc:"Of the channel's fee, with refunds."`
	Held        money.Fen    `json:"held" doc:"What the channel still holds for sharing."`
	PlatformDue money.Fen    `json:"platform_due" doc:"The platform's share of that."`
	Released    bool         `json:"released"`
	Dispute     string       `json:"dispute,omitempty" doc:"While this is set, nobody is paid."`
	Deadline    time.Time    `json:"deadline,omitzero" doc:"When the channel releases the rest to the supplier by itself."`
	NextStepAt  time.Time    `json:"-"`
	Sent        []ShareOrder `json:"instructions,omitempty" db:"-" doc:"Shares, the release and returns, in order."`
}

// Owner implements idempotency.Owned.
func (p Payout) Owner() string { return p.Application }

// Funding is how an order was paid: from a wallet, or else through a channel.
type Funding struct {
	Account         string         `json:"account,omitempty" doc:"The buyer's wallet."`
	Payment         string         `json:"payment,omitempty"`
	Channel         channel.Name   `json:"channel,omitempty"`
	MerchantAccount string         `json:"merchant_account,omitempty"`
	SubMerchant     string         `json:"sub_merchant,omitempty"`
	ChannelNumber   string         `json:"channel_number,omitempty"`
	Method          channel.Method `json:"method,omitempty"`
	Fee             money.Fen      `json:"channel_fee,omitempty" doc:"At the contract rate."`
	Escrow          string         `json:"escrow,omitempty" doc:"The ledger account for the money that the channel holds."`
	Transaction     string         `json:"transaction"`
	PaidAt          time.Time      `json:"paid_at"`
}

func (f Funding) shared() channel.SharedPayment {
	return channel.SharedPayment{Number: f.Payment, ChannelNumber: f.ChannelNumber, SubMerchant: f.SubMerchant}
}

package split

import (
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Funds says where a paid order's money stands at one instant. Its methods only read it.
//
// For an order paid through a channel, Held always equals what the earners are owed plus PlatformDue.
// For one paid from a wallet, everything about the channel is zero.
type Funds struct {
	Now      time.Time
	Total    money.Fen // what the buyer paid, without a wallet's part
	Refunded money.Fen // of that
	Platform money.Fen // the platform's part, less refunds
	Disputed bool
	Earners  []Earner // in the order in which they are paid

	Rules          channel.SharingRules
	OwnAccount     bool // the merchant account is the platform's own, so the platform's part needs no share
	PaidAt         time.Time
	Deadline       time.Time // when the channel releases the rest to the supplier by itself
	Fee            money.Fen // what the channel charged
	FeeSource      channel.FeeSource
	FeeReturned    money.Fen // how much of the fee has come back with refunds
	Coupon         money.Fen // the part of Total that the channel did not settle, because the merchant funds it
	CouponBearer   Role
	CouponReturned money.Fen // how much of the coupon has come back with refunds
	Held           money.Fen // what the channel still holds for sharing
	Released       bool
	ShareLimit     money.Fen    // the most that all its shares may come to, as refusals have shown; 0 if none has
	PlatformDue    money.Fen    // what the platform has yet to get; negative if it has had too much
	Subsidy        money.Fen    // what was declared with the payment
	LastRefund     string       // the latest refund that the channel has made since the subsidy
	ShareOrders    []ShareOrder // oldest first
}

// Earner says where one earner's commission stands.
type Earner struct {
	Role     Role
	Paid     money.Fen
	Owed     money.Fen // what they have yet to get; negative if they have had too much
	Matured  bool      // its freeze is over
	Finished bool      // nothing more is to be paid on it
	RetryAt  time.Time // after a failure, when it is tried again
}

// Kind is what a share order tells the channel to do.
type Kind string

// The kinds of share order.
const (
	Share   Kind = "share"   // 分账: pay a receiver out of what is held
	Release Kind = "release" // 解冻: give the supplier all that is still held
	Return  Kind = "return"  // 分账回退: take some of a share back

	Subsidy       Kind = "subsidy"        // 补差: add the platform's money to what is held; for 0, say that none is coming
	SubsidyReturn Kind = "subsidy_return" // 补差回退: take some of that back
)

// AboutSubsidy reports whether it moves the platform's subsidy, in or out.
func (k Kind) AboutSubsidy() bool { return k == Subsidy || k == SubsidyReturn }

// Status is where a share order stands.
type Status string

// The statuses of a share order.
const (
	Processing Status = "processing"
	Succeeded  Status = "succeeded"
	Failed     Status = "failed"
	Cancelled  Status = "cancelled"
)

// ShareOrder is what the rules need to know of a share order (分账单).
type ShareOrder struct {
	Number    string
	Call      string // the number of the call that carried it
	Kind      Kind
	Role      Role // whose money it is
	Status    Status
	Amount    money.Fen
	Receiver  *channel.Receiver // nil unless it is a share or a return, and on one that never went to the channel
	DebtID    int64             // for a share to an earner's creditor: the debt that it repays
	Share     string            // for a return: the share that it takes back
	Refund    string            // the refund that called for it
	Reason    reason.Reason     // why it failed
	Permanent bool              // it failed, and another try will not help
	Transient bool              // it failed for a cause that passes
	CreatedAt time.Time
	UpdatedAt time.Time
}

// NeedsChannel is false for a share or return that is booked or failed without a call.
func (o ShareOrder) NeedsChannel() bool {
	return o.Kind == Release || o.Kind.AboutSubsidy() || o.Receiver != nil
}

// counts reports whether a share order has moved its money, or still may.
func (o ShareOrder) counts() bool { return o.Status == Processing || o.Status == Succeeded }

// earner returns a role's earner. A role that the order lacks is finished, and is owed nothing.
func (f Funds) earner(role Role) Earner {
	for _, e := range f.Earners {
		if e.Role == role {
			return e
		}
	}
	return Earner{Role: role, Finished: true}
}

// earnersByShare returns the earners other than the supplier.
func (f Funds) earnersByShare() []Earner {
	return slices.DeleteFunc(slices.Clone(f.Earners), func(e Earner) bool { return !e.Role.EarnsByShare() })
}

// earnerSharesFinished reports whether every earner other than the supplier has been dealt with.
func (f Funds) earnerSharesFinished() bool {
	return !slices.ContainsFunc(f.earnersByShare(), func(e Earner) bool { return !e.Finished })
}

// receivingRoles returns the parties that are paid by share, in turn: the earners, and then the platform.
func (f Funds) receivingRoles() []Role {
	var roles []Role
	for _, e := range f.earnersByShare() {
		roles = append(roles, e.Role)
	}
	return append(roles, Platform)
}

// owed is what a party has yet to get from the order.
func (f Funds) owed(role Role) money.Fen {
	if role == Platform {
		return f.PlatformDue
	}
	return f.earner(role).Owed
}

// sending is how much of a party's money is in shares that have no result yet.
func (f Funds) sending(role Role) money.Fen {
	var amount money.Fen
	for _, o := range f.ShareOrders {
		if o.Kind == Share && o.Role == role && o.Status == Processing {
			amount += o.Amount
		}
	}
	return amount
}

// unpromised is how much of the held money no open share order needs.
func (f Funds) unpromised() money.Fen {
	left := f.Held
	for _, o := range f.ShareOrders {
		takesFromHeld := o.Kind == Share || o.Kind == Release || o.Kind == SubsidyReturn && f.Held > 0
		if o.Status == Processing && takesFromHeld {
			left -= o.Amount
		}
	}
	return left
}

package split

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Route is a merchant account through which an order might be paid.
type Route struct {
	SupplierCollects bool      // it is among the accounts that the supplier collects through
	OwnAccount       bool      // it is the platform's own, so the platform's part needs no share
	CannotReceive    []Role    // the earners who have no account to receive a share at its channel
	Fee              money.Fen // what the channel would charge for this order
	FeeSource        channel.FeeSource
	Cap              money.Rate // how much of a payment the channel will share in all
	MaxSubsidy       money.Fen  // the largest subsidy (补差) that it takes for a payment; 0 if it has none
}

// Obstacle is why a route cannot take an order.
type Obstacle int

// The obstacles, in the order in which they are looked for.
const (
	NoObstacle Obstacle = iota
	NotSuppliers
	HelperCannotReceive
	InviterCannotReceive
	FeeTooHigh
	NeedsSubsidy
	OverShareCap
)

// Obstacle says why not everyone could be paid their part of a sale through the route.
func (r Route) Obstacle(sale Sale) Obstacle {
	switch {
	case !r.SupplierCollects:
		return NotSuppliers
	case r.cannotPay(Helper, sale):
		return HelperCannotReceive
	case r.cannotPay(Inviter, sale):
		return InviterCannotReceive
	case !sale.LeavesEnough(r.Fee):
		return FeeTooHigh
	case r.Subsidy(sale) > r.MaxSubsidy:
		return NeedsSubsidy
	case r.shares(sale) > r.Cap.Of(sale.Parts.Sum()-sale.FromWallet+r.Subsidy(sale), money.Down):
		return OverShareCap
	default:
		return NoObstacle
	}
}

func (r Route) cannotPay(role Role, sale Sale) bool {
	return sale.Parts.Get(role) > 0 && slices.Contains(r.CannotReceive, role)
}

// platformDue is what the platform would take out of the payment. If it is negative, the platform must put that much in.
func (r Route) platformDue(sale Sale) money.Fen {
	return sale.Parts.AtChannel(sale.FromWallet).Platform - FeeInOrder(r.Fee, r.FeeSource)
}

// Subsidy (补差) is what the platform must add to the payment, so that every earner can be paid out of it.
func (r Route) Subsidy(sale Sale) money.Fen { return max(-r.platformDue(sale), 0) }

// shares is how much of the channel's cap the sale would use.
func (r Route) shares(sale Sale) money.Fen {
	shares := sale.Parts.Helper + sale.Parts.Inviter
	if !r.OwnAccount {
		shares += max(r.platformDue(sale), 0)
	}
	return shares
}

package split

import (
	"cmp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Role is a party to an order.
type Role string

// The roles. The platform has a part, but it is not an earner and has no commission record.
const (
	Supplier Role = "supplier" // 供货团长
	Helper   Role = "helper"   // 帮卖团长
	Inviter  Role = "inviter"  // 邀请人: the leader who brought the helper in
	Platform Role = "platform"
)

// earnerRoles are the roles that earn a commission, in the order in which they are paid.
// The supplier is last, because the channel can share nothing after it has released their money.
var earnerRoles = []Role{Helper, Inviter, Supplier}

// ComparePayoutOrder sorts earners in the order in which they are paid.
func ComparePayoutOrder(a, b Role) int {
	return cmp.Compare(slices.Index(earnerRoles, a), slices.Index(earnerRoles, b))
}

// EarnsByShare reports whether a role is an earner whom a channel pays by a share (分账).
// That is every earner but the supplier, who collects the payment and keeps what is not shared.
func (r Role) EarnsByShare() bool {
	return r != Supplier && slices.Contains(earnerRoles, r)
}

// Parts (分成) is an amount, divided among the parties.
type Parts struct {
	Supplier money.Fen `json:"supplier" example:"8000"`
	Helper   money.Fen `json:"helper" example:"1000"`
	Inviter  money.Fen `json:"inviter,omitempty" doc:"The helper's inviter's. Absent if it is 0."`
	Platform money.Fen `json:"platform" doc:"Before the channel's fee, which the platform bears. Negative where its discounts pass its part." example:"1000"`
}

// partyRoles are all the parties, in the order in which an amount is divided among them.
// That order decides who gets an odd fen, so it must not change.
var partyRoles = []Role{Helper, Inviter, Platform, Supplier}

// Get returns a party's part.
func (p Parts) Get(role Role) money.Fen { return *p.Of(role) }

// Of points at a party's part, so that the caller can change it.
func (p *Parts) Of(role Role) *money.Fen {
	switch role {
	case Supplier:
		return &p.Supplier
	case Helper:
		return &p.Helper
	case Inviter:
		return &p.Inviter
	default:
		return &p.Platform
	}
}

// Sum returns the whole amount.
func (p Parts) Sum() money.Fen {
	var sum money.Fen
	for _, role := range partyRoles {
		sum += p.Get(role)
	}
	return sum
}

// Plus adds q to p, party by party.
func (p Parts) Plus(q Parts) Parts {
	for _, role := range partyRoles {
		*p.Of(role) += q.Get(role)
	}
	return p
}

// Minus takes q from p, party by party.
func (p Parts) Minus(q Parts) Parts {
	for _, role := range partyRoles {
		*p.Of(role) -= q.Get(role)
	}
	return p
}

// AtChannel returns the parts of what passes through a channel, when a wallet pays or gets back some of the amount.
// The platform has the wallet's money, so it takes that much less at the channel.
func (p Parts) AtChannel(wallet money.Fen) Parts {
	p.Platform -= wallet
	return p
}

// IncomeAndMarketing says how a change of the platform's part is booked. While the part is
// positive it is commission income, and below zero it is a marketing cost. Both results are credits.
func IncomeAndMarketing(before, after money.Fen) (income, marketing money.Fen) {
	return max(after, 0) - max(before, 0), min(after, 0) - min(before, 0)
}

// exceedsPart is the refusal to take more from a party than it has in the order.
func exceedsPart(field string, role Role, amount, part money.Fen) error {
	why := partTooSmall.With(reason.Term(role), reason.Yuan(part))
	return fault.Within(field, fault.Refuse("exceeds_part", why).Short(amount, part))
}

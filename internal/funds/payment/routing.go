package payment

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Verdict says why a merchant account was or was not chosen.
type Verdict string

// The verdicts, in the order in which routing checks for them.
const (
	NotAskedFor          Verdict = "not_asked_for" // the caller named another channel or account
	Disabled             Verdict = "disabled"
	InMaintenance        Verdict = "maintenance"
	WrongMode            Verdict = "wrong_mode" // a direct account when a sub-merchant is to be paid, or a partner account when none is
	LacksMethod          Verdict = "lacks_method"
	BelowMinimum         Verdict = "below_minimum"
	AboveMaximum         Verdict = "above_maximum"
	LacksCarts           Verdict = "lacks_carts"   // only a 收付通 platform or a service provider at WeChat collects a cart (合单)
	NotSuppliers         Verdict = "not_suppliers" // an order is collected only by its supplier's own account
	HelperCannotReceive  Verdict = "helper_cannot_receive"
	InviterCannotReceive Verdict = "inviter_cannot_receive"
	NeedsSubsidy         Verdict = "needs_subsidy"  // the order needs a subsidy (补差), and the account has none, or not that much
	FeeTooHigh           Verdict = "fee_too_high"   // the channel's fee is more than the order leaves for the platform
	OverShareCap         Verdict = "over_share_cap" // the order's shares (分账) are more than the channel allows
	LacksApp             Verdict = "lacks_app"      // the payment's app is not bound to the account, or to its sub-merchant
	HigherFee            Verdict = "higher_fee"
	LowerPriority        Verdict = "lower_priority" // or the same priority, and a name that comes later in the alphabet
	Chosen               Verdict = "chosen"
)

// Candidate is a merchant account as routing (支付路由) saw it, with its verdict.
type Candidate struct {
	MerchantAccount string       `json:"merchant_account" example:"wechat"`
	Channel         channel.Name `json:"channel" example:"wechat"`
	RateBP          money.Rate   `json:"rate_bp" example:"60"`
	Fee             money.Fen    `json:"fee" doc:"What the channel would charge at that rate, rounded half up." example:"60"`
	Priority        int          `json:"priority"`
	Verdict         Verdict      `json:"verdict" enum:"chosen,higher_fee,lower_priority,not_asked_for,disabled,maintenance,wrong_mode,lacks_method,below_minimum,above_maximum,lacks_carts,not_suppliers,helper_cannot_receive,inviter_cannot_receive,needs_subsidy,fee_too_high,over_share_cap,lacks_app"`
	Order           string       `json:"order,omitempty" doc:"In a cart: the first order that the account cannot collect for."`
}

// routeRequest says what a merchant account must be able to do.
type routeRequest struct {
	channel         channel.Name   // empty if the caller leaves the choice to routing
	merchantAccount string         // empty if the caller leaves the choice to routing
	partner         bool           // a sub-merchant is to be paid, which takes a partner account
	method          channel.Method // empty for a channel transfer
	amount          money.Fen

	// orderExclusion is set for an order's payment, and then replaces the check of partner.
	// It returns why the account, at that fee, cannot collect for the order, or "" if it can.
	orderExclusion func(a MerchantAccount, fee money.Fen) Verdict
	// excludingOrder is set for a cart. In it orderExclusion notes, by merchant account, which order its verdict is about.
	excludingOrder map[string]string
	// paysInApp is set for a payment that names its app. It is asked last, when an order has given the sub-merchant.
	paysInApp func(a MerchantAccount) bool
}

// isTransfer reports whether the request is for a channel transfer (商家转账).
// An account's methods, fee and limits on amounts apply to payments only.
func (r routeRequest) isTransfer() bool { return r.method == "" }

// channelFee is the channel's fee (渠道手续费) on a payment, by contract: the rate of the amount, rounded half up.
func (a MerchantAccount) channelFee(amount money.Fen) money.Fen {
	return a.RateBP.Of(amount, money.HalfUp)
}

// InMaintenanceAt reports whether maintenance is on, and its window, if it has one, covers now.
func (a MerchantAccount) InMaintenanceAt(now time.Time) bool {
	begun := !now.Before(a.MaintenanceFrom)
	ended := !a.MaintenanceUntil.IsZero() && !now.Before(a.MaintenanceUntil)
	return a.Maintenance && begun && !ended
}

// exclusion returns why the account's own settings rule it out for a request, or "" if they do not.
func (a MerchantAccount) exclusion(r routeRequest, now time.Time) Verdict {
	switch {
	case r.channel != "" && r.channel != a.Channel:
		return NotAskedFor
	case r.merchantAccount != "" && r.merchantAccount != a.Name:
		return NotAskedFor
	case !a.Enabled, a.MergedInto != "":
		return Disabled
	case a.InMaintenanceAt(now):
		return InMaintenance
	case r.orderExclusion == nil && a.Partner != r.partner:
		return WrongMode
	case r.isTransfer():
		return ""
	case !slices.Contains(a.Methods, r.method):
		return LacksMethod
	case r.amount < a.MinAmount:
		return BelowMinimum
	case a.MaxAmount != 0 && r.amount > a.MaxAmount:
		return AboveMaximum
	}
	return ""
}

// candidate prices a request at the account. The verdict is empty if the account can take the request.
func (a MerchantAccount) candidate(r routeRequest, now time.Time) Candidate {
	c := Candidate{MerchantAccount: a.Name, Channel: a.Channel, Priority: a.Priority}
	if !r.isTransfer() {
		c.RateBP = a.RateBP
		c.Fee = a.channelFee(r.amount)
	}
	c.Verdict = a.exclusion(r, now)
	if c.Verdict == "" && r.orderExclusion != nil {
		c.Verdict = r.orderExclusion(a, c.Fee)
		c.Order = r.excludingOrder[a.Name]
	}
	if c.Verdict == "" && r.paysInApp != nil && !r.paysInApp(a) {
		c.Verdict = LacksApp
	}
	return c
}

// route gives every account its verdict. The chosen account comes first in the result,
// then the others that could take the request, best first, and then those that could not.
func route(accounts []MerchantAccount, r routeRequest, now time.Time) ([]Candidate, error) {
	var eligible, excluded []Candidate
	for _, a := range accounts {
		c := a.candidate(r, now)
		if c.Verdict == "" {
			eligible = append(eligible, c)
		} else {
			excluded = append(excluded, c)
		}
	}
	if len(eligible) == 0 {
		return nil, noRoute(excluded)
	}
	rank(eligible)
	return append(eligible, excluded...), nil
}

// rank sorts candidates by lowest fee, then highest priority, then name, and sets their verdicts.
func rank(eligible []Candidate) {
	slices.SortFunc(eligible, func(a, b Candidate) int {
		return cmp.Or(
			cmp.Compare(a.Fee, b.Fee),
			cmp.Compare(b.Priority, a.Priority),
			strings.Compare(a.MerchantAccount, b.MerchantAccount),
		)
	})
	for i, c := range eligible {
		switch {
		case i == 0:
			eligible[i].Verdict = Chosen
		case c.Fee > eligible[0].Fee:
			eligible[i].Verdict = HigherFee
		default:
			eligible[i].Verdict = LowerPriority
		}
	}
}

// noRoute is the refusal of a request that no account can take. It gives each account's verdict.
func noRoute(excluded []Candidate) error {
	if len(excluded) == 0 {
		return fault.Refuse("no_channel", noneConfigured.With()).On("channel")
	}
	verdicts := make([]reason.Reason, len(excluded))
	var order string
	for i, c := range excluded {
		verdicts[i] = accountVerdict.With(reason.Text(c.MerchantAccount), reason.Term(c.Verdict))
		if c.Order != "" {
			verdicts[i] = verdictForOrder.With(verdicts[i], reason.Record(c.Order))
			order = cmp.Or(order, c.Order)
		}
	}
	return fault.Refuse("no_channel", noneEligible.With(reason.List(verdicts...))).On("channel").About(order)
}

package payment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Verdict says why a merchant account was or was not chosen.
type Verdict string

// The verdicts, in the order in which they are reached.
const (
	NotAskedFor         Verdict = "not_asked_for"
	Disabled            Verdict = "disabled"
	InMaintenance       Verdict = "maintenance"
	WrongMode           Verdict = "wrong_mode" // direct where a sub-merchant is to be paid, or the reverse
	LacksMethod         Verdict = "lacks_method"
	BelowMinimum        Verdict = "below_minimum"
	AboveMaximum        Verdict = "above_maximum"
	NotSuppliers        Verdict = "not_suppliers" // an order is collected only by its supplier's own account
	HelperCannotReceive Verdict = "helper_cannot_receive"
	FeeTooHigh          Verdict = "fee_too_high" // for what the order leaves the platform
	OverShareCap        Verdict = "over_share_cap"
	HigherFee           Verdict = "higher_fee"
	LowerPriority       Verdict = "lower_priority" // or the same, and later in the alphabet
	Chosen              Verdict = "chosen"
)

// Candidate is a merchant account as routing saw it.
type Candidate struct {
	MerchantAccount string       `json:"merchant_account" example:"wechat"`
	Channel         channel.Name `json:"channel" example:"wechat"`
	RateBP          money.Rate   `json:"rate_bp" example:"60"`
	Fee             money.Fen    `json:"fee" doc:"What the channel would charge at that rate, rounded half up." example:"60"`
	Priority        int          `json:"priority"`
	Verdict         Verdict      `json:"verdict" enum:"chosen,higher_fee,lower_priority,not_asked_for,disabled,maintenance,wrong_mode,lacks_method,below_minimum,above_maximum,not_suppliers,helper_cannot_receive,fee_too_high,over_share_cap"`
}

// need is what a merchant account must be able to do.
type need struct {
	channel         channel.Name // if the caller chose
	merchantAccount string       // likewise
	partner         bool
	method          channel.Method // none for a transfer, to which the limits on amounts do not apply either
	amount          money.Fen
	forOrder        func(MerchantAccount, money.Fen) Verdict // if set, it decides instead of partner
}

func (a MerchantAccount) inMaintenance(now time.Time) bool {
	return a.Maintenance && !now.Before(a.MaintenanceFrom) && (a.MaintenanceUntil.IsZero() || now.Before(a.MaintenanceUntil))
}

// exclusion says why an account cannot meet a need, or "".
func (a MerchantAccount) exclusion(n need, now time.Time) Verdict {
	switch {
	case n.channel != "" && n.channel != a.Channel, n.merchantAccount != "" && n.merchantAccount != a.Name:
		return NotAskedFor
	case !a.Enabled:
		return Disabled
	case a.inMaintenance(now):
		return InMaintenance
	case n.forOrder == nil && a.Partner != n.partner:
		return WrongMode
	case n.method == "":
		return ""
	case !slices.Contains(a.Methods, n.method):
		return LacksMethod
	case n.amount < a.MinAmount:
		return BelowMinimum
	case a.MaxAmount != 0 && n.amount > a.MaxAmount:
		return AboveMaximum
	}
	return ""
}

// route chooses, among the accounts that can meet a need, the one with the lowest
// fee and then the highest priority. It comes first in the result, which has every account's verdict.
func route(accounts []MerchantAccount, n need, now time.Time) ([]Candidate, error) {
	var able, unable []Candidate
	for _, a := range accounts {
		c := Candidate{MerchantAccount: a.Name, Channel: a.Channel, Priority: a.Priority, Verdict: a.exclusion(n, now)}
		if n.method != "" {
			c.RateBP, c.Fee = a.RateBP, a.RateBP.Of(n.amount, money.HalfUp)
		}
		if c.Verdict == "" && n.forOrder != nil {
			c.Verdict = n.forOrder(a, c.Fee)
		}
		if c.Verdict == "" {
			able = append(able, c)
		} else {
			unable = append(unable, c)
		}
	}
	if len(able) == 0 {
		return nil, noRoute(unable)
	}
	slices.SortFunc(able, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(a.Fee, b.Fee), cmp.Compare(b.Priority, a.Priority), strings.Compare(a.MerchantAccount, b.MerchantAccount))
	})
	for i, c := range able {
		switch {
		case i == 0:
			able[i].Verdict = Chosen
		case c.Fee > able[0].Fee:
			able[i].Verdict = HigherFee
		default:
			able[i].Verdict = LowerPriority
		}
	}
	return append(able, unable...), nil
}

func noRoute(unable []Candidate) error {
	if len(unable) == 0 {
		return fault.Refuse("no_channel", "no merchant account is configured; add one to --config, or rehearse with --sandbox").On("channel")
	}
	reasons := make([]string, len(unable))
	for i, c := range unable {
		reasons[i] = fmt.Sprintf("%s: %s", c.MerchantAccount, c.Verdict)
	}
	return fault.Refuse("no_channel", "no merchant account can take this (%s)", strings.Join(reasons, ", ")).On("channel")
}

package leader

import (
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// CheckStatus says whether a channel has confirmed that a sub-merchant is its merchant account's.
type CheckStatus string

// The statuses.
const (
	Unchecked CheckStatus = "unchecked" // the channel has not answered yet
	Confirmed CheckStatus = "confirmed"
	Disowned  CheckStatus = "disowned" // the channel said so after the leader was saved
)

// SubMerchantCheck (二级商户校验) is what a channel has said of one of a leader's sub-merchants.
type SubMerchantCheck struct {
	Collector
	Status         CheckStatus              `json:"status" enum:"unchecked,confirmed,disowned" doc:"An unchecked one is in use all the same, and WeChat is asked again."`
	BankAccount    channel.BankVerification `json:"bank_account,omitempty" enum:"verified,verifying,failed" doc:"WeChat's verify_result for their settlement account. With failed, they cannot withdraw."`
	ChannelMessage string                   `json:"channel_message,omitempty"`
	SavedAt        time.Time                `json:"saved_at"`
	AskedAt        time.Time                `json:"asked_at,omitzero"`
}

// Problem says what is wrong with the sub-merchant, and what to do. It is zero if nothing is.
func (c SubMerchantCheck) Problem() reason.Reason {
	switch {
	case c.Status == Disowned:
		return subMerchantDisowned.With()
	case c.BankAccount == channel.BankUnverified:
		return bankUnverified.With()
	case c.Status == Unchecked:
		return stillUnchecked.With()
	default:
		return reason.Reason{}
	}
}

const (
	// uncheckedAlertAfter is how long a sub-merchant may go unchecked before operators are told.
	uncheckedAlertAfter = time.Hour
	// WeChat verifies a new bank account by a small payment. It advises asking daily, for three days.
	bankCheckEvery = 24 * time.Hour
	bankCheckFor   = 3 * 24 * time.Hour
)

// channelAnswer is the result of one query about a sub-merchant.
type channelAnswer struct {
	state channel.SubMerchantState
	err   error
}

func (a channelAnswer) disowns() bool { return channel.OutcomeOf(a.err) == channel.Rejected }

// after returns the check as an answer leaves it. Silence takes back nothing that the channel has said.
func (c SubMerchantCheck) after(a channelAnswer, now time.Time) SubMerchantCheck {
	c.AskedAt = now
	switch {
	case a.err == nil:
		c.Status = Confirmed
		c.BankAccount = a.state.Bank
		c.ChannelMessage = a.state.Reason
	case a.disowns():
		c.Status = Disowned
		c.BankAccount = ""
		c.ChannelMessage = reason.Of(a.err).String()
	case c.Status == Unchecked:
		c.ChannelMessage = reason.Of(a.err).String()
	}
	return c
}

// dueAt is when the channel is next asked, or the zero time.
func (c SubMerchantCheck) dueAt() time.Time {
	waited := c.AskedAt.Sub(c.SavedAt)
	bankUndecided := c.Status == Confirmed && (c.BankAccount == "" || c.BankAccount == channel.BankVerifying)
	switch {
	case c.Status == Unchecked && c.AskedAt.IsZero():
		return c.SavedAt
	case c.Status == Unchecked:
		return c.AskedAt.Add(min(max(waited/4, time.Minute), time.Hour))
	case bankUndecided && c.AskedAt.IsZero():
		return c.SavedAt.Add(time.Hour) // it has just been enrolled
	case bankUndecided && waited < bankCheckFor:
		return c.AskedAt.Add(bankCheckEvery)
	default:
		return time.Time{}
	}
}

// subMerchants returns the collectors that have a sub-merchant.
func (p PayoutDetails) subMerchants() []Collector {
	return slices.DeleteFunc(slices.Clone(p.Collects), func(c Collector) bool { return c.SubMerchant == "" })
}

// subMerchantsAddedTo returns the sub-merchants that earlier details lack.
func (p PayoutDetails) subMerchantsAddedTo(earlier PayoutDetails) []Collector {
	return slices.DeleteFunc(p.subMerchants(), func(c Collector) bool { return slices.Contains(earlier.Collects, c) })
}

// updateChecks drops the checks of sub-merchants that the leader no longer has, starts one for each
// that is to be checked, and applies the channel's answers. It changes nothing in place.
func (l *Leader) updateChecks(toCheck []Collector, answers map[Collector]channelAnswer, now time.Time) {
	var checks []SubMerchantCheck
	for _, c := range l.Payout.subMerchants() {
		check, known := l.CheckOf(c)
		if !known && !slices.Contains(toCheck, c) {
			continue // it was saved before sub-merchants were checked
		}
		if !known {
			check = SubMerchantCheck{Collector: c, Status: Unchecked, SavedAt: now}
		}
		if answer, ok := answers[c]; ok {
			check = check.after(answer, now)
		}
		checks = append(checks, check)
	}
	l.setChecks(checks)
}

// CheckOf returns the check of one of the leader's collectors, if it has one.
func (l Leader) CheckOf(c Collector) (SubMerchantCheck, bool) {
	i := slices.IndexFunc(l.SubMerchants, func(check SubMerchantCheck) bool { return check.Collector == c })
	if i < 0 {
		return SubMerchantCheck{}, false
	}
	return l.SubMerchants[i], true
}

func (l *Leader) setChecks(checks []SubMerchantCheck) {
	l.SubMerchants = checks
	l.CheckAt = time.Time{}
	for _, c := range checks {
		due := c.dueAt()
		if due.IsZero() {
			continue
		}
		if l.CheckAt.IsZero() || due.Before(l.CheckAt) {
			l.CheckAt = due
		}
	}
}

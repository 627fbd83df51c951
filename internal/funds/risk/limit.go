package risk

import (
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Window is the period over which a limit adds amounts up.
type Window string

// The windows. Single (单笔) is one transaction alone. Days and months are in Beijing time.
const (
	Single Window = "single"
	Day    Window = "day"
	Month  Window = "month"
)

// LimitRule (限额) bounds amounts, for each owner across all their accounts.
type LimitRule struct {
	rule.Header
	Kind      ledger.Kind  `json:"kind" enum:"recharge,consume,transfer,gift,withdrawal,order" example:"consume"`
	Window    Window       `json:"window" enum:"single,day,month" example:"day"`
	Level     string       `json:"level,omitempty" maxLength:"32" doc:"For owners of this level, it takes the place of the rule without one."`
	Channel   channel.Name `json:"channel,omitempty" enum:"wechat,alipay,manual" doc:"It counts only this channel, and holds beside the rule without one."`
	MinAmount money.Fen    `json:"min_amount,omitempty" minimum:"0" maximum:"9007199254740991" doc:"For the window single."`
	MaxAmount *money.Fen   `json:"max_amount,omitempty" minimum:"0" maximum:"9007199254740991" doc:"Included; 0 allows nothing." example:"100000"`
}

// Type implements rule.Rule.
func (*LimitRule) Type() rule.Type { return "limit-rule" }

// Slot implements rule.Rule.
func (r *LimitRule) Slot() string {
	return fmt.Sprintf("%s %s %q %s", r.Kind, r.Window, r.Level, r.Channel)
}

// Check implements rule.Rule.
func (r *LimitRule) Check() error {
	switch {
	case r.MinAmount != 0 && r.Window != Single:
		return fault.BadField("min_amount", onlyForSingle.With())
	case r.MaxAmount == nil && r.MinAmount == 0:
		return fault.Required("max_amount")
	case r.MaxAmount != nil && r.MinAmount > *r.MaxAmount:
		return fault.BadField("min_amount", aboveMaximum.With(reason.Field("max_amount")))
	}
	if err := rule.CheckLevel(r.Level); err != nil {
		return err
	}
	return rule.CheckChannel(r.Kind, r.Channel)
}

// refuse says why an amount does not fit, or returns nil if it does. used is the owner's total in the window so far.
func (r *LimitRule) refuse(amount, used money.Fen) *fault.Error {
	if amount < r.MinAmount {
		why := underMinimum.With(reason.Count(r.Version), reason.Term(r.Kind), reason.Yuan(r.MinAmount))
		return fault.Refuse("below_minimum", why).On("amount").ByRule(r.Type().Name(r.Version)).Needs(amount, r.MinAmount)
	}
	if r.MaxAmount == nil || used+amount <= *r.MaxAmount {
		return nil
	}
	remaining := max(*r.MaxAmount-used, 0)
	return fault.Refuse("limit_exceeded", r.whyExceeded(remaining)).
		On("amount").ByRule(r.Type().Name(r.Version)).Exceeds(amount, *r.MaxAmount, remaining)
}

func (r *LimitRule) whyExceeded(remaining money.Fen) reason.Reason {
	if r.Window == Single {
		return overSingleLimit.With(reason.Count(r.Version), reason.Term(r.Kind), reason.Yuan(*r.MaxAmount))
	}
	return overWindowLimit.With(reason.Count(r.Version), reason.Yuan(*r.MaxAmount), reason.Term(r.Window), reason.Term(r.Kind), reason.Yuan(remaining))
}

// FrequencyRule (频次限制) bounds how often an owner does something, in a sliding window. Attempts that later failed count too.
type FrequencyRule struct {
	rule.Header
	Kind     ledger.Kind `json:"kind" enum:"recharge,consume,transfer,gift,withdrawal,order" example:"withdrawal"`
	Level    string      `json:"level,omitempty" maxLength:"32" doc:"For owners of this level, it takes the place of the rule with the same seconds and no level."`
	MaxCount int         `json:"max_count" minimum:"1" maximum:"1000" example:"3"`
	Seconds  int         `json:"seconds" minimum:"1" maximum:"2678400" doc:"The window's length: up to 31 days." example:"3600"`
}

// Type implements rule.Rule.
func (*FrequencyRule) Type() rule.Type { return "frequency-rule" }

// Slot implements rule.Rule.
func (r *FrequencyRule) Slot() string { return fmt.Sprintf("%s %d %q", r.Kind, r.Seconds, r.Level) }

// Check implements rule.Rule.
func (r *FrequencyRule) Check() error { return rule.CheckLevel(r.Level) }

func (r *FrequencyRule) window() time.Duration { return time.Duration(r.Seconds) * time.Second }

// refuse says why one more attempt does not fit, or returns nil if it does.
// recent has the times of the owner's latest attempts, in microseconds, oldest first.
func (r *FrequencyRule) refuse(recent []int64, now time.Time) *fault.Error {
	if len(recent) < r.MaxCount {
		return nil
	}
	// There is room again once the oldest of the last MaxCount attempts has left the window.
	oldest := time.UnixMicro(recent[len(recent)-r.MaxCount])
	retryAt := oldest.Add(r.window()).UTC()
	if !retryAt.After(now) {
		return nil
	}
	why := tooFrequent.With(reason.Count(r.Version), reason.Count(r.MaxCount), reason.Term(r.Kind), reason.Duration(r.window()))
	refusal := fault.Refuse("too_frequent", why).ByRule(r.Type().Name(r.Version))
	refusal.Figures.RetryAt = retryAt
	return refusal
}

package fee

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Case is a transaction as fee rules see it. The bearer is its payee, or the withdrawer.
type Case struct {
	Kind    ledger.Kind
	Bearer  string
	Level   string
	Channel channel.Name
}

// Schedule is an application's fee rules, by their scope. In a scope, an empty field matches any value.
type Schedule map[Case][]FeeRule

// NewSchedule indexes rules.
func NewSchedule(rules []FeeRule) Schedule {
	s := Schedule{}
	for _, r := range rules {
		scope := Case{Kind: r.Kind, Bearer: r.Merchant, Level: r.Level, Channel: r.Channel}
		s[scope] = append(s[scope], r)
	}
	return s
}

// Charge applies the most specific rule in force, and charges nothing if there is none.
// A merchant counts for more than a level and a channel together, and a level for more than a channel.
func (s Schedule) Charge(c Case, amount money.Fen, at time.Time) ledger.Charge {
	for _, bearer := range []string{c.Bearer, ""} {
		for _, level := range []string{c.Level, ""} {
			for _, via := range []channel.Name{c.Channel, ""} {
				scope := Case{Kind: c.Kind, Bearer: bearer, Level: level, Channel: via}
				if r, ok := s.inForce(scope, at); ok {
					return r.Charge(amount)
				}
			}
		}
	}
	return ledger.Charge{}
}

// inForce finds the rule with exactly this scope that holds at an instant.
func (s Schedule) inForce(scope Case, at time.Time) (*FeeRule, bool) {
	rules := s[scope]
	for i := range rules {
		if rules[i].InForce(at) {
			return &rules[i], true
		}
	}
	return nil, false
}

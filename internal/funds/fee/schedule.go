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

// Schedule is an application's fee rules, by their scope.
type Schedule map[Case][]FeeRule

// NewSchedule indexes rules.
func NewSchedule(rules []FeeRule) Schedule {
	s := Schedule{}
	for _, r := range rules {
		scope := Case{r.Kind, r.Merchant, r.Level, r.Channel}
		s[scope] = append(s[scope], r)
	}
	return s
}

// Charge applies the most specific rule in force. A merchant counts for more than
// a level and a channel together, and a level for more than a channel.
func (s Schedule) Charge(c Case, amount money.Fen, at time.Time) ledger.Charge {
	for _, bearer := range []string{c.Bearer, ""} {
		for _, level := range []string{c.Level, ""} {
			for _, via := range []channel.Name{c.Channel, ""} {
				rules := s[Case{c.Kind, bearer, level, via}]
				for i := range rules {
					if rules[i].InForce(at) {
						return rules[i].Charge(amount)
					}
				}
			}
		}
	}
	return ledger.Charge{}
}

// Package risk is risk control (风控). It decides whether something that an owner sets out to do may go ahead,
// by block and allow lists, limits on amounts, limits on frequency, and custom rules.
// It is never asked about what a channel has already done.
package risk

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Intent is something that an owner sets out to do.
type Intent struct {
	Kind      ledger.Kind
	Channel   channel.Name
	Amount    money.Fen
	Reference string
	Metadata  ledger.Metadata // its labels "ip" and "device" are checked against the lists
	Subject   rule.Profile    // whose limits it counts for: the payer, the buyer of an order, or the receiver of a recharge or gift
	Other     rule.Profile    // the payee of a consume or transfer, or the supplier of an order
	ListsOnly bool            // only the lists apply, because it was counted earlier, as a hold is before its capture
}

// countsTowardsLimits reports whether any rule but the lists applies. Rules count in fen, so none applies to points.
func (in Intent) countsTowardsLimits() bool { return !in.ListsOnly && in.Subject.Unit == ledger.Yuan }

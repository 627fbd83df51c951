// Package risk decides whether new intent may go ahead: lists, limits, frequency
// and custom rules. It is never asked about what a channel has already done.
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
	ListsOnly bool            // it was counted earlier, as the capture of a hold was
}

// metered reports whether amounts and counts apply. Limits are in fen, so points have none.
func (in Intent) metered() bool { return !in.ListsOnly && in.Subject.Unit == ledger.Yuan }

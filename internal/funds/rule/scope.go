package rule

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// CheckChannel refuses a channel through which no transaction of a kind can go, since a rule for it would never apply.
// Withdrawals go through any channel, and recharges through any but the manual one.
func CheckChannel(kind ledger.Kind, via channel.Name) error {
	if via == "" || kind == ledger.Withdrawal {
		return nil
	}
	if kind == ledger.Recharge && via != channel.Manual {
		return nil
	}
	return fault.BadField("channel", wrongChannel.With(reason.Term(via), reason.Term(kind)))
}

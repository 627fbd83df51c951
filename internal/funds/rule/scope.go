package rule

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// CheckChannel refuses a scope that no transaction could have, and that would so leave its rule without effect.
func CheckChannel(kind ledger.Kind, via channel.Name) error {
	if via == "" || kind == ledger.Withdrawal || kind == ledger.Recharge && via != channel.Manual {
		return nil
	}
	return fault.BadField("channel", "cannot be %s: no %s goes through it", via, kind)
}

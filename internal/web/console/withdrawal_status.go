package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
)

// withdrawalStatus spells out "created", which a withdrawal is only once it has passed review, or needed none.
func withdrawalStatus(w payment.Withdrawal) cell {
	switch {
	case w.Status != payment.Created:
		return status(w.Status)
	case w.Channel == channel.Manual:
		return badge(busyBadge, "Approved, awaits a list", "已批准，待列入清单")
	default:
		return badge(busyBadge, "Approved, awaits the channel", "已批准，待渠道受理")
	}
}

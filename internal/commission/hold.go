package commission

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/risk"
)

// holdOn says why a leader is to be paid nothing now, or "".
func (p *position) holdOn(ctx context.Context, l leader.Leader) (string, error) {
	if l.Dispute != "" {
		return "the leader is in dispute: " + l.Dispute, nil
	}
	blocked, err := risk.BlockedAccounts(ctx, p.tx, p.now(), l.Wallet)
	if err != nil {
		return "", err
	}
	if entry, listed := blocked[l.Wallet]; listed {
		return "the leader is on the block list: " + entry.Reason, nil
	}
	return "", nil
}

// holdOnParty says why a party is to be paid nothing out of this order now, or "".
func (p *position) holdOnParty(ctx context.Context, role Role) (string, error) {
	if p.Dispute != "" {
		return "the order is in dispute: " + p.Dispute, nil
	}
	l := p.line(role)
	if l.finished() {
		return "", nil
	}
	return p.holdOn(ctx, l.earner)
}

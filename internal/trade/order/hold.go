package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// holdOn says why a leader is to be paid nothing now, or "".
func (p *orderFunds) holdOn(ctx context.Context, l leader.Leader) (string, error) {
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

// holdOnLine says why a line is not to be paid now, or "". The platform's part has no line, and is given as nil.
func (p *orderFunds) holdOnLine(ctx context.Context, l *line) (string, error) {
	if p.Payout.Dispute != "" {
		return "the order is in dispute: " + p.Payout.Dispute, nil
	}
	if l.finished() {
		return "", nil
	}
	// The platform has probably paid it by bank already.
	proposed, err := db.One[bool](ctx, p.tx, `SELECT EXISTS (SELECT 1 FROM approvals
		WHERE subject = $1 AND status IN ('proposed', 'posting') AND kind = 'outside_payout')`, l.Number)
	if err != nil {
		return "", fmt.Errorf("look for an outside payout of %s: %w", l.Number, err)
	}
	if proposed {
		return "an outside payout awaits approval", nil
	}
	return p.holdOn(ctx, l.earner)
}

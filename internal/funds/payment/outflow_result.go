package payment

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// contradiction is a reason why a channel's result cannot be applied to a refund or withdrawal.
type contradiction struct {
	kind  discrepancy.Kind
	cause reason.Reason
}

// findContradiction compares a channel's result with an outflow's status and the amount that was sent.
// A result that gives no amount contradicts none.
func findContradiction(status Status, sent money.Fen, theirs *discrepancy.Side) (contradiction, bool) {
	switch {
	case theirs.Amount != 0 && theirs.Amount != sent:
		return contradiction{kind: discrepancy.AmountMismatch, cause: otherAmount}, true
	case status == Succeeded && theirs.Status == string(channel.Failed):
		return contradiction{kind: discrepancy.StatusMismatch, cause: bounced}, true
	}
	return contradiction{}, false
}

// checkResult reports whether a channel's result can be applied to an outflow. If not, it raises a discrepancy.
// If so, it repairs any discrepancy which says that only one side has the record, since both now have it.
func (t table[T, P]) checkResult(ctx context.Context, s *Service, tx *db.Tx, h Header, sent money.Fen, theirs *discrepancy.Side) (bool, error) {
	if c, found := findContradiction(h.Status, sent, theirs); found {
		return false, s.raiseDiscrepancy(ctx, tx, t.newDiscrepancy(h, c.kind, theirs, c.cause))
	}
	note := channelHasItNow.With(reason.Term(theirs.Status))
	if err := s.repairDiscrepancies(ctx, tx, h.Number, note, discrepancy.LocalOnly, discrepancy.ChannelOnly); err != nil {
		return false, err
	}
	return true, nil
}

// bookShortfall books an outflow that the channel paid after its money had been released to the wallet.
// Suspense bears that shortfall (多付款), and a discrepancy asks a person to recover it. It returns the transaction's number.
func (t table[T, P]) bookShortfall(
	ctx context.Context, s *Service, tx *db.Tx, h Header, sent money.Fen, theirs *discrepancy.Side, actor string,
) (string, error) {
	if err := s.raiseDiscrepancy(ctx, tx, t.newDiscrepancy(h, discrepancy.StatusMismatch, theirs, paidAfterRelease)); err != nil {
		return "", err
	}
	shortfall := h.external(actor)
	shortfall.Amount = sent
	posted, err := s.Wallets.BookShortfall(ctx, tx, shortfall)
	if err != nil {
		return "", fmt.Errorf("post the shortfall of %s %s: %w", t.noun, h.Number, err)
	}
	return posted.Number, nil
}

package payment

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// contradicts queues a result that cannot be applied to an outflow, and reports whether it was one.
// Any result at all ends the complaint that the outflow does not get through.
func contradicts[T any, P record[T]](ctx context.Context, c *Service, tx *db.Tx, t table[T, P], h *Header, sent money.Fen, theirs *discrepancy.Side) (bool, error) {
	var d discrepancy.Discrepancy
	switch {
	case theirs.Amount != 0 && theirs.Amount != sent:
		d = t.disagreement(*h, discrepancy.AmountMismatch, theirs, otherAmount)
	case h.Status == Succeeded && theirs.Status == string(channel.Failed):
		d = t.disagreement(*h, discrepancy.StatusMismatch, theirs, bounced)
	default:
		return false, c.Discrepancies.Repair(ctx, tx, h.Number, "It is now "+theirs.Status+".", discrepancy.LocalOnly, discrepancy.ChannelOnly)
	}
	return true, c.Discrepancies.Raise(ctx, tx, d)
}

// bookUnreserved books an outflow that succeeded after its money had been given back to the wallet.
func bookUnreserved[T any, P record[T]](ctx context.Context, c *Service, tx *db.Tx, t table[T, P], h *Header, sent money.Fen, theirs *discrepancy.Side, actor string) (posting string, err error) {
	if err := c.Discrepancies.Raise(ctx, tx, t.disagreement(*h, discrepancy.StatusMismatch, theirs, paidAfterRelease)); err != nil {
		return "", err
	}
	gone := h.external(actor)
	gone.Amount = sent
	lost, err := c.Wallets.BookShortfall(ctx, tx, gone)
	return lost.Number, err
}

// disagreement starts a discrepancy about a record, as it stands here.
func (t table[T, P]) disagreement(h Header, kind discrepancy.Kind, theirs *discrepancy.Side, cause discrepancy.Cause) discrepancy.Discrepancy {
	return cause.Explain(discrepancy.Discrepancy{
		Kind: kind, Channel: h.Channel, MerchantAccount: h.MerchantAccount, RecordType: discrepancy.RecordType(t.noun), Record: h.Number,
		Ours: &discrepancy.Side{Status: string(h.Status), Amount: h.Amount, Number: h.Number}, Theirs: theirs,
	})
}

func side(state channel.State, amount money.Fen, number string) *discrepancy.Side {
	return &discrepancy.Side{Status: string(state), Amount: amount, Number: number}
}

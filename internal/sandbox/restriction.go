package sandbox

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// Penalise replaces the penalty on a WeChat merchant or sub-merchant. The zero Penalty lifts it.
func (s *Sandbox) Penalise(ctx context.Context, merchant string, penalty Penalty) error {
	return s.books.Change(ctx, func(tx *books.Tx) error {
		account, err := books.FindAccount(ctx, tx, merchant, BasicPurse)
		if err != nil {
			return err
		}
		if account.Channel != channel.WeChat {
			return fault.BadField("merchant", notAtWeChat.With())
		}
		return tx.SetPenalty(ctx, merchant, penalty)
	})
}

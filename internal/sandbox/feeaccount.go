package sandbox

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// OpenFeeAccount gives a WeChat merchant an empty fee account (手续费账户), which pays the fees of its payments from now on.
// Opening it again changes nothing.
func (s *Sandbox) OpenFeeAccount(ctx context.Context, merchant string) (account Account, err error) {
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		basic, err := books.FindAccount(ctx, tx, merchant, BasicPurse)
		if err != nil {
			return err
		}
		if basic.Channel != channel.WeChat || basic.Platform != "" {
			return fault.BadField("merchant", noFeeAccount.With())
		}
		if err := tx.OpenFeeAccount(ctx, basic); err != nil {
			return err
		}
		account, err = books.FindAccount(ctx, tx, merchant, FeePurse)
		return err
	})
	return account, err
}

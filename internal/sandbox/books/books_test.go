package books

import (
	"errors"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// changeTogether holds one commit open until the changes have queued behind it in order, and returns their errors.
func changeTogether(t *testing.T, b *Books, changes ...change) []error {
	var callers sync.WaitGroup
	begun := make(chan struct{})
	release := make(chan struct{})
	callers.Go(func() {
		assert.NoError(t, b.Change(t.Context(), func(*Tx) error {
			close(begun)
			<-release
			return nil
		}))
	})
	<-begun
	failures := make([]error, len(changes))
	for i, fn := range changes {
		callers.Go(func() { failures[i] = b.Change(t.Context(), fn) })
		for b.changes.Waiting() < i+2 {
			runtime.Gosched()
		}
	}
	close(release)
	callers.Wait()
	return failures
}

func TestChangesThatShareACommitEndAsIfEachWereAlone(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		ctx := t.Context()
		var c Clock
		b, err := Open(ctx, dbtest.Open(t, location, &c), &c)
		require.NoError(t, err)
		open := func(tx *Tx) error {
			return tx.OpenAccount(ctx, Account{Channel: channel.WeChat, Merchant: "shop", Purse: BasicPurse})
		}
		bank := func(amount money.Fen) change {
			return func(tx *Tx) error { return tx.Bank(ctx, "shop", BasicPurse, amount) }
		}
		setRate := func(tx *Tx) error { return tx.SetRules(ctx, Rules{FeeRateBP: 7}) }
		bankRate := func(tx *Tx) error { return bank(money.Fen(tx.Rules.FeeRateBP))(tx) }
		errLate := errors.New("refused after a write")
		failLate := func(tx *Tx) error { return errors.Join(bank(1000)(tx), errLate) }

		failures := changeTogether(t, b, open, bank(-OpeningBalance), bank(-1), setRate, bankRate)
		require.Equal(t, []error{nil, nil, ErrInsufficientFunds, nil, nil}, failures)
		failures = changeTogether(t, b, bank(10), failLate, bank(10))
		require.NoError(t, failures[0])
		require.ErrorIs(t, failures[1], errLate)
		require.NoError(t, failures[2])

		balances, err := db.All[money.Fen](ctx, b, `SELECT balance FROM sandbox_flows ORDER BY id`)
		require.NoError(t, err)
		require.Equal(t, []money.Fen{OpeningBalance, 0, 7, 17, 27}, balances)
		account, err := FindAccount(ctx, b, "shop", BasicPurse)
		require.NoError(t, err)
		require.EqualValues(t, 27, account.Balance)
	})
}

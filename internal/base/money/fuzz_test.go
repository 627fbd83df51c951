package money_test

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func FuzzParseYuan(f *testing.F) {
	for _, seed := range []string{"12", "-0.5", "0.01000", "1.005", "90071992547409.91", "90071992547409.92", "1e2", "+1", ".", "1."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		amount, err := money.ParseYuan(text)
		if err != nil {
			return
		}
		exact, ok := new(big.Rat).SetString(text)
		require.True(t, ok)
		require.Zero(t, exact.Cmp(big.NewRat(int64(amount), 100)), "read as %d", amount)
		require.LessOrEqual(t, amount.Abs(), money.Max)
		again, err := money.ParseYuan(amount.Yuan())
		require.NoError(t, err)
		require.Equal(t, amount, again)
	})
}

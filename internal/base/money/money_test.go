package money_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func TestSplitAddsUpToTheWhole(t *testing.T) {
	require.Equal(t, []money.Fen{125, 112, 13}, money.Split(250, 50, 45, 5))

	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		total := money.Fen(random.Int64N(int64(money.Max)) >> random.IntN(53))
		weights := []money.Fen{1 + money.Fen(random.Int64N(1e9)), 0, money.Fen(random.Int64N(100))}
		parts := money.Split(total, weights...)
		require.Equal(t, total, parts[0]+parts[1]+parts[2])
		require.Zero(t, parts[1], "no weight, no share")
	}
}

func TestShareRoundsAsNamed(t *testing.T) {
	for rounding, want := range map[money.Rounding][4]money.Fen{
		// Of 2, 2.25, 2.5 and 3.5.
		money.Down:     {2, 2, 2, 3},
		money.HalfUp:   {2, 2, 3, 4},
		money.HalfEven: {2, 2, 2, 4},
		money.Up:       {2, 3, 3, 4},
	} {
		for i, amount := range []money.Fen{8, 9, 10, 14} {
			require.Equal(t, want[i], money.Rate(2500).Of(amount, rounding), "%s of %d/4", rounding, amount)
		}
	}
}

func TestShareIsExactForHugeAmounts(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		amount, whole := random.Int64N(int64(money.Max)), 1+random.Int64N(int64(money.Max))
		part := random.Int64N(whole + 1)
		want := new(big.Int).Mul(big.NewInt(amount), big.NewInt(part))
		want.Quo(want, big.NewInt(whole))
		require.EqualValues(t, want.Int64(), money.Fraction(money.Fen(amount), part, whole, money.Down))
	}
}

func TestAddRefusesOverflow(t *testing.T) {
	sum, err := (money.Max - 1).Add(1)
	require.NoError(t, err)
	require.Equal(t, money.Max, sum)

	for _, pair := range [][2]money.Fen{{money.Max, 1}, {-money.Max, -1}, {math.MaxInt64, math.MaxInt64}} {
		_, err := pair[0].Add(pair[1])
		require.ErrorIs(t, err, money.ErrOverflow)
	}
}

func TestParseYuan(t *testing.T) {
	for text, want := range map[string]money.Fen{
		"0": 0, "0.0": 0, "12": 1200, "0.29": 29, "-0.5": -50, "0.01000": 1, "90071992547409.91": money.Max,
	} {
		got, err := money.ParseYuan(text)
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
	for text, want := range map[string]error{
		"": money.ErrSyntax, "-": money.ErrSyntax, "1e3": money.ErrSyntax, "1,200": money.ErrSyntax, "1.2.3": money.ErrSyntax,
		"0.001": money.ErrFraction, "90071992547409.92": money.ErrOverflow, "99999999999999999999": money.ErrOverflow,
	} {
		_, err := money.ParseYuan(text)
		require.ErrorIs(t, err, want, text)
	}
}

func TestFormatting(t *testing.T) {
	require.Equal(t, "-0.05", money.Fen(-5).Yuan())
	require.Equal(t, "¥999.99", money.Fen(99999).Display())
	require.Equal(t, "-¥1,234,567.80", money.Fen(-123456780).Display())
}

package tabular

import (
	"math/big"
	"regexp"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// FuzzTable holds that any file is read, or refused with a message that can be shown.
func FuzzTable(f *testing.F) {
	for _, seed := range []string{
		twoOrders, "\ufeff订单号;金额;备注\r\n=\"A1\";\"1.200,50\";\"a\nb\"\r\n", "标题\n订单号\t金额\t备注\n`A1\t(3.00)\t\n", encoded(f, simplifiedchinese.GBK, twoOrders),
		gzipped(f, twoOrders), zipped(f, "a.csv", twoOrders), workbook(f, false, []any{"订单号", "金额", "备注"}, []any{"A1", 1200.5, "茶"}),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		s := source(string(file))
		s.MaxBytes = 1 << 20
		rows, err := readOrders(t.Context(), s)
		if err != nil {
			require.Equal(t, CodeBadFile, fault.Code(err), err)
			rows = append(rows, err.Error())
		}
		for _, text := range rows {
			require.True(t, utf8.ValidString(text), "%q", text)
		}
	})
}

var plainAmount = regexp.MustCompile(`^-?\d{1,9}(\.\d\d?)?$`)

// FuzzAmount holds that a cell is refused or in range, and that a plain number is read exactly.
func FuzzAmount(f *testing.F) {
	for _, seed := range []string{"12", "-0.5", "¥1,200.50", "(3.00)", "3.00-", "１２．５", "7.0000000000000007E-2", "1e999999999", "90071992547409.92"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		row, column := cellUnder("金额", cell)
		amount := row.Amount(column)
		require.LessOrEqual(t, amount.Abs(), money.Max)
		if plainAmount.MatchString(cell) {
			exact, _ := new(big.Rat).SetString(cell)
			require.NoError(t, row.Err())
			require.Zero(t, exact.Cmp(big.NewRat(int64(amount), 100)), "read as %d", amount)
		}
	})
}

package bill_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

var refusals = []string{tabular.CodeBadFile, bill.CodeNotABill}

func fuzzed(file []byte) tabular.Source {
	return tabular.Source{Name: "bill", Reader: bytes.NewReader(file), MaxBytes: 1 << 20}
}

// FuzzTradeBill holds that a bill is refused with a cause, or else that its totals are those of its lines.
func FuzzTradeBill(f *testing.F) {
	for _, seed := range []string{newAll, newSuccess, newRefunds, oldAll, oldSuccess, oldRefunds, alipayBill} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		var paid bill.Tally
		summary, err := bill.Read(t.Context(), fuzzed(file), func(l bill.Line) error {
			require.True(t, l.Amount >= 0 && l.Amount <= money.Max, "%+v", l)
			if l.Kind == bill.Payment {
				paid = paid.Plus(bill.Tally{Count: 1, Amount: l.Amount})
			}
			return nil
		})
		if err != nil {
			require.Contains(t, refusals, fault.Code(err), err)
			return
		}
		require.Equal(t, paid, summary.Payments)
	})
}

// FuzzFundsBill holds that a bill is refused with a cause, or else that its lines lead from its first balance to its last.
func FuzzFundsBill(f *testing.F) {
	f.Add([]byte(wechatFunds))
	f.Add([]byte(alipayFunds))
	f.Fuzz(func(t *testing.T, file []byte) {
		var moved money.Fen
		funds, err := bill.ReadFunds(t.Context(), fuzzed(file), func(flow bill.Flow) error {
			moved += flow.Amount
			return nil
		})
		if err != nil {
			require.Contains(t, refusals, fault.Code(err), err)
			return
		}
		require.Equal(t, moved, funds.Closing-funds.Opening)
	})
}

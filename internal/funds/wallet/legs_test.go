package wallet

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

func TestLegsOfATransaction(t *testing.T) {
	from := &ledger.Account{Number: "from"}
	to := &ledger.Account{Number: "to"}
	income := &ledger.Account{Number: "fee income"}
	for _, c := range []struct {
		name        string
		kind        ledger.Kind
		amount, fee money.Fen
		part        payerPart
		want        []ledger.Leg // without those of zero
	}{
		{
			name: "a transfer with no fee", kind: ledger.Transfer, amount: 32_00,
			want: []ledger.Leg{
				{Account: from, Amount: -32_00},
				{Account: to, Amount: 32_00},
			},
		},
		{
			name: "the payee bears the fee of a consume", kind: ledger.Consume, amount: 32_00, fee: 19,
			want: []ledger.Leg{
				{Account: from, Amount: -32_00},
				{Account: to, Amount: 32_00},
				{Account: to, Amount: -19, Kind: ledger.Fee},
				{Account: income, Amount: 19, Kind: ledger.Fee},
			},
		},
		{
			name: "a capture takes only the payer's leg from frozen money", kind: ledger.Consume, amount: 5_00, fee: 10, part: fromFrozen,
			want: []ledger.Leg{
				{Account: from, Amount: -5_00, Frozen: true},
				{Account: to, Amount: 5_00},
				{Account: to, Amount: -10, Kind: ledger.Fee},
				{Account: income, Amount: 10, Kind: ledger.Fee},
			},
		},
		{
			name: "a withdrawal sends the amount less the fee", kind: ledger.Withdrawal, amount: 100_00, fee: 60, part: fromFrozen,
			want: []ledger.Leg{
				{Account: from, Amount: -99_40, Frozen: true},
				{Account: to, Amount: 99_40},
				{Account: from, Amount: -60, Kind: ledger.Fee, Frozen: true},
				{Account: income, Amount: 60, Kind: ledger.Fee},
			},
		},
		{
			name: "a reversal returns the fee before it takes the amount", kind: ledger.Reversal, amount: 32_00, fee: 19,
			want: []ledger.Leg{
				{Account: income, Amount: -19, Kind: ledger.Fee},
				{Account: from, Amount: 19, Kind: ledger.Fee},
				{Account: from, Amount: -32_00},
				{Account: to, Amount: 32_00},
			},
		},
		{
			name: "a payment's refund of 8.00 uses the 7.96 that was frozen", kind: ledger.Refund, amount: 8_00, fee: 4, part: fromFrozen,
			want: []ledger.Leg{
				{Account: income, Amount: -4, Kind: ledger.Fee},
				{Account: from, Amount: 4, Kind: ledger.Fee, Frozen: true},
				{Account: from, Amount: -8_00, Frozen: true},
				{Account: to, Amount: 8_00},
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			transaction := ledger.Transaction{Kind: c.kind, Amount: c.amount, Charge: ledger.Charge{Fee: c.fee}}
			var got []ledger.Leg
			for _, leg := range legsOf(transaction, from, to, income, c.part) {
				if leg.Amount != 0 {
					got = append(got, leg)
				}
			}
			require.Equal(t, c.want, got)
		})
	}
}

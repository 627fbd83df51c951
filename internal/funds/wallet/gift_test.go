package wallet

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Every row is of the offer "pay ¥100, get ¥20".
func TestHowMuchOfAGiftARefundReclaims(t *testing.T) {
	for _, c := range []struct {
		name                string
		refunded, reclaimed money.Fen // before this refund
		available           money.Fen // in the gift's account
		forgive             bool
		refund, want        money.Fen
		refusal             string
	}{
		{name: "the whole recharge", available: 20_00, refund: 100_00, want: 20_00},
		{name: "the first third", available: 20_00, refund: 33_33, want: 6_66},
		{name: "the second third", refunded: 33_33, reclaimed: 6_66, available: 13_34, refund: 33_33, want: 6_67},
		{name: "the last third", refunded: 66_66, reclaimed: 13_33, available: 6_67, refund: 33_34, want: 6_67},
		{name: "too little for one fen", available: 20_00, refund: 4, want: 0},
		{name: "15.00 of the gift was refunded by itself", reclaimed: 15_00, available: 5_00, refund: 50_00, want: 5_00},
		{name: "partly spent, and just enough is left", available: 10_00, refund: 50_00, want: 10_00},
		{name: "one fen too much was spent", available: 9_99, refund: 50_00, refusal: "gift_spent"},
		{name: "spent and forgiven", available: 3_00, forgive: true, refund: 50_00, want: 3_00},
		{name: "all spent and forgiven", available: 0, forgive: true, refund: 100_00, want: 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			recharge := ledger.Transaction{Amount: 100_00, Refunded: c.refunded}
			gift := ledger.Transaction{Amount: 20_00, Refunded: c.reclaimed}
			holder := &ledger.Account{Available: c.available, Frozen: 50_00} // frozen money is never reclaimed

			got, err := giftToReclaim(gift, recharge, c.refund, holder, c.forgive)

			requireRefusal(t, c.refusal, err)
			require.Equal(t, c.want, got)
		})
	}
}

func TestWhatAGiftMayPointAt(t *testing.T) {
	gift := keyedRequest{
		TransactionRequest: TransactionRequest{Kind: ledger.Gift, Recharge: "TX1"},
		caller:             idempotency.Caller{Application: "shop"},
	}
	for _, c := range []struct {
		name    string
		found   ledger.Transaction
		refusal string
	}{
		{"a recharge", ledger.Transaction{Application: "shop", Kind: ledger.Recharge}, ""},
		{"a number that nothing has", ledger.Transaction{}, "unknown_recharge"},
		{"a consume", ledger.Transaction{Application: "shop", Kind: ledger.Consume}, "unknown_recharge"},
		{"another application's recharge", ledger.Transaction{Application: "other", Kind: ledger.Recharge}, "unknown_recharge"},
		{"a recharge with a refund", ledger.Transaction{Application: "shop", Kind: ledger.Recharge, Refunded: 1}, "recharge_refunded"},
	} {
		t.Run(c.name, func(t *testing.T) {
			requireRefusal(t, c.refusal, checkRewardedRecharge(gift, c.found))
		})
	}
}

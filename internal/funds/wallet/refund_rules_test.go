package wallet

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Every row gives back a consume of ¥32.00 that had a fee of ¥0.19.
func TestPriceOfARefundOrReversal(t *testing.T) {
	for _, c := range []struct {
		name                  string
		refunded, feeRefunded money.Fen
		feeKept               bool
		payee                 ledger.Status // active unless given
		kind                  ledger.Kind
		requested             money.Fen
		amount, feeBack       money.Fen
		refusal               string
	}{
		{name: "a quarter is refunded", kind: ledger.Refund, requested: 8_00, amount: 8_00, feeBack: 4},
		{name: "the rest is refunded", refunded: 8_00, feeRefunded: 4, kind: ledger.Refund, requested: 24_00, amount: 24_00, feeBack: 15},
		{name: "one fen more than the rest", refunded: 8_00, feeRefunded: 4, kind: ledger.Refund, requested: 24_01, refusal: "exceeds_original"},
		{name: "a reversal takes the rest", refunded: 8_00, feeRefunded: 4, kind: ledger.Reversal, amount: 24_00, feeBack: 15},
		{name: "nothing is left to reverse", refunded: 32_00, feeRefunded: 19, kind: ledger.Reversal, refusal: "exceeds_original"},
		{name: "a kept fee stays on a refund", feeKept: true, kind: ledger.Refund, requested: 32_00, amount: 32_00, feeBack: 0},
		{name: "a kept fee comes back on a reversal", feeKept: true, refunded: 8_00, kind: ledger.Reversal, amount: 24_00, feeBack: 19},
		{name: "a suspended payee pays no refund", payee: ledger.Suspended, kind: ledger.Refund, requested: 8_00, refusal: "account_suspended"},
		{name: "a suspended payee is reversed", payee: ledger.Suspended, kind: ledger.Reversal, amount: 32_00, feeBack: 19},
	} {
		t.Run(c.name, func(t *testing.T) {
			original := ledger.Transaction{
				Kind:        ledger.Consume,
				Amount:      32_00,
				Charge:      ledger.Charge{Fee: 19, FeeBasis: &ledger.FeeBasis{KeptOnRefund: c.feeKept}},
				Refunded:    c.refunded,
				FeeRefunded: c.feeRefunded,
			}
			payee := &ledger.Account{Status: cmp.Or(c.payee, ledger.Active)}

			amount, feeBack, err := priceRefund(original, payee, c.kind, c.requested)

			requireRefusal(t, c.refusal, err)
			require.Equal(t, c.amount, amount)
			require.Equal(t, c.feeBack, feeBack)
		})
	}
}

func TestWhatCallersMayGiveBack(t *testing.T) {
	for _, c := range []struct {
		name    string
		kind    ledger.Kind
		source  string
		refusal string
	}{
		{"a recharge", ledger.Recharge, "", ""},
		{"a transfer", ledger.Transfer, "", ""},
		{"a gift", ledger.Gift, "", ""},
		{"a capture", ledger.Consume, "HD1", ""},
		{"a payment's recharge", ledger.Recharge, "PY1", "not_refundable"},
		{"a refund", ledger.Refund, "", "not_refundable"},
		{"a reversal", ledger.Reversal, "", "not_refundable"},
	} {
		t.Run(c.name, func(t *testing.T) {
			requireRefusal(t, c.refusal, checkRefundable(ledger.Transaction{Kind: c.kind, Source: c.source}))
		})
	}
}

package discrepancy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func TestMoneyIsAtStakeWithoutAGap(t *testing.T) {
	side := func(amount money.Fen) *Side { return &Side{Amount: amount} }
	charged := func(fee money.Fen) *Side { return &Side{Amount: 300_00, Fee: &fee} }
	for _, c := range []struct {
		name              string
		d                 Discrepancy
		difference, stake money.Fen
	}{
		{"only the bill has it", Discrepancy{Kind: ChannelOnly, Theirs: side(200_00), Gap: 200_00}, 200_00, 200_00},
		{"only the books have it", Discrepancy{Kind: LocalOnly, Ours: side(200_00), Gap: -200_00}, -200_00, 200_00},
		{"a bill has another amount", Discrepancy{Kind: AmountMismatch, Ours: side(100_00), Theirs: side(99_00), Gap: -1_00}, -1_00, 1_00},
		{"part of the gap is booked", Discrepancy{Kind: ChannelOnly, Theirs: side(200_00), Gap: 50_00, Cleared: 150_00}, 50_00, 50_00},
		{"¥99 was paid for ¥100", Discrepancy{Kind: AmountMismatch, RecordType: Payment, Ours: side(100_00), Theirs: side(99_00)}, -1_00, 99_00},
		{"a refund paid out more", Discrepancy{Kind: AmountMismatch, RecordType: Refund, Ours: side(10_00), Theirs: side(12_00)}, -2_00, 12_00},
		{"a fee is too high", Discrepancy{Kind: FeeMismatch, Ours: charged(1_80), Theirs: charged(3_00)}, -1_20, 1_20},
		{"it was paid late", Discrepancy{Kind: StatusMismatch, Ours: side(100_00), Theirs: side(100_00)}, 0, 100_00},
		{"it does not get through", Discrepancy{Kind: LocalOnly, Ours: side(30_00)}, 0, 30_00},
		{"the channel gave no amount", Discrepancy{Kind: StatusMismatch, Ours: side(30_00), Theirs: side(0)}, 0, 30_00},
		{"a buyer is owed a part", Discrepancy{Kind: StatusMismatch, Ours: side(30_00), Owed: 5_00}, 0, 5_00},
		{"a network has another commission", Discrepancy{Kind: AmountMismatch, RecordType: Rebate, Ours: side(8_00), Theirs: side(6_00)}, -2_00, 2_00},
		{"one stands for the rest", Discrepancy{Kind: FeeMismatch, RecordType: Other}, 0, 0},
	} {
		assert.Equal(t, c.difference, c.d.Difference(), c.name)
		assert.Equal(t, c.stake, c.d.AtStake(), c.name)
	}
}

package correction

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

func TestSuggestionFitsTheDiscrepancy(t *testing.T) {
	type d = discrepancy.Discrepancy
	billed := d{Kind: discrepancy.ChannelOnly, BillID: 1, Clearing: "AC1", Gap: 200_00}
	unbilled := d{Kind: discrepancy.LocalOnly, BillID: 1, Clearing: "AC1", Gap: -200_00}
	for _, c := range []struct {
		name     string
		given    situation
		step     NextStep
		proposal Proposal
	}{
		{"closed", situation{Discrepancy: d{Status: discrepancy.Dismissed}}, NoStep, Proposal{}},
		{"proposed", situation{Discrepancy: d{Status: discrepancy.Review}}, AwaitApproval, Proposal{}},
		{"only the bill has it", situation{Discrepancy: billed}, BookGap, Proposal{Action: Book, Amount: 200_00}},
		{"only the books have it", situation{Discrepancy: unbilled, reversible: true}, ReverseRecord, Proposal{Action: Reverse}},
		{"the same, of an order", situation{Discrepancy: unbilled}, BookGap, Proposal{Action: Book, Amount: -200_00}},
		{"a callback was lost", situation{Discrepancy: billed, unfinished: true}, QueryChannel, Proposal{}},
		{"a refund is abnormal", situation{Discrepancy: d{RecordType: discrepancy.Refund}, unfinished: true}, FinishRecord, Proposal{}},
		{"a wrong amount", situation{surplus: true, inSuspense: 99_00, wallet: "AC2"}, RefundSurplus, Proposal{Action: Adjust, Amount: 99_00, Account: "AC2"}},
		{"paid late", situation{surplus: true, inSuspense: 99_00, refunding: true}, AwaitRefund, Proposal{}},
		{"paid out after its release", situation{inSuspense: -30_00, wallet: "AC2"}, ClearSuspense, Proposal{Action: Adjust, Amount: -30_00, Account: "AC2"}},
		{"a wallet was closed", situation{Discrepancy: d{Owed: 5_00, InSuspense: true}, inSuspense: 5_00}, ClearSuspense, Proposal{Action: Adjust, Amount: 5_00}},
		{"a merchant has the buyer's refund", situation{Discrepancy: d{Owed: 5_00}}, SettleOutside, Proposal{}},
		{"a supplier's own money", situation{Discrepancy: d{BillID: 1, Gap: 5_00}}, SettleOutside, Proposal{}},
		{"a wrong fee", situation{Discrepancy: d{Kind: discrepancy.FeeMismatch, BillID: 1, Clearing: "AC1"}}, CheckRate, Proposal{}},
		{"no bill has measured it", situation{Discrepancy: d{Kind: discrepancy.AmountMismatch, Gap: 2_00}}, FollowCause, Proposal{}},
	} {
		if c.given.Status == "" {
			c.given.Status = discrepancy.Open
		}
		got := c.given.suggestion()
		assert.Equal(t, c.step, got.Step, c.name)
		assert.Equal(t, c.proposal, got.Proposal, c.name)
	}
}

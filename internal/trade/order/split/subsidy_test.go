package split

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// subsidised is a payment of 8500 with a fee of 51, of which the supplier is owed 8000 and the helper 1000.
func subsidised(change func(*Funds)) Funds {
	paidAt := time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	f := Funds{
		Now:         paidAt.AddDate(0, 0, 20),
		Deadline:    paidAt.AddDate(0, 0, 180),
		Total:       8500,
		Held:        8449,
		PlatformDue: -551,
		Subsidy:     551,
		Earners:     []Earner{{Role: Helper, Owed: 1000}, {Role: Supplier, Owed: 8000}},
	}
	change(&f)
	return f
}

func TestWhatSubsidyIsSent(t *testing.T) {
	failed := func(times int) func(*Funds) {
		return func(f *Funds) {
			for range times {
				f.ShareOrders = append(f.ShareOrders, ShareOrder{Kind: Subsidy, Status: Failed, Reason: reason.Text("FAIL"), UpdatedAt: f.Now.Add(-time.Minute)})
			}
		}
	}
	now := subsidised(func(*Funds) {}).Now
	for _, tc := range []struct {
		name   string
		change func(*Funds)
		want   Step
	}{
		{"what was declared", func(*Funds) {}, Step{Action: SendShare, Amount: 551}},
		{"the same if the fee was lower, since only a refund allows less", func(f *Funds) { f.PlatformDue = -550 }, Step{Action: SendShare, Amount: 551}},
		{"less after a refund", func(f *Funds) { f.Refunded, f.PlatformDue = 4250, -275 }, Step{Action: SendShare, Amount: 275}},
		{"never more", func(f *Funds) { f.Refunded, f.PlatformDue = 100, -651 }, Step{Action: SendShare, Amount: 551}},
		{"none is needed any more", func(f *Funds) { f.Refunded, f.PlatformDue = 4250, 20 }, Step{Action: SendShare}},
		{"none was declared", func(f *Funds) { f.Subsidy = 0 }, Step{Action: Done}},
		{"the payment was refunded in full", func(f *Funds) { f.Held = 0 }, Step{Action: Done}},
		{"the deadline has passed", func(f *Funds) { f.Now = f.Deadline }, Step{Action: Done}},
		{"it has been paid", func(f *Funds) { f.ShareOrders = []ShareOrder{{Kind: Subsidy, Status: Succeeded}} }, Step{Action: Done}},
		{"an hour after a failure", failed(3), Step{Action: AwaitRetry, RetryAt: now.Add(59 * time.Minute), Reason: reason.Text("FAIL")}},
		{"a day after the fourth", failed(4), Step{Action: AwaitRetry, RetryAt: now.Add(24*time.Hour - time.Minute), Reason: reason.Text("FAIL")}},
	} {
		assert.Equal(t, tc.want, subsidised(tc.change).SubsidyStep(), tc.name)
	}
}

func TestHowMuchOfASubsidyIsTakenBack(t *testing.T) {
	earlier := func(refund string, status Status, amount money.Fen) func(*Funds) {
		return func(f *Funds) {
			f.ShareOrders = append(f.ShareOrders, ShareOrder{Kind: SubsidyReturn, Share: "SH1", Refund: refund, Status: status, Amount: amount})
		}
	}
	for _, tc := range []struct {
		name   string
		change func(*Funds)
		want   money.Fen
	}{
		{"what the refund has left the platform due", func(*Funds) {}, 275},
		{"no more than the subsidy", func(f *Funds) { f.PlatformDue = 900 }, 551},
		{"less earlier returns", earlier("OR1", Succeeded, 400), 151},
		{"no more than is held, while anything is", func(f *Funds) { f.Held = 100 }, 100},
		{"all of it from the supplier after the release", func(f *Funds) { f.Held = 0 }, 275},
		{"once for each refund", earlier("OR2", Failed, 275), 0},
		{"but again if the channel never had it", earlier("OR2", Cancelled, 275), 275},
		{"not without a refund", func(f *Funds) { f.LastRefund = "" }, 0},
		{"not while the platform is still short", func(f *Funds) { f.PlatformDue = -1 }, 0},
	} {
		f := subsidised(func(f *Funds) {
			f.ShareOrders = []ShareOrder{{Number: "SH1", Kind: Subsidy, Status: Succeeded, Amount: 551}}
			f.LastRefund = "OR2"
			f.PlatformDue = 275
			tc.change(f)
		})
		planned, due := f.NextSubsidyReturn()
		assert.Equal(t, tc.want, planned.Amount, tc.name)
		assert.Equal(t, tc.want > 0, due, tc.name)
	}
}

func TestThePlatformOwesOnlyWhatNoSubsidyWillBring(t *testing.T) {
	assert.Empty(t, subsidised(func(*Funds) {}).Debts())
	tooLate := subsidised(func(f *Funds) { f.Now = f.Deadline })
	assert.Equal(t, []Debt{{Debtor: Platform, Creditor: Supplier, Amount: 551, Cause: SubsidyMissing.With()}}, tooLate.Debts())
}

func TestWhatIsHeldIfOnlyRefundsHaveHappened(t *testing.T) {
	f := subsidised(func(f *Funds) {
		f.Fee = 51
		f.FeeSource = channel.FromPayment
		f.Rules.RefundsFee = true
	})
	assert.Equal(t, []money.Fen{8449}, f.HeldAfterRefunds(nil))
	assert.Equal(t, []money.Fen{8449, 4225, 3231}, f.HeldAfterRefunds([]money.Fen{4250, 1000}))
	assert.Equal(t, []money.Fen{8449, 4225}, f.HeldAfterRefunds([]money.Fen{4250, 4250}))
}

func TestASubsidyRaisesTheCapUnlessTheChannelRefuses(t *testing.T) {
	f := subsidised(func(f *Funds) {
		f.Rules.Cap = 3000
		f.Total = 1000
		f.Held = 9000
		f.ShareOrders = []ShareOrder{{Number: "SH1", Kind: Subsidy, Status: Succeeded, Amount: 8006}}
	})
	assert.Equal(t, Step{Action: SendShare, Amount: 1000}, f.EarnerStep(Helper, true))

	f.ShareOrders = append(f.ShareOrders, ShareOrder{Kind: Share, Role: Helper, Status: Processing, Amount: 1000, Receiver: &channel.Receiver{}})
	limit, _ := f.LimitAfter(Refusal{OverCap: true, Cap: 3000})
	assert.EqualValues(t, 300, limit)
}

package split

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Most tests use one order. All amounts are in fen.
//
//	the buyer pays   10000
//	supplier          8000
//	helper            1000
//	platform          1000, less the channel's fee of 60 (0.6%), so 940
//	the channel holds 9940, and shares at most 3000 (30%)
var (
	orderParts = Parts{Supplier: 8000, Helper: 1000, Platform: 1000}

	paidAt = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	today  = paidAt.Add(10 * day)

	helpersAccount   = &channel.Receiver{Type: channel.Merchant, Account: "helper"}
	platformsAccount = &channel.Receiver{Type: channel.Merchant, Account: "platform"}
	creditorsAccount = &channel.Receiver{Type: channel.Merchant, Account: "creditor"}
)

const day = 24 * time.Hour

// given is what has happened to the order, oldest first.
type given []func(*Funds)

// funds returns the order ten days after its payment, with its freeze over and 20 days until the deadline.
func (events given) funds() Funds {
	f := Funds{
		Now:   today,
		Total: 10000,
		Earners: []Earner{
			{Role: Helper, Owed: 1000, Matured: true},
			{Role: Supplier, Owed: 8000, Matured: true},
		},
		Rules:       channel.SharingRules{Cap: 3000, RefundsFee: true},
		PaidAt:      paidAt,
		Deadline:    paidAt.Add(30 * day),
		Fee:         60,
		Held:        9940,
		PlatformDue: 940,
	}
	for _, event := range events {
		event(&f)
	}
	return f
}

func withEarner(role Role, change func(*Earner)) func(*Funds) {
	return func(f *Funds) {
		for i := range f.Earners {
			if f.Earners[i].Role == role {
				change(&f.Earners[i])
			}
		}
	}
}

// owed sets what a party has yet to get.
func owed(role Role, amount money.Fen) func(*Funds) {
	if role == Platform {
		return func(f *Funds) { f.PlatformDue = amount }
	}
	return withEarner(role, func(e *Earner) { e.Owed = amount })
}

func finished(role Role) func(*Funds) { return withEarner(role, func(e *Earner) { e.Finished = true }) }

func stillFrozen(role Role) func(*Funds) {
	return withEarner(role, func(e *Earner) { e.Matured = false })
}

func held(amount money.Fen) func(*Funds) { return func(f *Funds) { f.Held = amount } }

func capOf(rate money.Rate) func(*Funds) { return func(f *Funds) { f.Rules.Cap = rate } }

func deadlineIn(d time.Duration) func(*Funds) { return func(f *Funds) { f.Deadline = today.Add(d) } }

func sent(o ShareOrder) func(*Funds) {
	return func(f *Funds) { f.ShareOrders = append(f.ShareOrders, o) }
}

// paidOut books a share order that has succeeded, and finishes its earner's commission.
func paidOut(o ShareOrder) func(*Funds) {
	return func(f *Funds) {
		o.Status = Succeeded
		o.Call = o.Number
		sent(o)(f)
		f.Held -= o.Amount
		owed(o.Role, f.owed(o.Role)-o.Amount)(f)
		withEarner(o.Role, func(e *Earner) { e.Paid += o.Amount })(f)
		finished(o.Role)(f)
	}
}

func shareFailed(role Role, ago time.Duration) func(*Funds) {
	return sent(ShareOrder{Kind: Share, Role: role, Status: Failed, Reason: reason.Text("ACCOUNT_ABNORMAL"), UpdatedAt: today.Add(-ago)})
}

var (
	helperPaid   = paidOut(ShareOrder{Number: "S1", Kind: Share, Role: Helper, Amount: 1000, Receiver: helpersAccount})
	platformPaid = paidOut(ShareOrder{Number: "S2", Kind: Share, Role: Platform, Amount: 940, Receiver: platformsAccount})
	helperFailed = sent(ShareOrder{Kind: Share, Role: Helper, Status: Failed, Amount: 1000, Receiver: helpersAccount})
	released     = paidOut(ShareOrder{Number: "S3", Kind: Release, Role: Supplier, Amount: 8000})
)

func noHelper(f *Funds)   { f.Earners = f.Earners[1:] }
func disputed(f *Funds)   { f.Disputed = true }
func ownAccount(f *Funds) { f.OwnAccount = true }
func feeIsKept(f *Funds)  { f.Rules.RefundsFee = false }

func holds(amount money.Fen) ChannelHeld { return ChannelHeld{Known: true, Amount: amount} }

// sending adds a share that has no result yet.
func sending(role Role, amount money.Fen) func(*Funds) {
	receiver := map[Role]*channel.Receiver{Helper: helpersAccount, Platform: platformsAccount}[role]
	return sent(ShareOrder{Kind: Share, Role: role, Status: Processing, Amount: amount, Receiver: receiver})
}

package split

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func TestWhenACommissionIsDue(t *testing.T) {
	retryIn := func(d time.Duration) func(*Funds) {
		return withEarner(Helper, func(e *Earner) { e.RetryAt = today.Add(d) })
	}
	paidEarly := withEarner(Helper, func(e *Earner) { *e = Earner{Role: Helper, Paid: 1000, Matured: true} })
	for _, tc := range []struct {
		name  string
		given given
		check SettlementCheck
		want  bool
	}{
		{"it is on a checked settlement", nil, CheckPassed, true},
		{"it waits for its settlement", nil, NotChecked, false},
		{"within 72 hours of the deadline it does not", given{deadlineIn(71 * time.Hour)}, NotChecked, true},
		{"unless the settlement failed its check", given{deadlineIn(time.Hour)}, CheckFailed, false},
		{"or it is still frozen", given{deadlineIn(time.Hour), stillFrozen(Helper)}, NotChecked, false},
		{"it has been paid early, and only needs marking", given{paidEarly, held(0)}, NotChecked, true},
		{"it is finished", given{helperPaid}, CheckPassed, false},
		{"its retry has not come", given{retryIn(time.Second)}, CheckPassed, false},
		{"its retry has come", given{retryIn(0)}, CheckPassed, true},
	} {
		f := tc.given.funds()
		assert.Equal(t, tc.want, f.Payable(Helper) && f.SettlementAllows(Helper, tc.check), tc.name)
	}
}

func TestHowAnEarnerIsPaid(t *testing.T) {
	failure := shareFailed(Helper, day)
	for _, tc := range []struct {
		name       string
		given      given
		canReceive bool
		want       Step
	}{
		{"all that they are owed", nil, true, Step{Action: SendShare, Amount: 1000}},
		{"as much as a cap of 6% allows", given{capOf(600)}, true, Step{Action: SendShare, Amount: 600}},
		{"their creditors have had it all", given{owed(Helper, 0)}, true, Step{Action: Done}},
		{"they have no account at the channel", nil, false, Step{Action: FailShare, Amount: 1000}},
		{"a third try", given{failure, failure}, true, Step{Action: SendShare, Amount: 1000}},
		{"there is no fourth", given{failure, failure, failure}, true, Step{Action: RecordDebt}},
		{"nothing is held any more", given{held(0)}, true, Step{Action: RecordDebt}},
	} {
		assert.Equal(t, tc.want, tc.given.funds().EarnerStep(Helper, tc.canReceive), tc.name)
	}
}

func TestHowThePlatformIsPaid(t *testing.T) {
	share := Step{Action: SendShare, Amount: 940}
	failedAnHourAgo := shareFailed(Platform, time.Hour)
	for _, tc := range []struct {
		name   string
		given  given
		atOnce bool
		want   Step
	}{
		{"its part less the fee", given{helperPaid}, false, share},
		{"what the helper has left of a cap of 15%", given{capOf(1500), helperPaid}, false, Step{Action: SendShare, Amount: 500}},
		{"the helper has used up a cap of 10%", given{capOf(1000), helperPaid}, false, Step{Action: RecordDebt}},
		{"in its own account no cap applies", given{capOf(1000), helperPaid, ownAccount}, false, share},
		{"it has been paid", given{platformPaid}, false, Step{Action: Done}},
		{"a failure waits a day", given{failedAnHourAgo}, false, Step{Action: AwaitRetry, RetryAt: today.Add(23 * time.Hour), Reason: reason.Text("ACCOUNT_ABNORMAL")}},
		{"the day is over", given{shareFailed(Platform, day)}, false, share},
		{"a search after a restore does not wait", given{failedAnHourAgo}, true, share},
	} {
		assert.Equal(t, tc.want, tc.given.funds().PlatformStep(tc.atOnce), tc.name)
	}
}

func TestWhenTheRestIsReleased(t *testing.T) {
	for _, tc := range []struct {
		name            string
		given           given
		waits, leftover bool
	}{
		{"the helper's share comes first", nil, true, false},
		{"the helper has been paid", given{helperPaid}, false, false},
		{"there is no helper", given{noHelper}, false, false},
		{"nothing is held, so there is nothing to wait for", given{held(0)}, false, false},
		{"the supplier was paid outside", given{helperPaid, finished(Supplier)}, false, true},
		{"the same, in a dispute", given{helperPaid, finished(Supplier), disputed}, false, false},
	} {
		f := tc.given.funds()
		assert.Equal(t, tc.waits, f.SupplierWaits(), tc.name)
		assert.Equal(t, tc.leftover, f.HoldsLeftover(), tc.name)
	}
}

func TestWhenTheChannelTakesTheNextCall(t *testing.T) {
	pacing := func(f *Funds) { f.Rules = channel.SharingRules{FirstCallAfter: 30 * time.Second, CallGap: time.Second} }
	firstCall := paidAt.Add(30 * time.Second)
	for _, tc := range []struct {
		name string
		last ShareOrder
		want time.Time
	}{
		{"a second after a share", ShareOrder{Kind: Share, Status: Succeeded, UpdatedAt: today}, today.Add(time.Second)},
		{"a return does not count", ShareOrder{Kind: Return, Status: Succeeded, UpdatedAt: today}, firstCall},
		{"nor does a share that it never had", ShareOrder{Kind: Share, Status: Cancelled, UpdatedAt: today}, firstCall},
	} {
		assert.Equal(t, tc.want, given{pacing, sent(tc.last)}.funds().NextCallAt(), tc.name)
	}
}

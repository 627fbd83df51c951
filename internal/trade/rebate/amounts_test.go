package rebate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// All amounts in these tests are fen.

func settled(commission, serviceFee money.Fen) network.Facts {
	return network.Facts{State: network.Settled, Commission: commission, ServiceFee: serviceFee}
}

func TestRebateIsTheRateOfTheCommissionRoundedDown(t *testing.T) {
	for _, c := range []struct {
		name       string
		commission money.Fen
		rate       money.Rate
		want       money.Fen
	}{
		{"70% of 9.00", 900, 7000, 630},
		{"70% of 9.99 is 6.993", 999, 7000, 699},
		{"70% of one fen", 1, 7000, 0},
		{"all of it", 900, 10000, 900},
		{"a rate of nothing", 900, 0, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.want, Terms{RateBP: c.rate}.rebateOn(c.commission))
		})
	}
}

func TestEstimateIsNetOfTheServiceFee(t *testing.T) {
	for _, c := range []struct {
		name                       string
		state                      network.State
		estimate, serviceFee, want money.Fen
	}{
		{"paid", network.Paid, 1000, 100, 900},
		{"completed", network.Completed, 1000, 0, 1000},
		{"unpaid", network.Unpaid, 1000, 100, 0},
		{"void", network.Void, 1000, 100, 0},
		{"a fee above the estimate", network.Paid, 50, 100, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := SubOrder{Facts: network.Facts{State: c.state, Estimate: c.estimate, ServiceFee: c.serviceFee}}
			assert.Equal(t, c.want, o.estimatedCommission())
		})
	}
}

// Each order was first settled at 10.00 with a service fee of 1.00. The promoter's rate is 70%, so 6.30 is booked.
func TestChangeOrClaimPostsTheDifference(t *testing.T) {
	upheld := func(amount money.Fen) storedClaim {
		return storedClaim{ClaimRow: network.ClaimRow{Upheld: true, Amount: amount}}
	}
	rejected := storedClaim{ClaimRow: network.ClaimRow{Amount: 300}}
	for _, c := range []struct {
		name                   string
		latest                 network.Facts
		claims                 []storedClaim
		wantEarned, wantPosted money.Fen
	}{
		{"nothing changes", settled(1000, 100), nil, 900, 0},
		{"the commission rises", settled(2000, 200), nil, 1800, 630},
		{"half is returned", settled(500, 50), nil, 450, -315},
		{"the order is void", network.Facts{State: network.Void}, nil, 0, -630},
		{"a claim, and the row stays", settled(1000, 100), []storedClaim{upheld(300)}, 600, -210},
		{"a claim, and the row falls by it", settled(700, 100), []storedClaim{upheld(300)}, 600, -210},
		{"a claim, and the row falls by less", settled(900, 100), []storedClaim{upheld(300)}, 600, -210},
		{"a claim, and the row falls by more", settled(500, 100), []storedClaim{upheld(300)}, 400, -350},
		{"two claims", settled(1000, 100), []storedClaim{upheld(300), upheld(100)}, 500, -280},
		{"a rejected claim", settled(1000, 100), []storedClaim{rejected}, 900, 0},
		{"a claim above the commission", settled(1000, 100), []storedClaim{upheld(1200)}, 0, -630},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := SubOrder{Terms: Terms{RateBP: 7000}, Claimed: claimedTotal(c.claims)}
			for _, report := range []network.Facts{settled(1000, 100), c.latest} {
				o.Facts = report
				o.trackHighest(report)
			}
			r := Rebate{Status: Succeeded, Amount: o.rebateOn(o.earnedCommission()), Booked: 630}
			assert.Equal(t, c.wantEarned, o.earnedCommission(), "earned")
			assert.Equal(t, c.wantPosted, r.unbooked(), "posted to the promoter")
		})
	}
}

// A claim of 3.00 is upheld on each order. Only the first report is current; the second is stale.
func TestStaleReportCanRaiseWhatAClaimComesOff(t *testing.T) {
	for _, c := range []struct {
		name           string
		current, stale network.Facts
		wantEarned     money.Fen
	}{
		{"the row from before the claim", settled(700, 100), settled(1000, 100), 600},
		{"a lower row", settled(1000, 100), settled(700, 100), 600},
		{"the same commission without its fee", settled(1000, 100), settled(1000, 0), 600},
		{"a row that is not settled", settled(700, 100), network.Facts{State: network.Paid, Commission: 1000}, 300},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := SubOrder{Facts: c.current, Claimed: 300}
			o.trackHighest(c.current)
			o.trackHighest(c.stale)
			assert.Equal(t, c.wantEarned, o.earnedCommission())
		})
	}
}

func TestOnlyASucceededRebateIsPosted(t *testing.T) {
	for status, want := range map[Status]money.Fen{Succeeded: 630, Pending: 0, Failed: 0} {
		r := Rebate{Status: status, Amount: 630}
		assert.Equal(t, want, r.unbooked(), status)
	}
}

func TestClawbackTakesFrozenThenAvailableThenDebt(t *testing.T) {
	for _, c := range []struct {
		name                      string
		amount, frozen, available money.Fen
		want                      clawback
	}{
		{"frozen rebates are enough", 210, 630, 1000, clawback{fromFrozen: 210}},
		{"available money adds the rest", 630, 200, 1000, clawback{fromFrozen: 200, fromAvailable: 430}},
		{"the wallet has just enough", 630, 0, 630, clawback{fromAvailable: 630}},
		{"some has been spent", 630, 200, 130, clawback{fromFrozen: 200, fromAvailable: 130, asDebt: 300}},
		{"all has been spent", 630, 0, 0, clawback{asDebt: 630}},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.want, splitClawback(c.amount, c.frozen, c.available))
		})
	}
}

// Each sub-order has earned 9.00, and 6.30 is being credited.
func TestCreditIsFrozenUntilTheNetworkPays(t *testing.T) {
	for _, c := range []struct {
		name                  string
		spendable             Spendable
		payoutID              int64
		covered, repaid, want money.Fen
	}{
		{"no payout yet", AfterPayout, 0, 0, 0, 630},
		{"3.00 repaid a debt", AfterPayout, 0, 0, 300, 330},
		{"all repaid a debt", AfterPayout, 0, 0, 630, 0},
		{"the rule says at once", AtOnce, 0, 0, 0, 0},
		{"the payout has covered it", AfterPayout, 1, 900, 0, 0},
		{"the payout covered only part", AfterPayout, 1, 500, 0, 630},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := SubOrder{Terms: Terms{Spendable: c.spendable}, Earned: 900, PayoutID: c.payoutID, Covered: c.covered}
			assert.Equal(t, c.want, o.amountToFreeze(630, c.repaid))
		})
	}
}

func TestClaimIsDoubtedIfTheFirstReportMayBeNetOfIt(t *testing.T) {
	reported := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	claim := func(amount money.Fen, after time.Duration) storedClaim {
		return storedClaim{ClaimRow: network.ClaimRow{Upheld: true, Amount: amount}, UpheldAt: reported.Add(after)}
	}
	for name, c := range map[string]struct {
		highest, present money.Fen
		claims           []storedClaim
		want             money.Fen
	}{
		"older":                {700, 700, []storedClaim{claim(300, -time.Hour)}, 300},
		"as old":               {700, 700, []storedClaim{claim(300, 0)}, 300},
		"newer":                {700, 700, []storedClaim{claim(300, time.Second)}, 0},
		"one of each":          {700, 700, []storedClaim{claim(300, 0), claim(100, time.Hour)}, 300},
		"more than is left":    {200, 200, []storedClaim{claim(800, 0)}, 200},
		"the row fell by it":   {1000, 700, []storedClaim{claim(300, 0)}, 0},
		"the row fell by less": {1000, 900, []storedClaim{claim(300, 0)}, 200},
	} {
		o := SubOrder{Facts: network.Facts{State: network.Settled, Commission: c.present}, HighestNet: c.highest, FirstReportAt: reported}
		for _, claim := range c.claims {
			o.Claimed += claim.Amount
		}
		require.Equal(t, c.want, o.amountInDoubt(c.claims), name)
	}
}

package rebate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// The month's sub-orders earned 425.52.
func TestWhatANetworkShouldStillPay(t *testing.T) {
	for _, c := range []struct {
		name                           string
		paid                           []money.Fen
		corrected, wantGap, wantUnpaid money.Fen
	}{
		{"paid in full", []money.Fen{42552}, 0, 0, 0},
		{"paid short", []money.Fen{40000}, 0, -2552, 2552},
		{"some of the rest arrives", []money.Fen{40000, 2000}, 0, -552, 552},
		{"all the rest arrives", []money.Fen{40000, 2552}, 0, 0, 0},
		{"paid too much", []money.Fen{43000}, 0, 448, -448},
		{"the shortfall is booked as a penalty", []money.Fen{40000}, -2552, -2552, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			var payouts monthPayouts
			for _, amount := range c.paid {
				payouts = append(payouts, NetworkPayout{Amount: amount})
			}
			payouts[0].Expected = 42552
			assert.Equal(t, c.wantGap, payouts.gap(), "gap")
			assert.Equal(t, c.wantUnpaid, payouts.unpaid(c.corrected), "unpaid")
		})
	}
}

func TestWhichLateChangesBelongToAPaidMonth(t *testing.T) {
	const thisPayout, otherPayout = 1, 2
	order := func(payoutID int64, covered, earned money.Fen) *SubOrder {
		return &SubOrder{PayoutID: payoutID, Covered: covered, Facts: settled(earned, 0), HighestNet: earned}
	}
	for _, c := range []struct {
		name        string
		unpaid      money.Fen
		orders      []*SubOrder
		wantAdded   money.Fen
		wantCovered []money.Fen
	}{
		{"an order arrives late", 0, []*SubOrder{order(0, 0, 900)}, 900, []money.Fen{900}},
		{"a claim explains the shortfall", 300, []*SubOrder{order(thisPayout, 900, 600)}, -300, []money.Fen{600}},
		{"a rise explains the surplus", -200, []*SubOrder{order(thisPayout, 900, 1100)}, 200, []money.Fen{1100}},
		{"a claim after a full payout waits for the next", 0, []*SubOrder{order(thisPayout, 900, 600)}, 0, []money.Fen{900}},
		{"another payout's order", 300, []*SubOrder{order(otherPayout, 900, 600)}, 0, []money.Fen{900}},
		{"one shortfall explains one claim", 300, []*SubOrder{order(thisPayout, 900, 600), order(thisPayout, 900, 600)}, -300, []money.Fen{600, 900}},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.wantAdded, coverLateChanges(thisPayout, c.unpaid, c.orders))
			for i, o := range c.orders {
				assert.Equal(t, c.wantCovered[i], o.Covered)
			}
		})
	}
}

func TestChangeExplainsAGapOnlyByNarrowingIt(t *testing.T) {
	for _, c := range []struct {
		name           string
		change, unpaid money.Fen
		want           bool
	}{
		{"a fall of the whole shortfall", -300, 300, true},
		{"a fall of part of it", -100, 300, true},
		{"a fall of more", -301, 300, false},
		{"a rise during a shortfall", 100, 300, false},
		{"no gap", -300, 0, false},
		{"a rise of the whole surplus", 200, -200, true},
		{"a fall during a surplus", -200, -200, false},
	} {
		assert.Equal(t, c.want, narrowsGap(c.change, c.unpaid), c.name)
	}
}

func TestTaobaoPaysInTheNextMonthAndJDInTheSame(t *testing.T) {
	january := time.Date(2026, 1, 1, 0, 0, 0, 0, clock.Beijing)
	february := january.AddDate(0, 1, 0)
	for _, c := range []struct {
		name     string
		via      network.Name
		now      time.Time
		wantCode string
	}{
		{"Taobao in January", network.Taobao, february.Add(-time.Second), "payout_too_early"},
		{"Taobao in February", network.Taobao, february, ""},
		{"JD in December", network.JD, january.Add(-time.Second), "payout_too_early"},
		{"JD in January", network.JD, january, ""},
	} {
		r := NetworkPayoutRequest{Network: c.via, Month: "2026-01"}
		assert.Equal(t, c.wantCode, fault.Code(r.checkMonth(c.now)), c.name)
	}
}

func TestPayoutAmountMustBeExpectedOrExplained(t *testing.T) {
	for _, c := range []struct {
		name             string
		amount, expected money.Fen
		seen             *money.Fen
		reason, wantCode string
	}{
		{"as expected", 900, 900, nil, "", ""},
		{"nothing, as expected", 0, 0, nil, "", ""},
		{"short, unexplained", 0, 900, nil, "", "amount_changed"},
		{"short, with only a reason", 0, 900, nil, "处罚", "amount_changed"},
		{"short, with a blank reason", 0, 900, new(money.Fen(900)), " ", "amount_changed"},
		{"short, with an outdated expectation", 0, 900, new(money.Fen(800)), "处罚", "amount_changed"},
		{"short, seen and explained", 0, 900, new(money.Fen(900)), "处罚", ""},
		{"extra, with only a reason", 50, 0, nil, "补发", "amount_changed"},
		{"extra, seen and explained", 50, 0, new(money.Fen(0)), "补发", ""},
		{"overpaid before, seen and explained", 0, -300, new(money.Fen(-300)), "下月扣回", ""},
	} {
		r := NetworkPayoutRequest{Amount: c.amount, Expected: c.seen, Reason: c.reason}
		require.Equal(t, c.wantCode, fault.Code(r.checkAmount(c.expected)), c.name)
	}
}

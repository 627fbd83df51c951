package order

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

var (
	paidOn  = time.Date(2026, 1, 5, 2, 0, 0, 0, time.UTC)
	parcelA = channel.Parcel{Method: channel.ByCourier, Courier: "ZTO", TrackingNo: "A"}
	parcelB = channel.Parcel{Method: channel.ByCourier, Courier: "ZTO", TrackingNo: "B"}
)

func paidUnder(terms DeliveryTerms, miniProgram string) Order {
	placed := Order{Status: Unpaid, DeliveryTerms: terms.forOrderAt(paidOn)}
	return placed.paid(Funding{MiniProgram: miniProgram, PaidAt: paidOn}, paidOn, 10*day)
}

func (o Order) shippedAs(p channel.Parcel, at time.Time) Order {
	details := ShipmentDetails{Method: p.Method, Courier: p.Courier, TrackingNo: p.TrackingNo}
	return o.shipped(Shipment{ShipmentDetails: details}, at).scheduled(10 * day)
}

func TestWhenAnOrderCompletesByItself(t *testing.T) {
	const never = 0
	for _, c := range []struct {
		name                   string
		terms                  DeliveryTerms
		miniProgram            string
		unshipped, shippedDay3 time.Duration // after the payment
	}{
		{"by default", DeliveryTerms{}, "", 10 * day, 10 * day},
		{"vegetables", DeliveryTerms{CompleteAfterDays: 2}, "", 2 * day, 2 * day},
		{"after shipping", DeliveryTerms{Completes: AfterShipping}, "", never, 13 * day},
		{"a day after shipping", DeliveryTerms{Completes: AfterShipping, CompleteAfterDays: 1}, "", never, 4 * day},
		{"in a mini-program, WeChat says when", DeliveryTerms{CompleteAfterDays: 1}, "wx1", never, never},
	} {
		dueIn := func(o Order) time.Duration { return max(o.DueAt.Sub(paidOn), never) }
		o := paidUnder(c.terms, c.miniProgram)
		assert.Equal(t, c.unshipped, dueIn(o), c.name)
		assert.Equal(t, c.unshipped == never, o.AwaitsShipment(), c.name)
		assert.Equal(t, c.shippedDay3, dueIn(o.shippedAs(parcelA, paidOn.Add(3*day))), c.name)
	}
}

func TestOnlyAPresaleOfMoreThan15DaysIsDeclared(t *testing.T) {
	declaredAt := func(shipIn time.Duration, miniProgram string) time.Time {
		return paidUnder(DeliveryTerms{Completes: AfterShipping, ShipBy: paidOn.Add(shipIn)}, miniProgram).ReportDueAt
	}
	assert.Zero(t, declaredAt(15*day, "wx1"))
	assert.Zero(t, declaredAt(30*day, ""))
	assert.Equal(t, paidOn.Add(time.Minute), declaredAt(15*day+time.Second, "wx1"))
}

func TestPromiseToShipIsChecked(t *testing.T) {
	for want, terms := range map[string]DeliveryTerms{
		"":                    {Completes: AfterShipping, ShipBy: paidOn.Add(330 * day)},
		"presale_too_long":    {Completes: AfterShipping, ShipBy: paidOn.Add(331 * day)},
		"completes_unshipped": {Completes: AfterPayment, ShipBy: paidOn.Add(day)},
	} {
		assert.Equal(t, want, fault.Code(terms.checkShipBy(paidOn)))
	}
}

func TestShipmentIsSentOnlyIfWeChatLacksIt(t *testing.T) {
	first := paidUnder(DeliveryTerms{}, "wx1").shippedAs(parcelA, paidOn)
	corrected := first.shippedAs(parcelB, paidOn)
	reported := first.informed(channel.ShippingState{Stage: channel.Shipped, Reports: 1}, paidOn)
	state := func(stage channel.ShippingStage, reports int, p channel.Parcel) channel.ShippingState {
		return channel.ShippingState{Stage: stage, Reports: reports, Parcel: p}
	}
	for _, c := range []struct {
		name   string
		order  Order
		theirs channel.ShippingState
		want   bool
	}{
		{"it has none", first, state(channel.ToShip, 0, channel.Parcel{}), true},
		{"its answer was lost", first, state(channel.Shipped, 1, parcelA), false},
		{"the seller reported another by hand", first, state(channel.Shipped, 1, parcelB), false},
		{"it shows a partial refund as a whole one", first, state(channel.ShownRefunded, 0, channel.Parcel{}), true},
		{"it took ours, and shows none yet", reported, state(channel.ToShip, 0, channel.Parcel{}), false},
		{"a correction", corrected, state(channel.Shipped, 1, parcelA), true},
		{"a correction that went as the first report", corrected, state(channel.Shipped, 1, parcelB), false},
		{"a correction after the one re-shipment", corrected, state(channel.Shipped, 2, parcelA), false},
		{"a correction after the receipt", corrected, state(channel.Received, 1, parcelA), false},
	} {
		assert.Equal(t, c.want, c.order.needsReport(c.theirs), c.name)
	}
}

func TestReportFollowsWhatWeChatSays(t *testing.T) {
	shipped := paidUnder(DeliveryTerms{}, "wx1").shippedAs(parcelA, paidOn)
	now := paidOn.Add(4 * time.Hour)
	for _, c := range []struct {
		stage     channel.ShippingStage
		complaint bool
		want      ReportStatus
		askAgain  time.Duration
	}{
		{channel.Shipped, false, ReportSent, time.Hour},
		{channel.Received, false, ReportReceived, shortestReceiptPoll},
		{channel.Settled, false, ReportSettled, 0},
		{channel.Settled, true, ReportReceived, shortestReceiptPoll},
		{channel.ShownRefunded, false, ReportDropped, 0},
		{channel.ShownRefunded, true, ReportSent, time.Hour},
	} {
		o := shipped.informed(channel.ShippingState{Stage: c.stage, Reports: 1, InComplaint: c.complaint}, now)
		assert.Equal(t, c.want, o.ShippingReport.Status, "%+v", c)
		assert.Equal(t, c.askAgain, max(o.ReportDueAt.Sub(now), 0), "%+v", c)
	}
}

func TestOnlyAnOrderOutOfReachIsGivenUp(t *testing.T) {
	shipped := paidUnder(DeliveryTerms{}, "wx1").shippedAs(parcelA, paidOn)
	refusal := func(outcome channel.Outcome) error { return &channel.Error{Outcome: outcome} }
	for _, c := range []struct {
		failure               error
		alertsAtOnce, givenUp bool
	}{
		{refusal(channel.NotFound), false, true},
		{errNoSecret, false, true},
		{refusal(channel.Misconfigured), true, false},
		{refusal(channel.Rejected), true, false},
		{refusal(channel.Throttled), false, false},
		{errors.New("a time-out"), false, false},
	} {
		o := shipped.reportFailed(c.failure, paidOn)
		assert.Equal(t, paidOn.Add(time.Minute), o.ReportDueAt)
		assert.Equal(t, c.alertsAtOnce, o.ShippingReport.needsAttention(c.failure, paidOn), "%+v", c)
		assert.True(t, o.ShippingReport.needsAttention(c.failure, paidOn.Add(time.Hour)), "%+v", c)
		assert.True(t, o.reportFailed(c.failure, paidOn.Add(23*time.Hour)).ShippingReport.open(), "%+v", c)
		assert.Equal(t, c.givenUp, !o.reportFailed(c.failure, paidOn.Add(day)).ShippingReport.open(), "%+v", c)
	}
}

func TestContactKeepsOnlyItsLastDigits(t *testing.T) {
	for given, want := range map[string]string{"13800001234": "****1234", "138****1234": "****1234", "123": "", "1234x": "", "张三": ""} {
		assert.Equal(t, want, maskContact(given), given)
	}
}

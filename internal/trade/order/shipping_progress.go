package order

import (
	"cmp"
	"errors"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

const (
	// A report that got no answer may still be on its way, so only a query that begins this much later can show that it was lost.
	reportInFlightFor = time.Minute

	// WeChat is asked about a shipped order after a quarter of the time since its last news, within these bounds.
	shortestReceiptPoll = 15 * time.Minute
	longestReceiptPoll  = 6 * time.Hour
	// A call that has failed is tried again after a quarter of the time for which it has been failing, within these.
	shortestReportRetry = time.Minute
	longestReportRetry  = time.Hour

	// reportAlertAfter is how long an error that may pass by itself raises no alert.
	reportAlertAfter = time.Hour
	// dropReportAfter is how long we wait for WeChat to learn of a payment, for a missing secret to come back,
	// or for a correction of a report that WeChat refuses after a partial refund.
	dropReportAfter = day
)

var (
	errNoSecret      = noSecret.With().Err()
	errShownRefunded = errors.New("WeChat shows the order as refunded")
	errNoReports     = reportNotShown.With().Err()
)

// needsReport reports whether WeChat, which has just been asked, lacks an order's shipment and would take it.
// A shipment that it has from anywhere else is replaced only on a caller's correction.
func (o Order) needsReport(theirs channel.ShippingState) bool {
	switch {
	case o.ShippingReport.Status != ReportSending:
		return false
	case theirs.Stage == channel.Received, theirs.Stage == channel.Settled:
		return false
	case theirs.Reports == 0:
		return true
	case o.Shipment.CorrectedAt.IsZero(), theirs.Reports >= channel.MostReports:
		return false
	case o.Shipment.Method == channel.ByCourier:
		return theirs.Parcel != o.Shipment.parcel()
	default:
		return theirs.Parcel.Method != o.Shipment.Method
	}
}

// informed returns a shipped order with what WeChat has said of it, and the time to ask again.
func (o Order) informed(theirs channel.ShippingState, now time.Time) Order {
	r := &o.ShippingReport
	o.clearReportError()
	r.UnansweredAt = time.Time{}
	r.Reports = theirs.Reports
	r.InComplaint = theirs.InComplaint
	r.Status = ReportSent
	if theirs.Reports > 0 {
		r.ReportedAt = cmp.Or(r.ReportedAt, now)
	}
	if theirs.Stage == channel.Received || theirs.Stage == channel.Settled {
		r.Status = ReportReceived
		r.ReceivedAt = cmp.Or(r.ReceivedAt, now)
	}

	// A complaint often ends in a refund, and no share comes back from a person. So it is waited out, whatever the stage.
	switch {
	case theirs.Stage == channel.Settled && !theirs.InComplaint:
		r.Status = ReportSettled
		r.SettledAt = now
		o.ReportDueAt = time.Time{}
	case theirs.Stage == channel.ShownRefunded && !theirs.InComplaint:
		return o.reportDropped()
	default:
		sinceNews := now.Sub(cmp.Or(r.ReceivedAt, o.ShippedAt))
		o.ReportDueAt = now.Add(min(max(sinceNews/4, shortestReceiptPoll), longestReceiptPoll))
	}
	return o
}

// declared returns an unshipped order whose pre-sale WeChat has taken. Nothing more is due until it is shipped.
func (o Order) declared(now time.Time) Order {
	o.clearReportError()
	o.ShippingReport.DeclaredAt = now
	o.ReportDueAt = time.Time{}
	return o
}

// reportFailed returns the order after a call that failed: with the time to try again, unless no try could help.
func (o Order) reportFailed(failure error, now time.Time) Order {
	r := &o.ShippingReport
	o.ReportError = reason.Of(failure)
	r.LastError = o.ReportError.String()
	r.FailingSince = cmp.Or(r.FailingSince, now)
	failingFor := now.Sub(r.FailingSince)
	o.ReportDueAt = now.Add(min(max(failingFor/4, shortestReportRetry), longestReportRetry))

	outcome := channel.OutcomeOf(failure)
	outOfReach := outcome == channel.NotFound || errors.Is(failure, errNoSecret) || errors.Is(failure, errShownRefunded)
	r.OutOfReachSince = cmp.Or(r.OutOfReachSince, now)
	if !outOfReach {
		r.OutOfReachSince = time.Time{}
	}
	givesUp := outOfReach && now.Sub(r.OutOfReachSince) >= dropReportAfter
	declaring := r.Status == ReportWaiting
	switch {
	case declaring && (givesUp || outcome == channel.Rejected):
		o.ReportDueAt = time.Time{} // its shipment is still reported
	case givesUp:
		return o.reportDropped()
	}
	return o
}

// needsAttention reports whether a person should hear of the failure that an order's report has just met.
func (r ShippingReport) needsAttention(failure error, now time.Time) bool {
	outcome := channel.OutcomeOf(failure)
	return outcome == channel.Rejected || outcome == channel.Misconfigured || now.Sub(r.FailingSince) >= reportAlertAfter
}

package order

import (
	"cmp"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
)

// firstReportAfter is how long after a payment WeChat's shipping service knows of it.
const firstReportAfter = time.Minute

// ReportStatus is where an order stands with WeChat's shipping service.
type ReportStatus string

// The statuses of a report.
const (
	ReportWaiting  ReportStatus = "awaits_shipment"
	ReportSending  ReportStatus = "sending"
	ReportSent     ReportStatus = "reported"
	ReportReceived ReportStatus = "received"
	ReportSettled  ReportStatus = "settled"
	ReportDropped  ReportStatus = "dropped" // there is nothing more to learn: the order goes on as if no mini-program had taken it
)

// ShippingReport (发货信息上报) is what WeChat has been told of an order's goods, and what it has said.
// Only an order that was paid in a mini-program whose secret we have has one.
type ShippingReport struct {
	Status          ReportStatus `json:"status" enum:"awaits_shipment,sending,reported,received,settled,dropped" doc:"dropped: it was refunded, WeChat does not manage it, or the secret has gone."`
	Reports         int          `json:"reports,omitempty" doc:"How many reports WeChat has: 1, or 2 after a correction."`
	InComplaint     bool         `json:"in_complaint,omitempty" doc:"The buyer has an open complaint at WeChat, and nothing is shared meanwhile."`
	DeclaredAt      time.Time    `json:"declared_at,omitzero" doc:"When it was declared as a pre-sale."`
	ReportedAt      time.Time    `json:"reported_at,omitzero"`
	ReceivedAt      time.Time    `json:"received_at,omitzero" doc:"When we learnt of the receipt."`
	SettledAt       time.Time    `json:"settled_at,omitzero" doc:"When we learnt that the money can be shared."`
	UnansweredAt    time.Time    `json:"unanswered_at,omitzero" doc:"When a report was last sent, if WeChat has not been seen to have it."`
	LastError       string       `json:"last_error,omitempty"`
	FailingSince    time.Time    `json:"failing_since,omitzero"`
	OutOfReachSince time.Time    `json:"out_of_reach_since,omitzero" doc:"Since when every failure has been one for which the report is dropped after a day."`
}

// open reports whether WeChat has yet to settle the order. It is false for an order that has no report.
func (r ShippingReport) open() bool {
	return r.Status != "" && r.Status != ReportSettled && r.Status != ReportDropped
}

// isReportFailing selects the orders whose last call to WeChat failed, and will be made again. A quote within a JSON text is escaped, so only the field matches.
const isReportFailing = `o.report_due_at > 0 AND o.shipping_report LIKE '%"failing_since"%'`

func (r ShippingReport) takesCorrection() bool {
	noLongerFollowed := r.Status == ReportDropped && r.Reports > 0
	return r.ReceivedAt.IsZero() && r.Reports < channel.MostReports && !noLongerFollowed
}

// WhyReportFails says what the last call to WeChat's shipping service met. An older row has only the English.
func (o Order) WhyReportFails() reason.Reason {
	return cmp.Or(o.ReportError, reason.Text(o.ShippingReport.LastError))
}

func (o *Order) clearReportError() {
	o.ReportError = reason.Reason{}
	r := &o.ShippingReport
	r.LastError = ""
	r.FailingSince = time.Time{}
	r.OutOfReachSince = time.Time{}
}

// shippingAppOf returns the mini-program to which the shipment of a payment's order must be reported by us, or "".
func shippingAppOf(m payment.Merchant, method channel.Method, appID string) string {
	shipper, ships := m.Client.(channel.Shipper)
	if !ships {
		return ""
	}
	return shipper.ShippingApp(method, appID)
}

// withReport returns a newly paid order as its mini-program needs it, if it has one: waiting for its shipment, whatever its terms were.
func (o Order) withReport() Order {
	if o.Funding.MiniProgram == "" {
		return o
	}
	o.Completes = AfterShipping
	o.ShippingReport.Status = ReportWaiting
	if o.ShipBy.Sub(o.Funding.PaidAt) > channel.PresaleAfter {
		o.ReportDueAt = o.Funding.PaidAt.Add(firstReportAfter)
	}
	return o
}

// reportDropped returns the order with nothing more to ask WeChat.
func (o Order) reportDropped() Order {
	if o.ShippingReport.open() {
		o.ShippingReport.Status = ReportDropped
		o.ReportDueAt = time.Time{}
	}
	return o
}

// awaitsSettlement reports whether WeChat would refuse to share or release the order's money.
func (p Payout) awaitsSettlement() bool { return p.Unsettled && p.Refunded < p.Total }

package order

import "time"

// importedMiniProgram returns the mini-program with which an imported order is followed, or "".
// One that is past its shipping, with nothing to say when that was, is left alone.
func (s *Service) importedMiniProgram(source ImportedOrder) (string, error) {
	doneWithoutShipment := !source.CompletedAt.IsZero() && source.ShippedAt.IsZero()
	if source.Funding.Payment == "" || source.Settled || doneWithoutShipment {
		return "", nil
	}
	merchant, err := s.Payments.Merchant(source.Funding.MerchantAccount)
	if err != nil {
		return "", err // it names the merchant account
	}
	return shippingAppOf(merchant, source.Funding.Method, source.AppID), nil
}

// withImportedReport is [Order.withReport] for an imported order. If that has been shipped, the other system has reported it.
func (o Order) withImportedReport(now time.Time) Order {
	o = o.withReport()
	if o.ShippingReport.open() && !o.ShippedAt.IsZero() {
		o.ShippingReport.Status = ReportSent
		o.ReportDueAt = now
	}
	return o
}

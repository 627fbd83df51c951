package console

import (
	"strconv"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// completion says when orders complete by themselves.
func completion(terms order.DeliveryTerms) cell {
	if terms.CompleteAfterDays == 0 {
		return term(terms.Completes)
	}
	phrase := words{"Day %s after payment", "付款后 %s 天"}
	if terms.Completes == order.AfterShipping {
		phrase = words{"Day %s after shipping", "发货后 %s 天"}
	}
	return cell{text: phrase.format(strconv.Itoa(terms.CompleteAfterDays))}
}

// shippingSections show an order's shipment and its report to WeChat, if it has them.
func shippingSections(o order.Order) (sections []section) {
	if o.Shipment.Reference != "" {
		sections = append(sections, section{title: words{"Shipment", "发货信息"}, table: shipmentTable(o.Shipment)})
	}
	if o.ShippingReport.Status != "" {
		sections = append(sections, section{title: words{"Report to WeChat", "微信发货信息上报"}, table: shippingReportTable(o)})
	}
	return sections
}

func shipmentTable(shipment order.Shipment) table {
	return tableOf([]order.Shipment{shipment},
		col("Method", "发货方式", func(s order.Shipment) cell { return term(s.Method) }),
		col("Courier", "快递公司", func(s order.Shipment) cell { return text(s.Courier) }),
		col("Tracking number", "运单号", func(s order.Shipment) cell { return text(s.TrackingNo) }),
		col("Reference", "业务单号", func(s order.Shipment) cell { return text(s.Reference) }),
		col("Corrected", "修改时间", func(s order.Shipment) cell { return timestamp(s.CorrectedAt) }),
	)
}

func shippingReportTable(o order.Order) table {
	return tableOf([]order.ShippingReport{o.ShippingReport},
		col("Status", "状态", func(r order.ShippingReport) cell {
			return cellIf(r.InComplaint, badge(badBadge, "Buyer's complaint", "买家投诉中"), status(r.Status))
		}),
		col("Pre-sale declared", "预售报备时间", func(r order.ShippingReport) cell { return timestamp(r.DeclaredAt) }),
		col("Reported", "上报时间", func(r order.ShippingReport) cell { return timestamp(r.ReportedAt) }),
		col("Received", "确认收货时间", func(r order.ShippingReport) cell { return timestamp(r.ReceivedAt) }),
		col("Settled", "微信结算时间", func(r order.ShippingReport) cell { return timestamp(r.SettledAt) }),
		col("Last error", "最近一次错误", func(order.ShippingReport) cell { return because(o.WhyReportFails()) }),
	)
}

func shipOrder() action[order.Order] {
	return action[order.Order]{
		name:       "ship",
		title:      words{"Ship", "发货"},
		role:       user.Operator,
		offeredFor: func(o order.Order) bool { return o.Status == order.Paid && o.ShippedAt.IsZero() },
		about: words{
			"Says that all its goods have been sent. If the service reports for its mini-program, WeChat is told.",
			"登记该订单已全部发货。如已配置其小程序的密钥，将自动上报微信。",
		},
		fields: shipmentFields,
		do: func(v *visit, o order.Order, f *form) (outcome, error) {
			return sendShipment(v, o, f, false)
		},
	}
}

func correctShipment() action[order.Order] {
	return action[order.Order]{
		name:       "correct-shipment",
		title:      words{"Correct the shipment", "修改发货信息"},
		role:       user.Operator,
		offeredFor: func(o order.Order) bool { return o.Status == order.Paid && !o.ShippedAt.IsZero() },
		about:      words{"WeChat takes one correction, and none after the receipt.", "微信只允许修改一次，确认收货后不能修改。"},
		fields:     shipmentFields,
		do: func(v *visit, o order.Order, f *form) (outcome, error) {
			return sendShipment(v, o, f, true)
		},
	}
}

func shipmentFields(_ *visit, o order.Order) []field {
	method := o.Shipment.Method
	if method == "" {
		method = channel.ByCourier
	}
	return []field{
		choice("method", "Method", "发货方式", method, optionsOf[order.ShipRequest]("Method")),
		input("courier", "Courier", "快递公司").optional().withValue(o.Shipment.Courier).
			withHint("WeChat's code for the company, such as ZTO.", "微信的快递公司编码，如 ZTO。"),
		input("tracking_no", "Tracking number", "运单号").optional().withValue(o.Shipment.TrackingNo),
		input("contact", "Receiver's telephone", "收件人电话").optional().asPersonal().withValue(o.Shipment.Contact).
			withHint("Needed for SF. Only the last four digits are kept.", "顺丰必填，只保存后四位。"),
	}
}

func sendShipment(v *visit, o order.Order, f *form, corrects bool) (outcome, error) {
	request := order.ShipRequest{
		Order:     o.Number,
		Reference: f.reference,
		Corrects:  corrects,
		ShipmentDetails: order.ShipmentDetails{
			Method:     channel.ShippingMethod(f.text("method")),
			Courier:    f.text("courier"),
			TrackingNo: f.text("tracking_no"),
			Contact:    f.text("contact"),
			Goods:      o.Shipment.Goods,
		},
	}
	if err := validate(f, request); err != nil {
		return outcome{}, err
	}
	shipped, err := v.Orders.Ship(v.ctx, v.caller(), request)
	if shipped.Record.ShippingReport.Status == order.ReportSending {
		return waiting(words{"The shipment is recorded. WeChat has yet to be told.", "已登记发货，尚未上报微信；系统会自动上报。"}), err
	}
	return succeeded(), err
}

package importer

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// orderShipping is what a row says of an order's goods.
type orderShipping struct {
	Completes order.Completes `json:"completes"`
	ShipBy    time.Time       `json:"ship_by"`
	ShippedAt time.Time       `json:"shipped_at"`
	AppID     string          `json:"app_id"`
}

var completesWords = wordsFor(
	meaning[order.Completes]{order.AfterPayment, "after_payment 付款后"},
	meaning[order.Completes]{order.AfterShipping, "after_shipping 发货后"},
)

// readShipping needs the order's other times to have been read.
func (o *orderRow) readShipping(c *cells, now time.Time) {
	o.orderShipping = orderShipping{
		Completes: completesWords.read(c, "completes", ""),
		ShipBy:    c.time("ship_by"),
		ShippedAt: c.pastTime("shipped_at", now),
		AppID:     c.id("app_id", 32),
	}
	complete := o.Settled || !o.CompletedAt.IsZero()
	switch {
	case !o.ShippedAt.IsZero() && o.ShippedAt.Before(o.PaidAt):
		c.reject("shipped_at", beforePayment.With())
	case o.Completes == order.AfterShipping && complete && o.ShippedAt.IsZero():
		c.reject("shipped_at", shipmentNeeded.With())
	case o.Completes != order.AfterShipping && !o.ShipBy.IsZero():
		c.reject("ship_by", shipByUnused.With(reason.Text(order.AfterShipping)))
	}
}

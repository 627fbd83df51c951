package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

func TestOrderShowsWhoGetsWhat(t *testing.T) {
	o := order.Order{
		Leader: "S", Helper: "H", Total: 100_00, Freight: 5_00,
		Discounts: []split.Discount{{Amount: 3_00, FundedBy: split.Helper}, {Amount: 2_00, FundedBy: split.Platform}},
		Parts:     split.Parts{Supplier: 85_00, Helper: 7_00, Platform: 8_00},
		Funding:   order.Funding{Fee: 60, Coupon: 1_00, CouponBearer: split.Supplier},
	}
	refunds := []order.OrderRefund{
		{Status: order.Succeeded, Parts: split.Parts{Supplier: 8_50, Helper: 70, Platform: 80}},
		{Status: order.Failed, Parts: split.Parts{Supplier: 50_00}},
	}
	shown := shareTable(sharesOf(o, order.Payout{FeeReturned: 6, CouponReturned: 10}, refunds))
	var lines []string
	for _, r := range append(shown.rows, row{cells: shown.totals}) {
		var texts []string
		for _, c := range r.cells {
			texts = append(texts, c.text.en)
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	require.Equal(t, []string{
		"Supplier|¥75.60|S|¥85.00||-¥8.50|-¥0.90",
		"Helper|¥6.30|H|¥10.00|-¥3.00|-¥0.70|",
		"Platform|¥6.66||¥10.00|-¥2.00|-¥0.80|-¥0.54",
		"Total|¥88.56||¥105.00|-¥5.00|-¥10.00|-¥1.44",
	}, lines)

	var price []string
	for _, f := range priceFigures(o) {
		price = append(price, f.label.en+" "+f.text.en)
	}
	require.Equal(t, []string{"Goods ¥100.00", "Freight ¥5.00", "Discount -¥5.00", "Total ¥100.00"}, price)
}

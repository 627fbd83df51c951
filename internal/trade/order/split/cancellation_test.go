package split

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func TestWhatACancellationRefunds(t *testing.T) {
	line := func(sku string, quantity int64, amount money.Fen) Line {
		return Line{Item: Item{SKU: sku, Quantity: quantity}, Amount: amount, Parts: Parts{Supplier: amount}}
	}
	boxes, eggs, gift := line("box", 3, 1000), line("eggs", 1, 200), line("gift", 1, 0)
	everything := Refund{Remainder: true}
	ofBoxes := func(quantity int64) Refund { return Refund{Items: []Item{{"box", quantity}}} }

	// Each order had 50 of freight.
	for name, c := range map[string]struct {
		lines    []Line
		refunded []Item
		left     money.Fen
		open     bool
		sku      string
		want     Refund
		amount   money.Fen
	}{
		"the whole order":                           {[]Line{boxes, eggs}, nil, 1250, false, "", everything, 1250},
		"the whole order, beside an open refund":    {[]Line{boxes, eggs}, nil, 750, true, "", everything, 750},
		"nothing is left":                           {[]Line{boxes, eggs}, nil, 0, false, "", everything, 0},
		"one line of two, without the freight":      {[]Line{boxes, eggs}, nil, 1250, false, "box", ofBoxes(3), 1000},
		"one line, beside an open refund":           {[]Line{boxes, eggs}, nil, 1150, true, "box", ofBoxes(3), 1000},
		"the rest of a line":                        {[]Line{boxes, eggs}, []Item{{"box", 1}}, 917, false, "box", ofBoxes(2), 667},
		"a line that has been refunded":             {[]Line{boxes, eggs}, []Item{{"box", 3}}, 250, false, "box", ofBoxes(0), 0},
		"the only line, with the freight":           {[]Line{boxes}, nil, 950, true, "box", everything, 950},
		"the last goods, with the freight":          {[]Line{boxes, eggs}, []Item{{"eggs", 1}}, 1050, false, "box", everything, 1050},
		"the last goods, unless a refund fails":     {[]Line{boxes, eggs}, []Item{{"eggs", 1}}, 1050, true, "box", Refund{}, 0},
		"the freight, when all goods have gone":     {[]Line{boxes, eggs}, []Item{{"box", 3}, {"eggs", 1}}, 50, false, "box", everything, 50},
		"less is left than the line":                {[]Line{boxes, eggs}, nil, 900, false, "box", everything, 900},
		"less is left, unless a refund fails":       {[]Line{boxes, eggs}, nil, 900, true, "box", Refund{}, 0},
		"a free line is no reason to keep freight":  {[]Line{boxes, gift}, nil, 1050, false, "box", everything, 1050},
		"a free line has nothing to give the buyer": {[]Line{boxes, gift}, nil, 1050, false, "gift", Refund{Items: []Item{{"gift", 1}}}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			left := Refundable{Lines: c.lines, Refunded: c.refunded, Left: Parts{Supplier: c.left}}
			refund, amount := left.OnCancellation(c.sku, c.open)
			require.Equal(t, c.want, refund)
			require.Equal(t, c.amount, amount)
		})
	}
}

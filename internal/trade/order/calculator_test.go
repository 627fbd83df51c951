package order

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func lineWith(quantity int64, price, supply money.Fen, terms split.Terms) split.Line {
	return split.Line{Item: split.Item{SKU: fmt.Sprint(price), Quantity: quantity}, Price: price, SupplyPrice: supply, Terms: terms}
}

func TestManualsWorkedExamples(t *testing.T) {
	for _, c := range []struct {
		lines    []split.Line
		freight  money.Fen
		discount *split.Discount
		want     [3]money.Fen
	}{
		{[]split.Line{lineWith(2, 5000, 4000, split.Terms{Markup: 200})}, 0, nil, [3]money.Fen{8000, 400, 2000}},
		{[]split.Line{lineWith(3, 999, 800, split.Terms{RateBP: 750})}, 0, nil, [3]money.Fen{2400, 224, 373}},
		{[]split.Line{lineWith(1, 10000, 8000, split.Terms{RateBP: 1000})}, 800, &split.Discount{300, split.Platform}, [3]money.Fen{8800, 1000, 700}},
		{[]split.Line{lineWith(1, 105, 0, split.Terms{RateBP: 1000}), lineWith(1, 205, 0, split.Terms{RateBP: 1000})}, 0, nil, [3]money.Fen{0, 31, 279}},
	} {
		got, err := split.Calculate(c.lines, c.freight, c.discount)
		require.NoError(t, err)
		require.Equal(t, c.want, [3]money.Fen{got.Supplier, got.Helper, got.Platform})
	}

	_, err := split.Calculate([]split.Line{lineWith(1, 100, 80, split.Terms{})}, 500, &split.Discount{81, split.Supplier})
	require.Equal(t, "exceeds_part", fault.Code(err))
	_, err = split.Calculate([]split.Line{lineWith(100_000, 1e10, 0, split.Terms{Markup: 1e10})}, 0, nil)
	require.Equal(t, "invalid_request", fault.Code(err))
}

func TestAnyRefundsOfTheWholeTakeExactlyEachPart(t *testing.T) {
	random, roles := rand.New(rand.NewPCG(6, 6)), []split.Role{split.Supplier, split.Helper, split.Platform, "", "", ""}
	for range 2000 {
		var o Order
		var gross money.Fen
		for i := range 1 + random.IntN(3) {
			price := money.Fen(100*i + 10 + random.IntN(90))
			o.Lines = append(o.Lines, lineWith(1+random.Int64N(5), price, price*7/10, []split.Terms{{}, {Markup: 7}, {RateBP: 1999}}[random.IntN(3)]))
			gross += (price + o.Lines[i].Markup) * money.Fen(o.Lines[i].Quantity)
		}
		freight, err := money.Fen(random.IntN(2)*33), error(nil)
		o.Parts, err = split.Calculate(o.Lines, freight, &split.Discount{5, split.Supplier})
		require.NoError(t, err)
		require.Equal(t, gross+freight-5, o.Parts.Sum())

		var refunds []OrderRefund
		for left := o.Parts; left != (split.Parts{}); {
			r := OrderRefundRequest{Amount: 1 + money.Fen(random.Int64N(int64(left.Sum()))), BorneBy: roles[random.IntN(len(roles))]}
			if random.IntN(2) == 0 {
				r.Amount, r.Items = 0, []split.Item{{SKU: o.Lines[random.IntN(len(o.Lines))].SKU, Quantity: 1}}
			}
			parts, err := r.divide(o, refunds)
			if err != nil {
				require.Contains(t, []string{"exceeds_part", "exceeds_original"}, fault.Code(err))
				continue
			}
			refunds, left = append(refunds, OrderRefund{Parts: parts, Items: r.Items}), left.Minus(parts)
			require.GreaterOrEqual(t, min(left.Supplier, left.Helper, left.Platform, parts.Supplier, parts.Helper, parts.Platform), money.Fen(0))
			require.True(t, r.Amount == 0 || r.Amount == parts.Sum())
		}
	}
}

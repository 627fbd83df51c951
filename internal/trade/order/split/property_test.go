package split

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// randomOrder returns an order of up to three lines, and checks that its parts add up to what the buyer pays.
func randomOrder(t *testing.T, random *rand.Rand) Refundable {
	t.Helper()
	const discount = 5
	terms := []Terms{{}, {Markup: 7}, {RateBP: 1999}}
	var lines []Line
	var gross money.Fen
	for i := range 1 + random.IntN(3) {
		price := money.Fen(100*i + 10 + random.IntN(90))
		line := lineOf(1+random.Int64N(5), price, price*7/10, terms[random.IntN(len(terms))])
		lines = append(lines, line)
		gross += (price + line.Markup) * money.Fen(line.Quantity)
	}
	freight := money.Fen(random.IntN(2) * 33)
	parts, err := Calculate(lines, freight, &Discount{discount, Supplier})
	require.NoError(t, err)
	require.Equal(t, gross+freight-discount, parts.Sum())
	return Refundable{Lines: lines, Left: parts}
}

func randomAmount(random *rand.Rand, most money.Fen) money.Fen {
	return 1 + money.Fen(random.Int64N(int64(most)))
}

func TestAnyRefundsOfTheWholeTakeExactlyEachPart(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	bearers := []Role{Supplier, Helper, Platform, "", "", ""}
	for range 2000 {
		o := randomOrder(t, random)
		for o.Left != (Parts{}) {
			refund := Refund{BorneBy: bearers[random.IntN(len(bearers))]}
			if random.IntN(2) == 0 {
				refund.Items = []Item{{SKU: o.Lines[random.IntN(len(o.Lines))].SKU, Quantity: 1}}
			} else {
				refund.Amount = randomAmount(random, o.Left.Sum())
			}
			parts, err := o.Divide(refund)
			if over, ok := errors.AsType[*OverRefundError](err); ok {
				require.Greater(t, over.Amount, o.Left.Sum())
				continue
			}
			if err != nil {
				require.Contains(t, []string{"exceeds_part", "exceeds_original"}, fault.Code(err))
				continue
			}
			o = o.After(parts, refund.Items)
			require.False(t, parts.anyNegative(), "a party gains by a refund")
			require.False(t, o.Left.anyNegative(), "a party bears more than it has")
			if refund.Amount != 0 {
				require.Equal(t, refund.Amount, parts.Sum())
			}
		}
	}
}

func TestAnyRefundsOfTheWholeEmptyTheEscrowAndBringBackTheWholeFee(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range 2000 {
		total := randomAmount(random, 100_000)
		fee := money.Rate(random.IntN(101)).Of(total, money.HalfUp)
		refundsFee := random.IntN(2) == 0
		f := Funds{Total: total, Fee: fee, Held: total - fee, Rules: channel.SharingRules{RefundsFee: refundsFee}}
		var advanced money.Fen
		for f.Refunded < total {
			amount := randomAmount(random, total-f.Refunded)
			sources := f.RefundSources(amount)
			require.Equal(t, amount, sources.Fee+sources.Held+sources.Advanced)
			require.GreaterOrEqual(t, min(sources.Fee, sources.Held, sources.Advanced), money.Fen(0))
			f.Refunded += amount
			f.FeeReturned += sources.Fee
			f.Held -= sources.Held
			advanced += sources.Advanced
		}
		require.Zero(t, f.Held)
		require.Equal(t, fee, f.FeeReturned+advanced, "the supplier advances exactly the fee that the channel keeps")
		if refundsFee {
			require.Zero(t, advanced)
		}
	}
}

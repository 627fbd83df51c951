package rebates_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// twinRows plays one row of an order that repeats an item, and returns what each day's export says of it.
func twinRows(random *rand.Rand, order, days int) (rows []string, earned money.Fen) {
	price := money.Fen(1000 * (1 + random.IntN(2)))
	state := "订单付款"
	estimate := price / 10
	settledAt := ""
	for today := range days {
		switch luck := random.IntN(10); {
		case state == "订单付款" && luck < 4:
			state = "订单结算"
			earned = estimate
			settledAt = fmt.Sprintf("2026-01-%02d 10:00:00", today+1)
		case state == "订单结算" && luck < 2:
			earned /= 2
		case luck == 9:
			state, earned, settledAt = "订单失效", 0, ""
			if order%2 == 0 { // as at Taobao; JD keeps the amounts
				price, estimate = 0, 0
			}
		}
		rows = append(rows, fmt.Sprintf("%d,5,%s,%s,%s,%s,%s", order, state, price.Yuan(), estimate.Yuan(), earned.Yuan(), settledAt))
	}
	return rows, earned
}

func TestExportsWithoutIDsEndRightInWhateverOrderTheyAreImported(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		const days, orders = 4, 300
		random := rand.New(rand.NewPCG(7, 29))
		p := s.SetUpPromoter()
		files := make([][]string, days)
		want := money.Fen(0)
		rows := 0
		for order := range orders {
			for range 2 + random.IntN(2) {
				said, earned := twinRows(random, order+1, days)
				want, rows = want+earned*7/10, rows+1
				for today := range files {
					files[today] = append(files[today], said[today])
				}
			}
		}
		created := 0
		importDay := func(today int) {
			file := files[today]
			random.Shuffle(len(file), func(i, j int) { file[i], file[j] = file[j], file[i] })
			created += importExport(s, "/v1/rebates/imports?network=taobao", harness.TaobaoExport(file...)).Created
		}
		for _, today := range []int{0, 2, 1, 3} {
			importDay(today)
		}
		require.Equal(t, rows, created)
		s.RequireBalance(p.Account, 0, want)
		for today := range days {
			importDay(today)
			require.Equal(t, rows, created)
			s.RequireBalance(p.Account, 0, want)
		}
	})
}

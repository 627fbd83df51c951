package app_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func TestRefundInEachOfTheThreeWindows(t *testing.T) {
	eachMode(t, allModes, func(t *testing.T, m *market) {
		o := m.sell()
		require.Equal(t, parts(800, 100, 100), m.refundOrder(o, returning(1000)).Parts)
		m.onSheet(o)
		require.Equal(t, []string{"pending 900 1"}, m.sheets(m.helper))

		m.refundOrder(o, returning(2000))
		require.Equal(t, []string{"pending 700 1"}, m.sheets(m.helper))
		m.run("payout")
		got := m.agrees()
		require.Equal(t, []money.Fen{5600, 700}, []money.Fen{got.Supplier, got.Helper})

		m.refundOrder(o, returning(3500))
		m.agrees()
		m.refundOrder(o, returning(3500))
		m.refused("exceeds_original", refundsOfOrder(o), returning(1))
		require.Equal(t, []string{"completed 700 1"}, m.sheets(m.helper), "what was paid stays on record")
		require.Equal(t, order.Refunded, m.order(o).Status)

		var records []string
		for _, c := range items[order.Commission](m.service, "/v1/commissions?sort=oldest&role=helper&order="+o.Number) {
			records = append(records, fmt.Sprint(c.Source, " ", c.Amount, c.Net))
		}
		require.Equal(t, []string{"order 1000 0", "reversal -100 0", "reversal -200 0", "reversal -350 0", "reversal -350 0"}, records)

		got, debts := m.agrees(), m.debts()
		switch m.mode {
		case alipayPage: // Alipay keeps its fee, and the platform bears it
			require.Equal(t, parts(-60, 0, 0), got)
			require.Equal(t, []string{"platform supplier 60"}, debts)
		case alipayQR: // and here it takes shares back by its own ratio
			require.EqualValues(t, -60, got.Sum())
			require.Positive(t, got.Helper)
			require.Less(t, got.Helper, money.Fen(700))
		default:
			require.Zero(t, got)
			require.Empty(t, debts)
		}
	})
}

func TestFullRefundBeforePayoutRollsTheCommissionsBack(t *testing.T) {
	eachMode(t, []mode{{}, partner, alipayQR}, func(t *testing.T, m *market) {
		early, late, kept := m.sell(), m.sell(), m.sell()
		m.refundOrder(early, returning(10000))
		m.onSheet(late, kept)
		m.refundOrder(late, returning(10000))
		require.Equal(t, []string{"pending 1000 1"}, m.sheets(m.helper))
		for _, o := range []order.Order{early, late} {
			require.Equal(t, order.RolledBack, m.commissionOf(o, split.Supplier).Status)
			require.Equal(t, order.RolledBack, m.commissionOf(o, split.Helper).Status)
		}
		m.run("payout")
		got := m.agrees()
		require.Equal(t, []money.Fen{8000, 1000}, []money.Fen{got.Supplier, got.Helper}, "the platform makes up for fees that were kept")
		require.Empty(t, m.debts())
	})
}

func TestRefundByItemOrAtOnePartysCost(t *testing.T) {
	eachMode(t, []mode{{}}, func(t *testing.T, m *market) {
		request := m.ordering(3)
		request.Account, request.Freight, request.Discount = m.funded("buyer", 30500), 600, &split.Discount{Amount: 100, FundedBy: split.Helper}
		o := create[order.Order](m.service, orders, request)
		boxes := func(n int64) order.OrderRefundRequest {
			return order.OrderRefundRequest{Reference: reference(), Items: []split.Item{{SKU: "box", Quantity: n}}}
		}
		require.Equal(t, parts(8000, 966, 1000), m.refundOrder(o, boxes(1)).Parts)
		m.refused("exceeds_original", refundsOfOrder(o), boxes(3))

		blamed := returning(1935)
		blamed.BorneBy = split.Helper
		m.refused("exceeds_part", refundsOfOrder(o), blamed)
		blamed.Amount, blamed.BorneBy = 600, split.Supplier
		require.Equal(t, parts(600, 0, 0), m.refundOrder(o, blamed).Parts)
		require.Equal(t, parts(16000, 1934, 2000), m.refundOrder(o, boxes(2)).Parts)
		m.has(request.Account, 30500, 0)
	})
}

func TestRefundWaitsForAShareInFlightAndHoldsUpThePayout(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sell()
		m.trouble(sandbox.OpShare, sandbox.Hold)
		m.paidOut(o)
		m.trouble(sandbox.OpRefund, sandbox.Hold)
		refund := create[order.OrderRefund](m.service, refundsOfOrder(o), returning(9500))
		require.Equal(t, order.Created, refund.Status)
		m.refused("exceeds_original", refundsOfOrder(o), returning(501))

		m.do("/sandbox/shares/"+m.payout(o).Sent[0].Number+"/resolve", nil)
		m.run("payout")
		require.Equal(t, []string{"share helper 1000 succeeded", "return helper 950 succeeded", "release supplier 8940 succeeded"}, m.instructions(o),
			"more than is held needs the release first")
		require.Contains(t, m.commissionOf(o, split.Supplier).Waiting, refund.Number)
		m.refused("exceeds_original", refundsOfOrder(o), returning(501))

		m.resolveRefund(get[order.OrderRefund](m.service, "/v1/order-refunds/"+refund.Number).ChannelRefund, sandbox.RefundEnding{Status: sandbox.Succeeded})
		m.run("payout")
		require.Equal(t, parts(447, 50, 0), m.agrees())
		require.Equal(t, []string{"supplier platform 47"}, m.debts())
	})
}

func TestRefundThatFailsAfterItsSharesCameBackLeavesThemOwed(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sell()
		m.paidOut(o)
		m.trouble(sandbox.OpRefund, sandbox.Fail)
		create[order.OrderRefund](m.service, refundsOfOrder(o), returning(10000))
		m.advance(2 * time.Minute)
		require.Equal(t, []string{"supplier helper 1000", "supplier platform 940"}, m.debts())
		m.agrees()

		m.refundOrder(o, returning(10000))
		require.Zero(t, m.agrees())
		require.Empty(t, m.debts(), "debts in both directions cancel")
	})
}

// personalHelper is paid at WeChat as a person, from whom nothing can be taken back.
func (m *market) personalHelper() {
	m.helper.Payout.WeChat = &channel.Receiver{Type: channel.Person, Account: payees[channel.WeChat].Account, Name: "帮卖"}
	m.helper = m.setPayout(m.helper)
}

func TestRefundAfterPayoutBecomesDebtThatReachesItsCreditor(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		m.personalHelper()
		o := m.sell()
		m.paidOut(o)
		m.refundOrder(o, returning(7000))
		require.Equal(t, []string{"helper supplier 700"}, m.debts())
		require.Equal(t, parts(1700, 1000, 282), m.agrees())

		// The helper's next commission is on another supplier's order.
		elsewhere := m.market(partner, m.helper)
		next := elsewhere.sell()
		m.paidOut(next)
		require.Equal(t, []string{"share helper 700 succeeded", "share helper 300 succeeded", "share platform 940 succeeded", "release supplier 8000 succeeded"}, m.instructions(next))
		require.Equal(t, parts(2400, 1300, 1222), m.agrees())
		require.EqualValues(t, 8000, elsewhere.agrees().Supplier)
		require.EqualValues(t, 700, m.commissionOf(next, split.Helper).Netted)

		// On the creditor's own order, it is enough to leave the money where it is.
		m.refundOrder(o, returning(3000))
		m.paidOut(m.sell())
		require.Equal(t, parts(8000, 2000, 1880), m.agrees())
		require.Empty(t, m.debts())
	})
}

func TestReturnThatIsRefusedBecomesADebtToRepayOrWriteOff(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		o := m.sell()
		m.paidOut(o)
		require.NoError(t, m.Sandbox.AuthoriseReturns(t.Context(), m.helper.Payout.Alipay.Account, false))
		m.refundOrder(o, returning(5000))
		require.Equal(t, []string{"helper supplier 500"}, m.debts())
		m.agrees()

		path := "/v1/debts/" + m.openDebts()[0].Number
		step := func(amount money.Fen) debt.DebtStepRequest {
			return debt.DebtStepRequest{Reference: reference(), Amount: amount, Evidence: "凭证"}
		}
		require.Equal(t, map[int]int{201: 1, 422: 1}, race(2, func(int) response { return m.post(path+"/repayments", step(300)) }))
		settled := create[debt.Debt](m.service, path+"/write-offs", step(200))
		require.Equal(t, debt.WrittenOff, settled.Status)
		require.Len(t, settled.Steps, 2)
	})
}

func TestBuyerDoesNotWaitForAReturnThatLacksFunds(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sell()
		m.paidOut(o)
		_, err := m.Sandbox.Withdraw(t.Context(), m.helper.Payout.WeChat.Account, sandbox.BasicPurse, sandbox.OpeningBalance+1000)
		require.NoError(t, err)
		m.refundOrder(o, returning(10000))
		m.run("payout")
		require.Empty(t, m.debts(), "the return is still live")

		m.advance(6 * day)
		m.run("payout")
		require.Equal(t, []string{"helper supplier 1000"}, m.debts())
	})
}

func TestWalletThatIsShortOwesThePlatform(t *testing.T) {
	eachMode(t, []mode{{}}, func(t *testing.T, m *market) {
		o := m.sell()
		m.paidOut(o)
		m.move(ledger.Transfer, m.helper.Wallet, m.funded("friend", 0), 700)
		m.refundOrder(o, returning(10000))
		m.has(o.Funding.Account, 10000, 0)
		require.Equal(t, []string{"helper platform 700"}, m.debts())

		m.paidOut(m.sell())
		require.Equal(t, parts(8000, 300, 0), m.atChannel())
		require.Empty(t, m.debts())
	})
}

func TestRefundSettleAndPayoutRaceOnOneOrder(t *testing.T) {
	eachMode(t, []mode{{}, partner, alipayPage}, func(t *testing.T, m *market) {
		all, other := []order.Order{m.sell(), m.sell(), m.sell()}, m.sibling()
		m.advance(17 * day)
		other.advance(time.Second)
		m.run("unfreeze")
		statuses := race(8, func(i int) response {
			if i < 6 {
				time.Sleep(time.Duration(i*i) * 20 * time.Millisecond) // so that they meet different windows
				return m.post(refundsOfOrder(all[i%3]), returning(2500))
			}
			other.post("/v1/jobs/settle/run", nil)
			return other.post("/v1/jobs/payout/run", nil)
		})
		require.Equal(t, map[int]int{http.StatusCreated: 6, http.StatusOK: 2}, statuses)
		require.Empty(t, m.breaches())
		for range 4 {
			m.sweepAfter(5 * time.Minute)
			m.run("payout")
		}
		require.EqualValues(t, 1500, m.agrees().Helper)
	})
}

package app_test

import (
	"fmt"
	"testing"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// sellUnshared returns orders whose helper's shares have each failed three times.
func (m *market) sellUnshared(count int) (all []order.Order) {
	m.t.Helper()
	for range count {
		o := m.sell()
		m.addFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Number: o.Funding.Payment, Times: 3})
		all = append(all, o)
	}
	m.paidOut(all...)
	m.payoutEvery(day, 2)
	return all
}

// helpersLine returns it as "status line_status net paid".
func (m *market) helpersLine(o order.Order) string {
	m.t.Helper()
	listed := m.commissionOf(o, split.Helper)
	require.Equal(m.t, listed, get[order.Commission](m.service, "/v1/commissions/"+listed.Number))
	return fmt.Sprint(listed.Status, " ", listed.LineStatus, " ", listed.Net, " ", listed.Paid)
}

func (m *market) reduceDebt(route string, amount money.Fen) {
	m.t.Helper()
	create[debt.Debt](m.service, "/v1/debts/"+m.openDebts()[0].Number+"/"+route, debt.DebtStepRequest{Reference: reference(), Amount: amount, Evidence: "凭证"})
}

func TestShareThatBecameADebtIsOwedUntilItIsCollected(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sellUnshared(1)[0]
		require.Equal(t, "settled owed 1000 0", m.helpersLine(o))
		require.Equal(t, order.Earnings{Claims: 1000}, m.earnings(m.helper))
		require.Equal(t, []string{"completed 1000 1"}, m.sheets(m.helper))
		m.refused("wrong_status", "/v1/commissions/"+m.commissionOf(o, split.Helper).Number+"/outside-payout", order.OutsidePayout{Amount: 1000, Evidence: "回单"})

		m.reduceDebt("repayments", 300)
		require.Equal(t, "settled owed 1000 300", m.helpersLine(o))
		require.Equal(t, order.Earnings{Paid: 300, Claims: 700}, m.earnings(m.helper))

		m.paidOut(m.sell())
		require.Equal(t, "settled paid 1000 1000", m.helpersLine(o))
		require.Equal(t, order.Earnings{Paid: 2000}, m.earnings(m.helper))
	})
}

func TestShareThatWasWrittenOffIsNeitherPaidNorOwedBackAfterARefund(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sellUnshared(1)[0]
		m.reduceDebt("repayments", 300)
		m.reduceDebt("write-offs", 700)
		require.Equal(t, "settled written_off 1000 300", m.helpersLine(o))
		require.EqualValues(t, 300, m.earnings(m.helper).Paid)

		m.refundOrder(o, returning(5000))
		require.Equal(t, "settled written_off 500 300", m.helpersLine(o))
		require.Empty(t, m.debts())

		m.refundOrder(o, returning(5000))
		require.Equal(t, []string{"helper supplier 300"}, m.debts(), "only what they were given")
		require.Equal(t, order.Earnings{Owes: 300}, m.earnings(m.helper))
	})
}

func TestRefundTakesAnOwedShareOffItsOwnLine(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		both := m.sellUnshared(2)
		if m.openDebts()[0].Source != both[0].Number {
			both[0], both[1] = both[1], both[0]
		}
		older, newer := both[0], both[1]

		m.refundOrder(newer, returning(4000))
		require.Equal(t, "settled owed 600 0", m.helpersLine(newer))
		require.Equal(t, "settled owed 1000 0", m.helpersLine(older))
		require.Equal(t, []string{"completed 1600 2"}, m.sheets(m.helper))

		m.refundOrder(newer, returning(6000))
		require.Equal(t, "rolled_back unpaid 0 0", m.helpersLine(newer))
		require.Equal(t, []string{"completed 1000 1"}, m.sheets(m.helper))
		require.Equal(t, order.Earnings{Claims: 1000}, m.earnings(m.helper))
	})
}

func TestShareThatCameBackForARefundThatFailedIsOwed(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sell()
		m.paidOut(o)
		m.trouble(sandbox.OpRefund, sandbox.Fail)
		create[order.OrderRefund](m.service, refundsOfOrder(o), returning(4000))
		m.payoutEvery(day, 1)
		require.Equal(t, "settled owed 1000 600", m.helpersLine(o))
		require.Equal(t, order.Earnings{Paid: 600, Claims: 400}, m.earnings(m.helper))
	})
}

package app_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func (s *service) blockOwner(owner string) int64 {
	s.t.Helper()
	entry := risk.ListEntry{List: risk.Block, Subject: risk.ByOwner, Value: owner, Reason: "调查"}
	return decode[risk.ListEntry](s.post("/v1/list-entries", entry), http.StatusOK).ID
}

func (s *service) endBlock(id int64) {
	s.t.Helper()
	decode[risk.ListEntry](s.call(http.MethodDelete, fmt.Sprint("/v1/list-entries/", id), nil), http.StatusOK)
}

func TestBlockedLeadersLinesWaitUntilTheBlockEnds(t *testing.T) {
	eachMode(t, []mode{{}, partner}, func(t *testing.T, m *market) {
		o := m.sell()
		helpers := m.blockOwner(m.helper.Reference)
		m.do("/v1/list-entries", risk.ListEntry{
			List: risk.Block, Subject: risk.ByAccount, Value: m.supplier.Wallet, Reason: "调查", ExpiresAt: m.DB.Clock().Now().Add(9 * day),
		})
		m.paidOut(o)
		require.Zero(t, m.atChannel())
		require.Contains(t, m.commissionOf(o, split.Helper).Waiting, "the leader is on the block list")
		require.Equal(t, []string{"paying 1000 1"}, m.sheets(m.helper))

		m.endBlock(helpers)
		m.payoutEvery(time.Hour, 1)
		require.Equal(t, parts(0, 1000, 0), m.atChannel())
		require.Equal(t, "the leader is on the block list: 调查", m.commissionOf(o, split.Supplier).Waiting)

		m.payoutEvery(2*day, 1)
		require.EqualValues(t, 8000, m.agrees().Supplier)
	})
}

func TestBlockedLeaderGetsNoAdjustmentNorAnothersDebt(t *testing.T) {
	eachMode(t, []mode{{}, alipayPage}, func(t *testing.T, m *market) {
		o, blocked := m.sell(), m.addLeader(m.mode)
		m.owe(m.helper, blocked, 1, 400)
		create[order.Commission](m.service, "/v1/commissions", order.AdjustmentRequest{Reference: reference(), Leader: blocked.Number, Amount: 500, Reason: "补贴"})
		m.blockOwner(blocked.Reference)
		m.paidOut(o)
		require.Equal(t, order.Earnings{Paying: 500, Claims: 400}, m.earnings(blocked))
		require.EqualValues(t, 1000, m.atChannel().Helper)
	})
}

func TestShareThatWasWaitingIsNotSentToALeaderBlockedMeanwhile(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		m.outage(sandbox.OpShare, "")
		m.paidOut(m.sell())
		block := m.blockOwner(m.helper.Reference)
		m.endOutage()
		m.payoutEvery(5*time.Minute, 1)
		require.Zero(t, m.atChannel())

		m.endBlock(block)
		m.payoutEvery(5*time.Minute, 1)
		require.Equal(t, parts(8000, 1000, 940), m.agrees())
	})
}

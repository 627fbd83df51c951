package orders_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func blockOwner(s *harness.Service, owner string) int64 {
	s.T.Helper()
	entry := risk.ListEntry{List: risk.Block, Subject: risk.ByOwner, Value: owner, Reason: "调查"}
	return harness.Decode[risk.ListEntry](s.Post("/v1/list-entries", entry), http.StatusOK).ID
}

func endBlock(s *harness.Service, id int64) {
	s.T.Helper()
	harness.Decode[risk.ListEntry](s.Call(http.MethodDelete, fmt.Sprint("/v1/list-entries/", id), nil), http.StatusOK)
}

func TestBlockedLeadersLinesWaitUntilTheBlockEnds(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet, harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		helpers := blockOwner(m.Service, m.Helper.Reference)
		m.PostOK("/v1/list-entries", risk.ListEntry{
			List: risk.Block, Subject: risk.ByAccount, Value: m.Supplier.Wallet, Reason: "调查", ExpiresAt: m.DB.Clock().Now().Add(9 * harness.Day),
		})
		m.SettleAndPayOut(o)
		require.Zero(t, m.ReceivedAtChannel())
		require.Contains(t, m.CommissionOf(o, split.Helper).Waiting, "the leader is on the block list")
		require.Equal(t, []string{"paying 1000 1"}, m.Settlements(m.Helper))

		endBlock(m.Service, helpers)
		payoutEvery(m.Service, time.Hour, 1)
		require.Equal(t, harness.Parts(0, 1000, 0), m.ReceivedAtChannel())
		require.Equal(t, "the leader is on the block list: 调查", m.CommissionOf(o, split.Supplier).Waiting)

		payoutEvery(m.Service, 2*harness.Day, 1)
		require.EqualValues(t, 8000, m.RequireBooksMatchChannel().Supplier)
	})
}

func TestBlockedLeaderGetsNoAdjustmentNorAnothersDebt(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet, harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		blocked := m.AddLeader(m.PayMode)
		addDebts(m.Service, m.Helper, blocked, 1, 400)
		harness.Create[order.Commission](m.Service, "/v1/commissions", order.AdjustmentRequest{
			Reference: harness.NewReference(),
			Leader:    blocked.Number,
			Amount:    500,
			Reason:    "补贴",
		})
		blockOwner(m.Service, blocked.Reference)
		m.SettleAndPayOut(o)
		require.Equal(t, order.Earnings{Paying: 500, Receivables: 400}, m.Earnings(blocked))
		require.EqualValues(t, 1000, m.ReceivedAtChannel().Helper)
	})
}

func TestShareThatWasWaitingIsNotSentToALeaderBlockedMeanwhile(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		startOutage(m.Service, sandbox.OpShare, "")
		m.SettleAndPayOut(m.Sell())
		block := blockOwner(m.Service, m.Helper.Reference)
		endOutage(m.Service)
		payoutEvery(m.Service, 5*time.Minute, 1)
		require.Zero(t, m.ReceivedAtChannel())

		endBlock(m.Service, block)
		payoutEvery(m.Service, 5*time.Minute, 1)
		require.Equal(t, harness.Parts(8000, 1000, 940), m.RequireBooksMatchChannel())
	})
}

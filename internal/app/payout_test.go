package app_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

var (
	sharingModes = []mode{direct, partner, alipayPage}
	allModes     = []mode{{}, direct, partner, alipayPage, alipayQR}
)

func (s *service) alerts(subject string) (kinds []alert.Kind) {
	for _, a := range items[alert.Alert](s, "/v1/alerts?sort=oldest&subject="+subject) {
		kinds = append(kinds, a.Kind)
	}
	return kinds
}

func (m *market) sheetPath() string {
	return "/v1/settlements/" + items[order.Settlement](m.service, "/v1/settlements?leader="+m.helper.Number)[0].Number
}

func TestOrderIsPaidOutOnceThoughEveryJobRunsTwiceAtOnce(t *testing.T) {
	eachMode(t, append(sharingModes, mode{}), func(t *testing.T, m *market) {
		o, other := m.sell(), m.sibling()
		require.Equal(t, order.Earnings{Frozen: 1000}, m.earnings(m.helper))
		require.Equal(t, "the order is not complete", m.commissionOf(o, split.Helper).Waiting)
		m.advance(17 * day)
		other.advance(time.Second)
		// Past the job's own lock, which would make them take turns.
		twice := func(job func(s *service) (int, error)) {
			errs := make(chan error)
			for _, s := range []*service{m.service, other} {
				go func() { _, err := job(s); errs <- err }()
			}
			require.NoError(t, <-errs)
			require.NoError(t, <-errs)
		}
		twice(func(s *service) (int, error) { return s.Orders.AdvanceOrders(t.Context()) })
		twice(func(s *service) (int, error) { return s.Orders.Unfreeze(t.Context()) })
		require.Equal(t, order.Earnings{Settleable: 1000}, m.earnings(m.helper))
		twice(func(s *service) (int, error) { return s.Orders.Settle(t.Context()) })
		require.Equal(t, order.Earnings{Paying: 1000}, m.earnings(m.helper))
		twice(func(s *service) (int, error) { return s.Orders.PayOut(t.Context()) })

		require.Equal(t, []string{"completed 8000 1"}, m.sheets(m.supplier))
		require.Equal(t, []string{"completed 1000 1"}, m.sheets(m.helper))
		require.NotEmpty(t, m.commissionOf(o, split.Helper).Receipt)
		if got := m.agrees(); m.mode == (mode{}) {
			require.Equal(t, parts(8000, 1000, 0), got)
		} else {
			require.Equal(t, parts(8000, 1000, 940), got)
			require.Equal(t, []string{"share helper 1000 succeeded", "share platform 940 succeeded", "release supplier 8000 succeeded"}, m.instructions(o))
		}
		before := m.dump()
		for _, job := range []string{"unfreeze", "settle", "payout", "query-pending"} {
			m.run(job)
		}
		require.Equal(t, before, m.dump())
	})
}

func TestWhatMaturesAfterThePeriodsSheetGoesOnTheNext(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		m := s.market(mode{}, s.addLeader(mode{}))
		m.sell()
		m.sell()
		s.clock.Advance(day)
		m.sell()
		for _, step := range []struct {
			wait time.Duration
			made int
		}{{16 * day, 2}, {day, 0}, {3 * day, 2}} { // a Thursday, the Friday, the Monday
			s.clock.Advance(step.wait)
			s.run("unfreeze")
			require.Equal(t, step.made, s.run("settle"))
		}
		require.Equal(t, []string{"pending 2000 2", "pending 1000 1"}, s.sheets(m.helper))
	})
}

func TestShareWithUnknownOutcomeIsPaidOnce(t *testing.T) {
	eachMode(t, sharingModes, func(t *testing.T, m *market) {
		o := m.sell()
		m.trouble(sandbox.OpShare, sandbox.Drop)
		m.trouble(sandbox.OpShare, sandbox.ExecuteThenDrop)
		m.trouble(sandbox.OpShare, sandbox.BadSignature)
		m.trouble(sandbox.OpRelease, sandbox.ExecuteThenDrop)
		m.paidOut(o)
		require.Contains(t, m.commissionOf(o, split.Supplier).Waiting, "has yet to answer")
		m.advance(2 * time.Minute)
		m.restart()
		m.run("payout")
		require.Equal(t, parts(8000, 1000, 940), m.agrees())
		require.Len(t, m.instructions(o), 3)
	})
}

func TestFailedSheetIsRetriedWithoutPayingItsPaidLinesAgain(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		failing, fine := m.sell(), m.sell()
		m.addFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Code: "RECEIVER_REAL_NAME_NOT_VERIFIED", Number: failing.Funding.Payment})
		m.paidOut(failing, fine)
		require.Equal(t, []string{"failed 2000 2"}, m.sheets(m.helper))
		require.Contains(t, m.commissionOf(failing, split.Helper).Waiting, "RECEIVER_REAL_NAME_NOT_VERIFIED")
		require.Equal(t, "the helper's share comes first", m.commissionOf(failing, split.Supplier).Waiting)
		require.Len(t, items[alert.Alert](m.service, "/v1/alerts?kind=sheet_failed"), 1)
		m.run("payout")
		require.Equal(t, parts(8000, 1000, 940), m.atChannel())

		m.do(m.sheetPath()+"/retry", nil)
		m.run("payout")
		require.Equal(t, []string{"completed 2000 2"}, m.sheets(m.helper))
		require.Equal(t, parts(16000, 2000, 1880), m.agrees())
	})
}

func TestShareThatFailsForGoodBecomesTheSuppliersDebt(t *testing.T) {
	eachMode(t, []mode{direct}, func(t *testing.T, m *market) {
		m.addFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Code: "RECEIVER_HIGH_RISK"})
		m.paidOut(m.sell())
		require.Equal(t, parts(9000, 0, 940), m.agrees())
		require.Equal(t, []string{"supplier helper 1000"}, m.debts())

		// The next order has 1060 of its cap to spare.
		m.paidOut(m.sell())
		require.Equal(t, parts(16000, 2000, 1880), m.agrees())
		require.Empty(t, m.debts())
	})
}

func TestSheetThatDisagreesWithItsLinesIsStopped(t *testing.T) {
	eachMode(t, []mode{{}}, func(t *testing.T, m *market) {
		m.onSheet(m.sell())
		require.NoError(t, m.exec("UPDATE sheets SET total_amount = 1001 WHERE total_amount = 1000"))
		m.run("payout")
		m.do(m.sheetPath()+"/retry", nil)
		m.run("payout")
		require.Equal(t, []string{"failed 1001 1"}, m.sheets(m.helper))
		require.Equal(t, parts(8000, 0, 0), m.atChannel())
		require.Len(t, items[alert.Alert](m.service, "/v1/alerts?kind=sheet_failed"), 1)

		require.NoError(t, m.exec("UPDATE sheets SET total_amount = 1000, item_count = 2 WHERE total_amount = 1001"))
		m.do(m.sheetPath()+"/retry", nil)
		m.run("payout")
		require.Equal(t, []string{"failed 1000 2"}, m.sheets(m.helper))

		require.NoError(t, m.exec("UPDATE sheets SET item_count = 1"))
		m.do(m.sheetPath()+"/retry", nil)
		m.run("payout")
		require.Equal(t, parts(8000, 1000, 0), m.agrees())
	})
}

func TestDisputeKeepsACommissionOnItsSheetFromBeingPaid(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		o, why := m.sell(), raw(`{"reason":"投诉"}`)
		m.onSheet(o)
		m.refused("invalid_request", orders+"/"+o.Number+"/dispute", nil)
		for _, path := range []string{orders + "/" + o.Number, "/v1/leaders/" + m.helper.Number} {
			m.do(path+"/dispute", why)
			m.run("payout")
			require.Contains(t, m.commissionOf(o, split.Helper).Waiting, "in dispute: 投诉")
			require.Empty(t, m.instructions(o))
			m.do(path+"/end-dispute", nil)
		}
		m.run("payout")
		require.Equal(t, parts(8000, 1000, 940), m.agrees())
	})
}

func TestDeadlineIsBeatenOrWarnedOfAndThenQueued(t *testing.T) {
	eachMode(t, []mode{direct, alipayPage}, func(t *testing.T, m *market) {
		matured, disputed := m.sell(), m.sell()
		m.do(orders+"/"+disputed.Number+"/dispute", raw(`{"reason":"投诉"}`))
		m.advance(28 * day)
		m.run("unfreeze")
		m.run("payout")
		require.Equal(t, parts(8000, 1000, 940), m.atChannel(), "paid with no sheet")
		require.Equal(t, order.Earnings{Paid: 8000, Settleable: 8000}, m.earnings(m.supplier))
		require.Empty(t, m.alerts(matured.Number))
		require.Equal(t, []alert.Kind{alert.DeadlineNear}, m.alerts(disputed.Number))

		m.advance(3 * day)
		m.run("payout")
		require.Equal(t, []alert.Kind{alert.DeadlineNear, alert.DeadlineMissed}, m.alerts(disputed.Number))
		m.do(orders+"/"+disputed.Number+"/end-dispute", nil)
		m.run("settle")
		m.run("payout")
		require.Equal(t, []string{"completed 2000 2"}, m.sheets(m.helper))
		require.Equal(t, []string{"supplier helper 1000", "supplier platform 940"}, m.debts())
		require.Equal(t, parts(17940, 1000, 940), m.agrees())
	})
}

func TestPayoutMadeOutsideSendsTheHeldShareToThePlatform(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		o := m.sell()
		path, evidence := "/v1/commissions/"+m.commissionOf(o, split.Helper).Number+"/outside-payout", raw(`{"amount":1000,"evidence":"回单 88"}`)
		m.refused("wrong_status", path, evidence)
		m.onSheet(o)
		m.refused("amount_changed", path, raw(`{"amount":999,"evidence":"x"}`))
		m.do(path, evidence)
		m.do(path, evidence)
		m.run("payout")
		require.Equal(t, parts(8000, 0, 1940), m.atChannel())
		require.Equal(t, []string{"completed 1000 1"}, m.sheets(m.helper))
		m.has(m.Ledger.Platform.Clearing, 1000, 0)
	})
}

func TestAdjustmentsGoOnASheetOrBecomeDebts(t *testing.T) {
	eachMode(t, []mode{{}}, func(t *testing.T, m *market) {
		adjust := func(r order.AdjustmentRequest) response {
			r.Reference, r.Leader = reference(), m.helper.Number
			return m.post("/v1/commissions", r)
		}
		require.Equal(t, http.StatusUnprocessableEntity, adjust(order.AdjustmentRequest{Amount: 1, Reason: " "}).status)
		require.Equal(t, http.StatusCreated, adjust(order.AdjustmentRequest{Amount: 500, Reason: "补贴"}).status)
		require.Equal(t, http.StatusCreated, adjust(order.AdjustmentRequest{Amount: -800, Reason: "罚款"}).status)
		m.paidOut()
		require.Equal(t, []string{"completed 500 1"}, m.sheets(m.helper))
		require.Equal(t, []string{"helper platform 300"}, m.debts())
		m.has(m.helper.Wallet, 0, 0)

		m.paidOut(m.sell())
		m.has(m.helper.Wallet, 700, 0)
		m.has(m.Ledger.Platform.CommissionIncome, 1300, 0)
	})
}

func TestSheetThatWasInterruptedBetweenChunksIsFinishedBeforeItIsPaid(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		earner := s.addLeader(mode{})
		for range 2100 {
			create[identity](s, "/v1/commissions", order.AdjustmentRequest{Reference: reference(), Leader: earner.Number, Amount: 100, Reason: "少算"})
		}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		_, err := s.Orders.Settle(db.Watch(ctx, func(query string, _ []any) {
			if strings.Contains(query, "FROM sheets") && strings.Contains(query, "id = ") {
				stop()
			}
		}))
		require.ErrorIs(t, err, context.Canceled)
		s.run("payout")
		require.Equal(t, []string{"pending 200000 2000"}, s.sheets(earner))

		require.Zero(t, s.run("settle"))
		require.Equal(t, []string{"pending 210000 2100"}, s.sheets(earner))
		require.Contains(t, string(s.feedOf(1, "type=settlement.*")[0].Data), `"total_amount":210000`)
	})
}

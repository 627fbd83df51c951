package app_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

func TestEstimateAndThenSettlementCreditTheWalletOnce(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		paid, settled := s.orderRow("1", network.Paid, 1000), s.orderRow("1", network.Settled, 1000)
		require.Equal(t, rebate.Intake{Rows: 1, Created: 1}, s.pushRows(paid))
		s.has(p.Account, 0, 0)
		require.Equal(t, rebate.PromoterEarnings{Estimated: 700}, s.promoterEarnings(p))

		require.Equal(t, rebate.Intake{Rows: 3, Updated: 1, Duplicates: 1, Stale: 1}, s.pushRows(settled, settled, paid))
		s.has(p.Account, 0, 630)
		require.Equal(t, []string{"estimated succeeded 630 0", "settled succeeded 630 630"}, s.rebatesOf("91"))
		require.Equal(t, rebate.PromoterEarnings{Settled: 630, Frozen: 630}, s.promoterEarnings(p))
		s.platformHas("receivable:taobao", -900)
		s.platformHas("rebate_income", 900)
		s.platformHas("rebate_expense", -630)

		var history []string
		for _, step := range get[rebate.SubOrder](s, subOrders+"/"+items[rebate.Rebate](s, "/v1/rebates")[0].SubOrder).Steps {
			history = append(history, fmt.Sprint(step.Kind, " ", step.Amount))
		}
		require.Equal(t, []string{"seen 1000", "attributed 0", "changed 1000", "earned 900", "credited 630"}, history)

		require.Len(t, items[ledger.Transaction](s, transactions+"?kind=network_commission"), 1)
		credits := items[ledger.Transaction](s, transactions+"?kind=rebate")
		require.Len(t, credits, 1)
		s.refused("not_refundable", reversalsOf(credits[0].Number), reversing())
		s.refused("not_refundable", refundsOf(credits[0].Number), refunding(1))
		s.refused("insufficient_funds", transactions, moving(ledger.Transfer, p.Account, s.funded("friend", 0), 1))
		s.refused("hold_managed", "/v1/holds/"+items[wallet.Hold](s, "/v1/holds")[0].Number+"/release", releasing(0))
	})
}

func TestEqualRebatesFromDifferentOrdersBothPost(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		p := s.promoting()
		first := s.orderRow("1", network.Settled, 1000)
		second := first
		second.RowID, second.OrderNo = "2", "92"
		s.pushRows(first, second)
		s.pushUpdates(rebate.Updates{Network: network.JD, Orders: []network.OrderRow{first}})
		s.has(p.Account, 0, 3*630)
	})
}

func TestRacingPushesCreditOnce(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p, instances := s.promoting(), []*service{s, s.sibling()}
		rows := []network.OrderRow{s.orderRow("1", network.Paid, 1000), s.orderRow("1", network.Settled, 1000), s.orderRow("1", network.Settled, 500)}
		require.Equal(t, map[int]int{200: 24}, race(24, func(i int) response {
			return instances[i%2].post(rebateUpdates, rebate.Updates{Network: network.Taobao, Orders: rows[i%3 : i%3+1]})
		}))
		s.has(p.Account, 0, 315)
	})
}

func TestRepeatWithALaterTimeStillOutdatesWhatLiesBetween(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		first, between := s.orderRow("1", network.Settled, 1000), s.orderRow("1", network.Void, 0)
		restored := first
		restored.ModifiedAt = between.ModifiedAt.Add(time.Second)
		require.Equal(t, rebate.Intake{Rows: 3, Created: 1, Duplicates: 1, Stale: 1}, s.pushRows(first, restored, between))
		s.has(p.Account, 0, 630)
	})
}

func TestShareIsFixedWhenTheOrderIsFirstSeen(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p, star := s.promoting(), s.addPromoter("8")
		s.shareRebates(rebate.Rule{Promoter: star.Number, ShareBP: 9000, Spendable: rebate.AtOnce})
		stray := s.orderRow("3", network.Settled, 1000)
		stray.Tags = network.PromoterTags{}
		s.pushRows(s.orderRow("1", network.Paid, 1000), stray)
		s.clock.Advance(time.Hour)
		s.shareRebates(rebate.Rule{Header: rule.Header{Replaces: 1}, ShareBP: 5000})
		s.shareRebates(rebate.Rule{Header: rule.Header{Replaces: 2}, Promoter: star.Number, ShareBP: 100})
		s.pushRows(s.orderRow("1", network.Settled, 1000), s.orderRow("2", network.Settled, 1000))
		s.has(p.Account, 0, 630+450)

		require.Equal(t, []string{"estimated pending 630 0", "settled pending 630 0"}, s.rebatesOf("93"))
		s.measures(map[string]float64{`zhangfang_rebate_orders_unattributed{network="taobao"}`: 1})
		assign := subOrders + "/" + items[rebate.SubOrder](s, subOrders+"?unattributed=true")[0].Number + "/assign"
		s.refused("unknown_promoter", assign, api.Assignment{Promoter: "PM0"})
		for range 2 {
			s.do(assign, api.Assignment{Promoter: star.Number})
			s.has(star.Account, 810, 0)
		}
		s.refused("already_attributed", assign, api.Assignment{Promoter: p.Number})
	})
}

func TestMostPersonalTagWinsAndOldOrdersAreAttributedOnRequest(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.shareRebates(rebate.Rule{ShareBP: 7000})
		old := s.orderRow("1", network.Settled, 1000)
		recent := s.orderRow("2", network.Settled, 1000)
		recent.Tags.AdSlot = "146"
		s.pushRows(old, recent)
		slot := rebate.PromoterRequest{Reference: "slot", Name: "群", Tags: []rebate.Tag{{Kind: "ad_slot", Value: "146"}}}
		group, p := create[rebate.Promoter](s, "/v1/promoters", slot), s.addPromoter("7")
		slot.Reference = "again"
		require.Equal(t, group.Number, s.refused("tag_taken", "/v1/promoters", slot).Record)
		s.refused("account_taken", "/v1/promoters", rebate.PromoterRequest{Reference: "x", Name: "x", Account: p.Account})

		result := decode[rebate.Attribution](s.post(subOrders+"/attribute", api.AttributionRequest{Since: recent.OrderedAt}), http.StatusOK)
		require.Equal(t, rebate.Attribution{Examined: 1, Attributed: 1}, result)
		s.has(p.Account, 0, 630)
		s.has(group.Account, 0, 0)
		require.Empty(t, items[rebate.SubOrder](s.as("other"), subOrders))
	})
}

func TestClawbackTakesFrozenThenAvailableThenBecomesADebt(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		s.pushRows(s.orderRow("1", network.Settled, 2000))
		s.clock.Advance(46 * day)
		create[identity](s, networkPayouts, payingOut(network.Taobao, "2026-01", 1800))
		s.move(ledger.Transfer, p.Account, s.funded("friend", 0), 1160)
		s.pushRows(s.orderRow("2", network.Settled, 1000))
		s.has(p.Account, 100, 630)

		s.pushRows(s.orderRow("1", network.Settled, 1500))
		s.has(p.Account, 100, 315)
		void := s.orderRow("1", network.Void, 0)
		s.pushRows(void, void)
		s.has(p.Account, 0, 0)
		require.Equal(t, rebate.PromoterEarnings{Settled: 630, Owes: 530}, s.promoterEarnings(p))
		owed := s.openDebts()[0]
		require.Equal(t, []string{p.Number, debt.Platform}, []string{owed.Debtor, owed.Creditor})

		create[identity](s, "/v1/debts/"+owed.Number+"/repayments", debt.DebtStepRequest{Reference: "a", Amount: 20, Evidence: "转账"})
		create[identity](s, "/v1/debts/"+owed.Number+"/write-offs", debt.DebtStepRequest{Reference: "b", Amount: 10, Evidence: "零头"})
		s.pushRows(s.orderRow("3", network.Settled, 500), s.orderRow("4", network.Settled, 1000))
		s.has(p.Account, 0, 315+630-500)
		require.Empty(t, s.openDebts())
		s.platformHas("promoter_debts", 0)
		s.platformHas("rebate_expense", -(630 + 315 + 630 + 10))

		// The network takes the void order out of its next payout.
		s.clock.Advance(30 * day)
		require.EqualValues(t, 900+450+900-1800, get[api.ExpectedPayout](s, networkPayouts+"/expected?network=taobao&month=2026-02").Expected)
		create[identity](s, networkPayouts, payingOut(network.Taobao, "2026-02", 450))
		s.has(p.Account, 445, 0)
		s.platformHas("receivable:taobao", 0)
		require.Empty(t, s.openRebateDifferences())
	})
}

func TestClaimsCountOnceInAnyOrder(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		settled := s.orderRow("1", network.Settled, 1000)
		opened := network.ClaimRow{ClaimID: "a", RowID: "1", Amount: 180, ModifiedAt: settled.ModifiedAt}
		upheld, second := opened, opened
		upheld.Upheld, second.Upheld, second.ClaimID, second.Amount = true, true, "b", 90
		claim := func(claims ...network.ClaimRow) rebate.Intake {
			return s.pushUpdates(rebate.Updates{Network: network.Taobao, Claims: claims})
		}
		require.Equal(t, rebate.Intake{Rows: 3, Created: 1, Duplicates: 1, Stale: 1}, claim(upheld, opened, upheld))
		s.pushRows(settled)
		s.has(p.Account, 0, 504)
		claim(second)
		s.has(p.Account, 0, 441)

		s.pushRows(s.orderRow("1", network.Settled, 700)) // the row follows the claims
		s.has(p.Account, 0, 441)
	})
}

func TestClaimComesOffTheNetWhenAReportLeftOutTheServiceFee(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		p := s.promoting()
		for i, order := range [][]int{{0, 1}, {1, 0}, {0, 1, 2}, {2, 1, 0}, {2, 0, 1}} {
			id := fmt.Sprint(i)
			rows := []network.OrderRow{s.orderRow(id, network.Settled, 1000), s.orderRow(id, network.Settled, 1000), s.orderRow(id, network.Settled, 900)}
			rows[0].ServiceFee = 0
			for _, j := range order {
				s.pushRows(rows[j])
			}
			s.pushUpdates(rebate.Updates{Network: network.Taobao, Claims: []network.ClaimRow{{ClaimID: id, RowID: id, Upheld: true, Amount: 180, ModifiedAt: rows[2].ModifiedAt}}})
			s.has(p.Account, 0, money.Fen(i+1)*504)
		}
	})
}

func TestPayoutIsComparedAndALateOrderExplainsTheDifference(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		late := s.orderRow("2", network.Settled, 500)
		s.pushRows(s.orderRow("1", network.Settled, 1000))
		s.refused("payout_too_early", networkPayouts, payingOut(network.Taobao, "2026-01", 900))
		s.refused("invalid_request", networkPayouts, payingOut(network.Taobao, "2026-1", 900))
		s.clock.Advance(46 * day)
		s.pushRows(s.orderRow("3", network.Settled, 100))

		payout := create[rebate.NetworkPayout](s, networkPayouts, payingOtherwise(1350, 900))
		require.EqualValues(t, 900, payout.Expected)
		s.has(p.Account, 630, 63)
		require.Equal(t, []discrepancy.Kind{discrepancy.AmountMismatch}, s.openRebateDifferences())
		s.refused("amount_changed", networkPayouts, payingOut(network.Taobao, "2026-01", 450))

		s.pushRows(late)
		s.has(p.Account, 630+315, 63)
		require.Empty(t, s.openRebateDifferences())
		s.platformHas("receivable:taobao", -90)
	})
}

func TestFailedRebateIsQueuedAndRetried(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.addPromoter("7")
		s.pushRows(s.orderRow("1", network.Settled, 1000))
		require.Equal(t, []string{"estimated failed 0 0", "settled failed 0 0"}, s.rebatesOf("91"), "there is no rule")
		s.shareRebates(rebate.Rule{ShareBP: 7000})
		other := s.funded("user-7", 0)
		change := func() response {
			return s.call(http.MethodPatch, "/v1/promoters/"+p.Number, rebate.PromoterChange{Account: other})
		}
		require.Equal(t, "wallet_in_use", decode[api.Problem](change(), http.StatusUnprocessableEntity).Code)

		s.setStatus(p.Account, "close")
		s.run("audit-rebates")
		require.Equal(t, []string{"estimated succeeded 630 0", "settled failed 630 0"}, s.rebatesOf("91"))
		require.Equal(t, []discrepancy.Kind{discrepancy.StatusMismatch}, s.openRebateDifferences())

		s.measures(map[string]float64{
			`zhangfang_rebates_failed{type="settled"}`:                        1,
			`zhangfang_rebate_compensation_attempts_total{network="taobao"}`:  1,
			`zhangfang_rebate_compensation_successes_total{network="taobao"}`: 0,
		})

		decode[rebate.Promoter](change(), http.StatusOK)
		s.setStatus(other, "suspend")
		require.Equal(t, 1, s.run("poll-rebates"))
		require.Zero(t, s.run("poll-rebates"))
		s.has(other, 0, 630)
		require.Empty(t, s.openRebateDifferences())
	})
}

func TestMalformedPushTakesNothing(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.promoting()
		for field, spoil := range map[string]func(*network.OrderRow){
			"modified_at": func(row *network.OrderRow) { row.ModifiedAt = row.ModifiedAt.Add(8 * time.Hour) },
			"settled_at":  func(row *network.OrderRow) { row.SettledAt = time.Time{} },
			"service_fee": func(row *network.OrderRow) { row.ServiceFee = 1001 },
			"commission":  func(row *network.OrderRow) { row.Commission = -1 },
			"row_id":      func(row *network.OrderRow) { row.RowID = "2\t" },
		} {
			rows := []network.OrderRow{s.orderRow("1", network.Settled, 1000), s.orderRow("2", network.Settled, 1000)}
			spoil(&rows[1])
			require.Equal(t, "orders[1]."+field, s.refused("invalid_request", rebateUpdates, rebate.Updates{Network: network.JD, Orders: rows}).Field)
		}
	})
}

func TestVerifyFindsTamperedRebates(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.promoting()
		s.pushRows(s.orderRow("1", network.Settled, 1000))
		for _, tampering := range [][2]string{
			{"UPDATE sub_orders SET claimed = 1", "UPDATE sub_orders SET claimed = 0"},
			{"UPDATE sub_orders SET share_bp = 5000", "UPDATE sub_orders SET share_bp = 7000"},
			{"UPDATE sub_orders SET withheld = false", "UPDATE sub_orders SET withheld = true"},
			{"UPDATE rebates SET booked = 1 WHERE type = 'estimated'", "UPDATE rebates SET booked = 0 WHERE type = 'estimated'"},
		} {
			require.NoError(t, s.exec(tampering[0]))
			require.Len(t, s.breaches(), 1, tampering[0])
			require.NoError(t, s.exec(tampering[1]))
		}
	})
}

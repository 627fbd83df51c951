package rebates_test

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
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestEstimateAndThenSettlementCreditTheWalletOnce(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		paid := s.OrderRow("1", network.Paid, 1000)
		settled := s.OrderRow("1", network.Settled, 1000)
		require.Equal(t, rebate.RowCounts{Rows: 1, Created: 1}, s.PushRows(paid))
		s.RequireBalance(p.Account, 0, 0)
		require.Equal(t, rebate.PromoterEarnings{Estimated: 700}, s.PromoterEarnings(p))

		require.Equal(t, rebate.RowCounts{Rows: 3, Updated: 1, Duplicates: 1, Stale: 1}, s.PushRows(settled, settled, paid))
		s.RequireBalance(p.Account, 0, 630)
		require.Equal(t, []string{"estimated succeeded 630 0", "settled succeeded 630 630"}, rebatesOf(s, "91"))
		require.Equal(t, rebate.PromoterEarnings{Settled: 630, Frozen: 630}, s.PromoterEarnings(p))
		requirePlatformTotal(s, "receivable:taobao", -900)
		requirePlatformTotal(s, "rebate_income", 900)
		requirePlatformTotal(s, "rebate_expense", -630)

		var history []string
		for _, step := range harness.Get[rebate.SubOrder](s, "/v1/sub-orders/"+harness.Items[rebate.Rebate](s, "/v1/rebates")[0].SubOrder).Steps {
			history = append(history, fmt.Sprint(step.Kind, " ", step.Amount))
		}
		require.Equal(t, []string{"seen 1000", "attributed 0", "changed 1000", "earned 900", "credited 630"}, history)

		require.Len(t, harness.Items[ledger.Transaction](s, "/v1/transactions?kind=network_commission"), 1)
		credits := harness.Items[ledger.Transaction](s, "/v1/transactions?kind=rebate")
		require.Len(t, credits, 1)
		s.Refused("not_refundable", harness.ReversalsPath(credits[0].Number), harness.ReversalRequest())
		s.Refused("not_refundable", harness.RefundsPath(credits[0].Number), harness.RefundRequest(1))
		s.Refused("insufficient_funds", "/v1/transactions", harness.TransactionRequest(ledger.Transfer, p.Account, s.FundedAccount("friend", 0), 1))
		s.Refused("hold_managed", "/v1/holds/"+harness.Items[wallet.Hold](s, "/v1/holds")[0].Number+"/release", harness.ReleaseRequest(0))
	})
}

func TestEqualRebatesFromDifferentOrdersBothPost(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		first := s.OrderRow("1", network.Settled, 1000)
		second := first
		second.RowID, second.OrderNo = "2", "92"
		s.PushRows(first, second)
		s.PushUpdates(rebate.Updates{Network: network.JD, Orders: []network.OrderRow{first}})
		s.RequireBalance(p.Account, 0, 3*630)
	})
}

func TestRacingPushesCreditOnce(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		instances := []*harness.Service{s, s.StartSibling()}
		rows := []network.OrderRow{s.OrderRow("1", network.Paid, 1000), s.OrderRow("1", network.Settled, 1000), s.OrderRow("1", network.Settled, 500)}
		require.Equal(t, map[int]int{200: 24}, harness.Race(24, func(i int) harness.Response {
			return instances[i%2].Post("/v1/rebates/updates", rebate.Updates{Network: network.Taobao, Orders: rows[i%3 : i%3+1]})
		}))
		s.RequireBalance(p.Account, 0, 315)
	})
}

func TestRepeatWithALaterTimeStillOutdatesWhatLiesBetween(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		first := s.OrderRow("1", network.Settled, 1000)
		between := s.OrderRow("1", network.Void, 0)
		restored := first
		restored.ModifiedAt = between.ModifiedAt.Add(time.Second)
		require.Equal(t, rebate.RowCounts{Rows: 3, Created: 1, Duplicates: 1, Stale: 1}, s.PushRows(first, restored, between))
		s.RequireBalance(p.Account, 0, 630)
	})
}

func TestShareIsFixedWhenTheOrderIsFirstSeen(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		star := s.AddPromoter("8")
		s.AddRebateRule(rebate.Rule{Promoter: star.Number, RateBP: 9000, Spendable: rebate.AtOnce})
		stray := s.OrderRow("3", network.Settled, 1000)
		stray.Tags = network.PromoterTags{}
		s.PushRows(s.OrderRow("1", network.Paid, 1000), stray)
		s.Clock.Advance(time.Hour)
		s.AddRebateRule(rebate.Rule{Header: rule.Header{Replaces: 1}, RateBP: 5000})
		s.AddRebateRule(rebate.Rule{Header: rule.Header{Replaces: 2}, Promoter: star.Number, RateBP: 100})
		s.PushRows(s.OrderRow("1", network.Settled, 1000), s.OrderRow("2", network.Settled, 1000))
		s.RequireBalance(p.Account, 0, 630+450)

		require.Equal(t, []string{"estimated pending 630 0", "settled pending 630 0"}, rebatesOf(s, "93"))
		s.RequireMetrics(map[string]float64{`zhangfang_rebate_orders_unattributed{network="taobao"}`: 1})
		assign := "/v1/sub-orders/" + harness.Items[rebate.SubOrder](s, "/v1/sub-orders?unattributed=true")[0].Number + "/assign"
		s.Refused("unknown_promoter", assign, api.Assignment{Promoter: "PM0"})
		for range 2 {
			s.PostOK(assign, api.Assignment{Promoter: star.Number})
			s.RequireBalance(star.Account, 810, 0)
		}
		s.Refused("already_attributed", assign, api.Assignment{Promoter: p.Number})
	})
}

func TestMostPersonalTagWinsAndOldOrdersAreAttributedOnRequest(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		s.AddRebateRule(rebate.Rule{RateBP: 7000})
		old := s.OrderRow("1", network.Settled, 1000)
		recent := s.OrderRow("2", network.Settled, 1000)
		recent.Tags.AdSlot = "146"
		s.PushRows(old, recent)
		slot := rebate.PromoterRequest{Reference: "slot", Name: "群", Tags: []rebate.Tag{{Kind: "ad_slot", Value: "146"}}}
		group := harness.Create[rebate.Promoter](s, "/v1/promoters", slot)
		p := s.AddPromoter("7")
		slot.Reference = "again"
		require.Equal(t, group.Number, s.Refused("tag_taken", "/v1/promoters", slot).Record)
		s.Refused("account_taken", "/v1/promoters", rebate.PromoterRequest{Reference: "x", Name: "x", Account: p.Account})

		result := harness.Decode[rebate.Attribution](s.Post("/v1/sub-orders/attribute", api.AttributionRequest{Since: recent.OrderedAt}), http.StatusOK)
		require.Equal(t, rebate.Attribution{Examined: 1, Attributed: 1}, result)
		s.RequireBalance(p.Account, 0, 630)
		s.RequireBalance(group.Account, 0, 0)
		require.Empty(t, harness.Items[rebate.SubOrder](s.As("other"), "/v1/sub-orders"))
	})
}

func TestClawbackTakesFrozenThenAvailableThenBecomesADebt(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		s.PushRows(s.OrderRow("1", network.Settled, 2000))
		s.Clock.Advance(46 * harness.Day)
		harness.Create[harness.Identity](s, "/v1/network-payouts", harness.NetworkPayoutRequest(network.Taobao, "2026-01", 1800))
		s.Transact(ledger.Transfer, p.Account, s.FundedAccount("friend", 0), 1160)
		s.PushRows(s.OrderRow("2", network.Settled, 1000))
		s.RequireBalance(p.Account, 100, 630)

		s.PushRows(s.OrderRow("1", network.Settled, 1500))
		s.RequireBalance(p.Account, 100, 315)
		void := s.OrderRow("1", network.Void, 0)
		s.PushRows(void, void)
		s.RequireBalance(p.Account, 0, 0)
		require.Equal(t, rebate.PromoterEarnings{Settled: 630, Owes: 530}, s.PromoterEarnings(p))
		owed := s.OpenDebts()[0]
		require.Equal(t, []string{p.Number, debt.Platform}, []string{owed.Debtor, owed.Creditor})

		harness.Create[harness.Identity](s, "/v1/debts/"+owed.Number+"/repayments", debt.DebtStepRequest{
			Reference: "a",
			Amount:    20,
			Evidence:  "转账",
		})
		harness.Create[harness.Identity](s, "/v1/debts/"+owed.Number+"/write-offs", debt.DebtStepRequest{
			Reference: "b",
			Amount:    10,
			Evidence:  "零头",
		})
		s.PushRows(s.OrderRow("3", network.Settled, 500), s.OrderRow("4", network.Settled, 1000))
		s.RequireBalance(p.Account, 0, 315+630-500)
		require.Empty(t, s.OpenDebts())
		requirePlatformTotal(s, "promoter_debts", 0)
		requirePlatformTotal(s, "rebate_expense", -(630 + 315 + 630 + 10))

		// The network takes the void order out of its next payout.
		s.Clock.Advance(30 * harness.Day)
		require.EqualValues(t, 900+450+900-1800, harness.Get[api.ExpectedPayout](s, "/v1/network-payouts/expected?network=taobao&month=2026-02").Expected)
		harness.Create[harness.Identity](s, "/v1/network-payouts", harness.NetworkPayoutRequest(network.Taobao, "2026-02", 450))
		s.RequireBalance(p.Account, 445, 0)
		requirePlatformTotal(s, "receivable:taobao", 0)
		require.Empty(t, openRebateDifferences(s))
	})
}

func TestClaimsCountOnceInAnyOrder(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		settled := s.OrderRow("1", network.Settled, 1000)
		opened := network.ClaimRow{ClaimID: "a", RowID: "1", Amount: 180, ModifiedAt: settled.ModifiedAt}
		upheld, second := opened, opened
		upheld.Upheld = true
		second.Upheld = true
		second.ClaimID = "b"
		second.Amount = 90
		claim := func(claims ...network.ClaimRow) rebate.RowCounts {
			return s.PushUpdates(rebate.Updates{Network: network.Taobao, Claims: claims})
		}
		require.Equal(t, rebate.RowCounts{Rows: 3, Created: 1, Duplicates: 1, Stale: 1}, claim(upheld, opened, upheld))
		s.PushRows(settled)
		s.RequireBalance(p.Account, 0, 504)
		claim(second)
		s.RequireBalance(p.Account, 0, 441)

		s.PushRows(s.OrderRow("1", network.Settled, 700)) // the row follows the claims
		s.RequireBalance(p.Account, 0, 441)
	})
}

func TestClaimComesOffTheNetWhenAReportLeftOutTheServiceFee(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		for i, order := range [][]int{{0, 1}, {1, 0}, {0, 1, 2}, {2, 1, 0}, {2, 0, 1}} {
			id := fmt.Sprint(i)
			rows := []network.OrderRow{s.OrderRow(id, network.Settled, 1000), s.OrderRow(id, network.Settled, 1000), s.OrderRow(id, network.Settled, 900)}
			rows[0].ServiceFee = 0
			for _, j := range order {
				s.PushRows(rows[j])
			}
			s.PushUpdates(rebate.Updates{Network: network.Taobao, Claims: []network.ClaimRow{{
				ClaimID:    id,
				RowID:      id,
				Upheld:     true,
				Amount:     180,
				ModifiedAt: rows[2].ModifiedAt,
			}}})
			s.RequireBalance(p.Account, 0, money.Fen(i+1)*504)
		}
	})
}

func TestPayoutIsComparedAndALateOrderExplainsTheDifference(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		late := s.OrderRow("2", network.Settled, 500)
		s.PushRows(s.OrderRow("1", network.Settled, 1000))
		s.Refused("payout_too_early", "/v1/network-payouts", harness.NetworkPayoutRequest(network.Taobao, "2026-01", 900))
		s.Refused("invalid_request", "/v1/network-payouts", harness.NetworkPayoutRequest(network.Taobao, "2026-1", 900))
		s.Clock.Advance(46 * harness.Day)
		s.PushRows(s.OrderRow("3", network.Settled, 100))

		payout := harness.Create[rebate.NetworkPayout](s, "/v1/network-payouts", payingOtherwise(1350, 900))
		require.EqualValues(t, 900, payout.Expected)
		s.RequireBalance(p.Account, 630, 63)
		require.Equal(t, []discrepancy.Kind{discrepancy.AmountMismatch}, openRebateDifferences(s))
		s.Refused("amount_changed", "/v1/network-payouts", harness.NetworkPayoutRequest(network.Taobao, "2026-01", 450))

		s.PushRows(late)
		s.RequireBalance(p.Account, 630+315, 63)
		require.Empty(t, openRebateDifferences(s))
		requirePlatformTotal(s, "receivable:taobao", -90)
	})
}

func TestFailedRebateIsQueuedAndRetried(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.AddPromoter("7")
		s.PushRows(s.OrderRow("1", network.Settled, 1000))
		require.Equal(t, []string{"estimated failed 0 0", "settled failed 0 0"}, rebatesOf(s, "91"), "there is no rule")
		s.AddRebateRule(rebate.Rule{RateBP: 7000})
		other := s.FundedAccount("user-7", 0)
		change := func() harness.Response {
			return s.Call(http.MethodPatch, "/v1/promoters/"+p.Number, rebate.PromoterChange{Account: other})
		}
		require.Equal(t, "wallet_in_use", harness.Decode[api.Problem](change(), http.StatusUnprocessableEntity).Code)

		s.SetAccountStatus(p.Account, "close")
		s.RunJob("audit-rebates")
		require.Equal(t, []string{"estimated succeeded 630 0", "settled failed 630 0"}, rebatesOf(s, "91"))
		require.Equal(t, []discrepancy.Kind{discrepancy.StatusMismatch}, openRebateDifferences(s))

		s.RequireMetrics(map[string]float64{
			`zhangfang_rebates_failed{type="settled"}`:                        1,
			`zhangfang_rebate_compensation_attempts_total{network="taobao"}`:  1,
			`zhangfang_rebate_compensation_successes_total{network="taobao"}`: 0,
		})

		harness.Decode[rebate.Promoter](change(), http.StatusOK)
		s.SetAccountStatus(other, "suspend")
		require.Equal(t, 1, s.RunJob("poll-rebates"))
		require.Zero(t, s.RunJob("poll-rebates"))
		s.RequireBalance(other, 0, 630)
		require.Empty(t, openRebateDifferences(s))
	})
}

func TestMalformedPushTakesNothing(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		s.SetUpPromoter()
		for field, spoil := range map[string]func(*network.OrderRow){
			"modified_at": func(row *network.OrderRow) { row.ModifiedAt = row.ModifiedAt.Add(8 * time.Hour) },
			"settled_at":  func(row *network.OrderRow) { row.SettledAt = time.Time{} },
			"service_fee": func(row *network.OrderRow) { row.ServiceFee = 1001 },
			"commission":  func(row *network.OrderRow) { row.Commission = -1 },
			"row_id":      func(row *network.OrderRow) { row.RowID = "2\t" },
		} {
			rows := []network.OrderRow{s.OrderRow("1", network.Settled, 1000), s.OrderRow("2", network.Settled, 1000)}
			spoil(&rows[1])
			require.Equal(t, "orders[1]."+field, s.Refused("invalid_request", "/v1/rebates/updates", rebate.Updates{Network: network.JD, Orders: rows}).Field)
		}
	})
}

func TestVerifyFindsTamperedRebates(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		s.SetUpPromoter()
		s.PushRows(s.OrderRow("1", network.Settled, 1000))
		for _, tampering := range [][2]string{
			{"UPDATE sub_orders SET claimed = 1", "UPDATE sub_orders SET claimed = 0"},
			{"UPDATE sub_orders SET share_bp = 5000", "UPDATE sub_orders SET share_bp = 7000"},
			{"UPDATE sub_orders SET withheld = false", "UPDATE sub_orders SET withheld = true"},
			{"UPDATE rebates SET booked = 1 WHERE type = 'estimated'", "UPDATE rebates SET booked = 0 WHERE type = 'estimated'"},
		} {
			require.NoError(t, s.Exec(tampering[0]))
			require.Len(t, s.Breaches(), 1, tampering[0])
			require.NoError(t, s.Exec(tampering[1]))
		}
	})
}

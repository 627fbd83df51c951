package app_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

func TestCleanDaysBookFeesAndAgreeWithTheChannelsToTheFen(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		keys, buyer := s.Sandbox.Credentials(), s.funded("buyer", 0)
		for _, via := range bothChannels {
			s.refundPayment(s.paid(buyer, via, 10000).Number, 2500)
			s.pay(s.startPayment(buyer, via, 5000), sandbox.Paying{Coupon: 1000, MerchantCoupon: true})
			s.startPayment(buyer, via, 7)
			s.withdraw(buyer, via, 300)
		}
		s.delivered(s.Sandbox.ResolveTransfer(t.Context(), s.withdraw(buyer, channel.WeChat, 200).Number, sandbox.TransferEnding{}))
		s.paidElsewhere("wechat", "OTHER0001", 1000)
		_, err := s.Sandbox.Withdraw(t.Context(), keys.WeChat.MerchantID, sandbox.BasicPurse, 4000)
		require.NoError(t, err)
		s.sweepAfter(time.Hour)
		s.reconcileTomorrow()

		require.Empty(t, s.found(nil))
		wechat := s.reconciliation("wechat", today)
		require.Equal(t, recon.DaySummary{
			Total: 4, Succeeded: 3, Failed: 1, Payments: bill.Tally{Count: 2, Amount: 15000}, Refunds: bill.Tally{Count: 1, Amount: 2500},
			Fee: 60 + 24 - 15, Foreign: bill.Tally{Count: 1, Amount: 1000}, Matched: 5, Carried: 1,
		}, wechat.Summary, "the transfer that waits for its payee is carried")
		require.Equal(t, recon.Parts{Others: 994}, s.balanced("wechat", today).Parts)
		require.Equal(t, recon.Parts{Unmatched: -300}, wechat.Balances[1].Parts)
		require.Equal(t, -(60+24-15)-(60+24), int(s.platformBalance("channel_fees")))
		require.Equal(t, -2000, int(s.platformBalance("marketing")))
		require.Equal(t, 2*sandbox.OpeningBalance-4000, s.platformBalance("bank:wechat"))
		for account, merchant := range map[string]string{"wechat": keys.WeChat.MerchantID, "alipay": keys.Alipay.SellerID} {
			atChannel, err := s.Sandbox.Account(t.Context(), merchant, sandbox.BasicPurse)
			require.NoError(t, err)
			check := s.balanced(account, today)
			require.Equal(t, atChannel.Balance, *check.Channel)
			require.Equal(t, atChannel.Balance-check.Others, -s.platformBalance("clearing:"+account))
		}
		days := items[recon.ChannelDay](s, "/v1/channel-days/"+today)
		require.Equal(t, []channel.Name{channel.Alipay, channel.WeChat}, []channel.Name{days[0].Channel, days[1].Channel})
		require.Equal(t, wechat.Summary, days[1].DaySummary)

		s.reconcileTomorrow() // the transfer has expired, and its money is back
		require.Empty(t, s.found(nil))
		require.Zero(t, s.reconciliation("wechat", today).Summary.Carried)
		require.Zero(t, items[recon.Reconciliation](s, reconciliations+"?merchant_account=wechat")[0].Balances[1].Unmatched)
	})
}

func TestOrdersSharesAndReturnsReconcile(t *testing.T) {
	eachMode(t, []mode{direct, partner, alipayPage, alipayQR}, func(t *testing.T, m *market) {
		m.advanceTo(11 * time.Hour)
		first, second := m.sell(), m.sell()
		m.refundOrder(first, returning(2000))
		m.paidOut(first, second)
		m.advance(day)
		m.refundOrder(second, returning(5000))
		m.run("payout")
		m.reconcileTomorrow()

		require.Empty(t, m.found(nil))
		var matched int
		for _, run := range items[recon.Reconciliation](m.service, reconciliations) {
			require.Zero(t, m.balanced(run.MerchantAccount, run.Day).Unmatched)
			require.Zero(t, run.Summary.Carried)
			if run.MerchantAccount == m.merchantAccount {
				matched += run.Summary.Matched
			}
		}
		// Two payments and two refunds; four shares and two returns, of which a 收付通 platform sees its own half.
		require.Equal(t, map[bool]int{false: 10, true: 7}[m.mode == partner], matched)
	})
}

func TestEveryPlantedFaultIsFoundAndTheLostCallbackRepaired(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		buyer := s.funded("buyer", 0)
		twice, turned, refunded := s.paid(buyer, channel.WeChat, 1100).Number, s.paid(buyer, channel.WeChat, 1200).Number, s.paid(buyer, channel.WeChat, 1300).Number
		unheard := s.startPayment(buyer, channel.WeChat, 1400)
		s.pay(unheard, sandbox.Paying{Sending: lost})
		unpaid, short := s.paidInName(buyer, 1500), s.paidInName(buyer, 1600)
		s.pay(short, sandbox.Paying{Amount: 1590, Sending: lost})
		s.paidElsewhere("wechat", "STRANGE0001", 1700)
		s.trouble(sandbox.OpRefund, sandbox.Hold)
		refund := s.refundPayment(refunded, 100).Number
		s.delivered(s.Sandbox.ResolveRefund(t.Context(), refund, sandbox.RefundEnding{Status: sandbox.Succeeded, Sending: lost}))
		s.chargeFees(100)
		dear := s.paid(buyer, channel.WeChat, 1800).Number
		names := map[string]string{twice: "twice", turned: "turned", unheard: "unheard", unpaid: "unpaid", short: "short", refund: "refund", dear: "dear"}

		s.advanceTo(billsReady)
		honest := s.channelBill(channel.TradeBill, today)
		doctored := editBill(t, honest, func(row billRow) []billRow {
			switch row["商户订单号"] {
			case twice:
				return []billRow{row, row}
			case turned:
				maps.Copy(row, billRow{"交易状态": "REFUND", "商户退款单号": "R1", "退款状态": "SUCCESS", "退款金额": "12.00", "申请退款金额": "12.00", "订单金额": "0.00", "应结订单金额": "0.00"})
			}
			return []billRow{row}
		})
		decode[recon.Reconciliation](s.uploadBill("wechat", channel.TradeBill, today, doctored), http.StatusCreated)
		s.run("reconcile")

		genuine := []string{
			"STRANGE0001 channel_only open 1700", "unpaid local_only open -1500", "short amount_mismatch open -10",
			"refund status_mismatch open -100", "dear fee_mismatch open 0", "unheard status_mismatch repaired 1400",
		}
		require.ElementsMatch(t, append([]string{"twice duplicate open 1100", "turned direction_mismatch open -2400", "balance amount_mismatch open 1307"}, genuine...), s.found(names))
		require.Equal(t, payment.Succeeded, s.payment(unheard).Status)
		s.has(buyer, 1100+1200+1300+1400+1500+1600+1800-100, 100)
		var steps []string
		for _, step := range s.discrepancyOf(unheard).History {
			steps = append(steps, step.Action)
		}
		require.Equal(t, []string{"raised", "queried", "repaired"}, steps)
		fee := s.discrepancyOf(dear)
		require.Equal(t, []money.Fen{11, 18}, []money.Fen{*fee.Ours.Fee, *fee.Theirs.Fee})
		require.Contains(t, s.discrepancyOf("STRANGE0001").CauseZh, "渠道有本地无")

		before, run, other := s.dumpWithBills(), s.reconciliation("wechat", today), s.sibling()
		require.Equal(t, map[int]int{200: 6}, race(6, func(i int) response {
			on := []*service{s, other}[i%2]
			return []func() response{
				func() response { return on.post("/v1/jobs/reconcile/run", nil) },
				func() response { return on.post(reconciliations+"/"+run.Number+"/rerun", nil) },
				func() response { return on.uploadBill("wechat", channel.TradeBill, today, doctored) },
			}[i/2]()
		}))
		require.Equal(t, before, s.dumpWithBills())
		require.Equal(t, doctored, string(s.call(http.MethodGet, reconciliations+"/"+run.Number+"/bills/trade", nil).body))
		require.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(doctored))), run.Bills[0].Hash)

		decode[recon.Reconciliation](s.uploadBill("wechat", channel.TradeBill, today, honest), http.StatusCreated)
		require.ElementsMatch(t, append([]string{"twice duplicate repaired 1100", "turned direction_mismatch repaired -2400", "balance amount_mismatch repaired 1307"}, genuine...), s.found(names))
		require.Equal(t, money.Fen(1700-1500-10-100+1400), s.balanced("wechat", today).Unmatched)

		asked := decode[discrepancy.Discrepancy](s.post(discrepancies+"/"+s.discrepancyOf(refund).Number+"/query", nil), http.StatusOK)
		require.Equal(t, discrepancy.Repaired, asked.Status)
		asked = decode[discrepancy.Discrepancy](s.post(discrepancies+"/"+s.discrepancyOf(unpaid).Number+"/query", nil), http.StatusOK)
		require.Equal(t, []string{"open", "The channel has it as pending."}, []string{string(asked.Status), asked.History[1].Note})
		tomorrow := clock.Date(s.Sandbox.Now())
		s.reconcileTomorrow()
		require.Equal(t, money.Fen(1700-1500-10), s.balanced("wechat", tomorrow).Unmatched)
	})
}

func TestLostCallbackWaitsForTheChannelsOwnWord(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer := s.funded("buyer", 0)
		number := s.startPayment(buyer, channel.Alipay, 1000)
		s.pay(number, sandbox.Paying{Sending: lost})
		s.addFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.BadSignature, Times: 100})
		s.reconcileTomorrow()
		require.Equal(t, []string{"status_mismatch open"}, s.queued(number))
		s.refused("query_first", discrepancies+"/"+s.discrepancyOf(number).Number+"/corrections", correcting(correction.Book, buyer))
		s.has(buyer, 0, 0)

		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
		s.run("reconcile")
		require.Equal(t, []string{"status_mismatch repaired"}, s.queued(number))
		s.has(buyer, 1000, 0)
	})
}

func TestLineNearMidnightIsCarriedForThreeDaysAtMost(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		buyer := s.funded("buyer", 0)
		s.advanceTo(23*time.Hour + 55*time.Minute)
		next, never, early := s.paidInName(buyer, 100), s.paidInName(buyer, 200), s.startPayment(buyer, channel.WeChat, 400)
		s.pay(early, sandbox.Paying{Sending: sandbox.Sending{Delay: sandbox.Duration(10 * time.Minute)}})
		s.advance(11 * time.Minute)
		s.pay(next, sandbox.Paying{})

		for _, carried := range []int{2, 1, 1} {
			s.reconcileTomorrow()
			require.Equal(t, carried, s.reconciliation("wechat", today).Summary.Carried)
			require.Empty(t, s.found(nil))
		}
		require.Equal(t, money.Fen(400-300), s.balanced("wechat", today).Unmatched)
		s.reconcileTomorrow()
		require.Equal(t, []string{never + " local_only open -200"}, s.found(nil))
		require.Zero(t, s.reconciliation("wechat", today).Summary.Carried)
	})
}

func TestNoTradesIsCleanOnlyIfWeHoldNoneAndNotReadyIsRetried(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		unpaid := s.paidInName(s.funded("buyer", 0), 100)
		s.advanceTo(time.Hour)
		s.run("reconcile")
		require.Empty(t, items[recon.Reconciliation](s, reconciliations+"?day="+today), "nothing is asked before 02:00")

		s.advanceTo(2 * time.Hour)
		s.addFault(sandbox.Fault{Operation: sandbox.OpRequestBill, Channel: channel.WeChat, Effect: sandbox.Error, Code: "NO_STATEMENT_EXIST"})
		s.run("reconcile")
		require.Len(t, items[recon.Reconciliation](s, reconciliations+"?status=waiting&day="+today), 3)
		require.Empty(t, s.found(nil))

		s.reconcileTomorrow()
		require.Empty(t, items[recon.Reconciliation](s, reconciliations+"?status=waiting"))
		require.Equal(t, recon.BillEmpty, s.reconciliation("alipay", today).Bills[0].Status)
		require.Equal(t, []string{unpaid + " local_only open -100"}, s.found(nil))
		require.Empty(t, items[alert.Alert](s, "/v1/alerts"))
	})
}

func TestDamagedBillIsRefusedAlertedAndFetchedAgain(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer := s.funded("buyer", 0)
		s.reconcileTomorrow()
		today := clock.Date(s.Sandbox.Now())
		for _, via := range bothChannels {
			s.paid(buyer, via, 1000)
		}
		s.addFault(sandbox.Fault{Operation: sandbox.OpDownloadBill, Effect: sandbox.Corrupt, Times: 100})
		s.reconcileTomorrow()
		require.Contains(t, s.reconciliation("wechat", today).Bills[0].LastError, "BAD_HASH")
		require.Equal(t, recon.BillWaiting, s.reconciliation("alipay", today).Bills[0].Status)
		require.Empty(t, items[alert.Alert](s, "/v1/alerts"))

		s.advance(2 * time.Hour)
		s.run("reconcile")
		s.run("reconcile")
		require.Len(t, items[alert.Alert](s, "/v1/alerts?kind=bill_late"), 2)

		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
		s.advance(5 * day) // as if it had been down
		s.run("reconcile")
		require.Empty(t, items[recon.Reconciliation](s, reconciliations+"?status=waiting"))
		require.Len(t, items[recon.Reconciliation](s, reconciliations+"?merchant_account=alipay&since="+today+"T00:00:00%2B08:00"), 6)
		require.Equal(t, 1, s.reconciliation("alipay", today).Summary.Matched)
		require.Empty(t, s.found(nil))
	})
}

func TestWrongBillIsRefusedAndLeavesNothing(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		s.paid(s.funded("buyer", 0), channel.WeChat, 1000)
		s.advanceTo(billsReady)
		file, funds := s.channelBill(channel.TradeBill, today), s.channelBill(channel.FundsBill, today)
		for want, answer := range map[string]response{
			"is from WeChat Pay":       s.uploadBill("alipay", channel.TradeBill, today, file),
			"is for merchant":          s.uploadBill("wechat-partner", channel.TradeBill, today, file),
			"not of 2020-01-01":        s.uploadBill("wechat", channel.TradeBill, "2020-01-01", file),
			"must be a day that is":    s.uploadBill("wechat", channel.TradeBill, clock.Date(s.Sandbox.Now()), file),
			"cut off":                  s.uploadBill("wechat", channel.TradeBill, today, file[:len(file)-100]),
			"is a trade bill":          s.uploadBill("wechat", channel.FundsBill, today, file),
			"is a fund-flow bill":      s.uploadBill("wechat", channel.TradeBill, today, funds),
			"must be one of alipay's:": s.uploadBill("alipay", channel.OperationBill, today, funds),
		} {
			require.Contains(t, decode[api.Problem](answer, http.StatusUnprocessableEntity).Detail, want)
		}
		require.Empty(t, items[recon.Reconciliation](s, reconciliations+"?day=2020-01-01"))
		require.Empty(t, slices.Concat(s.found(nil), s.dumpTable("bill_lines"), s.dumpTable("bill_files")))
	})
}

func TestWaivedBillLetsLaterDaysBeCompared(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		s.reconcileTomorrow()
		today, number := clock.Date(s.Sandbox.Now()), s.paid(s.funded("buyer", 0), channel.WeChat, 1000).Number
		s.trouble(sandbox.OpDownloadBill, sandbox.Corrupt)
		s.reconcileTomorrow()
		run := s.reconciliation("wechat", today)
		require.Empty(t, run.Balances)

		s.refused("wrong_status", reconciliations+"/"+run.Number+"/bills/funds/waive", api.Reason{Reason: "无"})
		s.do(reconciliations+"/"+run.Number+"/bills/trade/waive", api.Reason{Reason: "渠道已不提供"})
		require.ElementsMatch(t, []string{number + " local_only open -1000", "balance amount_mismatch open 994"}, s.found(nil))
		require.Len(t, items[audit.Record](s, "/v1/audit-log?action=bill.waived"), 1)

		s.do(reconciliations+"/"+run.Number+"/rerun", nil)
		require.ElementsMatch(t, []string{number + " local_only repaired -1000", "balance amount_mismatch repaired 994"}, s.found(nil))
	})
}

func TestPlatformBearsTheActualFeeOfAnOrder(t *testing.T) {
	for _, rate := range []money.Rate{100, 20} {
		for _, paidFirst := range []bool{false, true} {
			t.Run(fmt.Sprint(rate, paidFirst), func(t *testing.T) {
				eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
					m.advanceTo(11 * time.Hour)
					m.chargeFees(rate)
					o := m.sell()
					if paidFirst {
						m.paidOut(o)
					}
					m.reconcileTomorrow()
					require.Equal(t, []string{"fee_mismatch open"}, m.queued(o.Funding.Payment))
					require.Equal(t, -money.Fen(rate), m.platformBalance("channel_fees"))
					if !paidFirst {
						m.paidOut(o)
					}
					m.run("payout")

					got, e := m.agrees(), m.earnings(m.supplier)
					require.Equal(t, parts(8000, 1000, 1000-money.Fen(rate)), got.Plus(parts(e.Claims-e.Owes, 0, e.Owes-e.Claims)))
					require.Equal(t, paidFirst, len(m.debts()) == 1)
				})
			})
		}
	}
}

func TestFloodOfOneKindIsFoldedIntoOneDiscrepancy(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		buyer := s.funded("buyer", 0)
		s.chargeFees(100)
		for range 103 {
			s.paid(buyer, channel.Alipay, 1000)
		}
		s.reconcileTomorrow()
		run := s.reconciliation("alipay", today)
		require.Equal(t, []int{101, 103 * 4}, []int{run.Summary.Differences, int(run.Summary.ExcessFee)})
		require.Equal(t, []string{"fee_mismatch open"}, s.queued(run.Number))
	})
}

func TestOneFundFlowBillIsNotTakenForBothAccounts(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		s.paid(s.funded("buyer", 0), channel.WeChat, 1000)
		s.reconcileTomorrow()
		answer := s.uploadBill("wechat", channel.OperationBill, today, s.channelBill(channel.FundsBill, today))
		require.Contains(t, decode[api.Problem](answer, http.StatusUnprocessableEntity).Detail, "taken for that day's funds bill")
	})
}

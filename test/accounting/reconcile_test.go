package accounting_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestCleanDaysBookFeesAndAgreeWithTheChannelsToTheFen(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, today string) {
		keys := s.Sandbox.Credentials()
		buyer := s.FundedAccount("buyer", 0)
		for _, via := range harness.BothChannels {
			s.RefundPayment(s.PaidPayment(buyer, via, 10000).Number, 2500)
			s.Pay(s.StartPayment(buyer, via, 5000), sandbox.Paying{Coupon: 1000, MerchantCoupon: true})
			s.StartPayment(buyer, via, 7)
			s.Withdraw(buyer, via, 300)
		}
		s.CallbackStatuses(s.Sandbox.ResolveTransfer(t.Context(), s.Withdraw(buyer, channel.WeChat, 200).Number, sandbox.TransferEnding{}))
		paidElsewhere(s, "wechat", "OTHER0001", 1000)
		_, err := s.Sandbox.Withdraw(t.Context(), keys.WeChat.MerchantID, sandbox.BasicPurse, 4000)
		require.NoError(t, err)
		s.QueryPendingAfter(time.Hour)
		s.ReconcileTomorrow()

		require.Empty(t, s.AllDiscrepancies(nil))
		wechat := reconciliationOf(s, "wechat", today)
		require.Equal(t, recon.DaySummary{
			Total: 4, Succeeded: 3, Failed: 1, Payments: bill.Tally{Count: 2, Amount: 15000}, Refunds: bill.Tally{Count: 1, Amount: 2500},
			Fee: 60 + 24 - 15, Foreign: bill.Tally{Count: 1, Amount: 1000}, Matched: 5, Carried: 1,
		}, wechat.Summary, "the transfer that waits for its payee is carried")
		require.Equal(t, recon.Parts{Others: 994}, requireBalanced(s, "wechat", today).Parts)
		require.Equal(t, recon.Parts{Unmatched: -300}, wechat.Balances[1].Parts)
		require.Equal(t, -(60+24-15)-(60+24), int(s.PlatformBalance("channel_fees")))
		require.Equal(t, -2000, int(s.PlatformBalance("marketing")))
		require.Equal(t, 2*sandbox.OpeningBalance-4000, s.PlatformBalance("bank:wechat"))
		for account, merchant := range map[string]string{"wechat": keys.WeChat.MerchantID, "alipay": keys.Alipay.SellerID} {
			atChannel, err := s.Sandbox.Account(t.Context(), merchant, sandbox.BasicPurse)
			require.NoError(t, err)
			check := requireBalanced(s, account, today)
			require.Equal(t, atChannel.Balance, *check.Channel)
			require.Equal(t, atChannel.Balance-check.Others, -s.PlatformBalance("clearing:"+account))
		}
		days := harness.Items[recon.ChannelDay](s, "/v1/channel-days/"+today)
		require.Equal(t, []channel.Name{channel.Alipay, channel.WeChat}, []channel.Name{days[0].Channel, days[1].Channel})
		require.Equal(t, wechat.Summary, days[1].DaySummary)

		s.ReconcileTomorrow() // the transfer has expired, and its money is back
		require.Empty(t, s.AllDiscrepancies(nil))
		require.Zero(t, reconciliationOf(s, "wechat", today).Summary.Carried)
		require.Zero(t, harness.Items[recon.Reconciliation](s, "/v1/reconciliations?merchant_account=wechat")[0].Balances[1].Unmatched)
	})
}

func TestOrdersSharesAndReturnsReconcile(t *testing.T) {
	harness.EachMode(
		t,
		[]harness.PayMode{harness.WeChatDirect, harness.WeChatPartner, harness.AlipayPage, harness.AlipayQR},
		func(t *testing.T, m *harness.Market) {
			m.AdvanceTo(11 * time.Hour)
			first, second := m.Sell(), m.Sell()
			m.RefundOrder(first, harness.OrderRefundRequest(2000))
			m.SettleAndPayOut(first, second)
			m.Advance(harness.Day)
			m.RefundOrder(second, harness.OrderRefundRequest(5000))
			m.RunJob("payout")
			m.ReconcileTomorrow()

			require.Empty(t, m.AllDiscrepancies(nil))
			var matched int
			for _, run := range harness.Items[recon.Reconciliation](m.Service, "/v1/reconciliations") {
				require.Zero(t, requireBalanced(m.Service, run.MerchantAccount, run.Day).Unmatched)
				require.Zero(t, run.Summary.Carried)
				if run.MerchantAccount == m.MerchantAccount {
					matched += run.Summary.Matched
				}
			}
			// Two payments and two refunds; four shares and two returns, of which a 收付通 platform sees its own half.
			require.Equal(t, map[bool]int{false: 10, true: 7}[m.PayMode == harness.WeChatPartner], matched)
		},
	)
}

func TestEveryPlantedFaultIsFoundAndTheLostCallbackRepaired(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, today string) {
		buyer := s.FundedAccount("buyer", 0)
		twice := s.PaidPayment(buyer, channel.WeChat, 1100).Number
		turned := s.PaidPayment(buyer, channel.WeChat, 1200).Number
		refunded := s.PaidPayment(buyer, channel.WeChat, 1300).Number
		unheard := s.StartPayment(buyer, channel.WeChat, 1400)
		s.Pay(unheard, sandbox.Paying{Sending: harness.LostCallback})
		unpaid := paidByCallbackOnly(s, buyer, 1500)
		short := paidByCallbackOnly(s, buyer, 1600)
		s.Pay(short, sandbox.Paying{Amount: 1590, Sending: harness.LostCallback})
		paidElsewhere(s, "wechat", "STRANGE0001", 1700)
		s.InjectFault(sandbox.OpRefund, sandbox.Hold)
		refund := s.RefundPayment(refunded, 100).Number
		s.CallbackStatuses(s.Sandbox.ResolveRefund(t.Context(), refund, sandbox.RefundEnding{Status: sandbox.Succeeded, Sending: harness.LostCallback}))
		chargeFees(s, 100)
		dear := s.PaidPayment(buyer, channel.WeChat, 1800).Number
		names := map[string]string{
			twice:   "twice",
			turned:  "turned",
			unheard: "unheard",
			unpaid:  "unpaid",
			short:   "short",
			refund:  "refund",
			dear:    "dear",
		}

		s.AdvanceTo(harness.BillsReady)
		honest := channelBill(s, channel.TradeBill, today)
		doctored := editBill(t, honest, func(row billRow) []billRow {
			switch row["商户订单号"] {
			case twice:
				return []billRow{row, row}
			case turned:
				maps.Copy(row, billRow{
					"交易状态":   "REFUND",
					"商户退款单号": "R1",
					"退款状态":   "SUCCESS",
					"退款金额":   "12.00",
					"申请退款金额": "12.00",
					"订单金额":   "0.00",
					"应结订单金额": "0.00",
				})
			}
			return []billRow{row}
		})
		harness.Decode[recon.Reconciliation](uploadBill(s, "wechat", channel.TradeBill, today, doctored), http.StatusCreated)
		s.RunJob("reconcile")

		genuine := []string{
			"STRANGE0001 channel_only open 1700", "unpaid local_only open -1500", "short amount_mismatch open -10",
			"refund status_mismatch open -100", "dear fee_mismatch open 0", "unheard status_mismatch repaired 1400",
		}
		require.ElementsMatch(t,
			append([]string{"twice duplicate open 1100", "turned direction_mismatch open -2400", "balance amount_mismatch open 1307"}, genuine...),
			s.AllDiscrepancies(names),
		)
		require.Equal(t, payment.Succeeded, s.GetPayment(unheard).Status)
		s.RequireBalance(buyer, 1100+1200+1300+1400+1500+1600+1800-100, 100)
		var steps []string
		for _, step := range s.DiscrepancyOf(unheard).History {
			steps = append(steps, step.Action)
		}
		require.Equal(t, []string{"raised", "queried", "repaired"}, steps)
		fee := s.DiscrepancyOf(dear)
		require.Equal(t, []money.Fen{11, 18}, []money.Fen{*fee.Ours.Fee, *fee.Theirs.Fee})
		require.Contains(t, s.DiscrepancyOf("STRANGE0001").CauseZh, "渠道有本地无")

		before := dumpWithBills(s)
		run := reconciliationOf(s, "wechat", today)
		other := s.StartSibling()
		require.Equal(t, map[int]int{200: 6}, harness.Race(6, func(i int) harness.Response {
			on := []*harness.Service{s, other}[i%2]
			return []func() harness.Response{
				func() harness.Response { return on.Post("/v1/jobs/reconcile/run", nil) },
				func() harness.Response { return on.Post("/v1/reconciliations/"+run.Number+"/rerun", nil) },
				func() harness.Response { return uploadBill(on, "wechat", channel.TradeBill, today, doctored) },
			}[i/2]()
		}))
		require.Equal(t, before, dumpWithBills(s))
		require.Equal(t, doctored, string(s.Call(http.MethodGet, "/v1/reconciliations/"+run.Number+"/bills/trade", nil).Body))
		require.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(doctored))), run.Bills[0].Hash)

		harness.Decode[recon.Reconciliation](uploadBill(s, "wechat", channel.TradeBill, today, honest), http.StatusCreated)
		require.ElementsMatch(t,
			append([]string{"twice duplicate repaired 1100", "turned direction_mismatch repaired -2400", "balance amount_mismatch repaired 1307"}, genuine...),
			s.AllDiscrepancies(names),
		)
		require.Equal(t, money.Fen(1700-1500-10-100+1400), requireBalanced(s, "wechat", today).Unmatched)

		asked := harness.Decode[discrepancy.Discrepancy](s.Post("/v1/discrepancies/"+s.DiscrepancyOf(refund).Number+"/query", nil), http.StatusOK)
		require.Equal(t, discrepancy.Repaired, asked.Status)
		asked = harness.Decode[discrepancy.Discrepancy](s.Post("/v1/discrepancies/"+s.DiscrepancyOf(unpaid).Number+"/query", nil), http.StatusOK)
		require.Equal(t, []string{"open", "The channel has it as pending."}, []string{string(asked.Status), asked.History[1].Note.String()})
		tomorrow := clock.Date(s.Sandbox.Now())
		s.ReconcileTomorrow()
		require.Equal(t, money.Fen(1700-1500-10), requireBalanced(s, "wechat", tomorrow).Unmatched)
	})
}

func TestLostCallbackWaitsForTheChannelsOwnWord(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		buyer := s.FundedAccount("buyer", 0)
		number := s.StartPayment(buyer, channel.Alipay, 1000)
		s.Pay(number, sandbox.Paying{Sending: harness.LostCallback})
		s.AddFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.BadSignature, Times: 100})
		s.ReconcileTomorrow()
		require.Equal(t, []string{"status_mismatch open"}, s.DiscrepanciesOf(number))
		s.Refused("query_first", "/v1/discrepancies/"+s.DiscrepancyOf(number).Number+"/corrections", harness.CorrectionRequest(correction.Book, buyer))
		s.RequireBalance(buyer, 0, 0)

		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
		s.RunJob("reconcile")
		require.Equal(t, []string{"status_mismatch repaired"}, s.DiscrepanciesOf(number))
		s.RequireBalance(buyer, 1000, 0)
	})
}

func TestLineNearMidnightIsCarriedForThreeDaysAtMost(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, today string) {
		buyer := s.FundedAccount("buyer", 0)
		s.AdvanceTo(23*time.Hour + 55*time.Minute)
		next := paidByCallbackOnly(s, buyer, 100)
		never := paidByCallbackOnly(s, buyer, 200)
		early := s.StartPayment(buyer, channel.WeChat, 400)
		s.Pay(early, sandbox.Paying{Sending: sandbox.Sending{Delay: sandbox.Duration(10 * time.Minute)}})
		s.Advance(11 * time.Minute)
		s.Pay(next, sandbox.Paying{})

		for _, carried := range []int{2, 1, 1} {
			s.ReconcileTomorrow()
			require.Equal(t, carried, reconciliationOf(s, "wechat", today).Summary.Carried)
			require.Empty(t, s.AllDiscrepancies(nil))
		}
		require.Equal(t, money.Fen(400-300), requireBalanced(s, "wechat", today).Unmatched)
		s.ReconcileTomorrow()
		require.Equal(t, []string{never + " local_only open -200"}, s.AllDiscrepancies(nil))
		require.Zero(t, reconciliationOf(s, "wechat", today).Summary.Carried)
	})
}

func TestNoTradesIsCleanOnlyIfWeHoldNoneAndNotReadyIsRetried(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, today string) {
		unpaid := paidByCallbackOnly(s, s.FundedAccount("buyer", 0), 100)
		s.AdvanceTo(time.Hour)
		s.RunJob("reconcile")
		require.Empty(t, harness.Items[recon.Reconciliation](s, "/v1/reconciliations?day="+today), "nothing is asked before 02:00")

		s.AdvanceTo(2 * time.Hour)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpRequestBill, Channel: channel.WeChat, Effect: sandbox.Error, Code: "NO_STATEMENT_EXIST"})
		s.RunJob("reconcile")
		require.Len(t, harness.Items[recon.Reconciliation](s, "/v1/reconciliations?status=waiting&day="+today), 3)
		require.Empty(t, s.AllDiscrepancies(nil))

		s.ReconcileTomorrow()
		require.Len(t, harness.Items[recon.Reconciliation](s, "/v1/reconciliations?status=waiting"), 1, "wechat should have a bill")
		require.Equal(t, recon.BillEmpty, reconciliationOf(s, "alipay", today).Bills[0].Status)
		require.Empty(t, s.AllDiscrepancies(nil))

		s.Advance(2 * harness.Day)
		s.RunJob("reconcile")
		require.Empty(t, harness.Items[recon.Reconciliation](s, "/v1/reconciliations?status=waiting"))
		require.Equal(t, []string{unpaid + " local_only open -100"}, s.AllDiscrepancies(nil))
		require.Empty(t, harness.Items[alert.Alert](s, "/v1/alerts"))
	})
}

func TestDamagedBillIsRefusedAlertedAndFetchedAgain(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		buyer := s.FundedAccount("buyer", 0)
		s.ReconcileTomorrow()
		today := clock.Date(s.Sandbox.Now())
		for _, via := range harness.BothChannels {
			s.PaidPayment(buyer, via, 1000)
		}
		s.AddFault(sandbox.Fault{Operation: sandbox.OpDownloadBill, Effect: sandbox.Corrupt, Times: 100})
		s.ReconcileTomorrow()
		require.Contains(t, reconciliationOf(s, "wechat", today).Bills[0].LastError.String(), "BAD_HASH")
		require.Equal(t, recon.BillWaiting, reconciliationOf(s, "alipay", today).Bills[0].Status)
		require.Empty(t, harness.Items[alert.Alert](s, "/v1/alerts"))

		s.Advance(2 * time.Hour)
		s.RunJob("reconcile")
		s.RunJob("reconcile")
		require.Len(t, harness.Items[alert.Alert](s, "/v1/alerts?kind=bill_late"), 2)

		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
		s.Advance(5 * harness.Day) // as if it had been down
		s.RunJob("reconcile")
		require.Empty(t, harness.Items[recon.Reconciliation](s, "/v1/reconciliations?status=waiting"))
		require.Len(t, harness.Items[recon.Reconciliation](s, "/v1/reconciliations?merchant_account=alipay&since="+today+"T00:00:00%2B08:00"), 6)
		require.Equal(t, 1, reconciliationOf(s, "alipay", today).Summary.Matched)
		require.Empty(t, s.AllDiscrepancies(nil))
	})
}

func TestWrongBillIsRefusedAndLeavesNothing(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, today string) {
		s.PaidPayment(s.FundedAccount("buyer", 0), channel.WeChat, 1000)
		s.AdvanceTo(harness.BillsReady)
		file := channelBill(s, channel.TradeBill, today)
		funds := channelBill(s, channel.FundsBill, today)
		for want, answer := range map[string]harness.Response{
			"is from WeChat Pay":       uploadBill(s, "alipay", channel.TradeBill, today, file),
			"is for merchant":          uploadBill(s, "wechat-partner", channel.TradeBill, today, file),
			"is a picture (PNG)":       uploadBill(s, "wechat", channel.TradeBill, today, "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"),
			"must be a day that is":    uploadBill(s, "wechat", channel.TradeBill, clock.Date(s.Sandbox.Now()), file),
			"cut off":                  uploadBill(s, "wechat", channel.TradeBill, today, file[:len(file)-100]),
			"is a trade bill":          uploadBill(s, "wechat", channel.FundsBill, today, file),
			"is a fund-flow bill":      uploadBill(s, "wechat", channel.TradeBill, today, funds),
			"must be one of alipay's:": uploadBill(s, "alipay", channel.OperationBill, today, funds),
		} {
			require.Contains(t, harness.Decode[api.Problem](answer, http.StatusUnprocessableEntity).Detail, want)
		}
		request := recon.UploadRequest{MerchantAccount: "wechat", Day: "2020-01-01", Kind: channel.TradeBill}
		_, err := s.Reconciler.Upload(t.Context(), "test", request, strings.NewReader(file))
		require.Equal(t, "the trade bill: is of "+today+", not of 2020-01-01: bring that day's bill", reason.Of(err).String())
		require.Equal(t, "收到的交易账单：这份文件是 "+today+" 的账单，不是 2020-01-01 的。请改选账单日期，或上传 2020-01-01 的账单",
			reason.Of(err).In(reason.Chinese))
		require.Empty(t, harness.Items[recon.Reconciliation](s, "/v1/reconciliations?day=2020-01-01"))
		require.Empty(t, slices.Concat(s.AllDiscrepancies(nil), s.DumpTable("bill_lines"), s.DumpTable("bill_files")))
	})
}

func TestWaivedBillLetsLaterDaysBeCompared(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		s.ReconcileTomorrow()
		today := clock.Date(s.Sandbox.Now())
		number := s.PaidPayment(s.FundedAccount("buyer", 0), channel.WeChat, 1000).Number
		s.InjectFault(sandbox.OpDownloadBill, sandbox.Corrupt)
		s.ReconcileTomorrow()
		run := reconciliationOf(s, "wechat", today)
		require.Empty(t, run.Balances)

		s.Refused("wrong_status", "/v1/reconciliations/"+run.Number+"/bills/funds/waive", api.Reason{Reason: "无"})
		s.PostOK("/v1/reconciliations/"+run.Number+"/bills/trade/waive", api.Reason{Reason: "渠道已不提供"})
		require.ElementsMatch(t, []string{number + " local_only open -1000", "balance amount_mismatch open 994"}, s.AllDiscrepancies(nil))
		require.Len(t, harness.Items[audit.Record](s, "/v1/audit-log?action=bill.waived"), 1)

		s.PostOK("/v1/reconciliations/"+run.Number+"/rerun", nil)
		require.ElementsMatch(t, []string{number + " local_only repaired -1000", "balance amount_mismatch repaired 994"}, s.AllDiscrepancies(nil))
	})
}

func TestPlatformBearsTheActualFeeOfAnOrder(t *testing.T) {
	for _, rate := range []money.Rate{100, 20} {
		for _, paidFirst := range []bool{false, true} {
			t.Run(fmt.Sprint(rate, paidFirst), func(t *testing.T) {
				harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
					m.AdvanceTo(11 * time.Hour)
					chargeFees(m.Service, rate)
					o := m.Sell()
					if paidFirst {
						m.SettleAndPayOut(o)
					}
					m.ReconcileTomorrow()
					require.Equal(t, []string{"fee_mismatch open"}, m.DiscrepanciesOf(o.Funding.Payment))
					require.Equal(t, -money.Fen(rate), m.PlatformBalance("channel_fees"))
					if !paidFirst {
						m.SettleAndPayOut(o)
					}
					m.RunJob("payout")

					got := m.RequireBooksMatchChannel()
					e := m.Earnings(m.Supplier)
					require.Equal(t, harness.Parts(8000, 1000, 1000-money.Fen(rate)), got.Plus(harness.Parts(e.Receivables-e.Owes, 0, e.Owes-e.Receivables)))
					require.Equal(t, paidFirst, len(m.DebtsByRole()) == 1)
				})
			})
		}
	}
}

func TestFloodOfOneKindIsFoldedIntoOneDiscrepancy(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, today string) {
		buyer := s.FundedAccount("buyer", 0)
		chargeFees(s, 100)
		for range 103 {
			s.PaidPayment(buyer, channel.Alipay, 1000)
		}
		s.ReconcileTomorrow()
		run := reconciliationOf(s, "alipay", today)
		require.Equal(t, []int{101, 103 * 4}, []int{run.Summary.Differences, int(run.Summary.ExcessFee)})
		require.Equal(t, []string{"fee_mismatch open"}, s.DiscrepanciesOf(run.Number))
	})
}

func TestOneFundFlowBillIsNotTakenForBothAccounts(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, today string) {
		s.PaidPayment(s.FundedAccount("buyer", 0), channel.WeChat, 1000)
		s.ReconcileTomorrow()
		answer := uploadBill(s, "wechat", channel.OperationBill, today, channelBill(s, channel.FundsBill, today))
		require.Contains(t, harness.Decode[api.Problem](answer, http.StatusUnprocessableEntity).Detail, "taken for that day's funds bill")
	})
}

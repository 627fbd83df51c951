package app_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// resaved is a file with the same lines and another hash.
func resaved(file string) string { return strings.ReplaceAll(file, "\r\n", "\n") }

// fundsBillOfATopUp is a WeChat fund-flow bill with one line, which names no record.
func fundsBillOfATopUp(date string, opening, amount money.Fen) string {
	return "记账时间,微信支付业务单号,资金流水单号,业务名称,业务类型,收支类型,收支金额(元),账户结余(元),资金变更提交申请人,备注,业务凭证号\r\n" +
		fmt.Sprintf("`%s 12:00:00,`%d,`1,`充值/提现,`充值,`收入,`%s,`%s,`system,`,`\r\n", date, opening, amount.Yuan(), (opening+amount).Yuan()) +
		fmt.Sprintf("资金流水总笔数,收入笔数,收入金额,支出笔数,支出金额\r\n`1,`1,`%s,`0,`0.00\r\n", amount.Yuan())
}

// refusesBill requires that an upload is refused for a reason, and that nothing is kept, booked or raised.
func (s *service) refusesBill(why, account string, kind channel.BillKind, date, file string) {
	s.t.Helper()
	state := func() []string {
		return slices.Concat(s.dumpTable("entries"), s.dumpTable("discrepancies"), s.dumpTable("bill_lines"), s.dumpTable("bill_files"))
	}
	before := state()
	problem := decode[api.Problem](s.uploadBill(account, kind, date, file), http.StatusUnprocessableEntity)
	assert.Contains(s.t, problem.Detail, why)
	require.Equal(s.t, before, state())
}

func TestFundFlowBillOfAnotherAccountIsRefused(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		s.paid(s.funded("buyer", 0), channel.WeChat, 1000)
		s.advanceTo(billsReady)
		funds := resaved(s.channelBill(channel.FundsBill, today))
		s.refusesBill("of merchant account wechat", "wechat-partner", channel.FundsBill, today, funds)
		s.refusesBill("basic account", "wechat", channel.OperationBill, today, funds)

		s.run("reconcile")
		s.refusesBill("of merchant account wechat", "wechat-partner", channel.FundsBill, today, funds)
		s.refusesBill("no line in common", "wechat", channel.FundsBill, today, fundsBillOfATopUp(today, 0, 500))
		decode[recon.Reconciliation](s.uploadBill("wechat", channel.FundsBill, today, funds), http.StatusCreated)
		require.Empty(t, s.found(nil))
	})
}

func TestFundFlowBillWithNoneOfOurRecordsMustGoOnFromTheDayBefore(t *testing.T) {
	eachDay(t, func(_ *testing.T, s *service, today string) {
		s.paid(s.funded("buyer", 0), channel.WeChat, 1000)
		s.reconcileTomorrow()
		s.reconcileTomorrow() // a day without a bill
		closing, later := *s.balanced("wechat", today).Channel, clock.Date(s.Sandbox.Now())
		s.advance(day)

		s.refusesBill("the bill of "+today+" closed at", "wechat", channel.FundsBill, later, fundsBillOfATopUp(later, closing+1, 500))
		own := fundsBillOfATopUp(later, closing, 500)
		decode[recon.Reconciliation](s.uploadBill("wechat", channel.FundsBill, later, own), http.StatusCreated)
		s.refusesBill("the funds bill of wechat for "+later, "wechat-partner", channel.FundsBill, later, own)
	})
}

func TestBillOfOnlyRefundsIsRefusedForAnotherDay(t *testing.T) {
	for name, at := range map[string]time.Duration{"noon": 12 * time.Hour, "near midnight": 23*time.Hour + 55*time.Minute} {
		t.Run(name, func(t *testing.T) {
			eachDay(t, func(t *testing.T, s *service, paidOn string) {
				buyer := s.funded("buyer", 0)
				number := s.paid(buyer, channel.WeChat, 1000).Number
				s.reconcileTomorrow()
				refundedOn := s.advanceTo(at)
				s.refundPayment(number, 100)
				s.reconcileTomorrow()
				next := clock.Date(s.Sandbox.Now())
				s.paid(buyer, channel.WeChat, 2000)
				s.reconcileTomorrow()

				file := resaved(s.channelBill(channel.TradeBill, refundedOn))
				s.refusesBill("not of "+next, "wechat", channel.TradeBill, next, file)
				s.refusesBill("not of "+paidOn, "wechat", channel.TradeBill, paidOn, file)
				s.refusesBill("not of "+next, "wechat", channel.FundsBill, next, s.channelBill(channel.FundsBill, refundedOn))

				// Some real bills give a refund the time of its payment.
				s.replaceTradeBill(refundedOn, editBill(t, s.channelBill(channel.TradeBill, refundedOn), func(row billRow) []billRow {
					row["交易时间"] = paidOn + " 11:00:00"
					return []billRow{row}
				}))
				require.Empty(t, s.found(nil))
			})
		})
	}
}

func TestMerchantNumberMustMatchWhole(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		s.paid(s.funded("buyer", 0), channel.WeChat, 1000)
		s.reconcileTomorrow()
		s.refusesBill("is for merchant", "wechat", channel.TradeBill, today, editBill(t, s.channelBill(channel.TradeBill, today), func(row billRow) []billRow {
			row["商户号"] += "09"
			return []billRow{row}
		}))
	})
}

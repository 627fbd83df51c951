package app_test

import (
	"maps"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

func (s *service) replaceTradeBill(date, file string) {
	s.t.Helper()
	decode[recon.Reconciliation](s.uploadBill("wechat", channel.TradeBill, date, file), http.StatusCreated)
}

func (s *service) openDiscrepancies() []discrepancy.Discrepancy {
	return items[discrepancy.Discrepancy](s, discrepancies+"?status=open")
}

func TestReversedPaymentThatIsPaidAfterAllIsRaisedAgain(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		buyer := s.funded("buyer", 0)
		number := s.paidInName(buyer, 1000)
		s.reconcileTomorrow()
		s.correct(s.discrepancyOf(number), correcting(correction.Reverse, ""))

		tomorrow := clock.Date(s.Sandbox.Now())
		s.pay(number, sandbox.Paying{Late: true})
		s.reconcileTomorrow()
		s.do(reconciliations+"/"+s.reconciliation("wechat", today).Number+"/rerun", nil)
		require.ElementsMatch(t, []string{number + " local_only corrected -1000", number + " amount_mismatch open 1000"}, s.found(nil))
		require.Equal(t, money.Fen(1000), s.balanced("wechat", tomorrow).Unmatched)

		s.correct(s.openDiscrepancies()[0], correcting(correction.Book, buyer))
		s.has(buyer, 1000, 0)
		last := clock.Date(s.Sandbox.Now())
		s.reconcileTomorrow()
		require.Empty(t, s.openDiscrepancies())
		require.Zero(t, s.balanced("wechat", last).Unmatched)
	})
}

func TestBetterBillReopensWhatWasDecidedOnAWorseOne(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		number := s.paid(s.funded("buyer", 0), channel.WeChat, 1000).Number
		s.reconcileTomorrow()
		honest := s.channelBill(channel.TradeBill, today)
		paying := func(yuan string) string {
			return editBill(t, honest, func(row billRow) []billRow {
				maps.Copy(row, billRow{"订单金额": yuan, "应结订单金额": yuan})
				return []billRow{row}
			})
		}
		openGaps := func() (gaps []money.Fen) {
			for _, d := range s.openDiscrepancies() {
				gaps = append(gaps, d.Gap)
			}
			return gaps
		}
		s.replaceTradeBill(today, paying("10.01"))
		s.correct(s.discrepancyOf(number), correcting(correction.Book, ""))
		s.do(discrepancies+"/"+s.openDiscrepancies()[0].Number+"/dismiss", api.Reason{Reason: "余额差一分"})

		s.replaceTradeBill(today, paying("15.00"))
		require.ElementsMatch(t, []money.Fen{499, -500}, openGaps(), "the line, less what was booked; and the balance")
		s.replaceTradeBill(today, honest)
		require.Equal(t, []money.Fen{-1}, openGaps(), "the correction must be undone")

		s.correct(s.openDiscrepancies()[0], correcting(correction.Book, ""))
		s.do(reconciliations+"/"+s.reconciliation("wechat", today).Number+"/rerun", nil)
		require.Empty(t, openGaps())
		require.Zero(t, s.platformBalance("suspense"))
	})
}

func TestBetterBillPutsAnOrdersFeeBack(t *testing.T) {
	eachMode(t, []mode{direct}, func(t *testing.T, m *market) {
		today := m.advanceTo(11 * time.Hour)
		o := m.sell()
		m.reconcileTomorrow()
		honest := m.channelBill(channel.TradeBill, today)
		m.replaceTradeBill(today, editBill(t, honest, func(row billRow) []billRow {
			row["手续费"] = "1.00"
			return []billRow{row}
		}))
		require.Equal(t, money.Fen(9900), m.payout(o).Held)
		m.replaceTradeBill(today, honest)
		require.Equal(t, []money.Fen{9940, -60}, []money.Fen{m.payout(o).Held, m.platformBalance("channel_fees")})
	})
}

func TestPaymentThatABillListsCannotBeReversed(t *testing.T) {
	eachDay(t, func(_ *testing.T, s *service, _ string) {
		s.chargeFees(100)
		number := s.paid(s.funded("buyer", 0), channel.WeChat, 1000).Number
		s.reconcileTomorrow()
		s.refused("not_refundable", correctionsOf(s.discrepancyOf(number)), correcting(correction.Reverse, ""))
	})
}

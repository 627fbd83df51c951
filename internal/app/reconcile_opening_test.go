package app_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// reconcileFromTomorrow moves on to 11:00 on the next day, and makes that every account's first.
func (s *service) reconcileFromTomorrow() string {
	s.t.Helper()
	s.advance(time.Second)
	first, options := s.advanceTo(11*time.Hour), s.Reconciler.Options
	for i := range options.Accounts {
		options.Accounts[i].From = first
	}
	reconciler, err := recon.Open(s.t.Context(), options)
	require.NoError(s.t, err)
	*s.Reconciler = *reconciler
	return first
}

// holdsWhatWeChatHas reconciles today, and requires that the books have each fen at the channel once.
func (s *service) holdsWhatWeChatHas(escrow money.Fen) {
	s.t.Helper()
	today := clock.Date(s.Sandbox.Now())
	s.paid(s.funded(reference(), 0), channel.WeChat, 1000) // a bill without lines gives no balance
	s.reconcileTomorrow()
	check := s.balanced("wechat", today)
	require.Equal(s.t, recon.Parts{Orders: escrow}, check.Parts)
	require.Equal(s.t, -escrow, s.platformBalance("escrow:wechat"))
	require.Equal(s.t, escrow-*check.Channel, s.platformBalance("clearing:wechat"))
}

func TestEscrowFromBeforeTheFirstDayIsNotAlsoInTheOpeningBalance(t *testing.T) {
	eachMode(t, []mode{direct}, func(t *testing.T, m *market) {
		m.advanceTo(11 * time.Hour)
		m.sell()
		m.reconcileFromTomorrow()
		m.holdsWhatWeChatHas(9940)
		require.Empty(t, m.found(nil))
	})
}

func TestImportedEscrowIsBookedOnceWheneverItIsImported(t *testing.T) {
	eachImportedMarket(t, []mode{direct}, func(t *testing.T, m *market) {
		m.advanceTo(11 * time.Hour)
		var rows []string
		for _, number := range []string{"OTHER0001", "OTHER0002", "OTHER0003"} {
			channelNumber, paidAt := m.collectedElsewhere(number, m.mode, "", true)
			rows = append(rows, fmt.Sprintf("%[1]s,big,small,buyer,100,80,10,0,no,%s,wechat,%[1]s,%[3]s,,qr", number, paidAt, channelNumber))
		}
		m.imports(importer.Orders, orderTitles, rows[0])
		first := m.reconcileFromTomorrow()
		m.imports(importer.Orders, orderTitles, rows[1])
		m.holdsWhatWeChatHas(2 * 9940)

		m.imports(importer.Orders, orderTitles, rows[2])
		m.importOrder("OTHER0004", 0, false) // paid after the first day
		m.holdsWhatWeChatHas(4 * 9940)

		before := m.dumpTable("bill_postings")
		m.do(reconciliations+"/"+m.reconciliation("wechat", first).Number+"/rerun", nil)
		require.Equal(t, before, m.dumpTable("bill_postings"))
		require.Empty(t, m.found(nil))
	})
}

func TestWhatAnEarlierBillPutsRightIsTakenOutOfTheOpeningBalance(t *testing.T) {
	eachMode(t, []mode{direct}, func(_ *testing.T, m *market) {
		earlier, buyer := m.advanceTo(11*time.Hour), m.funded("buyer", 0)
		m.pay(m.startPayment(buyer, channel.WeChat, 1400), sandbox.Paying{Sending: lost})
		m.pay(create[identity](m.service, payments, m.payingFor(create[order.Order](m.service, orders, m.ordering(1)))).Number, sandbox.Paying{Sending: lost})
		m.paidElsewhere("wechat", "STRANGE0001", 1700)
		unpaid := m.paidInName(buyer, 1500)
		m.reconcileFromTomorrow()

		decode[recon.Reconciliation](m.uploadBill("wechat", channel.TradeBill, earlier, m.channelBill(channel.TradeBill, earlier)), http.StatusCreated)
		m.correct(m.discrepancyOf("STRANGE0001"), correcting(correction.Book, buyer))
		m.correct(m.discrepancyOf(unpaid), correcting(correction.Reverse, ""))
		m.has(buyer, 1400+1700, 0)
		m.holdsWhatWeChatHas(9940)
	})
}

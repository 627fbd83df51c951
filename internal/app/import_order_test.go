package app_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

const (
	leaderTitles = "reference,name,collects,wechat_type,wechat_account,wechat_name,alipay_account"
	debtTitles   = "reference,debtor,creditor,amount"
	orderTitles  = "reference,supplier,helper,buyer,total,supplier_amount,helper_amount,refunded,settled,paid_at,merchant_account,out_trade_no,channel_number,sub_merchant,method"
)

// importedMarket imports a supplier, a helper and a buyer who has nothing.
func (s *service) importedMarket(how mode) *market {
	s.t.Helper()
	for _, id := range []string{"1700000001", "1700000002"} {
		_, err := s.Sandbox.EnrolSubMerchant(s.t.Context(), id)
		require.NoError(s.t, err)
	}
	s.imports(importer.Leaders, leaderTitles,
		"big,果园,wechat alipay wechat-partner:1700000001,merchant,1700000001,果园,2088700000000001", "small,小王,,商户,1700000002,小王,2088700000000002")
	s.imports(importer.Balances, balanceTitles, "buyer,balance,0", "small,balance,0")
	return &market{service: s, mode: how, supplier: s.leaderCalled("big"), helper: s.leaderCalled("small")}
}

// importOrder imports an order of ¥100, divided 80, 10 and 10, of which the other system has refunded some.
func (m *market) importOrder(number string, refunded money.Fen, settled bool) order.Order {
	m.t.Helper()
	paidAt, funding := m.DB.Clock().Now().Format(time.RFC3339), "wallet,,,,"
	if m.mode != (mode{}) {
		collector, _ := m.supplier.Collector(m.merchantAccount)
		var channelNumber string
		if channelNumber, paidAt = m.collectedElsewhere(number, m.mode, collector.SubMerchant, !settled); refunded > 0 {
			m.refundedElsewhere(number, m.mode, collector.SubMerchant, refunded)
		}
		funding = strings.Join([]string{m.merchantAccount, number, channelNumber, collector.SubMerchant, string(m.method)}, ",")
	}
	m.imports(importer.Orders, orderTitles, fmt.Sprintf("%s,big,small,buyer,100,80,10,%s,%t,%s,%s", number, refunded.Yuan(), settled, paidAt, funding))
	return m.orderCalled(number)
}

func (s *service) orderCalled(reference string) order.Order {
	s.t.Helper()
	return items[order.Order](s, orders+"?reference="+reference)[0]
}

func eachImportedMarket(t *testing.T, modes []mode, test func(t *testing.T, m *market)) {
	t.Parallel()
	for _, how := range modes {
		t.Run(cmp.Or(how.merchantAccount, "wallet"), func(t *testing.T) {
			eachSandbox(t, func(t *testing.T, s *service) { test(t, s.importedMarket(how)) })
		})
	}
}

func TestImportedOrderIsRefundedSettledAndPaidOut(t *testing.T) {
	eachImportedMarket(t, []mode{{}, direct, partner, alipayQR}, func(t *testing.T, m *market) {
		o := m.importOrder("OLD0001", 2000, false)
		require.Equal(t, []any{order.Paid, money.Fen(2000)}, []any{o.Status, o.Refunded})
		require.Equal(t, order.Earnings{Frozen: 800}, m.earnings(m.helper))
		if m.mode != (mode{}) {
			theirs, err := m.Sandbox.Payment(t.Context(), "OLD0001")
			require.NoError(t, err)
			require.Equal(t, theirs.Frozen, m.payout(o).Held)
			m.refused("not_refundable", payments+"/OLD0001/refunds", givingBack(1))
		}

		m.refused("exceeds_original", refundsOfOrder(o), returning(8001))
		require.Equal(t, parts(2400, 300, 300), m.refundOrder(o, returning(3000)).Parts)
		m.paidOut(o)
		m.advance(time.Minute) // the channel takes a moment over a release
		require.Equal(t, []string{"completed 500 1"}, m.sheets(m.helper))
		require.Equal(t, []string{"completed 4000 1"}, m.sheets(m.supplier))
		// WeChat has returned half of its fee of 60, and Alipay none.
		platform := map[mode]money.Fen{direct: 470, partner: 470, alipayQR: 440}[m.mode]
		require.Equal(t, parts(4000, 500, platform), m.agrees())

		m.refundOrder(o, returning(5000))
		require.Equal(t, order.Refunded, m.order(o).Status)
		require.Zero(t, m.earnings(m.helper).Paid)
		// Alipay takes a share back by itself, in proportion to the whole payment; the rest is a debt.
		require.Equal(t, map[mode]money.Fen{alipayQR: 250}[m.mode], m.agrees().Helper)
	})
}

func TestSettledImportedOrderIsNotPaidAgainAndItsRefundIsClawedBack(t *testing.T) {
	eachImportedMarket(t, []mode{{}, direct}, func(t *testing.T, m *market) {
		o := m.importOrder("OLD0001", 1000, true)
		m.paidOut(o)
		require.Empty(t, m.sheets(m.helper))
		require.Empty(t, m.instructions(o))
		require.Equal(t, order.Earnings{Paid: 900}, m.earnings(m.helper))

		m.refundOrder(o, returning(5000))
		if m.mode == direct {
			require.Equal(t, []string{"helper supplier 500", "platform supplier 470"}, m.debts())
		} else {
			require.Equal(t, []string{"helper platform 500", "supplier platform 4000"}, m.debts())
			m.has(m.accountOf("buyer", ledger.Balance).Number, 5000, 0)
		}
	})
}

func TestRefundOfSettledOrderTakesThePlatformsPartFromItsOwnAccount(t *testing.T) {
	eachImportedMarket(t, []mode{direct}, func(t *testing.T, m *market) {
		m.Payments.Merchants[0].PlatformReceiver = nil
		m.refundOrder(m.importOrder("OLD0001", 0, true), returning(5000))
		require.Equal(t, []string{"helper supplier 500"}, m.debts())
	})
}

func TestImportedDebtsAreNettedFromImportedCommissions(t *testing.T) {
	eachImportedMarket(t, []mode{{}}, func(t *testing.T, m *market) {
		m.badRows(importer.Debts, []string{debtTitles, "d1,nobody,platform,1", "d2,平台,platform,1", "d3,small,,1"},
			`2: debtor "nobody" is not the reference of a leader`, `3: creditor "platform" is also the debtor`, "4: creditor is empty")
		report := m.imports(importer.Debts, debtTitles, "d1,small,平台,3", "d2,small,big,2", "d3,platform,big,1")
		require.Equal(t, map[string]money.Fen{"owed to the platform": 300, "owed between leaders": 200, "owed by the platform": 100}, controlTotals(report))

		m.paidOut(m.importOrder("OLD0001", 0, false))
		require.Equal(t, parts(8200, 500, 0), m.atChannel())
		require.Equal(t, []string{"platform supplier 100"}, m.debts())
		require.Equal(t, m.helper.Wallet, m.accountOf("small", ledger.Balance).Number, "the balance went to the leader's wallet")
	})
}

func TestImportSaysWhichRowItTookForTotals(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		report := s.imports(importer.Leaders, "reference,name", "big,果园", "sum,Sum 水果")
		require.Equal(t, []string{`old.csv line 3 was left out as a row of totals, since it starts with "sum".`}, report.Notes)
	})
}

func TestImportRefusesLeadersAndOrdersThatCannotBe(t *testing.T) {
	eachImportedMarket(t, []mode{{}}, func(t *testing.T, m *market) {
		m.badRows(importer.Leaders, []string{leaderTitles, "a,,,,,,", "b,B,paypal,,,,", "c,C,wechat-partner,,,,", "d,D,,,openid,,", "e,E,,merchant,1900000109,,", "small,老王,,,,,"},
			"2: name is empty", `3: collects "paypal" is not usable: merchant_account names no configured`, `4: collects "wechat-partner" is not usable: sub_merchant must be given`,
			"5: wechat_type is empty", "6: wechat_name is empty", "7: name differs")

		const when = ",2025-01-01 12:00:00,"
		m.badRows(importer.Orders, []string{orderTitles,
			"1,big,nobody,buyer,100,80,10,0,no" + when + "wallet", "2,big,small,buyer,100,95,10,0,no" + when + "wallet", "3,big,,buyer,100,80,10,0,no" + when + "wallet",
			"4,big,small,buyer,100,80,10,100,no" + when + "wallet", "5,big,small,buyer,100,80,10,0,half" + when + "wallet", "6,big,small,stranger,100,80,10,0,no" + when + "wallet",
			"7,small,big,buyer,100,80,10,0,no" + when + "wechat,OLD0007,7", "8,big,small,buyer,100,80,10,0,no" + when + "alipay,OLD0008,8", "9,big,big,buyer,100,80,10,0,no" + when + "wallet",
			"10,big,small,buyer,100,80,10,0,no" + when + "wechat,,10",
		},
			`2: helper "nobody" is not the reference`, `3: total "100" is less than the supplier and the helper get`, `4: helper_amount "10" has no helper`,
			`5: refunded "100" leaves nothing`, `6: settled "half" is none of yes, no`, `7: buyer "stranger" has no balance account`,
			`8: merchant_account "wechat" is not among those that the supplier`, "9: method is empty", `10: helper "big" is also the supplier`, "11: out_trade_no is empty")

		const titles = orderTitles + ",supplier_refunded,completed_at"
		m.badRows(importer.Orders, []string{titles, "1,big,small,buyer,100,80,10,30,no" + when + "wallet,,,,,5,"}, `2: refunded "30" leaves the platform to bear more`)
		m.imports(importer.Orders, titles, "1,big,small,buyer,100,80,10,30,no"+when+"wallet,,,,,30,2025-01-03")
		require.Equal(t, 2, m.run("unfreeze"), "its freeze ran out before the import")
		require.Equal(t, order.Earnings{Settleable: 5000}, m.earnings(m.supplier))
		require.Equal(t, order.Earnings{Settleable: 1000}, m.earnings(m.helper))
	})
}

package accounting_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const richOrderTitles = "reference,supplier,helper,inviter,buyer,total,supplier_amount,helper_amount,inviter_amount,freight,supplier_discount,platform_discount," +
	"account_amount,refunded,account_refunded,subsidy,settled,paid_at,merchant_account,out_trade_no,channel_number,sub_merchant"

// importInviter imports a leader whom a market's helper might have been invited by.
func importInviter(m *harness.Market) {
	m.T.Helper()
	_, err := m.Sandbox.EnrolSubMerchant(m.T.Context(), "1700000003")
	require.NoError(m.T, err)
	requireImports(m.Service, importer.Leaders, leaderTitles, "first,老李,,merchant,1700000003,老李,")
}

// subsidisedElsewhere has another system collect ¥100 for the market's supplier, and declare a subsidy.
// It returns the cells from paid_at on.
func subsidisedElsewhere(m *harness.Market, number string, subsidy money.Fen) string {
	m.T.Helper()
	client, err := m.Payments.Client(m.MerchantAccount)
	require.NoError(m.T, err)
	_, err = client.CreatePayment(m.T.Context(), channel.Payment{
		Number: number, SubMerchant: "1700000001", Method: m.Method, Amount: 100_00, Description: "脐橙",
		ExpiresAt: m.DB.Clock().Now().Add(time.Hour), Shared: true, Subsidy: subsidy,
	})
	require.NoError(m.T, err)
	m.Pay(number, sandbox.Paying{Sending: harness.LostCallback})
	p, err := m.Sandbox.Payment(m.T.Context(), number)
	require.NoError(m.T, err)
	return fmt.Sprintf("%s,%s,%s,%s,1700000001", p.PaidAt.Format(time.RFC3339), m.MerchantAccount, number, p.ChannelNumber)
}

func TestOrderIsImportedWithItsInviterDiscountsAndWalletPart(t *testing.T) {
	eachImportedMarket(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		importInviter(m)
		gained := func() []money.Fen {
			return []money.Fen{m.GainedAtChannel("1700000001"), m.GainedAtChannel("1700000002"), m.GainedAtChannel("1700000003")}
		}
		payOut := func(o order.Order) {
			m.SettleAndPayOut(o)
			m.Advance(time.Minute)
			m.RunJob("payout")
		}

		// The buyer paid 125.00, of it 25.00 from their wallet, and the leaders get 132.00. A fifth has been refunded.
		// The channel lacks the platform's -7.00, the wallet's 25.00 and its fee of 0.60.
		funding := subsidisedElsewhere(m, "OLD0001", 32_60)
		refundedElsewhere(m.Service, "OLD0001", m.PayMode, "1700000001", 20_00)
		report := requireImports(m.Service, importer.Orders, richOrderTitles, "o1,big,small,first,buyer,125,110,20,2,10,5,15,25,25,5,32.60,no,"+funding)
		require.Equal(t, map[string]money.Fen{
			"wechat-partner paid": 100_00, "wechat-partner refunded": 20_00, "wallet paid": 25_00, "wallet refunded": 5_00,
			"unpaid to suppliers": 88_00, "unpaid to helpers": 16_00, "unpaid to inviters": 1_60, "subsidies to send": 32_60,
		}, controlTotals(report))
		o := orderByReference(m.Service, "o1")
		wallet := accountOf(m.Service, "buyer", ledger.Balance).Number
		require.Equal(t, split.Parts{Supplier: 110_00, Helper: 20_00, Inviter: 2_00, Platform: -7_00}, o.Parts)
		require.Equal(t, []split.Discount{{Amount: 5_00, FundedBy: split.Supplier}, {Amount: 15_00, FundedBy: split.Platform}}, o.Discounts)
		require.Equal(t, []any{leaderByReference(m.Service, "first").Number, wallet, money.Fen(25_00)}, []any{o.Inviter, o.Account, o.AccountAmount})
		theirs, err := m.Sandbox.Payment(t.Context(), "OLD0001")
		require.NoError(t, err)
		require.Equal(t, theirs.Frozen, m.GetPayout(o).Held)

		freight := m.RefundOrder(o, order.OrderRefundRequest{Reference: "freight", Freight: 10_00})
		require.Equal(t, []any{split.Parts{Supplier: 10_00}, money.Fen(2_00)}, []any{freight.Parts, freight.ToWallet})
		payOut(o)
		require.Equal(t, []money.Fen{78_00, 16_00, 1_60}, gained())
		require.Empty(t, m.OpenDebts())
		m.RefundOrder(o, order.OrderRefundRequest{Reference: "rest", Remainder: true})
		require.Equal(t, []money.Fen{0, 0, 0}, gained())
		m.RequireBalance(wallet, 20_00, 0)

		// With no subsidy declared, the channel cannot be given what it lacks, so the platform owes that to the supplier.
		requireImports(m.Service, importer.Orders, richOrderTitles,
			"o2,big,small,first,buyer,125,110,20,2,,,15,25,0,,,no,"+subsidisedElsewhere(m, "OLD0002", 0))
		payOut(orderByReference(m.Service, "o2"))
		require.Equal(t, []money.Fen{77_40, 20_00, 2_00}, gained())
		require.Equal(t, []string{"platform supplier 3260"}, m.DebtsByRole())
		require.Equal(t, split.NoSubsidy.With().String(), m.OpenDebts()[0].Cause.String())

		// A supplier who is the inviter has one commission. A wallet that paid everything may be named as a part, too.
		paidAt := m.DB.Clock().Now().Format(time.RFC3339)
		requireImports(m.Service, importer.Orders, richOrderTitles, "o3,big,small,big,buyer,80,80,10,1,,,20,80,0,,,no,"+paidAt+",wallet,,,")
		o = orderByReference(m.Service, "o3")
		require.Equal(t, split.Parts{Supplier: 81_00, Helper: 10_00, Platform: -11_00}, o.Parts)
		payOut(o)
		m.RequireBalance(m.Supplier.Wallet, 81_00, 0)
		m.RefundOrder(o, harness.OrderRefundRequest(80_00))
		m.RequireBalance(wallet, 100_00, 0)

		byWallet := ",no," + paidAt + ",wallet,,,"
		requireImports(m.Service, importer.Orders, richOrderTitles, "o4,big,small,,buyer,100,80,10,,,,,100,30,,"+byWallet)
		require.EqualValues(t, 30_00, orderByReference(m.Service, "o4").Refunded)

		through := func(account string, n int) string {
			return fmt.Sprintf(",no,%s,%s,OLD010%d,%d,", paidAt, account, n, n)
		}
		requireBadRows(m.Service, importer.Orders,
			[]string{
				richOrderTitles,
				"1,big,small,nobody,buyer,100,80,10,1,,,,,0,," + byWallet,
				"2,big,small,small,buyer,100,80,10,1,,,,,0,," + byWallet,
				"3,big,,first,buyer,100,80,0,1,,,,,0,," + byWallet,
				"4,big,small,first,buyer,100,80,10,,,,,,0,," + byWallet,
				"5,big,small,first,buyer,80,80,10,1,,,10,,0,," + byWallet,
				"6,big,small,,buyer,100,80,10,,,,,30,0,," + byWallet,
				"7,big,small,,buyer,100,80,10,,,,,100,0,," + through("wechat", 1),
				"8,big,small,,buyer,100,80,10,,,,,30,10,," + through("wechat", 2),
				"9,big,small,,buyer,100,80,10,,,,,30,80,5," + through("wechat", 3),
				"10,big,small,,buyer,100,80,10,,,,,30,0,,20" + through("wechat", 4),
				"11,big,small,,stranger,100,80,10,,,,,30,0,," + through("wechat", 5),
			},
			`2: inviter "nobody" is not the reference`,
			`3: inviter "small" is also the helper`,
			`4: inviter "first" is given for an order that has no helper`,
			"5: inviter_amount is empty",
			`6: platform_discount "10" is less than the ¥11.00`,
			`7: account_amount "30" is only a part`,
			`8: account_amount "100" leaves nothing for a channel`,
			"9: account_refunded is empty",
			`10: account_refunded "5" leaves the channel to have refunded more`,
			`11: subsidy "20" is only for`,
			`12: buyer "stranger" has no balance account`,
		)
	})
}

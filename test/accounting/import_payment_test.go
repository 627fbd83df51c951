package accounting_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const paymentTitles = "out_trade_no,channel_number,merchant_account,owner,amount,refunded,paid_at,reference"

func TestImportedPaymentIsRefundedLikeAnyOther(t *testing.T) {
	t.Parallel()
	for _, how := range []harness.PayMode{harness.WeChatDirect, harness.AlipayQR} {
		t.Run(how.MerchantAccount, func(t *testing.T) {
			harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
				const number = "OLD20260001"
				channelNumber, paidAt := collectedElsewhere(s, number, how, "", false)
				refundedElsewhere(s, number, how, "", 3000)
				requireImports(s, importer.Balances, balanceTitles, "a,balance,90")
				report := requireImports(
					s,
					importer.Payments,
					paymentTitles,
					strings.Join([]string{number, channelNumber, how.MerchantAccount, "a,100,30", paidAt, "top-up-1"}, ","),
				)
				require.Equal(t, map[string]money.Fen{how.MerchantAccount + " paid": 10000, how.MerchantAccount + " refunded": 3000}, controlTotals(report))

				account := accountOf(s, "a", ledger.Balance).Number
				clearing := s.PlatformAccount("clearing:" + how.MerchantAccount)
				p := harness.Items[payment.Payment](s, "/v1/payments?reference=top-up-1")[0]
				require.Equal(t, []any{number, true, money.Fen(3000), paidAt}, []any{p.Number, p.Imported, p.Refunded, p.SucceededAt.Format(time.RFC3339)})
				require.Equal(t, []int{200}, s.Pay(number, sandbox.Paying{}), "the channel repeats its callback")
				require.Empty(t, s.DiscrepanciesOf(number))
				s.RequireBalance(account, 9000, 0)
				s.RequireBalance(clearing, 0, 0)

				s.Refused("exceeds_original", "/v1/payments/"+number+"/refunds", harness.PaymentRefundRequest(7001))
				refund := s.RefundPayment(number, 7000)
				s.QueryPendingAfter(5 * time.Minute)
				require.Equal(t, payment.Succeeded, s.GetRefund(refund.Number).Status)
				s.RequireBalance(account, 2000, 0)
				s.RequireBalance(clearing, 7000, 0)
				theirs, err := s.Sandbox.Payment(t.Context(), number)
				require.NoError(t, err)
				require.Equal(t, []money.Fen{10000, 10000}, []money.Fen{theirs.Refunded, s.GetPayment(number).Refunded})

				again := harness.PaymentRequest(account, "", 10000)
				again.Reference = "top-up-1"
				s.Fails(http.StatusConflict, "reference_conflict", "/v1/payments", again)
			})
		})
	}
}

func TestImportedPaymentIsRefundedOnlyFromWhatItsWalletHas(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		requireImports(s, importer.Balances, balanceTitles, "a,balance,20")
		requireImports(s, importer.Payments, paymentTitles, "OLD0001,42001,wechat,a,100,0,2025-01-01 12:00:00,")
		s.Refused("insufficient_funds", "/v1/payments/OLD0001/refunds", harness.PaymentRefundRequest(2001))
		// The channel has no such payment, so the refund fails and its hold ends.
		require.Equal(t, payment.Failed, s.RefundPayment("OLD0001", 2000).Status)
		s.RequireBalance(accountOf(s, "a", ledger.Balance).Number, 2000, 0)
	})
}

func TestImportRefusesPaymentsThatCollideOrCannotBe(t *testing.T) {
	harness.EachSandbox(t, func(_ *testing.T, s *harness.Service) {
		const when = ",2025-01-01 12:00:00,"
		requireImports(s, importer.Balances, balanceTitles, "a,balance,20")
		requireImports(s, importer.Payments, paymentTitles, "OLD0001,1,wechat,a,1,0"+when+"first")
		ours := s.PaidPayment(accountOf(s, "a", ledger.Balance).Number, channel.WeChat, 100)
		requireBadRows(
			s,
			importer.Payments,
			[]string{paymentTitles,
				"OLD0001,2,alipay,a,1,0" + when + "second", ours.Number + ",3,wechat,a,1,0" + when, "OLD0002,4,wechat,a,1,0" + when + ours.Reference,
				"OLD0002,5,wechat,a,1,0" + when, "OLD0003,5,wechat,a,1,0" + when, "OLD0004,6,paypal,a,1,0" + when, "OLD0005,7,wechat,a,1,2" + when,
				"OLD0006,8,wechat,a,1,0,2098-01-01,", "OLD0007,9,wechat,a,1,0,NULL,", "OLD 008,10,wechat,a,1,0" + when, "OLD0009,11,wechat-partner,a,1,0" + when,
				"OLD0010,12,微信,a,1,0" + when,
			},
			`2: out_trade_no "OLD0001" is already the number of another record`,
			`3: out_trade_no "`+ours.Number+`" is already`,
			"4: reference is already used",
			`5: out_trade_no "OLD0002" repeats line 4`,
			`6: channel_number "5" repeats line 5`,
			`7: merchant_account "paypal" does not name one`,
			`8: refunded "2" is more than was paid`,
			`9: paid_at "2098-01-01" is in the future`,
			`10: paid_at "NULL" is no time of payment`,
			`11: out_trade_no "OLD 008" is not a number that wechat takes`,
			"12: this row needs the column sub_merchant",
			`13: merchant_account "微信" does not name one`,
		)
		requireBadRows(s, importer.Payments, []string{paymentTitles, "OLD0001,1,wechat,a,1,0.50" + when + "first"}, "2: refunded differs")
	})
}

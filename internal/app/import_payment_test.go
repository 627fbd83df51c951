package app_test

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
)

const paymentTitles = "out_trade_no,channel_number,merchant_account,owner,amount,refunded,paid_at,reference"

func TestImportedPaymentIsRefundedLikeAnyOther(t *testing.T) {
	t.Parallel()
	for _, how := range []mode{direct, alipayQR} {
		t.Run(how.merchantAccount, func(t *testing.T) {
			eachSandbox(t, func(t *testing.T, s *service) {
				const number = "OLD20260001"
				channelNumber, paidAt := s.collectedElsewhere(number, how, "", false)
				s.refundedElsewhere(number, how, "", 3000)
				s.imports(importer.Balances, balanceTitles, "a,balance,90")
				report := s.imports(importer.Payments, paymentTitles, strings.Join([]string{number, channelNumber, how.merchantAccount, "a,100,30", paidAt, "top-up-1"}, ","))
				require.Equal(t, map[string]money.Fen{how.merchantAccount + " paid": 10000, how.merchantAccount + " refunded": 3000}, controlTotals(report))

				account, clearing := s.accountOf("a", ledger.Balance).Number, s.platformAccount("clearing:"+how.merchantAccount)
				p := items[payment.Payment](s, payments+"?reference=top-up-1")[0]
				require.Equal(t, []any{number, true, money.Fen(3000), paidAt}, []any{p.Number, p.Imported, p.Refunded, p.SucceededAt.Format(time.RFC3339)})
				require.Equal(t, []int{200}, s.pay(number, sandbox.Paying{}), "the channel repeats its callback")
				require.Empty(t, s.queued(number))
				s.has(account, 9000, 0)
				s.has(clearing, 0, 0)

				s.refused("exceeds_original", payments+"/"+number+"/refunds", givingBack(7001))
				refund := s.refundPayment(number, 7000)
				s.sweepAfter(5 * time.Minute)
				require.Equal(t, payment.Succeeded, s.refundOf(refund.Number).Status)
				s.has(account, 2000, 0)
				s.has(clearing, 7000, 0)
				theirs, err := s.Sandbox.Payment(t.Context(), number)
				require.NoError(t, err)
				require.Equal(t, []money.Fen{10000, 10000}, []money.Fen{theirs.Refunded, s.payment(number).Refunded})

				again := paying(account, "", 10000)
				again.Reference = "top-up-1"
				s.fails(http.StatusConflict, "reference_conflict", payments, again)
			})
		})
	}
}

func TestImportedPaymentIsRefundedOnlyFromWhatItsWalletHas(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		s.imports(importer.Balances, balanceTitles, "a,balance,20")
		s.imports(importer.Payments, paymentTitles, "OLD0001,42001,wechat,a,100,0,2025-01-01 12:00:00,")
		s.refused("insufficient_funds", payments+"/OLD0001/refunds", givingBack(2001))
		// The channel has no such payment, so the refund fails and its hold ends.
		require.Equal(t, payment.Failed, s.refundPayment("OLD0001", 2000).Status)
		s.has(s.accountOf("a", ledger.Balance).Number, 2000, 0)
	})
}

func TestImportRefusesPaymentsThatCollideOrCannotBe(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *service) {
		const when = ",2025-01-01 12:00:00,"
		s.imports(importer.Balances, balanceTitles, "a,balance,20")
		s.imports(importer.Payments, paymentTitles, "OLD0001,1,wechat,a,1,0"+when+"first")
		ours := s.paid(s.accountOf("a", ledger.Balance).Number, channel.WeChat, 100)
		s.badRows(importer.Payments, []string{paymentTitles,
			"OLD0001,2,alipay,a,1,0" + when + "second", ours.Number + ",3,wechat,a,1,0" + when, "OLD0002,4,wechat,a,1,0" + when + ours.Reference,
			"OLD0002,5,wechat,a,1,0" + when, "OLD0003,5,wechat,a,1,0" + when, "OLD0004,6,paypal,a,1,0" + when, "OLD0005,7,wechat,a,1,2" + when,
			"OLD0006,8,wechat,a,1,0,2098-01-01,", "OLD0007,9,wechat,a,1,0,NULL,", "OLD 008,10,wechat,a,1,0" + when, "OLD0009,11,wechat-partner,a,1,0" + when,
			"OLD0010,12,微信,a,1,0" + when,
		},
			`2: out_trade_no "OLD0001" is already the number of another record`, `3: out_trade_no "`+ours.Number+`" is already`, "4: reference is already used",
			`5: out_trade_no "OLD0002" repeats line 4`, `6: channel_number "5" repeats line 5`, `7: merchant_account "paypal" does not name one`, `8: refunded "2" is more than was paid`,
			`9: paid_at "2098-01-01" is in the future`, `10: paid_at "NULL" is no time of payment`, `11: out_trade_no "OLD 008" is not a number that wechat takes`,
			"12: this row needs the column sub_merchant", `13: merchant_account "微信" does not name one`)
		s.badRows(importer.Payments, []string{paymentTitles, "OLD0001,1,wechat,a,1,0.50" + when + "first"}, "2: refunded differs")
	})
}

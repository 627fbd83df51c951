package payments_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// approvedWithdrawal returns a withdrawal to a bank card that waits for a payment list.
func approvedWithdrawal(s *harness.Service, account string) string {
	s.T.Helper()
	number := s.Withdraw(account, channel.Manual, 100).Number
	s.DecideWithdrawal(number, "approve", "")
	return number
}

func TestPaymentListsFileLeavesOutAccountsThatWereStoppedSince(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		suspended := s.FundedAccount("suspended", 100)
		numbers := []string{
			approvedWithdrawal(s, suspended),
			approvedWithdrawal(s, s.FundedAccount("blocked", 100)),
			approvedWithdrawal(s, s.FundedAccount("good", 100)),
		}
		list := harness.Create[payment.PaymentList](s, "/v1/payment-lists", payment.PaymentListRequest{Reference: "a"})
		s.SetAccountStatus(suspended, "suspend")
		s.AddListEntry(risk.Block, risk.ByOwner, "blocked")

		rows := paymentListFile(s, list.Number)
		require.Len(t, rows, 1)
		require.Equal(t, numbers[2], rows[0][0])
		type withheld struct{ Withdrawal, Code string }
		shown := harness.Get[struct{ Withheld []withheld }](s, "/v1/payment-lists/"+list.Number)
		require.Equal(t, []withheld{{numbers[0], "account_suspended"}, {numbers[1], "blocked"}}, shown.Withheld)

		// It may have been paid from a file that was downloaded earlier.
		require.Equal(t, payment.Succeeded, s.DecideWithdrawal(numbers[0], "result", `{"status":"succeeded","evidence":"回单"}`))
		s.Clock.Advance(time.Hour)
		require.Len(t, paymentListFile(s, list.Number), 2, "the block has expired")
	})
}

func TestPaymentListsFileIsRefusedDuringARecovery(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		approvedWithdrawal(s, s.FundedAccount("seller", 100))
		list := harness.Create[payment.PaymentList](s, "/v1/payment-lists", payment.PaymentListRequest{Reference: "a"})
		_, err := recovery.Begin(t.Context(), s.DB, s.Directory, "test", "the disk was rolled back")
		require.NoError(t, err)
		answer := s.Call(http.MethodGet, "/v1/payment-lists/"+list.Number+"/file", nil)
		require.Equal(t, "payouts_paused", harness.Decode[api.Problem](answer, http.StatusUnprocessableEntity).Code)
	})
}

func TestStoppedWithdrawalsDoNotKeepLaterOnesOffAPaymentList(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		const fullList = 500
		suspended := s.FundedAccount("suspended", 100*fullList)
		finance := s.As("shop", auth.Finance)
		for range fullList {
			finance.PostOK("/v1/withdrawals/"+s.Withdraw(suspended, channel.Manual, 100).Number+"/approve", nil)
		}
		approvedWithdrawal(s, s.FundedAccount("good", 100))
		s.SetAccountStatus(suspended, "suspend")
		require.Equal(t, 1, harness.Create[payment.PaymentList](s, "/v1/payment-lists", payment.PaymentListRequest{Reference: "a"}).ItemCount)
	})
}

func TestNobodyApprovesTheirOwnWithdrawal(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		keyOf := func(maker string) *harness.Service {
			key, err := auth.Create(t.Context(), s.DB, maker, "shop", []auth.Scope{auth.All})
			require.NoError(t, err)
			return s.WithKey(key)
		}
		seller := s.FundedAccount("seller", 1000)
		approval := func(asker *harness.Service) string {
			return "/v1/withdrawals/" + asker.Withdraw(seller, channel.Manual, 100).Number + "/approve"
		}

		shops := approval(s)
		s.Refused("own_withdrawal", shops, nil)
		s.As("shop", auth.Finance).PostOK(shops, nil)
		keyOf("user:li").PostOK(approval(s), nil)

		w := keyOf("user:li").Withdraw(seller, channel.Manual, 100)
		keyOf("user:li").Refused("own_withdrawal", "/v1/withdrawals/"+w.Number+"/approve", nil)
		_, err := s.Payments.Approve(t.Context(), idempotency.Caller{Application: "shop", Actor: "user:li"}, w.Number, "")
		require.Equal(t, "own_withdrawal", fault.Code(err))
		keyOf("user:wang").PostOK("/v1/withdrawals/"+w.Number+"/approve", nil)
	})
}

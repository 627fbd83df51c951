package app_test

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
)

// approved returns a withdrawal to a bank card that waits for a payment list.
func (s *service) approved(account string) string {
	s.t.Helper()
	number := s.withdraw(account, channel.Manual, 100).Number
	s.decide(number, "approve", "")
	return number
}

func TestPaymentListsFileLeavesOutAccountsThatWereStoppedSince(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		suspended := s.funded("suspended", 100)
		numbers := []string{s.approved(suspended), s.approved(s.funded("blocked", 100)), s.approved(s.funded("good", 100))}
		list := create[payment.PaymentList](s, "/v1/payment-lists", payment.PaymentListRequest{Reference: "a"})
		s.setStatus(suspended, "suspend")
		s.putOn(risk.Block, risk.ByOwner, "blocked")

		rows := s.paymentList(list.Number)
		require.Len(t, rows, 1)
		require.Equal(t, numbers[2], rows[0][0])
		type withheld struct{ Withdrawal, Code string }
		shown := get[struct{ Withheld []withheld }](s, "/v1/payment-lists/"+list.Number)
		require.Equal(t, []withheld{{numbers[0], "account_suspended"}, {numbers[1], "blocked"}}, shown.Withheld)

		// It may have been paid from a file that was downloaded earlier.
		require.Equal(t, payment.Succeeded, s.decide(numbers[0], "result", `{"status":"succeeded","evidence":"回单"}`))
		s.clock.Advance(time.Hour)
		require.Len(t, s.paymentList(list.Number), 2, "the block has expired")
	})
}

func TestPaymentListsFileIsRefusedDuringARecovery(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.approved(s.funded("seller", 100))
		list := create[payment.PaymentList](s, "/v1/payment-lists", payment.PaymentListRequest{Reference: "a"})
		_, err := recovery.Begin(t.Context(), s.DB, s.Directory, "test", "the disk was rolled back")
		require.NoError(t, err)
		answer := s.call(http.MethodGet, "/v1/payment-lists/"+list.Number+"/file", nil)
		require.Equal(t, "payouts_paused", decode[api.Problem](answer, http.StatusUnprocessableEntity).Code)
	})
}

func TestStoppedWithdrawalsDoNotKeepLaterOnesOffAPaymentList(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		const fullList = 500
		suspended, finance := s.funded("suspended", 100*fullList), s.as("shop", auth.Finance)
		for range fullList {
			finance.do(withdrawals+"/"+s.withdraw(suspended, channel.Manual, 100).Number+"/approve", nil)
		}
		s.approved(s.funded("good", 100))
		s.setStatus(suspended, "suspend")
		require.Equal(t, 1, create[payment.PaymentList](s, "/v1/payment-lists", payment.PaymentListRequest{Reference: "a"}).ItemCount)
	})
}

func TestNobodyApprovesTheirOwnWithdrawal(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		keyOf := func(maker string) *service {
			key, err := auth.Create(t.Context(), s.DB, maker, "shop", []auth.Scope{auth.All})
			require.NoError(t, err)
			return &service{s.instance, t, key}
		}
		seller := s.funded("seller", 1000)
		approval := func(asker *service) string {
			return withdrawals + "/" + asker.withdraw(seller, channel.Manual, 100).Number + "/approve"
		}

		shops := approval(s)
		s.refused("own_withdrawal", shops, nil)
		s.as("shop", auth.Finance).do(shops, nil)
		keyOf("user:li").do(approval(s), nil)

		w := keyOf("user:li").withdraw(seller, channel.Manual, 100)
		keyOf("user:li").refused("own_withdrawal", withdrawals+"/"+w.Number+"/approve", nil)
		_, err := s.Payments.Approve(t.Context(), idempotency.Caller{Application: "shop", Actor: "user:li"}, w.Number, "")
		require.Equal(t, "own_withdrawal", fault.Code(err))
		keyOf("user:wang").do(withdrawals+"/"+w.Number+"/approve", nil)
	})
}

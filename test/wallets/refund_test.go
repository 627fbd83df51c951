package wallets_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestRefundsAndReversalsShareOneCap(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1000)
		seller := s.FundedAccount("seller", 5000)
		paid := s.Transact(ledger.Consume, buyer, seller, 1000)

		refund := s.RefundTransaction(paid.Number, 300)
		require.Equal(t, []string{seller, buyer, paid.Number}, []string{refund.From, refund.To, refund.Original})
		require.EqualValues(t, 700, *s.Refused("exceeds_original", harness.RefundsPath(paid.Number), harness.RefundRequest(701)).Available)
		s.Refused("not_refundable", harness.RefundsPath(refund.Number), harness.RefundRequest(1))

		require.EqualValues(t, 700, harness.Create[ledger.Transaction](s, harness.ReversalsPath(paid.Number), harness.ReversalRequest()).Amount)
		s.Refused("exceeds_original", harness.RefundsPath(paid.Number), harness.RefundRequest(1))
		s.Refused("exceeds_original", harness.ReversalsPath(paid.Number), harness.ReversalRequest())
		s.RequireBalance(buyer, 1000, 0)
		require.EqualValues(t, 1000, harness.Get[ledger.Transaction](s, "/v1/transactions/"+paid.Number).Refunded)
		require.Len(t, harness.Items[ledger.Transaction](s, "/v1/transactions?original="+paid.Number), 2)
	})
}

func TestFullRefundSentThreeTimesMovesMoneyOnce(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1000)
		seller := s.FundedAccount("seller", 5000)
		paid := s.Transact(ledger.Consume, buyer, seller, 1000)
		request := harness.RefundRequest(1000)
		require.Equal(t,
			map[int]int{201: 1, 200: 2},
			harness.Race(3, func(int) harness.Response { return s.Post(harness.RefundsPath(paid.Number), request) }),
		)
		s.Refused("exceeds_original", harness.RefundsPath(paid.Number), harness.RefundRequest(1000))
		s.RequireBalance(buyer, 1000, 0)
	})
}

func TestRacingRefundsStayUnderTheCap(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 100)
		seller := s.FundedAccount("seller", 5000)
		paid := s.Transact(ledger.Consume, buyer, seller, 100)
		require.Equal(t,
			map[int]int{201: 1, 422: 11},
			harness.Race(12, func(int) harness.Response { return s.Post(harness.RefundsPath(paid.Number), harness.RefundRequest(60)) }),
		)
		s.RequireBalance(buyer, 60, 0)
	})
}

func TestRefundNeverOverdrawsThePayee(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 100)
		seller := s.FundedAccount("seller", 0)
		paid := s.Transact(ledger.Consume, buyer, seller, 100)
		s.Hold(seller, 50)
		require.Equal(t, seller, s.Refused("insufficient_funds", harness.RefundsPath(paid.Number), harness.RefundRequest(51)).Record)
		s.Refused("insufficient_funds", harness.ReversalsPath(paid.Number), harness.ReversalRequest())
	})
}

func TestSpentBonusIsRefundedAsBonus(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		bonus := s.OpenAccount("buyer", ledger.Bonus)
		seller := s.FundedAccount("seller", 0)
		s.Transact(ledger.Gift, "", bonus, 100)
		s.RefundTransaction(s.Transact(ledger.Consume, bonus, seller, 100).Number, 40)
		s.RequireBalance(bonus, 40, 0)
	})
}

func TestGiftIsReclaimedProRataWithItsRecharge(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		bonus := s.OpenAccount("buyer", ledger.Bonus)
		points := s.OpenAccount("buyer", ledger.Points)
		recharge := s.Transact(ledger.Recharge, "", buyer, 10000)
		gift := harness.Create[ledger.Transaction](s, "/v1/transactions", harness.GiftRequest(bonus, 2000, recharge.Number))
		harness.Create[ledger.Transaction](s, "/v1/transactions", harness.GiftRequest(points, 7, recharge.Number))
		require.Equal(t, recharge.Number, gift.Original)

		for _, step := range []struct{ refund, bonus, points money.Fen }{{3333, 1334, 5}, {3333, 667, 3}, {1, 667, 3}, {3333, 0, 0}} {
			s.RefundTransaction(recharge.Number, step.refund)
			s.RequireBalance(bonus, step.bonus, 0)
			s.RequireBalance(points, step.points, 0)
		}
		s.RequireBalance(s.Ledger.Platform.Marketing, 0, 0)
		require.Len(t, harness.Items[ledger.Transaction](s, "/v1/transactions?kind=reclaim&original="+gift.Number), 3)

		s.Refused("recharge_refunded", "/v1/transactions", harness.GiftRequest(bonus, 1, recharge.Number))
		s.Refused("unknown_recharge", "/v1/transactions", harness.GiftRequest(bonus, 1, gift.Number))
	})
}

func TestSpentGiftStopsTheRefundUnlessForgiven(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		bonus := s.OpenAccount("buyer", ledger.Bonus)
		seller := s.FundedAccount("seller", 0)
		recharge := s.Transact(ledger.Recharge, "", buyer, 10000)
		harness.Create[ledger.Transaction](s, "/v1/transactions", harness.GiftRequest(bonus, 2000, recharge.Number))
		s.Transact(ledger.Consume, bonus, seller, 1500)

		request := harness.RefundRequest(10000)
		require.EqualValues(t, 500, *s.Refused("gift_spent", harness.RefundsPath(recharge.Number), request).Available)
		request.ForgiveSpentGifts = true
		harness.Create[ledger.Transaction](s, harness.RefundsPath(recharge.Number), request)
		s.RequireBalance(bonus, 0, 0)
		s.RequireBalance(s.Ledger.Platform.Marketing, -1500, 0)
	})
}

func TestGiftAlreadyTakenBackIsNotReclaimedAgain(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 5000)
		recharge := s.Transact(ledger.Recharge, "", buyer, 1000)
		s.RefundTransaction(harness.Create[ledger.Transaction](s, "/v1/transactions", harness.GiftRequest(buyer, 200, recharge.Number)).Number, 150)
		harness.Create[ledger.Transaction](s, harness.ReversalsPath(recharge.Number), harness.ReversalRequest())
		s.RequireBalance(buyer, 5000, 0)
	})
}

func TestGiftRacingTheRefundOfItsRechargeIsNeverKept(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		bonus := s.OpenAccount("buyer", ledger.Bonus)
		for range 10 {
			recharge := s.Transact(ledger.Recharge, "", buyer, 100)
			harness.Race(2, func(i int) harness.Response {
				if i == 0 {
					return s.Post(harness.RefundsPath(recharge.Number), harness.RefundRequest(100))
				}
				return s.Post("/v1/transactions", harness.GiftRequest(bonus, 20, recharge.Number))
			})
		}
		s.RequireBalance(buyer, 0, 0)
		s.RequireBalance(bonus, 0, 0)
	})
}

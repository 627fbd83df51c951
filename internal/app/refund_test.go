package app_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

func TestRefundsAndReversalsShareOneCap(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 1000), s.funded("seller", 5000)
		paid := s.move(ledger.Consume, buyer, seller, 1000)

		refund := s.refund(paid.Number, 300)
		require.Equal(t, []string{seller, buyer, paid.Number}, []string{refund.From, refund.To, refund.Original})
		require.EqualValues(t, 700, *s.refused("exceeds_original", refundsOf(paid.Number), refunding(701)).Available)
		s.refused("not_refundable", refundsOf(refund.Number), refunding(1))

		require.EqualValues(t, 700, create[ledger.Transaction](s, reversalsOf(paid.Number), reversing()).Amount)
		s.refused("exceeds_original", refundsOf(paid.Number), refunding(1))
		s.refused("exceeds_original", reversalsOf(paid.Number), reversing())
		s.has(buyer, 1000, 0)
		require.EqualValues(t, 1000, get[ledger.Transaction](s, transactions+"/"+paid.Number).Refunded)
		require.Len(t, items[ledger.Transaction](s, transactions+"?original="+paid.Number), 2)
	})
}

func TestFullRefundSentThreeTimesMovesMoneyOnce(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 1000), s.funded("seller", 5000)
		paid, request := s.move(ledger.Consume, buyer, seller, 1000), refunding(1000)
		require.Equal(t, map[int]int{201: 1, 200: 2}, race(3, func(int) response { return s.post(refundsOf(paid.Number), request) }))
		s.refused("exceeds_original", refundsOf(paid.Number), refunding(1000))
		s.has(buyer, 1000, 0)
	})
}

func TestRacingRefundsStayUnderTheCap(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 100), s.funded("seller", 5000)
		paid := s.move(ledger.Consume, buyer, seller, 100)
		require.Equal(t, map[int]int{201: 1, 422: 11}, race(12, func(int) response { return s.post(refundsOf(paid.Number), refunding(60)) }))
		s.has(buyer, 60, 0)
	})
}

func TestRefundNeverOverdrawsThePayee(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 100), s.funded("seller", 0)
		paid := s.move(ledger.Consume, buyer, seller, 100)
		s.hold(seller, 50)
		require.Equal(t, seller, s.refused("insufficient_funds", refundsOf(paid.Number), refunding(51)).Record)
		s.refused("insufficient_funds", reversalsOf(paid.Number), reversing())
	})
}

func TestSpentBonusIsRefundedAsBonus(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		bonus, seller := s.open("buyer", ledger.Bonus), s.funded("seller", 0)
		s.move(ledger.Gift, "", bonus, 100)
		s.refund(s.move(ledger.Consume, bonus, seller, 100).Number, 40)
		s.has(bonus, 40, 0)
	})
}

func TestGiftIsReclaimedProRataWithItsRecharge(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, bonus, points := s.funded("buyer", 0), s.open("buyer", ledger.Bonus), s.open("buyer", ledger.Points)
		recharge := s.move(ledger.Recharge, "", buyer, 10000)
		gift := create[ledger.Transaction](s, transactions, giving(bonus, 2000, recharge.Number))
		create[ledger.Transaction](s, transactions, giving(points, 7, recharge.Number))
		require.Equal(t, recharge.Number, gift.Original)

		for _, step := range []struct{ refund, bonus, points money.Fen }{{3333, 1334, 5}, {3333, 667, 3}, {1, 667, 3}, {3333, 0, 0}} {
			s.refund(recharge.Number, step.refund)
			s.has(bonus, step.bonus, 0)
			s.has(points, step.points, 0)
		}
		s.has(s.Ledger.Platform.Marketing, 0, 0)
		require.Len(t, items[ledger.Transaction](s, transactions+"?kind=reclaim&original="+gift.Number), 3)

		s.refused("recharge_refunded", transactions, giving(bonus, 1, recharge.Number))
		s.refused("unknown_recharge", transactions, giving(bonus, 1, gift.Number))
	})
}

func TestSpentGiftStopsTheRefundUnlessForgiven(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, bonus, seller := s.funded("buyer", 0), s.open("buyer", ledger.Bonus), s.funded("seller", 0)
		recharge := s.move(ledger.Recharge, "", buyer, 10000)
		create[ledger.Transaction](s, transactions, giving(bonus, 2000, recharge.Number))
		s.move(ledger.Consume, bonus, seller, 1500)

		request := refunding(10000)
		require.EqualValues(t, 500, *s.refused("gift_spent", refundsOf(recharge.Number), request).Available)
		request.ForgiveSpentGifts = true
		create[ledger.Transaction](s, refundsOf(recharge.Number), request)
		s.has(bonus, 0, 0)
		s.has(s.Ledger.Platform.Marketing, -1500, 0)
	})
}

func TestGiftAlreadyTakenBackIsNotReclaimedAgain(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		buyer := s.funded("buyer", 5000)
		recharge := s.move(ledger.Recharge, "", buyer, 1000)
		s.refund(create[ledger.Transaction](s, transactions, giving(buyer, 200, recharge.Number)).Number, 150)
		create[ledger.Transaction](s, reversalsOf(recharge.Number), reversing())
		s.has(buyer, 5000, 0)
	})
}

func TestGiftRacingTheRefundOfItsRechargeIsNeverKept(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		buyer, bonus := s.funded("buyer", 0), s.open("buyer", ledger.Bonus)
		for range 10 {
			recharge := s.move(ledger.Recharge, "", buyer, 100)
			race(2, func(i int) response {
				if i == 0 {
					return s.post(refundsOf(recharge.Number), refunding(100))
				}
				return s.post(transactions, giving(bonus, 20, recharge.Number))
			})
		}
		s.has(buyer, 0, 0)
		s.has(bonus, 0, 0)
	})
}

package app_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

func TestFiveOfSixRacingHoldsFit(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 5000)
		require.Equal(t, map[int]int{201: 5, 422: 1}, race(6, func(int) response { return s.post("/v1/holds", holding(buyer, 1000)) }))
		s.has(buyer, 0, 5000)
		s.refused("insufficient_funds", transactions, moving(ledger.Consume, buyer, s.funded("seller", 0), 1))
	})
}

func TestOneOfTwentyRacingCapturesAndReleasesWins(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 1000), s.funded("seller", 0)
		hold := s.hold(buyer, 300)
		require.Equal(t, map[int]int{201: 1, 422: 19}, race(20, func(i int) response {
			if i%2 == 0 {
				return s.post(hold+"/capture", capturing(seller, 0))
			}
			return s.post(hold+"/release", releasing(0))
		}))
		captured := get[wallet.Hold](s, hold).Captured
		s.has(buyer, 1000-captured, 0)
		s.has(seller, captured, 0)
	})
}

func TestRefundedCaptureComesBackAvailable(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 1000), s.funded("seller", 0)
		capture := create[wallet.HoldStep](s, s.hold(buyer, 300)+"/capture", capturing(seller, 0))
		require.Equal(t, wallet.Captured, capture.Status)
		require.Equal(t, capture.Hold, get[ledger.Transaction](s, transactions+"/"+capture.Number).Source)

		s.refund(capture.Number, 300)
		s.has(buyer, 1000, 0)
	})
}

func TestHoldEndsInParts(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 1000), s.funded("seller", 0)
		hold := s.hold(buyer, 300)
		require.Equal(t, wallet.Open, create[wallet.HoldStep](s, hold+"/capture", capturing(seller, 100)).Status)
		create[wallet.HoldStep](s, hold+"/release", releasing(50))
		s.has(buyer, 750, 150)

		s.refused("exceeds_hold", hold+"/capture", capturing(seller, 151))
		s.refused("same_owner", hold+"/capture", capturing(s.funded("buyer", 0), 1))
		s.refused("invalid_request", hold+"/capture", raw(`{"reference":"zero","amount":0,"to":"`+seller+`"}`))
		require.EqualValues(t, 150, create[wallet.HoldStep](s, hold+"/release", releasing(0)).Amount)
		s.refused("hold_not_open", hold+"/release", releasing(0))

		h := get[wallet.Hold](s, hold)
		require.Equal(t, []money.Fen{100, 200, 0}, []money.Fen{h.Captured, h.Released, h.Remaining})
		require.Equal(t, []wallet.Hold{h}, items[wallet.Hold](s, "/v1/holds?status=released&account="+buyer+"&reference="+h.Reference))
		require.Len(t, items[wallet.HoldStep](s, hold+"/steps"), 3)
	})
}

func TestHoldExpires(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 1000), s.funded("seller", 0)
		request := holding(buyer, 300)
		request.ExpiresAt = epoch
		require.Equal(t, "expires_at", s.refused("invalid_request", "/v1/holds", request).Field)

		request.ExpiresAt = epoch.Add(time.Hour)
		hold := "/v1/holds/" + create[wallet.Hold](s, "/v1/holds", request).Number
		s.hold(buyer, 50)
		create[wallet.HoldStep](s, hold+"/capture", capturing(seller, 100))
		require.Zero(t, s.run("expire-holds"))

		s.clock.Advance(time.Hour)
		s.refused("hold_not_open", hold+"/capture", capturing(seller, 1))
		require.Equal(t, 1, s.run("expire-holds"))
		require.Zero(t, s.run("expire-holds"))
		require.Equal(t, wallet.Expired, get[wallet.Hold](s, hold).Status)
		s.has(buyer, 850, 50)
	})
}

func TestTimetableExpiresHoldsByItself(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := start(t, app.Options{Database: location, Clock: clock.NewManual(epoch)})
		request := holding(s.funded("buyer", 1000), 300)
		request.ExpiresAt = epoch.Add(time.Hour)
		hold := create[wallet.Hold](s, "/v1/holds", request)

		s.clock.Advance(time.Hour)
		s.eventually(func() bool { return get[wallet.Hold](s, "/v1/holds/"+hold.Number).Status == wallet.Expired })
		s.has(hold.Account, 1000, 0)
	})
}

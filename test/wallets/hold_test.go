package wallets_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestFiveOfSixRacingHoldsFit(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 5000)
		require.Equal(t,
			map[int]int{201: 5, 422: 1},
			harness.Race(6, func(int) harness.Response { return s.Post("/v1/holds", harness.HoldRequest(buyer, 1000)) }),
		)
		s.RequireBalance(buyer, 0, 5000)
		s.Refused("insufficient_funds", "/v1/transactions", harness.TransactionRequest(ledger.Consume, buyer, s.FundedAccount("seller", 0), 1))
	})
}

func TestOneOfTwentyRacingCapturesAndReleasesWins(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1000)
		seller := s.FundedAccount("seller", 0)
		hold := s.Hold(buyer, 300)
		require.Equal(t, map[int]int{201: 1, 422: 19}, harness.Race(20, func(i int) harness.Response {
			if i%2 == 0 {
				return s.Post(hold+"/capture", harness.CaptureRequest(seller, 0))
			}
			return s.Post(hold+"/release", harness.ReleaseRequest(0))
		}))
		captured := harness.Get[wallet.Hold](s, hold).Captured
		s.RequireBalance(buyer, 1000-captured, 0)
		s.RequireBalance(seller, captured, 0)
	})
}

func TestRefundedCaptureComesBackAvailable(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1000)
		seller := s.FundedAccount("seller", 0)
		capture := harness.Create[wallet.HoldStep](s, s.Hold(buyer, 300)+"/capture", harness.CaptureRequest(seller, 0))
		require.Equal(t, wallet.Captured, capture.Status)
		require.Equal(t, capture.Hold, harness.Get[ledger.Transaction](s, "/v1/transactions/"+capture.Number).Source)

		s.RefundTransaction(capture.Number, 300)
		s.RequireBalance(buyer, 1000, 0)
	})
}

func TestHoldEndsInParts(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1000)
		seller := s.FundedAccount("seller", 0)
		hold := s.Hold(buyer, 300)
		require.Equal(t, wallet.Open, harness.Create[wallet.HoldStep](s, hold+"/capture", harness.CaptureRequest(seller, 100)).Status)
		harness.Create[wallet.HoldStep](s, hold+"/release", harness.ReleaseRequest(50))
		s.RequireBalance(buyer, 750, 150)

		s.Refused("exceeds_hold", hold+"/capture", harness.CaptureRequest(seller, 151))
		s.Refused("same_owner", hold+"/capture", harness.CaptureRequest(s.FundedAccount("buyer", 0), 1))
		s.Refused("invalid_request", hold+"/capture", harness.Raw(`{"reference":"zero","amount":0,"to":"`+seller+`"}`))
		require.EqualValues(t, 150, harness.Create[wallet.HoldStep](s, hold+"/release", harness.ReleaseRequest(0)).Amount)
		s.Refused("hold_not_open", hold+"/release", harness.ReleaseRequest(0))

		h := harness.Get[wallet.Hold](s, hold)
		require.Equal(t, []money.Fen{100, 200, 0}, []money.Fen{h.Captured, h.Released, h.Remaining})
		require.Equal(t, []wallet.Hold{h}, harness.Items[wallet.Hold](s, "/v1/holds?status=released&account="+buyer+"&reference="+h.Reference))
		require.Len(t, harness.Items[wallet.HoldStep](s, hold+"/steps"), 3)
	})
}

func TestHoldExpires(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1000)
		seller := s.FundedAccount("seller", 0)
		request := harness.HoldRequest(buyer, 300)
		request.ExpiresAt = harness.Epoch
		require.Equal(t, "expires_at", s.Refused("invalid_request", "/v1/holds", request).Field)

		request.ExpiresAt = harness.Epoch.Add(time.Hour)
		hold := "/v1/holds/" + harness.Create[wallet.Hold](s, "/v1/holds", request).Number
		s.Hold(buyer, 50)
		harness.Create[wallet.HoldStep](s, hold+"/capture", harness.CaptureRequest(seller, 100))
		require.Zero(t, s.RunJob("expire-holds"))

		s.Clock.Advance(time.Hour)
		s.Refused("hold_not_open", hold+"/capture", harness.CaptureRequest(seller, 1))
		require.Equal(t, 1, s.RunJob("expire-holds"))
		require.Zero(t, s.RunJob("expire-holds"))
		require.Equal(t, wallet.Expired, harness.Get[wallet.Hold](s, hold).Status)
		s.RequireBalance(buyer, 850, 50)
	})
}

func TestTimetableExpiresHoldsByItself(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		s := harness.Start(t, app.Options{Database: location, Clock: clock.NewManual(harness.Epoch)})
		request := harness.HoldRequest(s.FundedAccount("buyer", 1000), 300)
		request.ExpiresAt = harness.Epoch.Add(time.Hour)
		hold := harness.Create[wallet.Hold](s, "/v1/holds", request)

		s.Clock.Advance(time.Hour)
		s.Eventually(func() bool { return harness.Get[wallet.Hold](s, "/v1/holds/"+hold.Number).Status == wallet.Expired })
		s.RequireBalance(hold.Account, 1000, 0)
	})
}

package wallets_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestMoneyMovesBetweenWalletsAndThePlatform(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 10000)
		bonus := s.OpenAccount("buyer", ledger.Bonus)
		points := s.OpenAccount("buyer", ledger.Points)
		seller := s.FundedAccount("seller", 0)
		sellerPoints := s.OpenAccount("seller", ledger.Points)
		s.Transact(ledger.Gift, "", bonus, 2000)
		s.Transact(ledger.Gift, "", points, 50)
		s.Transact(ledger.Consume, bonus, seller, 1500)
		s.Transact(ledger.Consume, points, sellerPoints, 20)
		request := harness.TransactionRequest(ledger.Transfer, buyer, seller, 3200)
		request.Remark = `<b>'; --`
		request.Metadata = ledger.Metadata{"scene": "红包"}
		transfer := harness.Create[ledger.Transaction](s, "/v1/transactions", request)

		require.Equal(t, transfer, harness.Get[ledger.Transaction](s, "/v1/transactions/"+transfer.Number))
		require.Equal(t, []ledger.Transaction{transfer}, harness.Items[ledger.Transaction](s, "/v1/transactions?reference="+request.Reference))
		require.Equal(t, request.Metadata, transfer.Metadata)
		s.RequireBalance(buyer, 6800, 0)
		s.RequireBalance(bonus, 500, 0)
		s.RequireBalance(points, 30, 0)
		s.RequireBalance(seller, 4700, 0)
		s.RequireBalance(s.Ledger.Platform.Clearing, -10000, 0)
		s.RequireBalance(s.Ledger.Platform.Marketing, -2000, 0)
		s.RequireBalance(s.Ledger.Platform.PointsMarketing, -50, 0)
		require.Len(t, harness.Items[ledger.Account](s, "/v1/platform-accounts"), 8)
	})
}

func TestRefusalsNameTheirFieldAndChangeNothing(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 100)
		bonus := s.OpenAccount("buyer", ledger.Bonus)
		points := s.OpenAccount("buyer", ledger.Points)
		seller := s.FundedAccount("seller", 0)
		sellerBonus := s.OpenAccount("seller", ledger.Bonus)
		s.Transact(ledger.Gift, "", bonus, 100)
		s.Transact(ledger.Gift, "", points, 100)

		for _, c := range []struct {
			code, field string
			request     wallet.TransactionRequest
		}{
			{"insufficient_funds", "amount", harness.TransactionRequest(ledger.Consume, buyer, seller, 101)},
			{"same_owner", "to", harness.TransactionRequest(ledger.Transfer, buyer, buyer, 1)},
			{"same_owner", "to", harness.TransactionRequest(ledger.Consume, bonus, buyer, 1)},
			{"bonus_restricted", "from", harness.TransactionRequest(ledger.Transfer, bonus, seller, 1)},
			{"bonus_restricted", "to", harness.TransactionRequest(ledger.Transfer, buyer, sellerBonus, 1)},
			{"unit_mismatch", "to", harness.TransactionRequest(ledger.Consume, points, seller, 1)},
			{"unit_mismatch", "to", harness.TransactionRequest(ledger.Recharge, "", points, 1)},
			{"unknown_account", "to", harness.TransactionRequest(ledger.Consume, buyer, "AC0", 1)},
			{"unknown_account", "from", harness.TransactionRequest(ledger.Transfer, s.Ledger.Platform.Clearing, seller, 1)},
			{"balance_overflow", "amount", harness.TransactionRequest(ledger.Recharge, "", buyer, money.Max)},
			{"invalid_request", "from", harness.TransactionRequest(ledger.Recharge, buyer, seller, 1)},
			{"invalid_request", "from", harness.TransactionRequest(ledger.Consume, "", seller, 1)},
		} {
			require.Equal(t, c.field, s.Refused(c.code, "/v1/transactions", c.request).Field, c.code)
		}

		problem := s.Refused("insufficient_funds", "/v1/transactions", harness.TransactionRequest(ledger.Consume, buyer, seller, 250))
		require.Equal(t, []money.Fen{250, 100}, []money.Fen{*problem.Requested, *problem.Available})
		require.Equal(t, buyer, problem.Record)
	})
}

func TestRacingSpendersNeverOverdraw(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		instances := []*harness.Service{s, s.StartSibling()}
		buyer := s.FundedAccount("buyer", 1000)
		seller := s.FundedAccount("seller", 0)
		require.Equal(t, map[int]int{201: 10, 422: 30}, harness.Race(40, func(i int) harness.Response {
			return instances[i%2].Post("/v1/transactions", harness.TransactionRequest(ledger.Consume, buyer, seller, 100))
		}))
		s.RequireBalance(seller, 1000, 0)
	})
}

func TestTransfersInOppositeDirectionsAllGoThrough(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		instances := []*harness.Service{s, s.StartSibling()}
		accounts := []string{s.FundedAccount("a", 1000), s.FundedAccount("b", 1000), s.FundedAccount("c", 1000)}
		require.Equal(t, map[int]int{200: 30}, harness.Race(30, func(i int) harness.Response {
			from := accounts[i%3]
			to := accounts[(i+1+i%2)%3]
			return instances[i%2].Post("/v1/transactions/batch", api.BatchRequest{Atomic: i%5 == 0, Transactions: []wallet.TransactionRequest{
				harness.TransactionRequest(ledger.Transfer, from, to, 7), harness.TransactionRequest(ledger.Transfer, to, from, 7),
			}})
		}))
		require.Len(t, harness.Items[ledger.Transaction](s, "/v1/transactions?kind=transfer"), 60)
		s.RequireBalance(accounts[0], 1000, 0)
	})
}

func postBatch(s *harness.Service, requests ...wallet.TransactionRequest) (statuses []int) {
	s.T.Helper()
	for _, result := range harness.Decode[api.BatchAnswer](s.Post("/v1/transactions/batch", api.BatchRequest{Transactions: requests}), http.StatusOK).Results {
		require.Equal(s.T, result.Status >= 400, result.Error != nil)
		require.Equal(s.T, result.Status < 400, result.Transaction != nil)
		statuses = append(statuses, result.Status)
	}
	return statuses
}

func TestBatchDecidesEachInOrder(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		seller := s.FundedAccount("seller", 0)
		recharge := harness.TransactionRequest(ledger.Recharge, "", buyer, 100)
		spend := harness.TransactionRequest(ledger.Consume, buyer, seller, 500)
		smaller := spend
		never := harness.TransactionRequest(ledger.Consume, buyer, seller, 50)
		smaller.Amount = 60

		require.Equal(t, []int{201, 422, 201, 200, 409, 422, 200}, postBatch(s, recharge, spend, smaller, smaller, spend, never, recharge))
		s.RequireBalance(buyer, 40, 0)

		// The reference stayed with the request that succeeded, and the refused one is free.
		require.Equal(t, []int{200, 409, 201, 201}, postBatch(s, smaller, spend, harness.TransactionRequest(ledger.Recharge, "", buyer, 10), never))
		s.RequireBalance(seller, 110, 0)
	})
}

func TestAtomicBatchPostsAllOrNone(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 100)
		seller := s.FundedAccount("seller", 0)
		batch := api.BatchRequest{Atomic: true, Transactions: []wallet.TransactionRequest{
			harness.TransactionRequest(ledger.Consume, buyer, seller, 60), harness.TransactionRequest(ledger.Consume, buyer, seller, 60),
		}}
		require.Equal(t, "transactions[1].amount", s.Refused("insufficient_funds", "/v1/transactions/batch", batch).Field)

		s.Transact(ledger.Recharge, "", buyer, 20)
		require.Len(t, harness.Decode[api.BatchAnswer](s.Post("/v1/transactions/batch", batch), http.StatusOK).Results, 2)
		s.RequireBalance(seller, 120, 0)
	})
}

func TestBatchTakesAThousandAndNoMore(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		account := s.FundedAccount("buyer", 0)
		requests := make([]wallet.TransactionRequest, wallet.MaxBatch+1)
		for i := range requests {
			requests[i] = wallet.TransactionRequest{Reference: fmt.Sprint(i), Kind: ledger.Gift, To: account, Amount: 1}
		}
		require.Equal(t, "transactions", s.Refused("invalid_request", "/v1/transactions/batch", api.BatchRequest{Transactions: requests}).Field)
		postBatch(s, requests[:wallet.MaxBatch]...)
		s.RequireBalance(account, 1000, 0)
	})
}

func TestLockedAccountHoldsUpOnlyItsOwnTransfers(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, app.Options{Database: dbtest.Postgres(t), Clock: clock.Wall{}, NoTimetable: true})
	locked := s.FundedAccount("a", 100)
	free := s.FundedAccount("b", 100)
	seller := s.FundedAccount("seller", 0)
	waiting := make(chan harness.Response)
	require.NoError(t, s.DB.Write(t.Context(), func(tx *db.Tx) error {
		_, err := s.Ledger.Lock(t.Context(), tx, locked)
		other := s.FundedAccount("other seller", 0)
		go func() {
			waiting <- s.Post("/v1/transactions", harness.TransactionRequest(ledger.Transfer, locked, other, 1))
		}()
		s.Eventually(func() bool { return s.Wallets.Waiting() > 0 })
		s.Transact(ledger.Transfer, free, seller, 1)
		return err
	}))
	require.Equal(t, http.StatusCreated, (<-waiting).Status)
}

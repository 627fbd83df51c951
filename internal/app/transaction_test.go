package app_test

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
)

const batches = transactions + "/batch"

func TestMoneyMovesBetweenWalletsAndThePlatform(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, bonus, points := s.funded("buyer", 10000), s.open("buyer", ledger.Bonus), s.open("buyer", ledger.Points)
		seller, sellerPoints := s.funded("seller", 0), s.open("seller", ledger.Points)
		s.move(ledger.Gift, "", bonus, 2000)
		s.move(ledger.Gift, "", points, 50)
		s.move(ledger.Consume, bonus, seller, 1500)
		s.move(ledger.Consume, points, sellerPoints, 20)
		request := moving(ledger.Transfer, buyer, seller, 3200)
		request.Remark, request.Metadata = `<b>'; --`, ledger.Metadata{"scene": "红包"}
		transfer := create[ledger.Transaction](s, transactions, request)

		require.Equal(t, transfer, get[ledger.Transaction](s, transactions+"/"+transfer.Number))
		require.Equal(t, []ledger.Transaction{transfer}, items[ledger.Transaction](s, transactions+"?reference="+request.Reference))
		require.Equal(t, request.Metadata, transfer.Metadata)
		s.has(buyer, 6800, 0)
		s.has(bonus, 500, 0)
		s.has(points, 30, 0)
		s.has(seller, 4700, 0)
		s.has(s.Ledger.Platform.Clearing, -10000, 0)
		s.has(s.Ledger.Platform.Marketing, -2000, 0)
		s.has(s.Ledger.Platform.PointsMarketing, -50, 0)
		require.Len(t, items[ledger.Account](s, "/v1/platform-accounts"), 8)
	})
}

func TestRefusalsNameTheirFieldAndChangeNothing(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, bonus, points := s.funded("buyer", 100), s.open("buyer", ledger.Bonus), s.open("buyer", ledger.Points)
		seller, sellerBonus := s.funded("seller", 0), s.open("seller", ledger.Bonus)
		s.move(ledger.Gift, "", bonus, 100)
		s.move(ledger.Gift, "", points, 100)

		for _, c := range []struct {
			code, field string
			request     wallet.TransactionRequest
		}{
			{"insufficient_funds", "amount", moving(ledger.Consume, buyer, seller, 101)},
			{"same_owner", "to", moving(ledger.Transfer, buyer, buyer, 1)},
			{"same_owner", "to", moving(ledger.Consume, bonus, buyer, 1)},
			{"bonus_restricted", "from", moving(ledger.Transfer, bonus, seller, 1)},
			{"bonus_restricted", "to", moving(ledger.Transfer, buyer, sellerBonus, 1)},
			{"unit_mismatch", "to", moving(ledger.Consume, points, seller, 1)},
			{"unit_mismatch", "to", moving(ledger.Recharge, "", points, 1)},
			{"unknown_account", "to", moving(ledger.Consume, buyer, "AC0", 1)},
			{"unknown_account", "from", moving(ledger.Transfer, s.Ledger.Platform.Clearing, seller, 1)},
			{"balance_overflow", "amount", moving(ledger.Recharge, "", buyer, money.Max)},
			{"invalid_request", "from", moving(ledger.Recharge, buyer, seller, 1)},
			{"invalid_request", "from", moving(ledger.Consume, "", seller, 1)},
		} {
			require.Equal(t, c.field, s.refused(c.code, transactions, c.request).Field, c.code)
		}

		problem := s.refused("insufficient_funds", transactions, moving(ledger.Consume, buyer, seller, 250))
		require.Equal(t, []money.Fen{250, 100}, []money.Fen{*problem.Requested, *problem.Available})
		require.Equal(t, buyer, problem.Record)
	})
}

func TestRacingSpendersNeverOverdraw(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		instances := []*service{s, s.sibling()}
		buyer, seller := s.funded("buyer", 1000), s.funded("seller", 0)
		require.Equal(t, map[int]int{201: 10, 422: 30}, race(40, func(i int) response {
			return instances[i%2].post(transactions, moving(ledger.Consume, buyer, seller, 100))
		}))
		s.has(seller, 1000, 0)
	})
}

func TestTransfersInOppositeDirectionsAllGoThrough(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		instances := []*service{s, s.sibling()}
		accounts := []string{s.funded("a", 1000), s.funded("b", 1000), s.funded("c", 1000)}
		require.Equal(t, map[int]int{200: 30}, race(30, func(i int) response {
			from, to := accounts[i%3], accounts[(i+1+i%2)%3]
			return instances[i%2].post(batches, api.BatchRequest{Atomic: i%5 == 0, Transactions: []wallet.TransactionRequest{
				moving(ledger.Transfer, from, to, 7), moving(ledger.Transfer, to, from, 7),
			}})
		}))
		require.Len(t, items[ledger.Transaction](s, transactions+"?kind=transfer"), 60)
		s.has(accounts[0], 1000, 0)
	})
}

func (s *service) batch(requests ...wallet.TransactionRequest) (statuses []int) {
	s.t.Helper()
	for _, result := range decode[api.BatchAnswer](s.post(batches, api.BatchRequest{Transactions: requests}), http.StatusOK).Results {
		require.Equal(s.t, result.Status >= 400, result.Error != nil)
		require.Equal(s.t, result.Status < 400, result.Transaction != nil)
		statuses = append(statuses, result.Status)
	}
	return statuses
}

func TestBatchDecidesEachInOrder(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 0), s.funded("seller", 0)
		recharge, spend := moving(ledger.Recharge, "", buyer, 100), moving(ledger.Consume, buyer, seller, 500)
		smaller, never := spend, moving(ledger.Consume, buyer, seller, 50)
		smaller.Amount = 60

		require.Equal(t, []int{201, 422, 201, 200, 409, 422, 200}, s.batch(recharge, spend, smaller, smaller, spend, never, recharge))
		s.has(buyer, 40, 0)

		// The reference stayed with the request that succeeded, and the refused one is free.
		require.Equal(t, []int{200, 409, 201, 201}, s.batch(smaller, spend, moving(ledger.Recharge, "", buyer, 10), never))
		s.has(seller, 110, 0)
	})
}

func TestAtomicBatchPostsAllOrNone(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 100), s.funded("seller", 0)
		batch := api.BatchRequest{Atomic: true, Transactions: []wallet.TransactionRequest{
			moving(ledger.Consume, buyer, seller, 60), moving(ledger.Consume, buyer, seller, 60),
		}}
		require.Equal(t, "transactions[1].amount", s.refused("insufficient_funds", batches, batch).Field)

		s.move(ledger.Recharge, "", buyer, 20)
		require.Len(t, decode[api.BatchAnswer](s.post(batches, batch), http.StatusOK).Results, 2)
		s.has(seller, 120, 0)
	})
}

func TestBatchTakesAThousandAndNoMore(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		account := s.funded("buyer", 0)
		requests := make([]wallet.TransactionRequest, wallet.MaxBatch+1)
		for i := range requests {
			requests[i] = wallet.TransactionRequest{Reference: fmt.Sprint(i), Kind: ledger.Gift, To: account, Amount: 1}
		}
		require.Equal(t, "transactions", s.refused("invalid_request", batches, api.BatchRequest{Transactions: requests}).Field)
		s.batch(requests[:wallet.MaxBatch]...)
		s.has(account, 1000, 0)
	})
}

func TestLockedAccountHoldsUpOnlyItsOwnTransfers(t *testing.T) {
	t.Parallel()
	s := start(t, app.Options{Database: dbtest.Postgres(t), Clock: clock.Wall{}, NoTimetable: true})
	locked, free, seller := s.funded("a", 100), s.funded("b", 100), s.funded("seller", 0)
	waiting := make(chan response)
	require.NoError(t, s.DB.Write(t.Context(), func(tx *db.Tx) error {
		_, err := s.Ledger.Lock(t.Context(), tx, locked)
		other := s.funded("other seller", 0)
		go func() { waiting <- s.post(transactions, moving(ledger.Transfer, locked, other, 1)) }()
		s.eventually(func() bool { return s.Wallets.Waiting() > 0 })
		s.move(ledger.Transfer, free, seller, 1)
		return err
	}))
	require.Equal(t, http.StatusCreated, (<-waiting).status)
}

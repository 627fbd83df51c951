package orders_test

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// inOneCommit keeps the first call's commit waiting for a lock until the others have queued up, in order, behind it.
func inOneCommit(s *harness.Service, lock string, waiting func() int, calls ...func()) {
	var all sync.WaitGroup
	require.NoError(s.T, s.DB.Write(s.T.Context(), func(tx *db.Tx) error {
		if _, err := tx.Exec(s.T.Context(), lock); err != nil {
			return err
		}
		for i, call := range calls {
			all.Go(call)
			s.Eventually(func() bool { return waiting() == i+1 })
		}
		return nil
	}))
	all.Wait()
}

func TestOrdersThatShareACommitAreDecidedInTurnAndRefusedAlone(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		elsewhere := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		wallet := s.FundedAccount("buyer", 15_000)
		fromWallet := func(of *harness.Market) order.OrderRequest {
			r := of.OrderRequest(1)
			r.Account = wallet
			return r
		}
		paid := fromWallet(m)
		broke := fromWallet(m)
		moved := elsewhere.OrderRequest(1)
		changed := paid
		changed.Buyer = "another"
		moved.Reference = broke.Reference
		requests := []order.OrderRequest{m.OrderRequest(90), paid, paid, changed, broke, moved, m.OrderRequest(10), m.OrderRequest(9), m.OrderRequest(1)}

		answers := make([]string, len(requests))
		calls := make([]func(), len(requests))
		for i, r := range requests {
			calls[i] = func() {
				var problem struct{ Code string }
				answer := s.Post("/v1/orders", r)
				assert.NoError(t, json.Unmarshal(answer.Body, &problem))
				answers[i] = fmt.Sprint(answer.Status, problem.Code)
			}
		}
		inOneCommit(s, `UPDATE skus SET stock = stock`, s.Orders.Waiting, calls...)

		require.Equal(t,
			[]string{"201", "201", "200", "409reference_conflict", "422insufficient_funds", "201", "422out_of_stock", "201", "422out_of_stock"},
			answers,
		)
		require.Equal(t, []int64{0, 99}, []int64{stockOf(m), stockOf(elsewhere)})
		s.RequireBalance(wallet, 5000, 0)
		earned := s.Earnings(m.Helper)
		require.Equal(t, []money.Fen{99_000, 1000}, []money.Fen{earned.Pending, earned.Frozen})
		// The reference that was refused with one supplier is found with the other.
		found := harness.Items[order.Order](s, "/v1/orders?reference="+moved.Reference)
		require.Equal(t, elsewhere.Supplier.Number, s.GetOrder(found[0]).Leader)
	})
}

func TestPaymentResultsThatShareACommitAreEachBookedOnce(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.WeChatDirect, s.AddLeader(harness.WeChatDirect))
		wallet := s.FundedAccount("buyer", 0)
		closed := s.FundedAccount("gone", 0)
		o := harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(1))
		other := harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(1))
		payFor := func(o order.Order) string {
			return harness.Create[payment.Payment](s, "/v1/payments", m.PaymentRequestFor(o)).Number
		}
		first := s.StartPayment(wallet, channel.WeChat, 100)
		topUp := s.StartPayment(wallet, channel.WeChat, 200)
		short := s.StartPayment(wallet, channel.WeChat, 400)
		homeless := s.StartPayment(closed, channel.WeChat, 800)
		winner := payFor(o)
		loser := payFor(o)
		another := payFor(other)
		s.PostOK("/v1/accounts/"+closed+"/close", api.Reason{Reason: "注销"})

		told := func(number string, amount money.Fen) func() {
			return func() {
				assert.NoError(t, s.Payments.HandleCallback(t.Context(), "wechat", channel.Callback{Payment: &channel.PaymentResult{
					Number: number, State: channel.Succeeded, Amount: amount, ChannelNumber: "42" + number,
				}}))
			}
		}
		inOneCommit(
			s,
			`UPDATE payments SET reason = reason`,
			s.Payments.Waiting,
			told(first, 100),
			told(topUp, 200),
			told(winner, 10_000),
			told(topUp, 200),
			told(short, 399),
			told("PYUNKNOWN", 5),
			told(loser, 10_000),
			told(homeless, 800),
			told(another, 10_000),
		)

		s.RequireBalance(wallet, 300, 0)
		for number, want := range map[string]payment.Surplus{
			topUp:    "",
			winner:   "",
			another:  "",
			short:    payment.WrongAmount,
			loser:    payment.AlreadyPaid,
			homeless: payment.AccountClosed,
		} {
			require.Equal(t, []any{payment.Succeeded, want}, []any{s.GetPayment(number).Status, s.GetPayment(number).Surplus})
		}
		require.Equal(t, winner, s.GetOrder(o).Funding.Payment)
		require.EqualValues(t, 2000, s.Earnings(m.Helper).Frozen)
		require.EqualValues(t, 399+10_000+800, s.PlatformBalance("suspense"))
		require.Equal(t, []string{"channel_only open"}, s.DiscrepanciesOf("PYUNKNOWN"))
	})
}

package app_test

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
)

// inOneCommit keeps the first call's commit waiting for a lock until the others have queued up, in order, behind it.
func (s *service) inOneCommit(lock string, waiting func() int, calls ...func()) {
	var all sync.WaitGroup
	require.NoError(s.t, s.DB.Write(s.t.Context(), func(tx *db.Tx) error {
		if _, err := tx.Exec(s.t.Context(), lock); err != nil {
			return err
		}
		for i, call := range calls {
			all.Go(call)
			s.eventually(func() bool { return waiting() == i+1 })
		}
		return nil
	}))
	all.Wait()
}

func TestOrdersThatShareACommitAreDecidedInTurnAndRefusedAlone(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		m, elsewhere := s.market(mode{}, s.addLeader(mode{})), s.market(mode{}, s.addLeader(mode{}))
		wallet := s.funded("buyer", 15_000)
		fromWallet := func(of *market) order.OrderRequest {
			r := of.ordering(1)
			r.Account = wallet
			return r
		}
		paid, broke, moved := fromWallet(m), fromWallet(m), elsewhere.ordering(1)
		changed := paid
		changed.Buyer, moved.Reference = "another", broke.Reference
		requests := []order.OrderRequest{m.ordering(90), paid, paid, changed, broke, moved, m.ordering(10), m.ordering(9), m.ordering(1)}

		answers, calls := make([]string, len(requests)), make([]func(), len(requests))
		for i, r := range requests {
			calls[i] = func() {
				var problem struct{ Code string }
				answer := s.post(orders, r)
				assert.NoError(t, json.Unmarshal(answer.body, &problem))
				answers[i] = fmt.Sprint(answer.status, problem.Code)
			}
		}
		s.inOneCommit(`UPDATE skus SET stock = stock`, s.Orders.Waiting, calls...)

		require.Equal(t, []string{"201", "201", "200", "409reference_conflict", "422insufficient_funds", "201", "422out_of_stock", "201", "422out_of_stock"}, answers)
		require.Equal(t, []int64{0, 99}, []int64{m.stock(), elsewhere.stock()})
		s.has(wallet, 5000, 0)
		earned := s.earnings(m.helper)
		require.Equal(t, []money.Fen{99_000, 1000}, []money.Fen{earned.Pending, earned.Frozen})
		// The reference that was refused with one supplier is found with the other.
		found := items[order.Order](s, orders+"?reference="+moved.Reference)
		require.Equal(t, elsewhere.supplier.Number, s.order(found[0]).Leader)
	})
}

func TestPaymentResultsThatShareACommitAreEachBookedOnce(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		m := s.market(direct, s.addLeader(direct))
		wallet, closed := s.funded("buyer", 0), s.funded("gone", 0)
		o, other := create[order.Order](s, orders, m.ordering(1)), create[order.Order](s, orders, m.ordering(1))
		payFor := func(o order.Order) string { return create[payment.Payment](s, payments, m.payingFor(o)).Number }
		first, topUp, short, homeless := s.startPayment(wallet, channel.WeChat, 100), s.startPayment(wallet, channel.WeChat, 200), s.startPayment(wallet, channel.WeChat, 400), s.startPayment(closed, channel.WeChat, 800)
		winner, loser, another := payFor(o), payFor(o), payFor(other)
		s.do("/v1/accounts/"+closed+"/close", api.Reason{Reason: "注销"})

		told := func(number string, amount money.Fen) func() {
			return func() {
				assert.NoError(t, s.Payments.Notify(t.Context(), "wechat", channel.Notice{Payment: &channel.PaymentResult{
					Number: number, State: channel.Succeeded, Amount: amount, ChannelNumber: "42" + number,
				}}))
			}
		}
		s.inOneCommit(`UPDATE payments SET reason = reason`, s.Payments.Waiting, told(first, 100), told(topUp, 200), told(winner, 10_000), told(topUp, 200),
			told(short, 399), told("PYUNKNOWN", 5), told(loser, 10_000), told(homeless, 800), told(another, 10_000))

		s.has(wallet, 300, 0)
		for number, want := range map[string]payment.Surplus{topUp: "", winner: "", another: "", short: payment.WrongAmount, loser: payment.AlreadyPaid, homeless: payment.AccountClosed} {
			require.Equal(t, []any{payment.Succeeded, want}, []any{s.payment(number).Status, s.payment(number).Surplus})
		}
		require.Equal(t, winner, s.order(o).Funding.Payment)
		require.EqualValues(t, 2000, s.earnings(m.helper).Frozen)
		require.EqualValues(t, 399+10_000+800, s.platformBalance("suspense"))
		require.Equal(t, []string{"channel_only open"}, s.queued("PYUNKNOWN"))
	})
}

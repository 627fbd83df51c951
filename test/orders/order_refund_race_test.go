package orders_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// A request claims its key, and so gets its id, before it locks its order. On PostgreSQL
// another can pass it in between, and be at the channel by the time that it is saved.
func TestRefundThatOvertookAnotherIsBookedAsItself(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		ctx, o := t.Context(), m.Sell()
		places, err := idempotency.Locate(ctx, m.DB, o.Number)
		require.NoError(t, err)
		key := order.Key(places[o.Number])
		read := func(number string) order.OrderRefund {
			return harness.Get[order.OrderRefund](m.Service, "/v1/order-refunds/"+number)
		}

		var slow idempotency.Identity
		require.NoError(t, m.DB.Write(ctx, func(tx *db.Tx) (err error) {
			slow, err = m.Directory.DeriveOn(ctx, tx, idempotency.OrderRefunds, "slow", key.LeaderID)
			return err
		}))
		m.InjectFault(sandbox.OpRefund, sandbox.Hold)
		quick := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(o), harness.OrderRefundRequest(1000))
		require.Equal(t, order.Processing, quick.Status)
		require.NoError(t, m.DB.Write(ctx, func(tx *db.Tx) error {
			_, err := m.Orders.StartRefund(ctx, tx, key, order.OrderRefund{
				ID:        slow.ID,
				Number:    slow.Number,
				Reference: "slow",
				Parts:     harness.Parts(4000, 500, 500),
				Actor:     "test",
			})
			return err
		}))
		require.NoError(t, m.Orders.AdvancePayout(ctx, key, "test"))
		waiting := read(slow.Number)

		m.ResolveRefund(quick.ChannelRefund, sandbox.RefundEnding{Status: sandbox.Succeeded})
		require.EqualValues(t, 1000, m.GetOrder(o).Refunded, "what the channel has paid")
		require.Equal(t, order.Succeeded, read(quick.Number).Status)
		require.Equal(t, order.Created, waiting.Status, "refunds go to the channel one at a time")

		m.Advance(2 * time.Minute)
		m.RunJob("payout")
		require.Equal(t, order.Succeeded, read(slow.Number).Status)
		m.SettleAndPayOut(o)
		require.Equal(t, harness.Parts(3200, 400, 376), m.RequireBooksMatchChannel())
	})
}

func TestRefundThatHasAskedSharesBackKeepsItsTurn(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		ctx, o := t.Context(), m.Sell()
		m.SettleAndPayOut(o)
		places, err := idempotency.Locate(ctx, m.DB, o.Number)
		require.NoError(t, err)
		key := order.Key(places[o.Number])
		claim := func(reference string, borne split.Parts) order.OrderRefund {
			var id idempotency.Identity
			require.NoError(t, m.DB.Write(ctx, func(tx *db.Tx) (err error) {
				id, err = m.Directory.DeriveOn(ctx, tx, idempotency.OrderRefunds, reference, key.LeaderID)
				return err
			}))
			return order.OrderRefund{ID: id.ID, Number: id.Number, Reference: reference, Parts: borne, Actor: "test"}
		}
		save := func(r order.OrderRefund) {
			require.NoError(t, m.DB.Write(ctx, func(tx *db.Tx) error {
				_, err := m.Orders.StartRefund(ctx, tx, key, r)
				return err
			}))
		}
		slow := claim("slow", harness.Parts(4000, 500, 500))
		quick := claim("quick", harness.Parts(800, 100, 100))

		// The quick one is stopped between its returns and the channel.
		save(quick)
		require.NoError(t, m.Exec("ALTER TABLE refunds RENAME TO out_of_reach"))
		require.ErrorContains(t, m.Orders.AdvancePayout(ctx, key, "test"), "refunds")
		require.NoError(t, m.Exec("ALTER TABLE out_of_reach RENAME TO refunds"))
		require.Contains(t, m.ShareOrders(o), "return helper 100 succeeded")

		save(slow)
		for range 3 {
			m.Advance(2 * time.Minute)
			m.RunJob("payout")
		}
		require.EqualValues(t, 6000, m.GetOrder(o).Refunded)
		require.Empty(t, m.DebtsByRole())
		require.Equal(t, harness.Parts(3200, 400, 376), m.RequireBooksMatchChannel())
	})
}

package app_test

import (
	"testing"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// A request claims its key, and so gets its id, before it locks its order. On PostgreSQL
// another can pass it in between, and be at the channel by the time that it is saved.
func TestRefundThatOvertookAnotherIsBookedAsItself(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		ctx, o := t.Context(), m.sell()
		places, err := idempotency.Locate(ctx, m.DB, o.Number)
		require.NoError(t, err)
		key := order.Key(places[o.Number])
		read := func(number string) order.OrderRefund {
			return get[order.OrderRefund](m.service, "/v1/order-refunds/"+number)
		}

		var slow idempotency.Identity
		require.NoError(t, m.DB.Write(ctx, func(tx *db.Tx) (err error) {
			slow, err = m.Directory.DeriveOn(ctx, tx, idempotency.OrderRefunds, "slow", key.LeaderID)
			return err
		}))
		m.trouble(sandbox.OpRefund, sandbox.Hold)
		quick := create[order.OrderRefund](m.service, refundsOfOrder(o), returning(1000))
		require.Equal(t, order.Processing, quick.Status)
		require.NoError(t, m.DB.Write(ctx, func(tx *db.Tx) error {
			_, err := m.Orders.StartRefund(ctx, tx, key, order.OrderRefund{ID: slow.ID, Number: slow.Number, Reference: "slow", Parts: parts(4000, 500, 500), Actor: "test"})
			return err
		}))
		require.NoError(t, m.Orders.Drive(ctx, key, "test"))
		waiting := read(slow.Number)

		m.resolveRefund(quick.ChannelRefund, sandbox.RefundEnding{Status: sandbox.Succeeded})
		require.EqualValues(t, 1000, m.order(o).Refunded, "what the channel has paid")
		require.Equal(t, order.Succeeded, read(quick.Number).Status)
		require.Equal(t, order.Created, waiting.Status, "refunds go to the channel one at a time")

		m.advance(2 * time.Minute)
		m.run("payout")
		require.Equal(t, order.Succeeded, read(slow.Number).Status)
		m.paidOut(o)
		require.Equal(t, parts(3200, 400, 376), m.agrees())
	})
}

func TestRefundThatHasAskedSharesBackKeepsItsTurn(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		ctx, o := t.Context(), m.sell()
		m.paidOut(o)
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
		slow, quick := claim("slow", parts(4000, 500, 500)), claim("quick", parts(800, 100, 100))

		// The quick one is stopped between its returns and the channel.
		save(quick)
		require.NoError(t, m.exec("ALTER TABLE refunds RENAME TO out_of_reach"))
		require.ErrorContains(t, m.Orders.Drive(ctx, key, "test"), "refunds")
		require.NoError(t, m.exec("ALTER TABLE out_of_reach RENAME TO refunds"))
		require.Contains(t, m.instructions(o), "return helper 100 succeeded")

		save(slow)
		for range 3 {
			m.advance(2 * time.Minute)
			m.run("payout")
		}
		require.EqualValues(t, 6000, m.order(o).Refunded)
		require.Empty(t, m.debts())
		require.Equal(t, parts(3200, 400, 376), m.agrees())
	})
}

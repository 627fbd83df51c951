package operations_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestDatabaseRefusesToRewriteHistoryOrOverdraw(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		harness.Create[wallet.HoldStep](s, s.Hold(s.FundedAccount("buyer", 100), 10)+"/release", harness.ReleaseRequest(0))
		for _, table := range []string{"entries", "transactions", "hold_steps", "audit_log"} {
			require.ErrorContains(t, s.Exec("UPDATE "+table+" SET created_at = created_at + 1"), "append-only")
			require.ErrorContains(t, s.Exec("DELETE FROM "+table), "append-only")
		}
		require.ErrorContains(t, s.Exec("UPDATE accounts SET available = -1"), "never_overdrawn")
	})
}

// tamper is an edit behind the service's back, its undoing, and what verify must say in between.
type tamper struct{ edit, undo, want string }

func requireVerifyFinds(s *harness.Service, tampers ...tamper) {
	s.T.Helper()
	for _, table := range []string{"entries", "transactions"} {
		unguard := "DROP TRIGGER IF EXISTS " + table + "_no_update"
		if s.DB.Dialect() == db.Postgres {
			unguard = "DROP TRIGGER IF EXISTS append_only ON " + table
		}
		require.NoError(s.T, s.Exec(unguard))
	}
	for _, c := range tampers {
		require.Empty(s.T, s.Breaches())
		require.NoError(s.T, s.Exec(c.edit))
		require.Contains(s.T, strings.Join(s.Breaches(), "\n"), c.want)
		require.NoError(s.T, s.Exec(c.undo))
	}
}

// shift is a tamper that adds one to a column.
func shift(table, column, where, want string) tamper {
	update := "UPDATE " + table + " SET " + column + " = " + column
	return tamper{update + " + 1 WHERE " + where, update + " - 1 WHERE " + where, want}
}

func TestVerifyNamesWhatWasTamperedWith(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		s := harness.Start(t, app.Options{Database: location, Clock: clock.NewManual(harness.Epoch), NoTimetable: true})
		buyer := s.FundedAccount("buyer", 1000)
		seller := s.FundedAccount("seller", 0)
		paid := s.Transact(ledger.Consume, buyer, seller, 300)
		s.RefundTransaction(paid.Number, 300)
		harness.Create[wallet.HoldStep](s, s.Hold(buyer, 100)+"/capture", harness.CaptureRequest(seller, 40))

		requireVerifyFinds(s,
			shift("entries", "amount", "kind = 'refund' AND amount > 0", "has 2 entries summing to 1"),
			shift("entries", "sequence", "kind = 'consume' AND amount = -40", "account "+buyer+": entry 5 of -40 ends at 960, after entry 3"),
			shift("entries", "balance_after", "kind = 'recharge' AND amount > 0", "account "+buyer+": entry 1 of 1000 ends at 1001"),
			shift("accounts", "available", "owner = 'seller'", "account "+seller+" shows 41"),
			shift("accounts", "frozen", "owner = 'buyer'", "has 61 frozen, and open holds of 60"),
			shift("transactions", "amount", "kind = 'refund'", paid.Number+" of 300 has 301 given back"),
			shift("transactions", "amount", "kind = 'recharge'", "of 1001 takes 1000 from its payer"),
			shift("transactions", "to_id", "kind = 'recharge'", "brings 0 to its payee"),
			shift("transactions", "fee", "kind = 'recharge'", "has a fee of 1, with 0 posted"),
			shift("transactions", "created_at", "kind = 'refund'", "that transaction's time"),
			shift("transactions", "amount", "source <> ''", "of 40 was not posted"),
			tamper{"UPDATE holds SET status = 'released'", "UPDATE holds SET status = 'open'", "has 60 remaining"},
			tamper{"UPDATE accounts SET status = 'closed'", "UPDATE accounts SET status = 'active'", "closed account " + buyer},
			tamper{"UPDATE directory SET number = 'x' || number", "UPDATE directory SET number = substr(number, 2)", "is not in the directory"},
		)
	})
}

func TestVerifyCoversMoneyAtTheChannels(t *testing.T) {
	harness.EachSandbox(t, func(_ *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		p := s.PaidPayment(buyer, channel.Alipay, 1000)
		s.RefundPayment(p.Number, 1000)
		for _, number := range s.StartOnBothChannels(buyer, "cart") {
			s.Pay(number, sandbox.Paying{})
		}
		w := s.Withdraw(buyer, channel.WeChat, 100)

		requireVerifyFinds(
			s,
			shift("payments", "paid", "amount = 1000", p.Number+" of 1001 is posted for 1000"),
			shift("payments", "paid", "channel = 'wechat'", "account clearing:wechat has 800, and its records add up to 801"),
			shift("refunds", "amount", "amount >= 1000", p.Number+" of 1000 has refunds of 1001"),
			shift("withdrawals", "amount", "true", w.Number+" of 101 has 100 held"),
			tamper{"UPDATE withdrawals SET next_query_at = 0", "UPDATE withdrawals SET next_query_at = 1", w.Number + " has no next query"},
			tamper{
				"UPDATE payments SET surplus = ''",
				"UPDATE payments SET surplus = 'already_paid' WHERE channel = 'alipay' AND purchase <> ''",
				"purchase cart has 2 payments",
			},
		)
	})
}

func TestVerifyCoversCommissions(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(_ *testing.T, m *harness.Market) {
		o := m.Sell()
		m.RefundOrder(o, harness.OrderRefundRequest(1000))
		m.Settle(o)
		harness.Create[harness.Identity](
			m.Service,
			"/v1/commissions",
			harness.Raw(`{"reference":"a","amount":-5,"reason":"a","leader":"`+m.Helper.Number+`"}`),
		)
		requireVerifyFinds(m.Service,
			shift("commissions", "net", "source = 'order' AND role = 'helper'", "of 1000 has a net of 901 after reversals of -100"),
			shift("commissions", "paid", "source = 'order' AND role = 'helper'", "leader "+m.Helper.Number+" has 895"),
			shift("payouts", "platform", "true", "901 for the platform"),
			shift("payouts", "platform_due", "true", "holds 8940 and owes 8941"),
			shift("payouts", "held", "true", "the accounts have 8940, and the orders 8941"),
			shift("sheets", "item_count", "true", "says 900 in 2"),
			shift("debts", "amount", "true", "of 6 has 5 remaining"),
			shift("orders", "total", "true", "does not agree with its payout"),
		)
	})
}

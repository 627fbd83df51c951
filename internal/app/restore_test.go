package app_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// backup copies the service's database in the way that the manual gives, and returns what restores it.
// The stand-ins keep their books in the same database, so those are taken from it as it is by then.
func (s *service) backup() (restore func() string) {
	t, live, file := s.t, s.options.Database, filepath.Join(s.t.TempDir(), "backup")
	if s.DB.Dialect() == db.SQLite {
		require.NoError(t, recovery.Backup(t.Context(), s.DB, file, func(*db.DB) error { return nil }))
		return func() string { return restoreSQLite(t, file, live) }
	}
	dbtest.Tool(t, "pg_dump", "--format=custom", "--exclude-table=sandbox_*", "--file", file, live)
	return func() string {
		create := dbtest.Postgres
		if dbtest.OnCitus(t) {
			create = dbtest.Citus
		}
		restored := create(t)
		dbtest.Tool(t, "pg_restore", "--single-transaction", "--dbname", restored, file)
		dbtest.Tool(t, "pg_dump", "--format=custom", "--table=sandbox_*", "--file", file, live)
		dbtest.Tool(t, "pg_restore", "--single-transaction", "--dbname", restored, file)
		if dbtest.OnCitus(t) {
			dbtest.Distribute(t, restored)
		}
		return restored
	}
}

func restoreSQLite(t *testing.T, backup, live string) string {
	restored := filepath.Join(t.TempDir(), "restored.db")
	require.NoError(t, recovery.Restore(t.Context(), backup, restored, func(*db.DB) error { return nil }))
	d, err := db.Open(t.Context(), restored, clock.Wall{})
	require.NoError(t, err)
	tables, err := db.All[string](t.Context(), d, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name LIKE 'sandbox_%'`)
	require.NoError(t, err)
	script := fmt.Sprintf("PRAGMA foreign_keys = OFF; ATTACH '%s' AS live;", live)
	for _, table := range tables {
		script += fmt.Sprintf("DELETE FROM %[1]s; INSERT INTO %[1]s SELECT * FROM live.%[1]s;", table)
	}
	_, err = d.Pool().ExecContext(t.Context(), script)
	require.NoError(t, errors.Join(err, d.Close()))
	return restored
}

func (s *service) goBack(restore func() string) {
	s.stop()
	s.options.Database = restore()
	s.restart()
}

func (s *service) openRecovery() recon.RecoveryState {
	s.t.Helper()
	open := items[recovery.Recovery](s, "/v1/recoveries?status=open")
	require.Len(s.t, open, 1)
	return get[recon.RecoveryState](s, "/v1/recoveries/"+open[0].Number)
}

func (s *service) channelBalances() []sandbox.Account {
	accounts, err := s.Sandbox.Accounts(s.t.Context())
	require.NoError(s.t, err)
	return accounts
}

func TestRestoreOfAnOlderBackupPaysNothingTwice(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		m := s.market(alipayPage, s.addLeader(alipayPage))
		shared, unshared, atWeChat := m.sell(), m.sell(), s.market(direct, s.addLeader(direct)).sell()
		repeater, silent, byCard := s.funded("repeater", 0), s.funded("silent", 1000), s.funded("by card", 1000)
		topUp, transfer := s.paid(repeater, channel.WeChat, 1000), s.withdraw(byCard, channel.Manual, 600)
		s.decide(transfer.Number, "approve", "")
		s.onSheet(shared, unshared, atWeChat)
		s.run("reconcile")
		restore := s.backup()

		// All of this will be forgotten.
		s.advance(time.Minute)
		s.do(orders+"/"+unshared.Number+"/dispute", api.Reason{Reason: "投诉"})
		s.run("payout")
		repeated, refund := withdrawing(repeater, channel.Alipay, 300), givingBack(200)
		withdrawal := create[payment.Withdrawal](s, withdrawals, repeated)
		create[payment.Refund](s, payments+"/"+topUp.Number+"/refunds", refund)
		forgotten := s.withdraw(silent, channel.Alipay, 1000)
		create[payment.PaymentList](s, "/v1/payment-lists", payment.PaymentListRequest{Reference: "bank"})
		s.advance(time.Minute)
		paidOut := s.channelBalances()

		s.goBack(restore)
		r := s.openRecovery()
		end, ending := "/v1/recoveries/"+r.Number+"/end", recon.RecoveryEnding{Reason: "已核对"}
		require.Equal(t, recon.Outstanding{Runs: 3, BankTransfers: 1}, r.Outstanding)
		require.Len(t, items[alert.Alert](s, "/v1/alerts?kind=payouts_paused"), 1)
		s.refused("not_reconciled", end, ending)
		s.refused("payouts_paused", "/v1/payment-lists", payment.PaymentListRequest{Reference: "bank"})

		// The money seems to be there again, and its owner asks for it.
		s.has(silent, 1000, 0)
		again := s.withdraw(silent, channel.Alipay, 1000)
		require.Equal(t, []any{payment.Created, recovery.PausedFor}, []any{again.Status, again.LastError})
		s.reconcileTomorrow()
		require.Equal(t, []string{"channel_only open"}, s.queued(withdrawal.Number))
		ending.NothingLost = true
		s.refused("not_reconciled", end, ending)

		// One caller repeats its requests, and the payout finds what it had already shared.
		require.Equal(t, payment.Succeeded, create[payment.Withdrawal](s, withdrawals, repeated).Status)
		require.Equal(t, payment.Succeeded, create[payment.Refund](s, payments+"/"+topUp.Number+"/refunds", refund).Status)
		s.run("query-pending")
		s.run("payout")
		s.run("reconcile")
		for _, o := range []order.Order{shared, atWeChat} {
			require.Equal(t, []string{"share helper 1000 succeeded", "share platform 940 succeeded", "release supplier 8000 succeeded"}, s.instructions(o))
		}
		require.Empty(t, s.instructions(unshared))
		require.Equal(t, 1, s.openRecovery().Outstanding.Discrepancies, "%v", s.found(nil))

		// People see to the rest.
		s.decide(again.Number, "reject", `{"reason":"恢复前已提现"}`)
		s.correct(s.discrepancyOf(forgotten.Number), correcting(correction.Book, silent))
		s.do(withdrawals+"/"+transfer.Number+"/result", payment.ManualResult{Status: payment.Succeeded, Evidence: "银行流水"})
		require.Equal(t, paidOut, s.channelBalances())
		s.do(end, recon.RecoveryEnding{Reason: "已核对"})

		s.refused("nothing_to_list", "/v1/payment-lists", payment.PaymentListRequest{Reference: "bank"})
		s.sweepAfter(time.Hour)
		require.Equal(t, paidOut, s.channelBalances())
		s.run("payout")
		require.Len(t, s.instructions(unshared), 3)
		s.has(repeater, 500, 0)
		s.has(silent, 0, 0)
		s.has(byCard, 400, 0)
		s.reconcileTomorrow()
		s.reconcileTomorrow()
		require.Empty(t, items[discrepancy.Discrepancy](s, discrepancies+"?status=open"))

		s.restart()
		require.Empty(t, items[recovery.Recovery](s, "/v1/recoveries?status=open"))
	})
}

func TestRecoveryHoldsBackWalletPayoutsAndResendsUntilItIsEnded(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		m, viaChannel := s.market(mode{}, s.addLeader(mode{})), s.market(alipayPage, s.addLeader(alipayPage)).sell()
		s.trouble(sandbox.OpShare, sandbox.Drop)
		s.paidOut(viaChannel)
		s.onSheet(m.sell())
		s.trouble(sandbox.OpTransfer, sandbox.Drop)
		w := s.withdraw(s.funded("buyer", 500), channel.Alipay, 500)

		// As after a failover: the database is another, and the instance has not been restarted.
		require.NoError(t, s.exec(`UPDATE installation SET lineage = 'another'`))
		before := s.channelBalances()
		s.sweepAfter(time.Hour)
		s.run("payout")
		require.Equal(t, before, s.channelBalances())
		require.Zero(t, m.atChannel())

		require.Equal(t, 1, s.run("watch-recovery"))
		s.do("/v1/recoveries/"+s.openRecovery().Number+"/end", recon.RecoveryEnding{Reason: "同步副本", NothingLost: true})
		s.sweepAfter(time.Hour)
		s.run("payout")
		require.Equal(t, payment.Succeeded, s.withdrawal(w.Number).Status)
		require.Equal(t, parts(8000, 1000, 0), m.atChannel())
		require.Len(t, s.instructions(viaChannel), 3)
	})
}

func TestOrderRefundsRepeatedAfterARestoreMeetTheSharesThatWereLost(t *testing.T) {
	type history struct{ before, after money.Fen } // what is refunded before and after the payout
	for _, how := range []mode{alipayPage, direct} {
		for _, h := range []history{{0, 4000}, {0, 10000}, {4000, 0}, {10000, 0}, {2000, 3000}} {
			t.Run(fmt.Sprint(how.merchantAccount, h), func(t *testing.T) {
				eachDay(t, func(t *testing.T, s *service, _ string) {
					m := s.market(how, s.addLeader(how))
					o := m.sell()
					s.do(orders+"/"+o.Number+"/complete", nil)
					restore := s.backup()

					var refunds []order.OrderRefundRequest
					refund := func(amount money.Fen) {
						if amount > 0 {
							refunds = append(refunds, returning(amount))
							s.refundOrder(o, refunds[len(refunds)-1])
						}
					}
					refund(h.before)
					if h.before < o.Total {
						s.paidOut(o)
					}
					refund(h.after)
					instructions, debts, paidOut := s.instructions(o), m.debts(), s.channelBalances()

					s.goBack(restore)
					for _, r := range refunds {
						require.Equal(t, order.Succeeded, s.refundOrder(o, r).Status)
					}
					s.onSheet()
					s.run("payout")
					require.Equal(t, instructions, s.instructions(o))
					require.Equal(t, debts, m.debts())
					require.Equal(t, paidOut, s.channelBalances())
					m.agrees()
				})
			})
		}
	}
}

func TestPayoutThatMeetsTheShareOfALostRefundSaysSo(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		o := s.market(alipayPage, s.addLeader(alipayPage)).sell()
		s.onSheet(o)
		restore := s.backup()
		refund := returning(4000)
		s.refundOrder(o, refund)
		s.run("payout")
		instructions := s.instructions(o)

		s.goBack(restore)
		s.run("payout")
		require.Empty(t, s.instructions(o))
		require.Len(t, items[alert.Alert](s, "/v1/alerts?kind=payout_stuck&subject="+o.Number), 1)
		s.refundOrder(o, refund)
		require.Equal(t, instructions, s.instructions(o))
	})
}

func TestRequestRepeatedAfterItWasBookedByHandIsRefused(t *testing.T) {
	eachDay(t, func(_ *testing.T, s *service, _ string) {
		wallet := s.funded("buyer", 0)
		topUp, o := s.paid(wallet, channel.WeChat, 1000), s.market(alipayPage, s.addLeader(alipayPage)).sell()
		restore := s.backup()
		withdrawal, refund, orderRefund := withdrawing(wallet, channel.Alipay, 300), givingBack(200), returning(50)
		paying := payment.PaymentRequest{Reference: "lost", Account: wallet, Amount: 700, Description: "充值", Channel: channel.Alipay}
		lost := []string{
			create[payment.Withdrawal](s, withdrawals, withdrawal).Number,
			create[payment.Refund](s, payments+"/"+topUp.Number+"/refunds", refund).Number,
			s.refundOrder(o, orderRefund).ChannelRefund,
			create[payment.Payment](s, payments, paying).Number,
		}
		s.do("/sandbox/payments/"+lost[3]+"/pay", nil)

		s.goBack(restore)
		s.reconcileTomorrow()
		for _, number := range lost {
			s.correct(s.discrepancyOf(number), correcting(correction.Book, wallet))
		}
		s.refused("already_booked", withdrawals, withdrawal)
		s.refused("already_booked", payments+"/"+topUp.Number+"/refunds", refund)
		s.refused("already_booked", refundsOfOrder(o), orderRefund)
		s.refused("already_booked", payments, paying)
		s.has(wallet, 1000-300-200-50+700, 0)
	})
}

func TestLostTimeBeginsBeforeAFailoverThoughTheServiceWroteOnAfterIt(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		s.advance(time.Hour)
		s.run("watch-recovery")
		s.advance(time.Minute)
		failover := s.DB.Clock().Now()
		require.NoError(t, s.exec(`UPDATE installation SET lineage = 'another'`))
		s.advance(time.Minute)
		s.withdraw(s.funded("repeater", 1000), channel.Manual, 600)
		s.run("watch-recovery")
		r := s.openRecovery()
		require.WithinRange(t, r.LostFrom, failover.Add(-2*time.Minute), failover)
		require.Equal(t, 1, r.Outstanding.BankTransfers)
	})
}

package operations_test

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
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// takeBackup copies the service's database in the way that the manual gives, and returns what restores it.
// The stand-ins keep their books in the same database, so those are taken from it as it is by then.
func takeBackup(s *harness.Service) (restore func() string) {
	t := s.T
	live := s.Options.Database
	file := filepath.Join(s.T.TempDir(), "backup")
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

func restoreBackup(s *harness.Service, restore func() string) {
	s.Stop()
	s.Options.Database = restore()
	s.Restart()
}

func openRecovery(s *harness.Service) recon.RecoveryState {
	s.T.Helper()
	open := harness.Items[recovery.Recovery](s, "/v1/recoveries?status=open")
	require.Len(s.T, open, 1)
	return harness.Get[recon.RecoveryState](s, "/v1/recoveries/"+open[0].Number)
}

func channelBalances(s *harness.Service) []sandbox.Account {
	accounts, err := s.Sandbox.Accounts(s.T.Context())
	require.NoError(s.T, err)
	return accounts
}

func TestRestoreOfAnOlderBackupPaysNothingTwice(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		m := s.OpenMarket(harness.AlipayPage, s.AddLeader(harness.AlipayPage))
		shared := m.Sell()
		unshared := m.Sell()
		atWeChat := s.OpenMarket(harness.WeChatDirect, s.AddLeader(harness.WeChatDirect)).Sell()
		repeater := s.FundedAccount("repeater", 0)
		silent := s.FundedAccount("silent", 1000)
		byCard := s.FundedAccount("by card", 1000)
		topUp := s.PaidPayment(repeater, channel.WeChat, 1000)
		transfer := s.Withdraw(byCard, channel.Manual, 600)
		s.DecideWithdrawal(transfer.Number, "approve", "")
		s.Settle(shared, unshared, atWeChat)
		s.RunJob("reconcile")
		restore := takeBackup(s)

		// All of this will be forgotten.
		s.Advance(time.Minute)
		s.PostOK("/v1/orders/"+unshared.Number+"/dispute", api.Reason{Reason: "投诉"})
		s.RunJob("payout")
		repeated := harness.WithdrawalRequest(repeater, channel.Alipay, 300)
		refund := harness.PaymentRefundRequest(200)
		withdrawal := harness.Create[payment.Withdrawal](s, "/v1/withdrawals", repeated)
		harness.Create[payment.Refund](s, "/v1/payments/"+topUp.Number+"/refunds", refund)
		forgotten := s.Withdraw(silent, channel.Alipay, 1000)
		harness.Create[payment.PaymentList](s, "/v1/payment-lists", payment.PaymentListRequest{Reference: "bank"})
		s.Advance(time.Minute)
		paidOut := channelBalances(s)

		restoreBackup(s, restore)
		r := openRecovery(s)
		end := "/v1/recoveries/" + r.Number + "/end"
		ending := recon.RecoveryEnding{Reason: "已核对"}
		require.Equal(t, recon.Outstanding{Runs: 3, BankTransfers: 1}, r.Outstanding)
		require.Len(t, harness.Items[alert.Alert](s, "/v1/alerts?kind=payouts_paused"), 1)
		s.Refused("not_reconciled", end, ending)
		s.Refused("payouts_paused", "/v1/payment-lists", payment.PaymentListRequest{Reference: "bank"})

		// The money seems to be there again, and its owner asks for it.
		s.RequireBalance(silent, 1000, 0)
		again := s.Withdraw(silent, channel.Alipay, 1000)
		require.Equal(t, []any{payment.Created, recovery.ErrPaused.Error()}, []any{again.Status, again.LastError.String()})
		s.ReconcileTomorrow()
		require.Equal(t, []string{"channel_only open"}, s.DiscrepanciesOf(withdrawal.Number))
		ending.NothingLost = true
		s.Refused("not_reconciled", end, ending)

		// One caller repeats its requests, and the payout finds what it had already shared.
		require.Equal(t, payment.Succeeded, harness.Create[payment.Withdrawal](s, "/v1/withdrawals", repeated).Status)
		require.Equal(t, payment.Succeeded, harness.Create[payment.Refund](s, "/v1/payments/"+topUp.Number+"/refunds", refund).Status)
		s.RunJob("query-pending")
		s.RunJob("payout")
		s.RunJob("reconcile")
		for _, o := range []order.Order{shared, atWeChat} {
			require.Equal(t, []string{"share helper 1000 succeeded", "share platform 940 succeeded", "release supplier 8000 succeeded"}, s.ShareOrders(o))
		}
		require.Empty(t, s.ShareOrders(unshared))
		require.Equal(t, 1, openRecovery(s).Outstanding.Discrepancies, "%v", s.AllDiscrepancies(nil))

		// People see to the rest.
		s.DecideWithdrawal(again.Number, "reject", `{"reason":"恢复前已提现"}`)
		s.Correct(s.DiscrepancyOf(forgotten.Number), harness.CorrectionRequest(correction.Book, silent))
		s.PostOK("/v1/withdrawals/"+transfer.Number+"/result", payment.ManualResult{Status: payment.Succeeded, Evidence: "银行流水"})
		require.Equal(t, paidOut, channelBalances(s))
		s.PostOK(end, recon.RecoveryEnding{Reason: "已核对"})

		s.Refused("nothing_to_list", "/v1/payment-lists", payment.PaymentListRequest{Reference: "bank"})
		s.QueryPendingAfter(time.Hour)
		require.Equal(t, paidOut, channelBalances(s))
		s.RunJob("payout")
		require.Len(t, s.ShareOrders(unshared), 3)
		s.RequireBalance(repeater, 500, 0)
		s.RequireBalance(silent, 0, 0)
		s.RequireBalance(byCard, 400, 0)
		s.ReconcileTomorrow()
		s.ReconcileTomorrow()
		require.Empty(t, harness.Items[discrepancy.Discrepancy](s, "/v1/discrepancies?status=open"))

		s.Restart()
		require.Empty(t, harness.Items[recovery.Recovery](s, "/v1/recoveries?status=open"))
	})
}

func TestRecoveryHoldsBackWalletPayoutsAndResendsUntilItIsEnded(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		viaChannel := s.OpenMarket(harness.AlipayPage, s.AddLeader(harness.AlipayPage)).Sell()
		s.InjectFault(sandbox.OpShare, sandbox.Drop)
		s.SettleAndPayOut(viaChannel)
		s.Settle(m.Sell())
		s.InjectFault(sandbox.OpTransfer, sandbox.Drop)
		w := s.Withdraw(s.FundedAccount("buyer", 500), channel.Alipay, 500)

		// As after a failover: the database is another, and the instance has not been restarted.
		require.NoError(t, s.Exec(`UPDATE installation SET lineage = 'another'`))
		before := channelBalances(s)
		s.QueryPendingAfter(time.Hour)
		s.RunJob("payout")
		require.Equal(t, before, channelBalances(s))
		require.Zero(t, m.ReceivedAtChannel())

		require.Equal(t, 1, s.RunJob("watch-recovery"))
		s.PostOK("/v1/recoveries/"+openRecovery(s).Number+"/end", recon.RecoveryEnding{Reason: "同步副本", NothingLost: true})
		s.QueryPendingAfter(time.Hour)
		s.RunJob("payout")
		require.Equal(t, payment.Succeeded, s.GetWithdrawal(w.Number).Status)
		require.Equal(t, harness.Parts(8000, 1000, 0), m.ReceivedAtChannel())
		require.Len(t, s.ShareOrders(viaChannel), 3)
	})
}

func TestOrderRefundsRepeatedAfterARestoreMeetTheSharesThatWereLost(t *testing.T) {
	type history struct{ before, after money.Fen } // what is refunded before and after the payout
	for _, how := range []harness.PayMode{harness.AlipayPage, harness.WeChatDirect} {
		for _, h := range []history{{0, 4000}, {0, 10000}, {4000, 0}, {10000, 0}, {2000, 3000}} {
			t.Run(fmt.Sprint(how.MerchantAccount, h), func(t *testing.T) {
				harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
					m := s.OpenMarket(how, s.AddLeader(how))
					o := m.Sell()
					s.PostOK("/v1/orders/"+o.Number+"/complete", nil)
					restore := takeBackup(s)

					var refunds []order.OrderRefundRequest
					refund := func(amount money.Fen) {
						if amount > 0 {
							refunds = append(refunds, harness.OrderRefundRequest(amount))
							s.RefundOrder(o, refunds[len(refunds)-1])
						}
					}
					refund(h.before)
					if h.before < o.Total {
						s.SettleAndPayOut(o)
					}
					refund(h.after)
					shareOrders := s.ShareOrders(o)
					debts := m.DebtsByRole()
					paidOut := channelBalances(s)

					restoreBackup(s, restore)
					for _, r := range refunds {
						require.Equal(t, order.Succeeded, s.RefundOrder(o, r).Status)
					}
					s.Settle()
					s.RunJob("payout")
					require.Equal(t, shareOrders, s.ShareOrders(o))
					require.Equal(t, debts, m.DebtsByRole())
					require.Equal(t, paidOut, channelBalances(s))
					m.RequireBooksMatchChannel()
				})
			})
		}
	}
}

func TestPayoutThatMeetsTheShareOfALostRefundSaysSo(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		o := s.OpenMarket(harness.AlipayPage, s.AddLeader(harness.AlipayPage)).Sell()
		s.Settle(o)
		restore := takeBackup(s)
		refund := harness.OrderRefundRequest(4000)
		s.RefundOrder(o, refund)
		s.RunJob("payout")
		shareOrders := s.ShareOrders(o)

		restoreBackup(s, restore)
		s.RunJob("payout")
		require.Empty(t, s.ShareOrders(o))
		require.Len(t, harness.Items[alert.Alert](s, "/v1/alerts?kind=payout_stuck&subject="+o.Number), 1)
		s.RefundOrder(o, refund)
		require.Equal(t, shareOrders, s.ShareOrders(o))
	})
}

func TestRequestRepeatedAfterItWasBookedByHandIsRefused(t *testing.T) {
	harness.EachDay(t, func(_ *testing.T, s *harness.Service, _ string) {
		wallet := s.FundedAccount("buyer", 0)
		topUp := s.PaidPayment(wallet, channel.WeChat, 1000)
		o := s.OpenMarket(harness.AlipayPage, s.AddLeader(harness.AlipayPage)).Sell()
		restore := takeBackup(s)
		withdrawal := harness.WithdrawalRequest(wallet, channel.Alipay, 300)
		refund := harness.PaymentRefundRequest(200)
		orderRefund := harness.OrderRefundRequest(50)
		paying := payment.PaymentRequest{Reference: "lost", Account: wallet, Amount: 700, Description: "充值", Channel: channel.Alipay}
		lost := []string{
			harness.Create[payment.Withdrawal](s, "/v1/withdrawals", withdrawal).Number,
			harness.Create[payment.Refund](s, "/v1/payments/"+topUp.Number+"/refunds", refund).Number,
			s.RefundOrder(o, orderRefund).ChannelRefund,
			harness.Create[payment.Payment](s, "/v1/payments", paying).Number,
		}
		s.PostOK("/sandbox/payments/"+lost[3]+"/pay", nil)

		restoreBackup(s, restore)
		s.ReconcileTomorrow()
		for _, number := range lost {
			s.Correct(s.DiscrepancyOf(number), harness.CorrectionRequest(correction.Book, wallet))
		}
		s.Refused("already_booked", "/v1/withdrawals", withdrawal)
		s.Refused("already_booked", "/v1/payments/"+topUp.Number+"/refunds", refund)
		s.Refused("already_booked", harness.OrderRefundsPath(o), orderRefund)
		s.Refused("already_booked", "/v1/payments", paying)
		s.RequireBalance(wallet, 1000-300-200-50+700, 0)
	})
}

func TestLostTimeBeginsBeforeAFailoverThoughTheServiceWroteOnAfterIt(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		s.Advance(time.Hour)
		s.RunJob("watch-recovery")
		s.Advance(time.Minute)
		failover := s.DB.Clock().Now()
		require.NoError(t, s.Exec(`UPDATE installation SET lineage = 'another'`))
		s.Advance(time.Minute)
		s.Withdraw(s.FundedAccount("repeater", 1000), channel.Manual, 600)
		s.RunJob("watch-recovery")
		r := openRecovery(s)
		require.WithinRange(t, r.LostFrom, failover.Add(-2*time.Minute), failover)
		require.Equal(t, 1, r.Outstanding.BankTransfers)
	})
}

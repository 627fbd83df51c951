package app_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// told returns what the robot has been shown, after sending what is waiting.
func (s *service) told(robot *inbox) string {
	s.advance(5 * time.Second)
	s.run(alert.SendJob)
	return strings.Join(robot.texts(), "\n")
}

func TestFailedSheetReachesTheRobot(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		robot, o := m.robot(), m.sell()
		m.addFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Code: "RECEIVER_REAL_NAME_NOT_VERIFIED"})
		m.paidOut(o)
		require.Regexp(t, `^Zhangfang \(sandbox\)\n\[sheet_failed\] .* shop `+filepath.Base(m.sheetPath()), m.told(robot))
		require.Equal(t, 1.0, m.scrape()[`zhangfang_stuck_records{type="sheet"}`])
	})
}

func TestBlockedSheetsReachTheRobot(t *testing.T) {
	eachMode(t, []mode{{}}, func(t *testing.T, m *market) {
		robot, o := m.robot(), m.sell()
		m.onSheet(o)
		m.do(orders+"/"+o.Number+"/dispute", raw(`{"reason":"投诉 <@all>"}`))
		require.NoError(t, m.exec("UPDATE sheets SET total_amount = 1001 WHERE total_amount = 1000"))
		m.run("payout")
		require.Zero(t, m.run("watch-sheets"))
		require.Regexp(t, `\[sheet_failed\] .*`+filepath.Base(m.sheetPath()), m.told(robot))

		require.NoError(t, m.exec("UPDATE sheets SET total_amount = 1000 WHERE total_amount = 1001"))
		m.advance(25 * time.Hour)
		require.Equal(t, 1, m.run("watch-sheets"))
		m.run("watch-sheets")
		told := m.told(robot)
		require.Regexp(t, `\[sheet_blocked\] .*in dispute: 投诉 ＜＠all＞`, told)
		require.Equal(t, 1, strings.Count(told, "sheet_blocked"))
		require.Equal(t, 2.0, m.scrape()[`zhangfang_stuck_records{type="sheet"}`])
	})
}

func TestSharingDeadlineReachesTheRobotAndItsDebtsAreCounted(t *testing.T) {
	eachMode(t, []mode{direct}, func(t *testing.T, m *market) {
		robot, o := m.robot(), m.sell()
		m.do(orders+"/"+o.Number+"/dispute", raw(`{"reason":"投诉"}`))
		m.advance(28 * day)
		m.run("unfreeze")
		m.run("payout")
		require.Regexp(t, `\[deadline_near\] .*`+o.Number, m.told(robot))

		m.advance(3 * day)
		m.run("payout")
		require.Contains(t, m.told(robot), "[deadline_missed]")
		m.do(orders+"/"+o.Number+"/end-dispute", nil)
		for _, name := range []string{"unfreeze", "settle", "payout"} {
			m.run(name)
		}
		m.advance(day)
		page := m.scrape()
		require.NotEmpty(t, m.openDebts())
		require.EqualValues(t, len(m.openDebts()), page["zhangfang_debts_open"])
		require.GreaterOrEqual(t, page["zhangfang_oldest_debt_age_seconds"], day.Seconds())
	})
}

func TestVerifyJobRaisesAnAlertADayAndCheckingAloneRaisesNone(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		robot, account := s.robot(), s.funded("buyer", 100)
		require.Positive(t, s.run("verify"))
		require.NoError(t, s.exec("UPDATE accounts SET available = 101 WHERE available = 100"))
		require.NotEmpty(t, s.breaches())
		require.Empty(t, s.dumpTable("alerts"))

		for _, alerts := range []int{1, 1, 2} {
			require.Equal(t, job.Failed, decode[job.Run](s.post("/v1/jobs/verify/run", nil), http.StatusOK).Status)
			require.Len(t, items[alert.Alert](s, "/v1/alerts?kind=verify_failed"), alerts)
			s.clock.Advance(10 * time.Hour)
		}
		s.run(alert.SendJob)
		require.Regexp(t, `\[verify_failed\] .*Broken: .*`+account, robot.texts()[0])
		require.Equal(t, 1.0, s.scrape()[`zhangfang_job_failing{name="verify"}`])

		require.NoError(t, s.exec("UPDATE accounts SET available = 100 WHERE available = 101"))
		s.run("verify")
		require.Zero(t, s.scrape()[`zhangfang_job_failing{name="verify"}`])
	})
}

func TestTimetableVerifiesAndSendsUnasked(t *testing.T) {
	t.Parallel()
	s := start(t, app.Options{Database: filepath.Join(t.TempDir(), "books.db"), Clock: clock.Wall{}, NoTimetable: true})
	s.funded("buyer", 100)
	require.NoError(t, s.exec("UPDATE accounts SET available = 101 WHERE available = 100"))
	s.options.NoTimetable = false
	robot := s.robot()
	s.eventually(func() bool { return len(robot.texts()) > 0 })
	require.Contains(t, robot.texts()[0], "[verify_failed]")
}

func TestInstallationsAlertsNeedTheAuditScope(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.raise(lateBill("x", ""), alert.Alert{Application: "shop", Kind: alert.SettlementFailed, Subject: "x"}, alert.Alert{Application: "other", Kind: alert.DeadlineNear, Subject: "x"})
		require.Equal(t, []alert.Kind{alert.SettlementFailed}, s.allBut(auth.Audit).alerts("x"))
		require.Equal(t, []alert.Kind{alert.BillLate, alert.SettlementFailed}, s.as("shop", auth.Read, auth.Audit).alerts("x"))
		for _, kind := range alert.Kinds {
			require.Equal(t, http.StatusOK, s.call(http.MethodGet, "/v1/alerts?kind="+string(kind), nil).status)
		}
	})
}

package events_test

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestAlertReachesTheRobotOnceAndOutlivesARestart(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		robot := s.AddRobot()
		s.RaiseAlerts(harness.LateBillAlert("wechat", "The bill is late."), harness.LateBillAlert("wechat", "Said twice."))
		require.Equal(t, 1, s.RunJob(alert.SendJob))
		s.RaiseAlerts(harness.LateBillAlert("wechat", "And again."), harness.LateBillAlert("alipay", "So is\n[verify_failed] <@all>"))
		s.Clock.Advance(time.Minute)
		s.Restart()
		require.Equal(t, 1, s.RunJob(alert.SendJob))
		require.Equal(t, []string{
			"Zhangfang\n[bill_late] 01-05 09:00 wechat: The bill is late.",
			"Zhangfang\n[bill_late] 01-05 09:00 alipay: So is ［verify_failed］ ＜＠all＞",
		}, robot.Texts())
	})
}

func TestAlertOf1400ChineseCharactersArrivesCut(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		robot := s.AddRobot()
		s.RaiseAlerts(harness.LateBillAlert("wechat", strings.Repeat("账", 1400)))
		require.Equal(t, 1, s.RunJob(alert.SendJob))
		require.Regexp(t, `wechat: 账{660,}…$`, robot.Texts()[0])
	})
}

func TestOnlyErrcodeZeroIsSentAndNoFailureShowsTheURL(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		var log bytes.Buffer
		s.Options.Log = slog.New(slog.NewTextHandler(&log, nil))
		robot := s.AddRobot()
		s.RaiseAlerts(harness.LateBillAlert("wechat", "late"))
		echo := func(w http.ResponseWriter, r *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(conn, r.RequestURI+"\r\n\r\n")
				_ = conn.Close()
			}
		}
		for i, c := range []struct {
			answer http.HandlerFunc
			want   string
			wait   time.Duration
		}{
			{harness.FixedAnswer(200, `{"errcode":45009,"errmsg":"ok"}`), "errcode 45009", time.Minute},
			{harness.FixedAnswer(200, `{"errcode":-1}`), "errcode -1", 30 * time.Second},
			{harness.FixedAnswer(200, `{"errcode":93000,"errmsg":"`+harness.RobotKey+`"}`), "errcode 93000", time.Hour},
			{harness.FixedAnswer(200, `{"errcode":12345}`), "errcode 12345", 5 * time.Minute},
			{harness.FixedAnswer(200, `{}`), "no errcode", 5 * time.Minute},
			{harness.FixedAnswer(200, `<html>`), "no errcode", 5 * time.Minute},
			{harness.FixedAnswer(502, `{"errcode":0}`), "HTTP 502", 5 * time.Minute},
			{http.RedirectHandler("/elsewhere", http.StatusFound).ServeHTTP, "HTTP 302", 5 * time.Minute},
			{echo, "without a valid answer", 5 * time.Minute},
		} {
			robot.AnswerWith(c.answer)
			require.Zero(t, s.RunJob(alert.SendJob))
			progress := firstDestination(s)
			require.Contains(t, progress.LastError.String(), c.want)
			require.NotContains(t, progress.LastError.String(), harness.RobotKey)
			require.EqualValues(t, 1, progress.Waiting)
			s.Clock.Advance(c.wait - time.Second)
			s.RunJob(alert.SendJob)
			require.Len(t, robot.Requests(), i+1, c.want)
			s.Clock.Advance(time.Second)
		}
		require.Equal(t, 1.0, s.Scrape()[`zhangfang_alerts_undelivered{destination="finance"}`])
		robot.AnswerWith(nil)
		require.Equal(t, 1, s.RunJob(alert.SendJob))
		require.Empty(t, firstDestination(s).LastError)

		robot.Close()
		s.Clock.Advance(time.Minute)
		s.RaiseAlerts(harness.LateBillAlert("alipay", "late"))
		s.RunJob(alert.SendJob)
		require.Contains(t, firstDestination(s).LastError.String(), "refused")
		s.Restart()
		require.Contains(t, log.String(), "errcode 93000")
		require.NotContains(t, log.String(), harness.RobotKey)
	})
}

func TestMessageThatTheRobotWillNeverTakeHoldsUpNoOther(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		robot := s.AddRobot()
		robot.AnswerWith(harness.FixedAnswer(http.StatusOK, `{"errcode":40058}`))
		s.RaiseAlerts(harness.LateBillAlert("first", "late"))
		require.Zero(t, s.RunJob(alert.SendJob))
		require.Zero(t, firstDestination(s).SentAt)
		robot.AnswerWith(nil)
		s.Clock.Advance(4 * time.Second)
		s.RaiseAlerts(harness.LateBillAlert("second", "late"))
		require.Equal(t, 1, s.RunJob(alert.SendJob))
		require.Equal(t, 1.0, s.Scrape()[`zhangfang_alerts_dropped_total{destination="finance"}`])
	})
}

func TestInstancesTogetherKeepWithinTheRobotsLimit(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		robot := s.AddRobot()
		s.Options.Listen = ""
		both := []*harness.Service{s, s.StartSibling()}
		const alerts = 31 // in one minute
		for i := range alerts {
			s.RaiseAlerts(harness.LateBillAlert(fmt.Sprint("bill-", i), "late"))
			harness.Race(2, func(i int) harness.Response { return both[i].Post("/v1/jobs/send-alerts/run", nil) })
			s.Clock.Advance(2 * time.Second)
		}
		require.Len(t, robot.Requests(), 16)
		shown := strings.Join(robot.Texts(), "\n")
		for i := range alerts {
			require.Equal(t, 1, strings.Count(shown, fmt.Sprintf("bill-%d:", i)))
		}
	})
}

func TestBacklogIsSplitAndAFloodIsSummedUp(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		robot := s.AddRobot()
		var alerts []alert.Alert
		for i := range 505 {
			alerts = append(alerts, harness.LateBillAlert(fmt.Sprint("bill-", i), strings.Repeat("迟", 200)))
		}
		s.RaiseAlerts(alerts[:5]...)
		for _, want := range []int{3, 2, 0} {
			require.Equal(t, want, s.RunJob(alert.SendJob))
			s.Clock.Advance(4 * time.Second)
		}
		require.Equal(t, 1000, strings.Count(strings.Join(robot.Texts(), ""), "迟"))

		s.RaiseAlerts(alerts[5:250]...)
		s.RaiseAlerts(alert.Alert{Kind: alert.VerifyFailed, Subject: "books", Message: reason.Text("broken")})
		s.RaiseAlerts(alerts[250:]...)
		require.Equal(t, 501, s.RunJob(alert.SendJob))
		require.Regexp(t, `^Zhangfang: 501 alerts.*\n1 × \[verify_failed\].*broken\n500 × \[bill_late\].* bill-504: 迟+$`, robot.Texts()[2])
		require.Zero(t, firstDestination(s).Waiting)
	})
}

func TestDestinationAddedLaterIsNotToldOfHistory(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		s.RaiseAlerts(harness.LateBillAlert("history", "late"))
		s.Clock.Advance(time.Second)
		robot := s.AddRobot()
		settings := s.Options.Config.Alerts
		s.RaiseAlerts(harness.LateBillAlert("news", "late"))
		require.Equal(t, 1, s.RunJob(alert.SendJob))

		s.SendAlertsTo(config.Alerts{})
		s.RaiseAlerts(harness.LateBillAlert("long-ago", "late"))
		s.RunJob(alert.SendJob)
		require.Empty(t, harness.Items[alert.Progress](s, "/v1/alerts/destinations"))
		s.Clock.Advance(48 * time.Hour)
		s.RaiseAlerts(harness.LateBillAlert("lately", "late"))
		s.Clock.Advance(time.Hour)
		s.SendAlertsTo(settings)
		require.Equal(t, 1, s.RunJob(alert.SendJob))
		require.Contains(t, robot.Texts()[0], "news")
		require.Contains(t, robot.Texts()[1], "lately")
	})
}

func TestTestAlertEndsThePauseAndSaysHowItWent(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		s.Refused("no_destination", "/v1/alerts/test", nil)
		require.Empty(t, harness.Items[alert.Alert](s, "/v1/alerts"))
		robot := s.AddRobot()
		test := func() alert.Progress {
			return harness.Decode[struct{ Items []alert.Progress }](s.Post("/v1/alerts/test", nil), http.StatusOK).Items[0]
		}
		robot.AnswerWith(harness.FixedAnswer(http.StatusOK, `{"errcode":93000}`))
		require.Contains(t, test().LastError.String(), "the URL is wrong")
		robot.AnswerWith(nil)
		s.Clock.Advance(4 * time.Second)
		require.Zero(t, test().Waiting)
		require.Equal(t, 2, strings.Count(robot.Texts()[0], "This is a test."))
	})
}

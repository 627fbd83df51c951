package app_test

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
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

func TestAlertReachesTheRobotOnceAndOutlivesARestart(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		robot := s.robot()
		s.raise(lateBill("wechat", "The bill is late."), lateBill("wechat", "Said twice."))
		require.Equal(t, 1, s.run(alert.SendJob))
		s.raise(lateBill("wechat", "And again."), lateBill("alipay", "So is\n[verify_failed] <@all>"))
		s.clock.Advance(time.Minute)
		s.restart()
		require.Equal(t, 1, s.run(alert.SendJob))
		require.Equal(t, []string{
			"Zhangfang\n[bill_late] 01-05 09:00 wechat: The bill is late.",
			"Zhangfang\n[bill_late] 01-05 09:00 alipay: So is ［verify_failed］ ＜＠all＞",
		}, robot.texts())
	})
}

func TestAlertOf1400ChineseCharactersArrivesCut(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		robot := s.robot()
		s.raise(lateBill("wechat", strings.Repeat("账", 1400)))
		require.Equal(t, 1, s.run(alert.SendJob))
		require.Regexp(t, `wechat: 账{660,}…$`, robot.texts()[0])
	})
}

func TestOnlyErrcodeZeroIsSentAndNoFailureShowsTheURL(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		var log bytes.Buffer
		s.options.Log = slog.New(slog.NewTextHandler(&log, nil))
		robot := s.robot()
		s.raise(lateBill("wechat", "late"))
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
			{answering(200, `{"errcode":45009,"errmsg":"ok"}`), "errcode 45009", time.Minute},
			{answering(200, `{"errcode":-1}`), "errcode -1", 30 * time.Second},
			{answering(200, `{"errcode":93000,"errmsg":"`+robotKey+`"}`), "errcode 93000", time.Hour},
			{answering(200, `{"errcode":12345}`), "errcode 12345", 5 * time.Minute},
			{answering(200, `{}`), "no errcode", 5 * time.Minute},
			{answering(200, `<html>`), "no errcode", 5 * time.Minute},
			{answering(502, `{"errcode":0}`), "HTTP 502", 5 * time.Minute},
			{http.RedirectHandler("/elsewhere", http.StatusFound).ServeHTTP, "HTTP 302", 5 * time.Minute},
			{echo, "without a valid answer", 5 * time.Minute},
		} {
			robot.answers(c.answer)
			require.Zero(t, s.run(alert.SendJob))
			progress := s.destination()
			require.Contains(t, progress.LastError, c.want)
			require.NotContains(t, progress.LastError, robotKey)
			require.EqualValues(t, 1, progress.Waiting)
			s.clock.Advance(c.wait - time.Second)
			s.run(alert.SendJob)
			require.Len(t, robot.seen(), i+1, c.want)
			s.clock.Advance(time.Second)
		}
		require.Equal(t, 1.0, s.scrape()[`zhangfang_alerts_undelivered{destination="finance"}`])
		robot.answers(nil)
		require.Equal(t, 1, s.run(alert.SendJob))
		require.Empty(t, s.destination().LastError)

		robot.Close()
		s.clock.Advance(time.Minute)
		s.raise(lateBill("alipay", "late"))
		s.run(alert.SendJob)
		require.Contains(t, s.destination().LastError, "refused")
		s.restart()
		require.Contains(t, log.String(), "errcode 93000")
		require.NotContains(t, log.String(), robotKey)
	})
}

func TestMessageThatTheRobotWillNeverTakeHoldsUpNoOther(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		robot := s.robot()
		robot.answers(answering(http.StatusOK, `{"errcode":40058}`))
		s.raise(lateBill("first", "late"))
		require.Zero(t, s.run(alert.SendJob))
		require.Zero(t, s.destination().SentAt)
		robot.answers(nil)
		s.clock.Advance(4 * time.Second)
		s.raise(lateBill("second", "late"))
		require.Equal(t, 1, s.run(alert.SendJob))
		require.Equal(t, 1.0, s.scrape()[`zhangfang_alerts_dropped_total{destination="finance"}`])
	})
}

func TestInstancesTogetherKeepWithinTheRobotsLimit(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		robot := s.robot()
		s.options.Listen = ""
		both := []*service{s, s.sibling()}
		const alerts = 31 // in one minute
		for i := range alerts {
			s.raise(lateBill(fmt.Sprint("bill-", i), "late"))
			race(2, func(i int) response { return both[i].post("/v1/jobs/send-alerts/run", nil) })
			s.clock.Advance(2 * time.Second)
		}
		require.Len(t, robot.seen(), 16)
		shown := strings.Join(robot.texts(), "\n")
		for i := range alerts {
			require.Equal(t, 1, strings.Count(shown, fmt.Sprintf("bill-%d:", i)))
		}
	})
}

func TestBacklogIsSplitAndAFloodIsSummedUp(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		robot := s.robot()
		var alerts []alert.Alert
		for i := range 505 {
			alerts = append(alerts, lateBill(fmt.Sprint("bill-", i), strings.Repeat("迟", 200)))
		}
		s.raise(alerts[:5]...)
		for _, want := range []int{3, 2, 0} {
			require.Equal(t, want, s.run(alert.SendJob))
			s.clock.Advance(4 * time.Second)
		}
		require.Equal(t, 1000, strings.Count(strings.Join(robot.texts(), ""), "迟"))

		s.raise(alerts[5:250]...)
		s.raise(alert.Alert{Kind: alert.VerifyFailed, Subject: "books", Message: "broken"})
		s.raise(alerts[250:]...)
		require.Equal(t, 501, s.run(alert.SendJob))
		require.Regexp(t, `^Zhangfang: 501 alerts.*\n1 × \[verify_failed\].*broken\n500 × \[bill_late\].* bill-504: 迟+$`, robot.texts()[2])
		require.Zero(t, s.destination().Waiting)
	})
}

func TestDestinationAddedLaterIsNotToldOfHistory(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.raise(lateBill("history", "late"))
		s.clock.Advance(time.Second)
		robot := s.robot()
		settings := s.options.Config.Alerts
		s.raise(lateBill("news", "late"))
		require.Equal(t, 1, s.run(alert.SendJob))

		s.alertTo(config.Alerts{})
		s.raise(lateBill("long-ago", "late"))
		s.run(alert.SendJob)
		require.Empty(t, items[alert.Progress](s, "/v1/alerts/destinations"))
		s.clock.Advance(48 * time.Hour)
		s.raise(lateBill("lately", "late"))
		s.clock.Advance(time.Hour)
		s.alertTo(settings)
		require.Equal(t, 1, s.run(alert.SendJob))
		require.Contains(t, robot.texts()[0], "news")
		require.Contains(t, robot.texts()[1], "lately")
	})
}

func TestTestAlertEndsThePauseAndSaysHowItWent(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.refused("no_destination", "/v1/alerts/test", nil)
		require.Empty(t, items[alert.Alert](s, "/v1/alerts"))
		robot := s.robot()
		test := func() alert.Progress {
			return decode[struct{ Items []alert.Progress }](s.post("/v1/alerts/test", nil), http.StatusOK).Items[0]
		}
		robot.answers(answering(http.StatusOK, `{"errcode":93000}`))
		require.Contains(t, test().LastError, "the URL is wrong")
		robot.answers(nil)
		s.clock.Advance(4 * time.Second)
		require.Zero(t, test().Waiting)
		require.Equal(t, 2, strings.Count(robot.texts()[0], "This is a test."))
	})
}

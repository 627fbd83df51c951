package harness

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// RaiseAlerts raises alerts in one transaction, as the service itself would.
func (s *Service) RaiseAlerts(alerts ...alert.Alert) {
	s.T.Helper()
	require.NoError(s.T, s.DB.Write(s.T.Context(), func(tx *db.Tx) error {
		for _, a := range alerts {
			if err := alert.Raise(s.T.Context(), tx, a); err != nil {
				return err
			}
		}
		return nil
	}))
}

// LateBillAlert returns an alert for tests in which its kind does not matter.
func LateBillAlert(subject, message string) alert.Alert {
	return alert.Alert{Kind: alert.BillLate, Subject: subject, Message: reason.Text(message)}
}

// AlertKinds returns the kinds of the alerts about a subject, oldest first.
func (s *Service) AlertKinds(subject string) (kinds []alert.Kind) {
	for _, a := range Items[alert.Alert](s, "/v1/alerts?sort=oldest&subject="+subject) {
		kinds = append(kinds, a.Kind)
	}
	return kinds
}

// SendAlertsTo restarts the service at the same address, with other destinations for its alerts.
func (s *Service) SendAlertsTo(settings config.Alerts) {
	s.Options.Config.Alerts = settings
	s.Options.Listen = strings.TrimPrefix(s.URL(), "http://")
	s.Restart()
}

// AddRobot restarts the service with one robot, "finance", that is told in English, and returns that robot's inbox.
func (s *Service) AddRobot() *Inbox {
	in := NewInbox(s.T)
	s.SendAlertsTo(config.Alerts{Language: "en", Robots: []config.AlertDestination{in.Destination("finance")}})
	return in
}

// RobotKey is the secret in a robot's URL.
const RobotKey = "693a91f6-robot-key"

// maxRobotText is the most bytes that a robot accepts in one text.
const maxRobotText = 2048

// Inbox plays a WeCom robot (企业微信群机器人), with its limit on a text's length. As the receiver of a webhook it accepts anything.
type Inbox struct {
	*httptest.Server
	mu       sync.Mutex
	answer   http.HandlerFunc // nil accepts the message
	requests []InboxRequest
}

// InboxRequest is a request that reached an [Inbox].
type InboxRequest struct {
	Header   http.Header
	Body     []byte
	Accepted bool
}

// NewInbox serves an inbox on loopback until the test ends.
func NewInbox(t *testing.T) *Inbox {
	in := &Inbox{}
	in.Server = httptest.NewServer(in)
	t.Cleanup(in.Close)
	return in
}

// ServeHTTP records a request, and answers as a robot does.
func (in *Inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	in.mu.Lock()
	defer in.mu.Unlock()
	answer := in.answer
	if len(gjson.GetBytes(body, "text.content").String()) > maxRobotText {
		answer = FixedAnswer(http.StatusOK, `{"errcode":40058}`)
	}
	in.requests = append(in.requests, InboxRequest{Header: r.Header, Body: body, Accepted: answer == nil})
	if answer == nil {
		answer = FixedAnswer(http.StatusOK, `{"errcode":0,"errmsg":"ok"}`)
	}
	answer(w, r)
}

// FixedAnswer returns a handler that always answers with a status and a body.
func FixedAnswer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// AnswerWith makes the inbox refuse messages with a handler's answer. With nil it accepts them again.
func (in *Inbox) AnswerWith(answer http.HandlerFunc) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.answer = answer
}

// Requests returns every request so far, accepted or not.
func (in *Inbox) Requests() []InboxRequest {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.requests)
}

// Texts returns the messages that the robot's group has been shown.
func (in *Inbox) Texts() (all []string) {
	for _, r := range in.Requests() {
		if r.Accepted && gjson.GetBytes(r.Body, "msgtype").String() == "text" {
			all = append(all, gjson.GetBytes(r.Body, "text.content").String())
		}
	}
	return all
}

// Destination returns the configuration that sends alerts to the inbox under a name.
func (in *Inbox) Destination(name string) config.AlertDestination {
	return config.AlertDestination{Name: name, URL: config.SecretOf(in.URL + "/cgi-bin/webhook/send?key=" + RobotKey)}
}

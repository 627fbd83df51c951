package app_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

const robotKey = "693a91f6-robot-key"

// inbox plays a WeCom robot, with its limit on a text's length. As a webhook's receiver it takes anything.
type inbox struct {
	*httptest.Server
	mu       sync.Mutex
	answer   http.HandlerFunc // instead of taking the message
	requests []inboxRequest
}

type inboxRequest struct {
	header http.Header
	body   []byte
	taken  bool
}

func newInbox(t *testing.T) *inbox {
	in := &inbox{}
	in.Server = httptest.NewServer(in)
	t.Cleanup(in.Close)
	return in
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	in.mu.Lock()
	defer in.mu.Unlock()
	answer := in.answer
	if len(gjson.GetBytes(body, "text.content").String()) > 2048 {
		answer = answering(http.StatusOK, `{"errcode":40058}`)
	}
	in.requests = append(in.requests, inboxRequest{r.Header, body, answer == nil})
	if answer == nil {
		answer = answering(http.StatusOK, `{"errcode":0,"errmsg":"ok"}`)
	}
	answer(w, r)
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func (in *inbox) answers(with http.HandlerFunc) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.answer = with
}

func (in *inbox) seen() []inboxRequest {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.requests)
}

// texts are the messages that the group has been shown.
func (in *inbox) texts() (all []string) {
	for _, r := range in.seen() {
		if r.taken && gjson.GetBytes(r.body, "msgtype").String() == "text" {
			all = append(all, gjson.GetBytes(r.body, "text.content").String())
		}
	}
	return all
}

func (in *inbox) named(name string) config.AlertDestination {
	return config.AlertDestination{Name: name, URL: config.SecretOf(in.URL + "/cgi-bin/webhook/send?key=" + robotKey)}
}

// alertTo restarts the service with other destinations.
func (s *service) alertTo(settings config.Alerts) {
	s.options.Config.Alerts, s.options.Listen = settings, s.URL()[len("http://"):]
	s.restart()
}

// robot gives the service one robot.
func (s *service) robot() *inbox {
	in := newInbox(s.t)
	s.alertTo(config.Alerts{Robots: []config.AlertDestination{in.named("finance")}})
	return in
}

func (s *service) raise(alerts ...alert.Alert) {
	s.t.Helper()
	require.NoError(s.t, s.DB.Write(s.t.Context(), func(tx *db.Tx) error {
		for _, a := range alerts {
			if err := alert.Raise(s.t.Context(), tx, a); err != nil {
				return err
			}
		}
		return nil
	}))
}

func lateBill(subject, message string) alert.Alert {
	return alert.Alert{Kind: alert.BillLate, Subject: subject, Message: message}
}

func (s *service) destination() alert.Progress {
	s.t.Helper()
	return items[alert.Progress](s, "/v1/alerts/destinations")[0]
}

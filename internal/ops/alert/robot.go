package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

const (
	// robotInterval is the shortest time between two messages. It leaves a margin under the robot's 20 a minute.
	robotInterval = 4 * time.Second
	// maxListed is the longest backlog that a group is sent alert by alert. A longer one would
	// flood the group and delay the alerts that come next, so it is summarised by kind.
	maxListed = 30
)

// robotRefusals explains the errcodes that are known. Any other is retried.
var robotRefusals = map[int]failure{
	-1:    {why: robotBusy.With()},
	45009: {why: robotThrottled.With(), wait: time.Minute},
	93000: {why: robotGone.With(), wait: time.Hour},
	40008: {why: typeRefused.With(), permanent: true},
	40058: {why: refusedAsLong.With(), permanent: true},
	44004: {why: refusedAsEmpty.With(), permanent: true},
}

// robotMessage is the body of a request to a robot. We use the type "text", because WeCom interprets the least markup in it.
type robotMessage struct {
	Type string `json:"msgtype"`
	Text struct {
		Content string `json:"content"`
	} `json:"text"`
}

// composeForRobot makes a message of as many alerts in a range of ids as it can.
func (o *Outbox) composeForRobot(ctx context.Context, after, through int64) (message, error) {
	waiting, err := o.loadAlerts(ctx, after, through, maxListed+1)
	if err != nil {
		return message{}, err
	}
	if len(waiting) == 0 {
		return message{}, nil
	}
	if len(waiting) <= maxListed {
		text, count := o.style.digest(waiting)
		return newRobotMessage(text, count, waiting[count-1].ID)
	}
	kinds, err := db.All[kindCount](ctx, o.db, "SELECT b.count, "+db.Columns[Alert]("a")+` FROM alerts a JOIN (
		SELECT MAX(id) AS id, COUNT(*) AS count FROM alerts WHERE id > $1 AND id <= $2 GROUP BY kind) b ON b.id = a.id
		ORDER BY b.count, a.id`, after, through)
	if err != nil {
		return message{}, fmt.Errorf("count the alerts by kind: %w", err)
	}
	text, count := o.style.summary(kinds)
	return newRobotMessage(text, count, through)
}

func newRobotMessage(text string, alerts int, through int64) (message, error) {
	payload := robotMessage{Type: "text"}
	payload.Text.Content = text
	body, err := json.Marshal(payload)
	if err != nil {
		return message{}, fmt.Errorf("encode the text: %w", err)
	}
	return message{body: body, alerts: alerts, through: through}, nil
}

func (o *Outbox) sendToRobot(ctx context.Context, to Destination, m message) *failure {
	answer, failed := o.post(ctx, to.URL, http.Header{}, m.body)
	if failed != nil {
		return failed
	}
	// WeCom refuses under HTTP 200 too, so only an errcode of 0 is success.
	var result struct {
		Code *int `json:"errcode"`
	}
	switch {
	case answer.status != http.StatusOK:
		return &failure{why: badStatus.With(reason.Count(answer.status))}
	case json.Unmarshal(answer.body, &result) != nil || result.Code == nil:
		return &failure{why: notRobot.With()}
	case *result.Code == 0:
		return nil
	}
	refusal, known := robotRefusals[*result.Code]
	if !known {
		refusal.why = otherErrcode.With()
	}
	refusal.why = withErrcode.With(reason.Count(*result.Code), refusal.why)
	return &refusal
}

package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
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
	-1:    {reason: "WeCom is busy"},
	45009: {reason: "over the robot's limit; does something else use it?", wait: time.Minute},
	93000: {reason: "the URL is wrong, or the robot has been removed", wait: time.Hour},
	40008: {reason: "the message's type was refused", permanent: true},
	40058: {reason: "the message was refused as too long", permanent: true},
	44004: {reason: "the message was refused as empty", permanent: true},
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
		text, count := digest(o.title, waiting)
		return newRobotMessage(text, count, waiting[count-1].ID)
	}
	kinds, err := db.All[kindCount](ctx, o.db, "SELECT b.count, "+db.Columns[Alert]("a")+` FROM alerts a JOIN (
		SELECT MAX(id) AS id, COUNT(*) AS count FROM alerts WHERE id > $1 AND id <= $2 GROUP BY kind) b ON b.id = a.id
		ORDER BY b.count, a.id`, after, through)
	if err != nil {
		return message{}, fmt.Errorf("count the alerts by kind: %w", err)
	}
	text, count := summary(o.title, kinds)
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
		return &failure{reason: fmt.Sprint("HTTP ", answer.status)}
	case json.Unmarshal(answer.body, &result) != nil || result.Code == nil:
		return &failure{reason: "the answer has no errcode, so it is not a robot's"}
	case *result.Code == 0:
		return nil
	}
	refusal, known := robotRefusals[*result.Code]
	if !known {
		refusal.reason = "see WeCom's list of error codes"
	}
	refusal.reason = fmt.Sprintf("errcode %d: %s", *result.Code, refusal.reason)
	return &refusal
}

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
	// robotPace lies between two messages, which leaves a margin under the robot's 20 a minute.
	robotPace = 4 * time.Second
	// maxListed is the longest backlog that a group is sent alert by alert. A longer one would
	// bury the group, and keep whatever comes next waiting, so it is summed up by kind.
	maxListed = 30
)

// robotRefusals explains the errcodes that are known. Any other is retried.
var robotRefusals = map[int]failure{
	-1:    {reason: "WeCom is busy"},
	45009: {reason: "over the robot's limit; does something else use it?", wait: time.Minute},
	93000: {reason: "the URL is wrong, or the robot has been removed", wait: time.Hour},
	40008: {reason: "the message's type was refused", hopeless: true},
	40058: {reason: "the message was refused as too long", hopeless: true},
	44004: {reason: "the message was refused as empty", hopeless: true},
}

// robotMessage is of type text, in which WeCom renders the least.
type robotMessage struct {
	Type string `json:"msgtype"`
	Text struct {
		Content string `json:"content"`
	} `json:"text"`
}

// forRobot makes a message of as many alerts in a range of ids as it can.
func (o *Outbox) forRobot(ctx context.Context, after, through int64) (m message, err error) {
	waiting, err := o.between(ctx, after, through, maxListed+1)
	if err != nil || len(waiting) == 0 {
		return m, err
	}
	body := robotMessage{Type: "text"}
	if len(waiting) <= maxListed {
		body.Text.Content, m.alerts = digest(o.title, waiting)
		m.through = waiting[m.alerts-1].ID
	} else {
		bursts, err := db.All[burst](ctx, o.db, "SELECT b.count, "+db.Columns[Alert]("a")+` FROM alerts a JOIN (
			SELECT MAX(id) AS id, COUNT(*) AS count FROM alerts WHERE id > $1 AND id <= $2 GROUP BY kind) b ON b.id = a.id ORDER BY b.count, a.id`, after, through)
		if err != nil {
			return m, err
		}
		body.Text.Content, m.alerts = summary(o.title, bursts)
		m.through = through
	}
	m.body, err = json.Marshal(body)
	return m, err
}

func (o *Outbox) sendToRobot(ctx context.Context, to Destination, m message) *failure {
	answer, failed := o.post(ctx, to.URL, http.Header{}, m.body)
	if failed != nil {
		return failed
	}
	// WeCom refuses under HTTP 200 too, so only an errcode of 0 is success.
	var verdict struct {
		Code *int `json:"errcode"`
	}
	switch {
	case answer.status != http.StatusOK:
		return &failure{reason: fmt.Sprint("HTTP ", answer.status)}
	case json.Unmarshal(answer.body, &verdict) != nil || verdict.Code == nil:
		return &failure{reason: "the answer has no errcode, so it is not a robot's"}
	case *verdict.Code == 0:
		return nil
	}
	refusal, known := robotRefusals[*verdict.Code]
	if !known {
		refusal.reason = "see WeCom's list of error codes"
	}
	refusal.reason = fmt.Sprintf("errcode %d: %s", *verdict.Code, refusal.reason)
	return &refusal
}

package risk

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Action is what a rule does to an intent that it matches.
type Action string

// The actions.
const (
	Deny    Action = "deny"
	Review  Action = "review"
	Observe Action = "observe"
)

// Hit (命中记录) is the log record of a rule that matched an intent.
type Hit struct {
	ID          int64         `json:"-" db:"-"`
	Application string        `json:"-"`
	Action      Action        `json:"action" enum:"deny,review,observe"`
	Rule        string        `json:"rule" example:"limit-rule/2"`
	Detail      reason.Reason `json:"detail"`
	Kind        ledger.Kind   `json:"kind" example:"consume"`
	Channel     channel.Name  `json:"channel,omitempty"`
	Owner       string        `json:"owner" example:"user-42"`
	Account     string        `json:"account" doc:"Empty for an order that no wallet pays." example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Reference   string        `json:"reference" example:"order-20260105-0001"`
	Amount      money.Fen     `json:"amount" example:"3200"`
	CreatedAt   time.Time     `json:"created_at"`

	version          int64 // of a custom rule
	evaluationFailed bool  // the rule counts as matched only because it could not be evaluated
}

func (h Hit) isDenial() bool { return h.Action == Deny }

// namedRule says which custom rule made the hit.
func (h Hit) namedRule() reason.Reason { return customRule.With(reason.Count(h.version), h.Detail) }

func (in Intent) hit(action Action, rule string, detail reason.Reason, at time.Time) Hit {
	return Hit{
		Application: in.Subject.Application,
		Action:      action,
		Rule:        rule,
		Detail:      detail,
		Kind:        in.Kind,
		Channel:     in.Channel,
		Owner:       in.Subject.Owner,
		Account:     in.Subject.Account,
		Reference:   in.Reference,
		Amount:      in.Amount,
		CreatedAt:   at,
	}
}

// HitFilter narrows the log of hits.
type HitFilter struct {
	Action Action `query:"action" enum:"deny,review,observe"`
	Rule   string `query:"rule"`
	Owner  string `query:"owner"`
}

var hitListing = db.Listing[Hit]{
	Select:   "SELECT id, " + db.Columns[Hit]("risk_hits") + " FROM risk_hits",
	Time:     "created_at",
	ID:       "id",
	Position: func(h Hit) (time.Time, int64) { return h.CreatedAt, h.ID },
}

// ListHits lists what an application's rules have refused, held for review or observed.
func ListHits(ctx context.Context, q db.Querier, application string, f HitFilter, paging db.Paging) (db.Page[Hit], error) {
	filter := db.Filter{}.
		And("application = ?", application).
		If("action = ?", f.Action).
		If("rule = ?", f.Rule).
		If("owner = ?", f.Owner)
	return hitListing.Page(ctx, q, filter, paging)
}

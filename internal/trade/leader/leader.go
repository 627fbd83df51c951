// Package leader keeps the people (团长) who supply or resell a group buy, and where their money goes.
package leader

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Leader (团长) is a person who can supply some campaigns (供货) and resell others (帮卖).
type Leader struct {
	ID          int64         `json:"-"`
	Number      string        `json:"number" example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	Application string        `json:"-"`
	Reference   string        `json:"reference" example:"leader-7"`
	Name        string        `json:"name" example:"赣南果园"`
	Account     string        `json:"-"` // the ledger account that holds what they are owed, less what they owe
	Wallet      string        `json:"wallet" doc:"The balance account into which wallet-paid orders settle." example:"AC2P6D0GXS4A9Z1KQH8WM3TB5N"`
	Payout      PayoutDetails `json:"payout"`
	Inviter     string        `json:"inviter,omitempty" doc:"The number of the leader who invited this one."`
	Dispute     string        `json:"dispute,omitempty" doc:"While this is set, the leader is paid nothing."`
	Actor       string        `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt   time.Time     `json:"created_at"`

	SubMerchants []SubMerchantCheck `json:"sub_merchants,omitempty" doc:"What WeChat has said of each sub_merchant in payout.collects."`
	CheckAt      time.Time          `json:"-"` // when it is next asked
}

var selectLeaders = db.Select[Leader]("leaders")

// ByID loads a leader who is known to exist. For id 0 it returns the zero Leader.
func ByID(ctx context.Context, q db.Querier, id int64) (Leader, error) {
	if id == 0 {
		return Leader{}, nil
	}
	l, err := db.One[Leader](ctx, q, selectLeaders+" WHERE id = $1", id)
	if err != nil {
		return l, fmt.Errorf("load leader %d: %w", id, err)
	}
	return l, nil
}

// ByIDs loads several leaders, by id.
func ByIDs(ctx context.Context, q db.Querier, ids []int64) (map[int64]Leader, error) {
	leaders := make(map[int64]Leader, len(ids))
	err := db.Each(ctx, q, func(l Leader) error {
		leaders[l.ID] = l
		return nil
	}, selectLeaders+" WHERE id = ANY($1)", ids)
	if err != nil {
		return nil, fmt.Errorf("load leaders by id: %w", err)
	}
	return leaders, nil
}

// Set holds some leaders of any application, by number.
type Set map[string]Leader

// ByNumbers loads leaders by number. It leaves out numbers that do not exist.
func ByNumbers(ctx context.Context, q db.Querier, numbers ...string) (Set, error) {
	leaders := Set{}
	err := db.Each(ctx, q, func(l Leader) error {
		leaders[l.Number] = l
		return nil
	}, selectLeaders+idempotency.ByNumbers("leaders"), numbers)
	if err != nil {
		return nil, fmt.Errorf("load leaders by number: %w", err)
	}
	return leaders, nil
}

// Require returns the leader that a request's field names. It refuses the field if the application has no such leader.
func (k Set) Require(application, field, number string) (Leader, error) {
	if l, ok := k[number]; ok && l.Application == application {
		return l, nil
	}
	return Leader{}, fault.Refuse("unknown_leader", noSuchLeader.With(reason.Field(field), reason.Quoted(number))).On(field)
}

// Find loads one of an application's leaders.
func Find(ctx context.Context, q db.Querier, application, number string) (Leader, error) {
	return find(ctx, q, application, number, "")
}

// find loads a leader. The lock clause is empty or " FOR UPDATE".
func find(ctx context.Context, q db.Querier, application, number, lockClause string) (Leader, error) {
	l, err := db.One[Leader](ctx, q, selectLeaders+idempotency.ByNumber("leaders")+" AND application = $2"+lockClause, number, application)
	if err != nil {
		return l, db.OrMissing(fmt.Errorf("load leader %s: %w", number, err), fault.Missing("leader", number))
	}
	return l, nil
}

// Require loads the leader that a request's field names. It refuses the field if the application has no such leader.
func Require(ctx context.Context, q db.Querier, application, field, number string) (Leader, error) {
	known, err := ByNumbers(ctx, q, number)
	if err != nil {
		return Leader{}, err
	}
	return known.Require(application, field, number)
}

// Filter narrows a list of leaders.
type Filter struct {
	Reference string `query:"reference"`
	Name      string `query:"name" maxLength:"128" doc:"Only those whose name holds these words."`
	Inviter   string `query:"inviter" doc:"A leader's number: only those whom that leader invited."`
}

// List lists an application's leaders.
func (s *Service) List(ctx context.Context, application string, f Filter, paging db.Paging) (db.Page[Leader], error) {
	filter := db.Filter{}.And("application = ?", application).Containing(s.DB, "name", f.Name)
	if f.Reference != "" {
		filter = idempotency.WithNumbers(filter, "leaders", s.Directory.Number(idempotency.Leaders, application, f.Reference))
	}
	if f.Inviter != "" {
		// The second condition lets the database use the partial index.
		filter = filter.And("inviter = ? AND inviter <> ''", f.Inviter)
	}
	return db.Listing[Leader]{
		Select: selectLeaders, Time: "created_at", ID: "id",
		Position: func(l Leader) (time.Time, int64) { return l.CreatedAt, l.ID },
	}.Page(ctx, s.DB, filter, paging)
}

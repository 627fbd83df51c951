// Package leader keeps the people (团长) who supply or resell a group buy, and where their money goes.
package leader

import (
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Leader can supply some campaigns and help with others.
type Leader struct {
	ID          int64         `json:"-"`
	Number      string        `json:"number" example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	Application string        `json:"-"`
	Reference   string        `json:"reference" example:"leader-7"`
	Name        string        `json:"name" example:"赣南果园"`
	Account     string        `json:"-"` // of what they are owed, less what they owe
	Wallet      string        `json:"wallet" doc:"The balance account into which wallet-paid orders settle." example:"AC2P6D0GXS4A9Z1KQH8WM3TB5N"`
	Payout      PayoutDetails `json:"payout"`
	Dispute     string        `json:"dispute,omitempty" doc:"While this is set, the leader is paid nothing."`
	Actor       string        `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt   time.Time     `json:"created_at"`
}

// PayoutDetails say where a leader's money goes at the channels.
type PayoutDetails struct {
	Collects []Collector       `json:"collects,omitempty" maxItems:"20" doc:"As a supplier: their own merchant accounts, which alone may collect for their orders."`
	WeChat   *channel.Receiver `json:"wechat,omitempty" doc:"Where shares go at WeChat Pay."`
	Alipay   *channel.Receiver `json:"alipay,omitempty" doc:"Where shares go at Alipay."`
}

// Collector is a supplier's own account at a channel.
type Collector struct {
	MerchantAccount string `json:"merchant_account" maxLength:"32" example:"wechat-partner"`
	SubMerchant     string `json:"sub_merchant,omitempty" pattern:"^[0-9]{1,32}$" doc:"Their sub_mchid, under a 收付通 account." example:"1900000109"`
}

// Receiver returns where the leader is paid shares at a channel, or nil.
func (l Leader) Receiver(via channel.Name) *channel.Receiver {
	if via == channel.WeChat {
		return l.Payout.WeChat
	}
	return l.Payout.Alipay
}

// Collector reports whether, and as whom, the leader collects through a merchant account.
func (l Leader) Collector(merchantAccount string) (Collector, bool) {
	i := slices.IndexFunc(l.Payout.Collects, func(c Collector) bool { return c.MerchantAccount == merchantAccount })
	if i < 0 {
		return Collector{}, false
	}
	return l.Payout.Collects[i], true
}

var selectLeaders = db.Select[Leader]("leaders")

// ByID loads a leader who is known to exist. Id 0 is nobody: the zero Leader.
func ByID(ctx context.Context, q db.Querier, id int64) (Leader, error) {
	if id == 0 {
		return Leader{}, nil
	}
	return db.One[Leader](ctx, q, selectLeaders+" WHERE id = $1", id)
}

// ByIDs loads several.
func ByIDs(ctx context.Context, q db.Querier, ids []int64) (map[int64]Leader, error) {
	leaders := make(map[int64]Leader, len(ids))
	return leaders, db.Each(ctx, q, func(l Leader) error {
		leaders[l.ID] = l
		return nil
	}, selectLeaders+" WHERE id = ANY($1)", ids)
}

// Known is some leaders, by number.
type Known map[string]Leader

// ByNumbers loads those of the leaders that exist.
func ByNumbers(ctx context.Context, q db.Querier, numbers ...string) (Known, error) {
	known := Known{}
	return known, db.Each(ctx, q, func(l Leader) error {
		known[l.Number] = l
		return nil
	}, selectLeaders+idempotency.ByNumbers("leaders"), numbers)
}

// Named returns the leader that a request's field names.
func (k Known) Named(application, field, number string) (Leader, error) {
	if l, ok := k[number]; ok && l.Application == application {
		return l, nil
	}
	return Leader{}, fault.Refuse("unknown_leader", "%s: leader %q does not exist", field, number).On(field)
}

// Find loads one of an application's leaders.
func Find(ctx context.Context, q db.Querier, application, number string) (Leader, error) {
	return find(ctx, q, application, number, "")
}

func find(ctx context.Context, q db.Querier, application, number, lock string) (Leader, error) {
	l, err := db.One[Leader](ctx, q, selectLeaders+idempotency.ByNumber("leaders")+" AND application = $2"+lock, number, application)
	return l, db.OrMissing(err, fault.Missing("leader", number))
}

// Named loads the leader that a request's field names.
func Named(ctx context.Context, q db.Querier, application, field, number string) (Leader, error) {
	known, err := ByNumbers(ctx, q, number)
	if err != nil {
		return Leader{}, err
	}
	return known.Named(application, field, number)
}

// List lists an application's leaders, or the one with a reference.
func (r *Service) List(ctx context.Context, application, reference string, paging db.Paging) (db.Page[Leader], error) {
	filter := db.Filter{}.And("application = ?", application)
	if reference != "" {
		filter = idempotency.Named(filter, "leaders", r.Directory.Number(idempotency.Leaders, application, reference))
	}
	return db.Listing[Leader]{
		Select: selectLeaders, Time: "created_at", ID: "id",
		Position: func(l Leader) (time.Time, int64) { return l.CreatedAt, l.ID },
	}.Page(ctx, r.DB, filter, paging)
}

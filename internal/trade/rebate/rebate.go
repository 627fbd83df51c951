// Package rebate passes part of the commission that affiliate networks (联盟) pay us on to promoters.
//
// A network's reports come late, twice, out of order or not at all, so we never treat one as a movement
// of money. A report only updates what we know of its [SubOrder]. We then post the difference between
// what that sub-order should have earned and what is booked for it.
//
// Polls, pushes, imports and audits all go through Service.write in batch.go, which lists the steps.
// The arithmetic is in amounts.go and payout_amounts.go.
package rebate

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// Service keeps promoters, sub-orders, rebates and the networks' payouts.
type Service struct {
	DB            *db.DB
	Directory     *idempotency.Directory
	Ledger        *ledger.Ledger
	Wallets       *wallet.Service
	Debts         *debt.Service
	Discrepancies *discrepancy.Queue

	Clients       []network.Client
	Application   string        // owns the polled orders; if empty, the first application that added a promoter does
	Overlap       time.Duration // how far each poll reaches back before its cursor
	MissingRate   money.Rate    // the daily audit raises an alert if more of a day's rows were missing
	SkipPenalties bool          // for an app that may not read Taobao's penalty list
}

// Type says which of a sub-order's two rebates one is.
type Type string

// The types of rebate.
const (
	Estimated Type = "estimated" // only shown
	Settled   Type = "settled"   // credited to the wallet
)

// Status is where a rebate stands.
type Status string

// The statuses of a rebate.
const (
	Pending   Status = "pending" // it has no promoter
	Succeeded Status = "succeeded"
	Failed    Status = "failed" // every poll retries it
)

// A rebate that has succeeded fails if a later rise cannot be credited.
var states = db.Machine[Status]{
	Pending:   {Succeeded, Failed},
	Failed:    {Succeeded},
	Succeeded: {Failed},
}

// Rebate (返利) is what a promoter earns on one sub-order. Network, sub-order and type are its key.
type Rebate struct {
	ID          int64         `json:"-"`
	Number      string        `json:"number" example:"RB6H2K9W4QX0T7M3NC8V1DZ5EA"`
	Application string        `json:"-"`
	SubOrderID  int64         `json:"-"`
	SubOrder    string        `json:"sub_order" example:"RO3M8C1X6KW9Q2H7TB0N4VE5DZ"`
	Network     network.Name  `json:"network" enum:"taobao,jd"`
	OrderNo     string        `json:"order_no" example:"2918374650192837001"`
	Type        Type          `json:"type" enum:"estimated,settled"`
	Status      Status        `json:"status" enum:"pending,succeeded,failed"`
	Reason      reason.Reason `json:"reason,omitzero" doc:"Why it is pending or has failed."`
	WaitingCode WaitingCode   `json:"waiting_code,omitempty" enum:"penalty" doc:"penalty: the network has frozen the commission, and no payout releases the rebate."`
	PromoterID  int64         `json:"-"`
	Promoter    string        `json:"promoter,omitempty"`
	Amount      money.Fen     `json:"amount" doc:"The promoter's share, as things now stand." example:"630"`
	Booked      money.Fen     `json:"booked" doc:"Credited less clawed back. Always 0 for an estimate." example:"630"`
	CreatedAt   time.Time     `json:"created_at"`
	UpdatedAt   time.Time     `json:"updated_at"`
}

var selectRebates = db.Select[Rebate]("rebates")

// Find loads one of an application's rebates.
func (s *Service) Find(ctx context.Context, application, number string) (Rebate, error) {
	r, err := db.One[Rebate](ctx, s.DB, selectRebates+idempotency.ByNumber("rebates")+" AND application = $2", number, application)
	if err != nil {
		return r, db.OrMissing(fmt.Errorf("load rebate %s: %w", number, err), fault.Missing("rebate", number))
	}
	return r, nil
}

// CommonFilter holds the filters that lists of rebates and of sub-orders have in common.
type CommonFilter struct {
	Network  network.Name `query:"network" enum:"taobao,jd"`
	Promoter string       `query:"promoter"`
	OrderNo  string       `query:"order_no" doc:"The network's order number."`
}

func (s CommonFilter) narrow(filter db.Filter) db.Filter {
	return filter.If("network = ?", s.Network).
		If("promoter_id = (SELECT id FROM directory WHERE number = ?)", s.Promoter)
}

// Filter narrows a list of rebates.
type Filter struct {
	CommonFilter
	Type   Type   `query:"type" enum:"estimated,settled"`
	Status Status `query:"status" enum:"pending,succeeded,failed"`
}

// List lists an application's rebates.
func (s *Service) List(ctx context.Context, application string, f Filter, paging db.Paging) (db.Page[Rebate], error) {
	filter := f.narrow(db.Filter{}.And("application = ?", application)).If("type = ?", f.Type).If("status = ?", f.Status).
		If("sub_order_id IN (SELECT id FROM sub_orders WHERE order_no = ?)", f.OrderNo)
	return db.Listing[Rebate]{
		Select: selectRebates, Time: "created_at", ID: "id",
		Position: func(r Rebate) (time.Time, int64) { return r.CreatedAt, r.ID },
	}.Page(ctx, s.DB, filter, paging)
}

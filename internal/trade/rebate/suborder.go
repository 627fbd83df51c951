package rebate

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// SubOrder (联盟子订单) is one item of an order at a network. It holds the newest facts that we know, and the promoter's terms.
type SubOrder struct {
	ID          int64        `json:"-"`
	Number      string       `json:"number" example:"RO3M8C1X6KW9Q2H7TB0N4VE5DZ"`
	Application string       `json:"-"`
	Network     network.Name `json:"network" enum:"taobao,jd"`
	OrderNo     string       `json:"order_no" example:"2918374650192837001"`
	RowID       string       `json:"row_id,omitempty" doc:"The network's id for the line. Older exports have none."`
	Item        string       `json:"item,omitempty"`
	Title       string       `json:"title,omitempty"`
	FromExport  bool         `json:"from_export" doc:"It is booked from exports. Otherwise from polls and pushes."`
	network.Facts
	Tags       network.PromoterTags `json:"tags"`
	HighestNet money.Fen            `json:"-" db:"highest"` // the highest net commission that the network ever reported
	HighestFee money.Fen            `json:"-"`              // the service fee that was taken off it
	Claimed    money.Fen            `json:"claimed" doc:"Commission that upheld claims take back." example:"0"`
	Earned     money.Fen            `json:"earned" doc:"The settled commission, less the service fee and claims." example:"900"`

	FirstReportAt time.Time `json:"-"`              // when it was first seen settled
	InDoubt       money.Fen `json:"-" db:"doubted"` // what claims may have taken off twice

	Month    string    `json:"month,omitempty" doc:"Of its settlement, which decides the payout that it belongs to." example:"2026-01"`
	PayoutID int64     `json:"-"`
	Covered  money.Fen `json:"-"` // what payouts have been expected to bring for it
	Withheld bool      `json:"awaits_payout" doc:"Its rebate was frozen, and has not been released."`

	Penalty   Penalty `json:"penalty,omitempty" enum:"frozen,lifted,forfeited" doc:"Present if the network has ever frozen its commission."`
	Violation string  `json:"violation,omitempty" doc:"The network's reason for the penalty." example:"店铺淘宝客"`

	PromoterID int64  `json:"-"`
	Promoter   string `json:"promoter,omitempty" doc:"Absent while it is unattributed."`
	Terms
	BeforeSettledFrom bool `json:"before_settled_from" doc:"It was settled before its rule's settled_from, so it is kept and not credited."`

	Postings       int64     `json:"-"` // counts its transactions and its holds for penalties, to give each its key
	Discrepant     bool      `json:"discrepant" doc:"A discrepancy was raised about it, and the sides do not agree yet."`
	ReportedFigure money.Fen `json:"-" db:"their_figure"` // the other side's commission in that discrepancy, or noFigure

	OrderedAt  time.Time `json:"ordered_at,omitzero"`
	ModifiedAt time.Time `json:"modified_at,omitzero" doc:"At the network."`
	CreatedAt  time.Time `json:"created_at" doc:"When it was first seen."`
	UpdatedAt  time.Time `json:"updated_at"`

	Rebates []Rebate       `json:"rebates,omitempty" db:"-" doc:"Given when one sub-order is read."`
	Steps   []SubOrderStep `json:"steps,omitempty" db:"-" doc:"Given when one sub-order is read."`
}

// StepKind is something that happens to a sub-order.
type StepKind string

// The kinds of step. The comment on each says what the step's amount is.
const (
	Seen         StepKind = "seen"        // the estimate, or the commission once settled
	Changed      StepKind = "changed"     // the new estimate, or the new commission once settled
	Claimed      StepKind = "claimed"     // all upheld claims together
	Attributed   StepKind = "attributed"  // none
	Earned       StepKind = "earned"      // the change in what the network owes
	Credited     StepKind = "credited"    // to the promoter
	ClawedBack   StepKind = "clawed_back" // from the promoter's wallet, or as a debt
	Netted       StepKind = "netted"      // what of a credit repaid debts
	Released     StepKind = "released"    // what became spendable
	CreditFailed StepKind = "failed"      // the rebate that could not be credited
	Penalised    StepKind = "penalised"   // the commission that the network froze
	Lifted       StepKind = "lifted"      // the commission that it released
	Forfeited    StepKind = "forfeited"   // the commission that it keeps for good
	Refrozen     StepKind = "refrozen"    // what had been spendable, and was frozen for a penalty
)

// SubOrderStep is one step in a sub-order's history.
type SubOrderStep struct {
	SubOrderID int64         `json:"-"`
	PromoterID int64         `json:"-"`
	Kind       StepKind      `json:"kind" enum:"seen,changed,claimed,attributed,earned,credited,clawed_back,netted,released,failed,penalised,lifted,forfeited,refrozen"`
	State      network.State `json:"state" doc:"The sub-order's, after the step." example:"settled"`
	Amount     money.Fen     `json:"amount"`
	Record     string        `json:"record,omitempty" doc:"The transaction, import or promoter behind it."`
	Source     Source        `json:"source" enum:"poll,push,import,audit,operator,sweep"`
	Actor      string        `json:"actor"`
	CreatedAt  time.Time     `json:"created_at"`
}

var selectSubOrders = db.Select[SubOrder]("sub_orders")

func findSubOrder(ctx context.Context, q db.Querier, application, number string) (SubOrder, error) {
	o, err := db.One[SubOrder](ctx, q, selectSubOrders+idempotency.ByNumber("sub_orders")+" AND application = $2", number, application)
	if err != nil {
		return o, db.OrMissing(fmt.Errorf("load sub-order %s: %w", number, err), fault.Missing("sub-order", number))
	}
	return o, nil
}

// FindSubOrder loads one of an application's sub-orders, with its rebates and its history.
func (s *Service) FindSubOrder(ctx context.Context, application, number string) (SubOrder, error) {
	var o SubOrder
	err := s.DB.Snapshot(ctx, func(tx *db.Tx) (err error) {
		o, err = findSubOrder(ctx, tx, application, number)
		if err != nil {
			return err
		}
		o.Rebates, err = db.All[Rebate](ctx, tx, selectRebates+" WHERE sub_order_id = $1 ORDER BY type", o.ID)
		if err != nil {
			return fmt.Errorf("load the rebates of %s: %w", number, err)
		}
		o.Steps, err = db.All[SubOrderStep](ctx, tx, db.Select[SubOrderStep]("sub_order_steps")+" WHERE sub_order_id = $1 ORDER BY id", o.ID)
		if err != nil {
			return fmt.Errorf("load the history of %s: %w", number, err)
		}
		return nil
	})
	return o, err
}

// SubOrderFilter narrows a list of sub-orders.
type SubOrderFilter struct {
	CommonFilter
	State        network.State `query:"state" enum:"unknown,unpaid,paid,completed,settled,void"`
	Month        string        `query:"month" doc:"Of the settlement." example:"2026-01"`
	Unattributed bool          `query:"unattributed" doc:"Only those without a promoter."`
	Penalty      Penalty       `query:"penalty" enum:"frozen,lifted,forfeited"`
	ByOrdering   bool          // they go by when they were ordered, and not by when they were first seen
}

// ListSubOrders lists an application's sub-orders.
func (s *Service) ListSubOrders(ctx context.Context, application string, f SubOrderFilter, paging db.Paging) (db.Page[SubOrder], error) {
	if f.Month != "" {
		if _, err := parseMonth("month", f.Month); err != nil {
			return db.Page[SubOrder]{}, err
		}
	}
	filter := db.Filter{}.And("application = ?", application)
	if f.ByOrdering {
		// As an expression, the application leads to no index. So SQLite takes that of the ordering, and sorts nothing.
		filter = db.Filter{}.And("application || '' = ?", application)
	}
	filter = f.narrow(filter).If("order_no = ?", f.OrderNo).If("state = ?", f.State).If("month = ?", f.Month).If("penalty = ?", f.Penalty)
	if f.Unattributed {
		filter = filter.And("promoter_id = 0")
	}
	listing := db.Listing[SubOrder]{
		Select: selectSubOrders, Time: "created_at", ID: "id",
		Position: func(o SubOrder) (time.Time, int64) { return o.CreatedAt, o.ID },
	}
	if f.ByOrdering {
		listing.Time = "ordered_at"
		listing.Position = func(o SubOrder) (time.Time, int64) { return o.OrderedAt, o.ID }
	}
	return listing.Page(ctx, s.DB, filter, paging)
}

// Package approval makes a second person check (复核) what someone types into the console about a leader's money:
// an adjustment, a repayment, a write-off or a payout made outside. So it does where an abnormal refund is to go,
// where a leader is paid, and what is credited to a wallet by hand. No bill or channel can confirm these.
package approval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// Kind is what a proposal asks for.
type Kind string

// The kinds of proposal. The comment beside each says what its Subject is the number of.
const (
	Adjustment    Kind = "adjustment"     // a leader
	Repayment     Kind = "repayment"      // a debt
	WriteOff      Kind = "write_off"      // a debt
	OutsidePayout Kind = "outside_payout" // a commission
	Redirection   Kind = "redirection"    // a refund at a channel
	PayoutDetails Kind = "payout_details" // a leader
	Recharge      Kind = "recharge"       // a wallet
	Gift          Kind = "gift"           // a wallet
	PointsGift    Kind = "points_gift"    // a points account
)

// Status is where a proposal stands.
type Status string

// The statuses of an approval.
const (
	Proposed Status = "proposed"
	Posting  Status = "posting" // approved, and not yet known to be posted; it cannot be rejected
	Applied  Status = "applied"
	Rejected Status = "rejected"
)

// Proposal is what is to be posted.
type Proposal struct {
	Kind    Kind      `json:"kind" enum:"adjustment,repayment,write_off,outside_payout,redirection,payout_details,recharge,gift,points_gift"`
	Subject string    `json:"subject"`
	Amount  money.Fen `json:"amount"` // negative only for an adjustment; 0 for payout details
	Reason  string    `json:"reason"` // an adjustment's reason, or the others' evidence

	Destination       *payment.Destination       `json:"destination,omitempty"` // a redirection's, masked
	SealedDestination *payment.SealedDestination `json:"-"`                     // the same for its channel; erased once it is decided

	Payout         *leader.PayoutChange `json:"payout,omitempty"` // masked
	UnmaskedPayout *leader.PayoutChange `json:"-"`                // erased once it is decided
}

// Approval (复核单) is a proposal, and what became of it.
type Approval struct {
	ID          int64  `json:"-"`
	Number      string `json:"number"`
	Application string `json:"-"`
	Status      Status `json:"status" enum:"proposed,posting,applied,rejected"`
	Proposal
	Posting   string    `json:"-"`     // the number that its adjustment, transaction or redirection has once it is posted; an outside payout or payout details have none
	Actor     string    `json:"actor"` // who proposed it
	DecidedBy string    `json:"decided_by,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
}

// Open reports whether it still needs someone's decision.
func (a Approval) Open() bool { return a.Status == Proposed || a.Status == Posting }

var selectAll = db.Select[Approval]("approvals")

func byID(ctx context.Context, q db.Querier, id int64) (Approval, error) {
	a, err := db.One[Approval](ctx, q, selectAll+" WHERE id = $1", id)
	if err != nil {
		return a, fmt.Errorf("load approval %d: %w", id, err)
	}
	return a, nil
}

// Find loads one of an application's approvals.
func Find(ctx context.Context, q db.Querier, application, number string) (Approval, error) {
	return find(ctx, q, application, number, "")
}

func find(ctx context.Context, q db.Querier, application, number, lockClause string) (Approval, error) {
	a, err := db.One[Approval](ctx, q, selectAll+idempotency.ByNumber("approvals")+" AND application = $2"+lockClause, number, application)
	if errors.Is(err, db.ErrNoRows) {
		return a, fault.Missing("approval", number)
	}
	if err != nil {
		return a, fmt.Errorf("load approval %s: %w", number, err)
	}
	return a, nil
}

// Filter narrows a list of approvals.
type Filter struct {
	Status  Status `query:"status" enum:"proposed,posting,applied,rejected"`
	Kind    Kind   `query:"kind" enum:"adjustment,repayment,write_off,outside_payout,redirection,payout_details,recharge,gift,points_gift"`
	Subject string `query:"subject"`
	Open    bool   `query:"undecided"`
}

// List returns a page of an application's approvals.
func List(ctx context.Context, q db.Querier, application string, f Filter, paging db.Paging) (db.Page[Approval], error) {
	filter := db.Filter{}.
		And("application = ?", application).
		If("status = ?", f.Status).
		If("kind = ?", f.Kind).
		If("subject = ?", f.Subject)
	if f.Open {
		filter = filter.And("status IN ('proposed', 'posting')")
	}
	listing := db.Listing[Approval]{
		Select:   selectAll,
		Time:     "created_at",
		ID:       "id",
		Position: func(a Approval) (time.Time, int64) { return a.CreatedAt, a.ID },
	}
	page, err := listing.Page(ctx, q, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list approvals: %w", err)
	}
	return page, nil
}

// Invariants are what must be true of approvals.
var Invariants = []db.Invariant{
	{Name: "an adjustment, repayment or write-off that needed approval is posted exactly if it was approved", Breaches: `
		SELECT a.status || ' approval ' || a.number FROM approvals a
		WHERE a.status <> 'posting' AND a.posting <> '' AND (a.status = 'applied') <> EXISTS (SELECT 1 FROM directory d WHERE d.number = a.posting)`},
}

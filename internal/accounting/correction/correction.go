// Package correction resolves a discrepancy by hand: one person proposes entries, and another approves them.
package correction

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Action is what a correction does.
type Action string

// The actions of a correction.
const (
	Book    Action = "book"    // bring the clearing account in line with the channel, through suspense
	Adjust  Action = "adjust"  // move money between suspense and an account
	Reverse Action = "reverse" // undo the posting of a payment or withdrawal that the channel never made
	Dismiss Action = "dismiss" // close the discrepancy with no entry
)

// Status is where a correction stands.
type Status string

// The statuses of a correction.
const (
	Proposed Status = "proposed"
	Applied  Status = "applied"
	Rejected Status = "rejected"
	Lapsed   Status = "lapsed" // its discrepancy was repaired meanwhile
)

var states = db.Machine[Status]{
	Proposed: {Applied, Rejected, Lapsed},
}

// Proposal says what is to be posted.
type Proposal struct {
	Action  Action    `json:"action" enum:"book,adjust,reverse,dismiss"`
	Amount  money.Fen `json:"amount,omitempty" minimum:"-9007199254740991" maximum:"9007199254740991" doc:"book: what the channel has more than the books; the discrepancy's gap unless given. adjust: what the account gets from suspense. Negative the other way. reverse and dismiss take none." example:"3200"`
	Account string    `json:"account,omitempty" maxLength:"32" doc:"Whose the money is: a balance account, or one of the platform's for income, expense or its bank. Without it, book leaves the money in suspense."`
}

// Correction (调账) is a proposal to resolve a discrepancy, and what became of it.
type Correction struct {
	ID          int64  `json:"-"`
	Number      string `json:"number" example:"CR5H2K8W1XC9M4Q7TA0VB6NE3D"`
	Application string `json:"-"`
	Reference   string `json:"reference" example:"fix-20260106-0001"`
	Discrepancy string `json:"discrepancy" example:"DS4W9C2M7QX0H5B8KT1RZ6NE3Y"`
	Status      Status `json:"status" enum:"proposed,applied,rejected,lapsed"`
	Proposal
	Reason  string          `json:"reason"`
	Entries []ProposedEntry `json:"entries" doc:"What approving it posts."`
	Effect
	Actor     string    `json:"actor" doc:"Who proposed it." example:"key:3fk9x2qa"`
	DecidedBy string    `json:"decided_by,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	DecidedAt time.Time `json:"decided_at,omitzero"`

	Clearing string    `json:"-"` // the clearing account that it changes, if any
	Cleared  money.Fen `json:"-"` // what it adds to that account
}

var selectAll = db.Select[Correction]("corrections")

func byID(ctx context.Context, q db.Querier, id int64) (Correction, error) {
	c, err := db.One[Correction](ctx, q, selectAll+" WHERE id = $1", id)
	if err != nil {
		return c, fmt.Errorf("load correction %d: %w", id, err)
	}
	return c, nil
}

// Find loads a correction.
func Find(ctx context.Context, q db.Querier, number string) (Correction, error) {
	c, err := db.One[Correction](ctx, q, selectAll+idempotency.ByNumber("corrections"), number)
	if errors.Is(err, db.ErrNoRows) {
		return c, fault.Missing("correction", number)
	}
	if err != nil {
		return c, fmt.Errorf("load correction %s: %w", number, err)
	}
	return c, nil
}

// Filter narrows a list of corrections.
type Filter struct {
	Status      Status `query:"status" enum:"proposed,applied,rejected,lapsed"`
	Discrepancy string `query:"discrepancy"`
	Reference   string `query:"reference"`
}

// List returns a page of corrections.
func List(ctx context.Context, q db.Querier, f Filter, paging db.Paging) (db.Page[Correction], error) {
	filter := db.Filter{}.If("status = ?", f.Status).If("discrepancy = ?", f.Discrepancy).If("reference = ?", f.Reference)
	listing := db.Listing[Correction]{
		Select:   selectAll,
		Time:     "created_at",
		ID:       "id",
		Position: func(c Correction) (time.Time, int64) { return c.CreatedAt, c.ID },
	}
	page, err := listing.Page(ctx, q, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list corrections: %w", err)
	}
	return page, nil
}

// Invariants are what must be true of corrections.
var Invariants = []db.Invariant{
	{Name: "a correction is posted exactly if a second person approved it", Breaches: `
		SELECT c.status || ' correction ' || c.number || ' has a discrepancy that is ' || d.status
		FROM corrections c JOIN directory n ON n.number = c.discrepancy JOIN discrepancies d ON d.id = n.id
		WHERE (c.status = 'applied' AND c.action <> 'dismiss') <> EXISTS (SELECT 1 FROM transactions t WHERE t.source <> '' AND t.source = c.number)
			OR c.status = 'applied' AND c.decided_by = c.actor OR c.status = 'proposed' AND d.status <> 'review'`},

	{Name: "what corrections leave of a gap is open, dismissed, or in a later discrepancy", Breaches: `
		SELECT d.status || ' discrepancy ' || d.number || ' has a gap of ' || d.gap
			|| ' after ' || d.cleared || ' cleared, and its corrections booked ' || c.booked
		FROM (SELECT discrepancy, SUM(gap_before - gap_after) AS booked FROM corrections WHERE status = 'applied' GROUP BY discrepancy) c
		JOIN directory n ON n.number = c.discrepancy JOIN discrepancies d ON d.id = n.id
		WHERE c.booked <> d.cleared + CASE d.status WHEN 'corrected' THEN d.gap ELSE 0 END
			AND NOT EXISTS (SELECT 1 FROM discrepancies later
				WHERE later.record = d.record AND later.occasion = '` + discrepancy.Revises + `' || d.number)`},
}

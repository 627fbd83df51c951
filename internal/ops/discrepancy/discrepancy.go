// Package discrepancy keeps the queue of disagreements between a channel and the books,
// with the history of what was done about each.
//
// Reconciliation, callbacks and rebates raise discrepancies. One ends when its sides come to agree
// (repaired), when people book its gap through package correction (corrected), or when a person dismisses it.
package discrepancy

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Kind says how the two sides differ.
type Kind string

// The kinds of discrepancy.
const (
	ChannelOnly       Kind = "channel_only"
	LocalOnly         Kind = "local_only"
	AmountMismatch    Kind = "amount_mismatch"
	StatusMismatch    Kind = "status_mismatch"
	DirectionMismatch Kind = "direction_mismatch"
	FeeMismatch       Kind = "fee_mismatch"
	Duplicate         Kind = "duplicate"
)

// Kinds lists the kinds in the order in which reports show them.
var Kinds = []Kind{ChannelOnly, LocalOnly, AmountMismatch, StatusMismatch, DirectionMismatch, FeeMismatch, Duplicate}

// Title names the kind in both languages.
func (k Kind) Title() string { return string(k) + " (" + reason.ChineseTerm(string(k)) + ")" }

// Status is where a discrepancy stands.
type Status string

// The statuses of a discrepancy.
const (
	Open      Status = "open"
	Review    Status = "review"   // a correction waits for its approval
	Repaired  Status = "repaired" // the sides have come to agree
	Corrected Status = "corrected"
	Dismissed Status = "dismissed"
)

var states = db.Machine[Status]{
	Open:   {Review, Repaired, Corrected, Dismissed},
	Review: {Open, Repaired, Corrected, Dismissed},
}

// Unresolved is the SQL condition for discrepancies that still need a person.
const Unresolved = "status IN ('open', 'review')"

// RecordType says what a discrepancy is about.
type RecordType string

// The types of record.
const (
	Payment         RecordType = "payment"
	Refund          RecordType = "refund"
	Withdrawal      RecordType = "withdrawal"
	Share           RecordType = "share"
	Return          RecordType = "return"
	Subsidy         RecordType = "subsidy"
	Advance         RecordType = "advance"
	AdvanceRecovery RecordType = "advance_recovery"
	SubsidyReturn   RecordType = "subsidy_return"
	Rebate          RecordType = "rebate"
	Balance         RecordType = "balance" // a whole clearing account, or a sub-merchant's account
	Other           RecordType = "other"

	SupplierWithdrawal RecordType = "supplier_withdrawal"
)

// Queryable reports whether a channel can be asked about a record of this type.
func (t RecordType) Queryable() bool { return t != Rebate && t != Balance && t != Other }

// Side is what one party says of a record.
type Side struct {
	Status   string     `json:"status" example:"succeeded"`
	Amount   money.Fen  `json:"amount" example:"3200"`
	Number   string     `json:"number,omitempty" doc:"That party's own number for it."`
	Type     RecordType `json:"type,omitempty" doc:"What that party takes it for." example:"payment"`
	Fee      *money.Fen `json:"fee,omitempty" doc:"The channel's fee: as charged, or by contract."`
	At       time.Time  `json:"at,omitzero"`
	Line     int        `json:"line,omitempty" doc:"In the bill."`
	Receiver string     `json:"receiver,omitempty" doc:"The end of the account that a share went to." example:"****eS6o"`
}

// Discrepancy (差异) is one disagreement between a channel and the books, about one record.
type Discrepancy struct {
	ID              int64         `json:"-"`
	Number          string        `json:"number" example:"DS4W9C2M7QX0H5B8KT1RZ6NE3Y"`
	Kind            Kind          `json:"kind" example:"amount_mismatch"`
	Status          Status        `json:"status" enum:"open,review,repaired,corrected,dismissed"`
	Channel         channel.Name  `json:"channel" doc:"A payment channel, or an affiliate network." example:"wechat"`
	MerchantAccount string        `json:"merchant_account" example:"wechat"`
	RecordType      RecordType    `json:"record_type" enum:"payment,refund,withdrawal,share,return,subsidy,subsidy_return,advance,advance_recovery,supplier_withdrawal,rebate,balance,other" example:"payment"`
	Record          string        `json:"record" doc:"Our number for it, as the channel has it." example:"PY8D3K6V1NW9Q4XA0H7MT2CB5R"`
	Order           string        `json:"order,omitempty" db:"order_number" doc:"The order that a share or return is out of."`
	Leader          string        `json:"leader,omitempty" doc:"Who earned that share. For the platform's, for one that the books lack, and for a sub-merchant's own money, the supplier."`
	Ours            *Side         `json:"ours,omitempty" doc:"Absent if we have no such record."`
	Theirs          *Side         `json:"theirs,omitempty" doc:"Absent if the channel has no such record."`
	Gap             money.Fen     `json:"gap" doc:"How much more the channel has than the books. Negative if less. Once it is closed, what was left before that."`
	Cleared         money.Fen     `json:"cleared,omitempty" doc:"What the corrections that left it open took off the gap. The sides differ by gap + cleared."`
	Owed            money.Fen     `json:"owed,omitempty" doc:"What a buyer did not get of a refund that has succeeded. It stays as it was found."`
	Cause           reason.Reason `json:"cause" doc:"The likely cause, and what to do."`
	CauseZh         string        `json:"cause_zh,omitempty" doc:"The same in Chinese."` // the queue fills it in
	Reconciliation  string        `json:"reconciliation,omitempty" doc:"The run that found it."`
	Resolution      reason.Reason `json:"resolution,omitzero"`
	CreatedAt       time.Time     `json:"created_at"`
	UpdatedAt       time.Time     `json:"updated_at"`
	History         []HistoryStep `json:"history,omitempty" db:"-" doc:"Given when one discrepancy is read."`

	// DedupKey tells apart discrepancies of one kind about one record. If it is set, [Queue.Repair] leaves
	// the discrepancy alone: only the code that chose the key repairs it.
	DedupKey string `json:"-" db:"occasion"`
	BillID   int64  `json:"-"` // the bill that showed it, if one did
	Clearing string `json:"-"` // the account that Gap is missing from

	InSuspense bool `json:"-"` // what is Owed waits in suspense
}

// CauseIn words the cause. One that was stored before causes had codes is English text, with its Chinese beside it.
func (d *Discrepancy) CauseIn(l reason.Language) string {
	worded := d.Cause.In(l)
	if l == reason.Chinese && worded == d.Cause.String() {
		return cmp.Or(d.CauseZh, worded)
	}
	return worded
}

// Resolved reports whether nothing more can be done about it.
func (d *Discrepancy) Resolved() bool { return states.Final(d.Status) }

// OutsideClearing reports whether a bill has shown it, about money that is in none of the platform's clearing accounts.
func (d *Discrepancy) OutsideClearing() bool { return d.BillID != 0 && d.Clearing == "" }

// HistoryStep is one thing that was done about a discrepancy.
type HistoryStep struct {
	DiscrepancyID int64         `json:"-"`
	Action        string        `json:"action" enum:"raised,queried,repaired,proposed,rejected,corrected,dismissed"`
	Note          reason.Reason `json:"note,omitzero"`
	Actor         string        `json:"actor" example:"job:reconcile"`
	CreatedAt     time.Time     `json:"created_at"`
}

// Move takes a locked discrepancy to a status, which may be the one it has, and adds the step to its history.
// The note of the step that closes a discrepancy becomes its resolution.
func (d *Discrepancy) Move(ctx context.Context, tx *db.Tx, to Status, step HistoryStep) error {
	from := d.Status
	d.Status = to
	d.UpdatedAt = tx.Now()
	if d.Resolved() && to != from {
		d.Resolution = step.Note
	}
	if err := db.Advance(ctx, tx, "discrepancies", states, from, *d); err != nil {
		return fmt.Errorf("move discrepancy %s to %s: %w", d.Number, to, err)
	}
	return d.addStep(ctx, tx, step)
}

func (d *Discrepancy) addStep(ctx context.Context, tx *db.Tx, step HistoryStep) error {
	step.DiscrepancyID = d.ID
	step.CreatedAt = tx.Now()
	d.History = append(d.History, step)
	if err := db.Insert(ctx, tx, "discrepancy_steps", step); err != nil {
		return fmt.Errorf("add to the history of discrepancy %s: %w", d.Number, err)
	}
	return nil
}

// RequireOpen refuses a discrepancy that is closed, or whose correction waits for approval.
func (d *Discrepancy) RequireOpen() error {
	if d.Status == Open {
		return nil
	}
	return fault.Refuse("wrong_status", notOpen.With(reason.Record(d.Number), reason.Term(d.Status))).About(d.Number)
}

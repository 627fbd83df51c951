// Package commission makes sure that each party to an order gets what it was
// promised, once: the records, their freeze, the sheets, the payouts and the clawback.
//
// Everything about one order happens under the lock of its [Payout], through a
// position: the payout with its commissions, instructions and refunds.
package commission

import (
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/event"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/money"
	"github.com/zhangfang-ledger/zhangfang/internal/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/wallet"
)

// Paymaster keeps the commissions and pays them.
type Paymaster struct {
	DB        *db.DB
	Directory *directory.Directory
	Ledger    *ledger.Ledger
	Wallets   *wallet.Wallets
	Cashier   *payment.Cashier
	Debts     *debt.Register
	Period    Period
	Serial    bool // a payout takes one order at a time, and waits out no channel
	// AllRefunded is told, under the order's lock, that an order has been refunded in full.
	AllRefunded func(ctx context.Context, tx *db.Tx, order Key) error
}

// Role is a party to an order. The platform has a part, but no commission record.
type Role string

// The roles.
const (
	Supplier Role = "supplier"
	Helper   Role = "helper"
	Platform Role = "platform"
)

// Parts is an amount, divided among the parties.
type Parts struct {
	Supplier money.Fen `json:"supplier" example:"8000"`
	Helper   money.Fen `json:"helper" example:"1000"`
	Platform money.Fen `json:"platform" doc:"Before the channel's fee, which the platform bears." example:"1000"`
}

// Sum is the whole.
func (p Parts) Sum() money.Fen { return p.Supplier + p.Helper + p.Platform }

// Plus adds two divisions.
func (p Parts) Plus(q Parts) Parts {
	return Parts{p.Supplier + q.Supplier, p.Helper + q.Helper, p.Platform + q.Platform}
}

// Minus takes one division from another.
func (p Parts) Minus(q Parts) Parts { return p.Plus(Parts{-q.Supplier, -q.Helper, -q.Platform}) }

// Of points at a party's part.
func (p *Parts) Of(role Role) *money.Fen {
	switch role {
	case Supplier:
		return &p.Supplier
	case Helper:
		return &p.Helper
	default:
		return &p.Platform
	}
}

// Status is where a commission stands.
type Status string

// The statuses, which other systems know as 10 to 50.
const (
	Pending    Status = "pending"
	Frozen     Status = "frozen"
	Settleable Status = "settleable"
	Settled    Status = "settled"
	RolledBack Status = "rolled_back"
)

var states = db.Machine[Status]{
	Pending:    {Frozen, RolledBack},
	Frozen:     {Settleable, RolledBack},
	Settleable: {Settled, RolledBack},
	Settled:    {RolledBack},
}

// Source says what made a record.
type Source string

// The sources.
const (
	FromOrder      Source = "order"
	FromReversal   Source = "reversal"
	FromAdjustment Source = "adjustment"
)

// LineStatus says how paying a commission has gone.
type LineStatus string

// The line statuses.
const (
	Unpaid     LineStatus = "unpaid"
	LineFailed LineStatus = "failed"
	Paid       LineStatus = "paid"
	// Owed is stored for good once some of a share has become the supplier's debt.
	// Callers see it only while that debt is open, and then Paid or WrittenOff.
	Owed       LineStatus = "owed"
	WrittenOff LineStatus = "written_off"
)

// Open reports whether the payout has yet to deal with a line.
func (s LineStatus) Open() bool { return s == Unpaid || s == LineFailed }

// lineIsOpen is [LineStatus.Open] in SQL.
const lineIsOpen = `line_status IN ('unpaid', 'failed')`

// Basis is the rules as they stood when an order was placed.
type Basis struct {
	Calculator    int        `json:"calculator" doc:"The version of the arithmetic." example:"1"`
	RuleVersion   int64      `json:"rule_version" doc:"Of the commission rule; 0 for the defaults."`
	FreezeDays    int        `json:"freeze_days" example:"7"`
	MinPlatformBP money.Rate `json:"min_platform_rate_bp"`
	Rates         []Rate     `json:"rates,omitempty" doc:"On a commission: what its earner gets on each SKU."`
}

// Rate is what one party gets on one SKU.
type Rate struct {
	SKU      string     `json:"sku"`
	Quantity int64      `json:"quantity"`
	Each     money.Fen  `json:"each,omitempty" doc:"The supply price, or the markup."`
	RateBP   money.Rate `json:"rate_bp,omitempty"`
}

// Commission is what a leader earns on an order, or a change to that. Its amount is never edited.
type Commission struct {
	LeaderID        int64      `json:"-"`
	ID              int64      `json:"-"`
	Number          string     `json:"number" example:"CM7X2H9K4VQ1W6C0TA8NB3RE5D"`
	Serial          string     `json:"serial" doc:"The order, the role and the rule's version; for a reversal, its refund too." example:"OD3F9W1K6XC8M2Q7HA0TV5NB4R-helper-v0"`
	Application     string     `json:"-"`
	Leader          string     `json:"leader" doc:"Who earns it." example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	SupplierID      int64      `json:"-"`
	OrderID         int64      `json:"-"`
	OrderNumber     string     `json:"order,omitempty" example:"OD3F9W1K6XC8M2Q7HA0TV5NB4R"`
	Role            Role       `json:"role" enum:"supplier,helper"`
	Source          Source     `json:"source" enum:"order,reversal,adjustment"`
	SourceReference string     `json:"source_reference" doc:"The number of the order or refund, or the adjustment's reference."`
	Related         string     `json:"related,omitempty" doc:"The commission that a reversal or adjustment is about."`
	Amount          money.Fen  `json:"amount" doc:"Negative on a reversal." example:"1000"`
	Basis           Basis      `json:"basis,omitzero"`
	Reason          string     `json:"reason,omitempty"`
	Status          Status     `json:"status" enum:"pending,frozen,settleable,settled,rolled_back"`
	Net             money.Fen  `json:"net" doc:"The amount less its reversals. 0 on a negative record." example:"1000"`
	Paid            money.Fen  `json:"paid" doc:"How much of it has reached its earner or their creditors."`
	Owed            money.Fen  `json:"owed,omitempty" db:"-" doc:"How much of it the supplier owes its earner, since it could not be shared."`
	WrittenOff      money.Fen  `json:"written_off,omitempty" db:"-" doc:"How much of that debt its earner has given up."`
	Netted          money.Fen  `json:"netted" doc:"How much of it went to the earner's creditors."`
	FrozenUntil     time.Time  `json:"frozen_until,omitzero" doc:"Known once the order is complete."`
	SheetID         int64      `json:"-"`
	Sheet           string     `json:"sheet,omitempty"`
	LineAmount      money.Fen  `json:"line_amount,omitempty" doc:"What it counts for on its sheet."`
	LineStatus      LineStatus `json:"line_status,omitempty" enum:"unpaid,failed,paid,owed,written_off" doc:"owed: its share became a debt of the supplier's, which is still open. It is paid once that is collected."`
	Receipt         string     `json:"receipt,omitempty" doc:"What shows that it was paid: the channel's number, a transaction, a debt or an operator's evidence."`
	Waiting         string     `json:"waiting,omitempty" doc:"Why it has not been paid."`
	RetryAt         time.Time  `json:"retry_at,omitzero" doc:"When a failed payout is tried again."`
	Actor           string     `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt       time.Time  `json:"created_at"`
}

// Owner implements directory.Owned.
func (c Commission) Owner() string { return c.Application }

// owed is what the earner has yet to get. If negative, they have had too much.
func (c *Commission) owed() money.Fen { return c.Net - c.Paid }

// matured reports whether its freeze is over.
func (c *Commission) matured() bool { return c.Status == Settleable || c.Status == Settled }

// finished reports whether nothing more is to be paid on the line. A missing line is finished.
func (c *Commission) finished() bool {
	return c == nil || c.Status == RolledBack || c.LineStatus == Paid || c.LineStatus == Owed
}

// reversal is the negative record by which a refund takes a part off the commission.
func (c *Commission) reversal(r *OrderRefund, part money.Fen) *Commission {
	return &Commission{
		LeaderID: c.LeaderID, Leader: c.Leader, Application: c.Application, SupplierID: c.SupplierID, OrderID: c.OrderID, OrderNumber: c.OrderNumber,
		Serial: c.Serial + "-" + r.Number, Role: c.Role, Source: FromReversal, SourceReference: r.Number, Related: c.Number,
		Amount: -part, Basis: c.Basis, Reason: r.Remark, Status: RolledBack, Actor: r.Actor,
	}
}

var selectCommissions = db.Select[Commission]("commissions")

// StatusChange is what a commission's event carries. It is small, since a million can come at once.
type StatusChange struct {
	Number      string    `json:"number"`
	Application string    `json:"-"`
	Leader      string    `json:"leader"`
	OrderNumber string    `json:"order,omitempty"`
	Amount      money.Fen `json:"amount"`
	Net         money.Fen `json:"net"`
	Status      Status    `json:"status"`
}

var returningChanges = " RETURNING " + db.Columns[StatusChange]("commissions")

func (c *Commission) change() StatusChange {
	return StatusChange{c.Number, c.Application, c.Leader, c.OrderNumber, c.Amount, c.Net, c.Status}
}

func announce(ctx context.Context, tx *db.Tx, changes ...StatusChange) error {
	return event.EmitAll(ctx, tx, changes, func(c StatusChange) (string, event.Type) { return c.Application, "commission." + event.Type(c.Status) })
}

// identify gives each new record the key that its source and role make, unless it has one.
func (m *Paymaster) identify(ctx context.Context, tx *db.Tx, records ...*Commission) error {
	records = slices.DeleteFunc(slices.Clone(records), func(c *Commission) bool { return c.ID != 0 })
	causes := make([]directory.Cause, len(records))
	for i, c := range records {
		causes[i] = directory.Cause{Name: c.SourceReference + string(c.Role), ShardKey: c.LeaderID}
	}
	identities, err := m.Directory.DeriveAll(ctx, tx, directory.Commissions, causes...)
	for i, c := range records {
		c.ID, c.Number = identities[i].ID, identities[i].Number
	}
	return err
}

// insert saves new records.
func (m *Paymaster) insert(ctx context.Context, tx *db.Tx, records ...*Commission) error {
	if err := m.identify(ctx, tx, records...); err != nil {
		return err
	}
	rows, changes := make([]Commission, len(records)), make([]StatusChange, len(records))
	for i, c := range records {
		c.CreatedAt = tx.Now()
		rows[i], changes[i] = *c, c.change()
	}
	if err := db.Insert(ctx, tx, "commissions", rows...); err != nil {
		return err
	}
	return announce(ctx, tx, changes...)
}

package order

import (
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// CommissionStatus is where a commission stands.
type CommissionStatus string

// The statuses, which other systems know as 10 to 50.
const (
	Pending    CommissionStatus = "pending"
	Frozen     CommissionStatus = "frozen"
	Settleable CommissionStatus = "settleable"
	Settled    CommissionStatus = "settled"
	RolledBack CommissionStatus = "rolled_back"
)

var states = db.Machine[CommissionStatus]{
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
	LineUnpaid LineStatus = "unpaid"
	LineFailed LineStatus = "failed"
	LinePaid   LineStatus = "paid"
	// LineOwed is stored for good once some of a share has become the supplier's debt.
	// Callers see it only while that debt is open, and then Paid or LineWrittenOff.
	LineOwed       LineStatus = "owed"
	LineWrittenOff LineStatus = "written_off"
)

// Open reports whether the payout has yet to deal with a line.
func (s LineStatus) Open() bool { return s == LineUnpaid || s == LineFailed }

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
	LeaderID        int64            `json:"-"`
	ID              int64            `json:"-"`
	Number          string           `json:"number" example:"CM7X2H9K4VQ1W6C0TA8NB3RE5D"`
	Serial          string           `json:"serial" doc:"The order, the role and the rule's version; for a reversal, its refund too." example:"OD3F9W1K6XC8M2Q7HA0TV5NB4R-helper-v0"`
	Application     string           `json:"-"`
	Leader          string           `json:"leader" doc:"Who earns it." example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	SupplierID      int64            `json:"-"`
	OrderID         int64            `json:"-"`
	OrderNumber     string           `json:"order,omitempty" example:"OD3F9W1K6XC8M2Q7HA0TV5NB4R"`
	Role            split.Role       `json:"role" enum:"supplier,helper"`
	Source          Source           `json:"source" enum:"order,reversal,adjustment"`
	SourceReference string           `json:"source_reference" doc:"The number of the order or refund, or the adjustment's reference."`
	Related         string           `json:"related,omitempty" doc:"The commission that a reversal or adjustment is about."`
	Amount          money.Fen        `json:"amount" doc:"Negative on a reversal." example:"1000"`
	Basis           Basis            `json:"basis,omitzero"`
	Reason          string           `json:"reason,omitempty"`
	Status          CommissionStatus `json:"status" enum:"pending,frozen,settleable,settled,rolled_back"`
	Net             money.Fen        `json:"net" doc:"The amount less its reversals. 0 on a negative record." example:"1000"`
	Paid            money.Fen        `json:"paid" doc:"How much of it has reached its earner or their creditors."`
	Owed            money.Fen        `json:"owed,omitempty" db:"-" doc:"How much of it the supplier owes its earner, since it could not be shared."`
	WrittenOff      money.Fen        `json:"written_off,omitempty" db:"-" doc:"How much of that debt its earner has given up."`
	Netted          money.Fen        `json:"netted" doc:"How much of it went to the earner's creditors."`
	FrozenUntil     time.Time        `json:"frozen_until,omitzero" doc:"Known once the order is complete."`
	SettlementID    int64            `json:"-" db:"sheet_id"`
	Settlement      string           `json:"sheet,omitempty" db:"sheet"`
	LineAmount      money.Fen        `json:"line_amount,omitempty" doc:"What it counts for on its sheet."`
	LineStatus      LineStatus       `json:"line_status,omitempty" enum:"unpaid,failed,paid,owed,written_off" doc:"owed: its share became a debt of the supplier's, which is still open. It is paid once that is collected."`
	Receipt         string           `json:"receipt,omitempty" doc:"What shows that it was paid: the channel's number, a transaction, a debt or an operator's evidence."`
	Waiting         string           `json:"waiting,omitempty" doc:"Why it has not been paid."`
	RetryAt         time.Time        `json:"retry_at,omitzero" doc:"When a failed payout is tried again."`
	Actor           string           `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt       time.Time        `json:"created_at"`
}

// Owner implements idempotency.Owned.
func (c Commission) Owner() string { return c.Application }

// owed is what the earner has yet to get. If negative, they have had too much.
func (c *Commission) owed() money.Fen { return c.Net - c.Paid }

// matured reports whether its freeze is over.
func (c *Commission) matured() bool { return c.Status == Settleable || c.Status == Settled }

// finished reports whether nothing more is to be paid on the line. A missing line is finished.
func (c *Commission) finished() bool {
	return c == nil || c.Status == RolledBack || c.LineStatus == LinePaid || c.LineStatus == LineOwed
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
	Number      string           `json:"number"`
	Application string           `json:"-"`
	Leader      string           `json:"leader"`
	OrderNumber string           `json:"order,omitempty"`
	Amount      money.Fen        `json:"amount"`
	Net         money.Fen        `json:"net"`
	Status      CommissionStatus `json:"status"`
}

var returningChanges = " RETURNING " + db.Columns[StatusChange]("commissions")

func (c *Commission) change() StatusChange {
	return StatusChange{c.Number, c.Application, c.Leader, c.OrderNumber, c.Amount, c.Net, c.Status}
}

func emitCommissions(ctx context.Context, tx *db.Tx, changes ...StatusChange) error {
	return event.EmitAll(ctx, tx, changes, func(c StatusChange) (string, event.Type) { return c.Application, "commission." + event.Type(c.Status) })
}

// identify gives each new record the key that its source and role make, unless it has one.
func (m *Service) identify(ctx context.Context, tx *db.Tx, records ...*Commission) error {
	records = slices.DeleteFunc(slices.Clone(records), func(c *Commission) bool { return c.ID != 0 })
	causes := make([]idempotency.Cause, len(records))
	for i, c := range records {
		causes[i] = idempotency.Cause{Name: c.SourceReference + string(c.Role), ShardKey: c.LeaderID}
	}
	identities, err := m.Directory.DeriveAll(ctx, tx, idempotency.Commissions, causes...)
	for i, c := range records {
		c.ID, c.Number = identities[i].ID, identities[i].Number
	}
	return err
}

// insert saves new records.
func (m *Service) insert(ctx context.Context, tx *db.Tx, records ...*Commission) error {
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
	return emitCommissions(ctx, tx, changes...)
}

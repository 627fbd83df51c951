package order

import (
	"cmp"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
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

var commissionStates = db.Machine[CommissionStatus]{
	Pending:    {Frozen, RolledBack},
	Frozen:     {Settleable, RolledBack},
	Settleable: {Settled, RolledBack},
	Settled:    {RolledBack},
}

// Source says what made a commission record.
type Source string

// The sources.
const (
	FromOrder      Source = "order"
	FromReversal   Source = "reversal"
	FromAdjustment Source = "adjustment"
)

// LineStatus says how paying a commission has gone. A commission is a line of its settlement.
type LineStatus string

// The line statuses.
const (
	LineUnpaid LineStatus = "unpaid"
	LineFailed LineStatus = "failed"
	LinePaid   LineStatus = "paid"
	// LineOwed is stored for good once some of a share has become the supplier's debt.
	// Callers see it only while that debt is open, and then LinePaid or LineWrittenOff.
	LineOwed       LineStatus = "owed"
	LineWrittenOff LineStatus = "written_off"
)

// Open reports whether the payout job has yet to deal with a commission.
func (s LineStatus) Open() bool { return s == LineUnpaid || s == LineFailed }

// lineIsOpen is [LineStatus.Open] in SQL.
const lineIsOpen = `line_status IN ('unpaid', 'failed')`

// Commission (佣金) is what a leader earns on an order, or a change to that. Its amount is never edited.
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
	OrderReference  string           `json:"order_reference,omitempty" db:"-" doc:"Your own number for its order." example:"order-20260105-0001"`
	CampaignTitle   string           `json:"campaign_title,omitempty" db:"-" doc:"Names the goods, if its order is of a campaign." example:"赣南脐橙产地直发"`
	Goods           []split.Item     `json:"goods,omitempty" db:"-" doc:"What its order was placed for."`
	Role            split.Role       `json:"role" enum:"supplier,helper,inviter"`
	Source          Source           `json:"source" enum:"order,reversal,adjustment"`
	SourceReference string           `json:"source_reference" doc:"The number of the order or refund, or the adjustment's reference."`
	Related         string           `json:"related,omitempty" doc:"The commission that a reversal or adjustment is about."`
	Amount          money.Fen        `json:"amount" doc:"Negative on a reversal." example:"1000"`
	Basis           Basis            `json:"basis,omitzero"`
	Reason          string           `json:"reason,omitempty"`
	Status          CommissionStatus `json:"status" enum:"pending,frozen,settleable,settled,rolled_back"`
	Net             money.Fen        `json:"net" doc:"The amount less its reversals and its coupon. Negative if those took more than was left. 0 on a reversal or a negative adjustment." example:"1000"`
	Coupon          money.Fen        `json:"coupon,omitempty" doc:"What a supplier bears of a channel's coupon that they fund as the merchant, less what refunds have given back of it."`
	Paid            money.Fen        `json:"paid" doc:"How much of it has reached its earner or their creditors."`
	Owed            money.Fen        `json:"owed,omitempty" db:"-" doc:"How much of it the supplier owes its earner, since it could not be shared."`
	WrittenOff      money.Fen        `json:"written_off,omitempty" db:"-" doc:"How much of that debt its earner has given up."`
	SetOff          money.Fen        `json:"-" db:"-"` // how much of that debt has cancelled debts of its earner's
	Netted          money.Fen        `json:"netted" doc:"How much of it went to the earner's creditors."`
	FrozenUntil     time.Time        `json:"frozen_until,omitzero" doc:"Known once the order is complete."`
	SettlementID    int64            `json:"-" db:"sheet_id"`
	Settlement      string           `json:"sheet,omitempty" db:"sheet"`
	LineAmount      money.Fen        `json:"line_amount,omitempty" doc:"What it counts for on its sheet."`
	LineStatus      LineStatus       `json:"line_status,omitempty" enum:"unpaid,failed,paid,owed,written_off" doc:"owed: its share became a debt of the supplier's, which is still open. It is paid once that is collected."`
	Receipt         string           `json:"receipt,omitempty" doc:"What shows that it was paid: the channel's number, a transaction, a debt or an operator's evidence."`
	WaitingCode     WaitingCode      `json:"waiting_code,omitempty" enum:"order_unpaid,not_shipped,not_complete,freeze,next_sheet,sheet_failed,payout,owed,order_dispute,order_cancelling,leader_dispute,leader_blocked,outside_approval,refund_open,channel,channel_settlement,subsidy,shares_first,platform_share,wallet_inactive,retry,payouts_paused" doc:"Why it has not been paid. More codes may be added."`
	WaitingDetail   reason.Reason    `json:"waiting_detail,omitzero" doc:"What the code is about: a record's number, a channel's error or an operator's words."`
	Waiting         string           `json:"waiting,omitempty" db:"-" doc:"The code and its detail, as an English sentence."`
	RetryAt         time.Time        `json:"retry_at,omitzero" doc:"When a failed payout is tried again."`
	ExpectedAt      time.Time        `json:"expected_at,omitzero" db:"-" doc:"By when it should be paid, as things stand. Absent if nobody can know, and once it is paid."`
	PaidAt          time.Time        `json:"paid_at,omitzero" doc:"When it was paid. Absent on those that were imported, or paid by v0.1.0."`
	Actor           string           `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt       time.Time        `json:"created_at"`
}

// Owner implements idempotency.Owned.
func (c Commission) Owner() string { return c.Application }

// newCommission returns an earner's pending commission on an order. It has no id or number yet.
func newCommission(o *Order, e earner) Commission {
	amount := o.Parts.Get(e.role)
	return Commission{
		LeaderID:        e.leader.ID,
		Serial:          fmt.Sprintf("%s-%s-v%d", o.Number, e.role, o.Basis.RuleVersion),
		Application:     o.Application,
		Leader:          e.leader.Number,
		SupplierID:      o.LeaderID,
		OrderID:         o.ID,
		OrderNumber:     o.Number,
		Role:            e.role,
		Source:          FromOrder,
		SourceReference: o.Number,
		Amount:          amount,
		Basis:           o.Basis,
		Status:          Pending,
		Net:             amount,
		LineStatus:      LineUnpaid,
		Actor:           o.Actor,
	}
}

func (c *Commission) orderKey() Key { return Key{LeaderID: c.SupplierID, ID: c.OrderID} }

// unpaid is what the earner has yet to get. If it is negative, they have had too much.
func (c *Commission) unpaid() money.Fen { return c.Net - c.Paid }

// matured reports whether the commission's freeze is over.
func (c *Commission) matured() bool { return c.Status == Settleable || c.Status == Settled }

// finished reports whether nothing more is to be paid on the commission.
func (c *Commission) finished() bool {
	return c.Status == RolledBack || c.LineStatus == LinePaid || c.LineStatus == LineOwed
}

func (c *Commission) startFreeze(completedAt time.Time) {
	c.FrozenUntil = c.freezeEnd(completedAt)
}

func (c *Commission) freezeEnd(completedAt time.Time) time.Time {
	return completedAt.AddDate(0, 0, c.Basis.FreezeDays)
}

// markPaid finishes the commission as paid. Without a receipt, it keeps the one that it has.
func (c *Commission) markPaid(receipt string) {
	c.finish(LinePaid, cmp.Or(receipt, c.Receipt))
}

// markOwed finishes the commission as a debt of the supplier's, unless a refund has rolled it back.
func (c *Commission) markOwed(debtNumber string) {
	if c.Status != RolledBack {
		c.finish(LineOwed, debtNumber)
	}
}

func (c *Commission) finish(status LineStatus, receipt string) {
	c.LineStatus = status
	c.Receipt = receipt
	c.waitFor(wait{})
	c.RetryAt = time.Time{}
}

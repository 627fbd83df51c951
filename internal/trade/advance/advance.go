// Package advance keeps the refunds that the platform pays for a supplier who cannot (垫付退款), and gets that money back.
//
// An advance begins as a mere permission, and the channel decides how much of the refund it takes from
// the platform. That much becomes the supplier's debt. The channel can take it back from the supplier's balance,
// but only whole. So the debt is kept from netting for a while, to let later sales bring the balance up to it.
package advance

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

// Status is where an advance stands.
type Status string

// The statuses of an advance.
const (
	Allowed    Status = "allowed"    // its refund is open, and may be paid by the platform
	Refused    Status = "refused"    // the channel would not take the refund with that permission, so it goes on without
	Unused     Status = "unused"     // the supplier paid the refund, or it failed
	Owed       Status = "owed"       // the platform has paid, and the supplier owes it
	Recovering Status = "recovering" // the channel has been asked to take it from the supplier
	Recovered  Status = "recovered"  // the channel has done so
	Cleared    Status = "cleared"    // its debt has ended otherwise: netted, repaid outside or written off
)

var states = db.Machine[Status]{
	Allowed:    {Refused, Unused, Owed},
	Refused:    {Allowed, Unused, Owed},
	Owed:       {Recovering, Recovered, Cleared},
	Recovering: {Owed, Recovered},
	Cleared:    {Recovered}, // only if a bill shows a recovery that we did not know of
}

// WaitingCode says why an advance has not come back yet.
type WaitingCode string

// The waiting codes.
const (
	BalanceShort      WaitingCode = "balance_short"   // the supplier's balance does not cover it
	ChannelWorking    WaitingCode = "channel_working" // the channel has accepted the recovery
	ChannelError      WaitingCode = "channel_error"
	RecoveryRefused   WaitingCode = "recovery_refused"    // the channel would not begin it, and is asked again
	RepaymentInReview WaitingCode = "repayment_in_review" // the supplier may have paid outside
	RecoveryFailed    WaitingCode = "recovery_failed"     // the channel has given up, so only netting is left
	PartlyRepaid      WaitingCode = "partly_repaid"       // the channel would take too much, so only netting is left
	OutflowsPaused    WaitingCode = "outflows_paused"     // a backup has been restored
)

// onlyNetting reports whether the channel will never recover the advance.
func (c WaitingCode) onlyNetting() bool { return c == RecoveryFailed || c == PartlyRepaid }

// Standing says where an advance stands, and what happens next.
func (a Advance) Standing() reason.Reason {
	entry, waits := waitingReasons[a.WaitingCode]
	if !waits {
		entry = statusReasons[a.Status]
	}
	return entry.With()
}

// Advance (垫付单) is the platform's money in one refund of a supplier's order.
type Advance struct {
	ID              int64                  `json:"-"`
	Number          string                 `json:"number" example:"AV9C4K1X7WH2M8Q5TA0VB6NE3D"`
	Application     string                 `json:"-"`
	Status          Status                 `json:"status" enum:"allowed,refused,unused,owed,recovering,recovered,cleared"`
	Refund          string                 `json:"refund" doc:"The order's refund." example:"OR9C4K1X7WH2M8Q5TA0VB6NE3D"`
	OrderNumber     string                 `json:"order" example:"OD3F9W1K6XC8M2Q7HA0TV5NB4R"`
	LeaderID        int64                  `json:"-"`
	Leader          string                 `json:"leader" doc:"The supplier."`
	MerchantAccount string                 `json:"merchant_account" example:"wechat-partner"`
	SubMerchant     string                 `json:"sub_merchant" example:"1900000109"`
	Account         channel.AdvanceAccount `json:"account" enum:"basic,operation" doc:"The platform's account at the channel that pays."`
	Clearing        string                 `json:"-"` // the ledger account for that
	ChannelRefund   string                 `json:"-"` // the refund's number in package payment, by which the channel knows it
	RefundReceipt   string                 `json:"-"` // the channel's own number for the refund
	Amount          money.Fen              `json:"amount" doc:"What the platform has paid. 0 until the refund has succeeded." example:"10000"`
	DebtID          int64                  `json:"-"`
	Debt            string                 `json:"debt,omitempty" doc:"The supplier's debt for it."`
	WaitingCode     WaitingCode            `json:"waiting_code,omitempty" enum:"balance_short,channel_working,channel_error,recovery_refused,repayment_in_review,recovery_failed,partly_repaid,outflows_paused" doc:"Why it has not come back yet."`
	LastError       reason.Reason          `json:"last_error,omitzero" doc:"The channel's own words, if it refused or did not answer."`
	NettedFrom      time.Time              `json:"netted_from,omitzero" doc:"From then on, its debt is also netted from the supplier's commissions."`
	Recovery
	NextStepAt time.Time `json:"-"`
	Reason     string    `json:"reason,omitempty" doc:"Why it was allowed. Absent if only the channel told of it."`
	Actor      string    `json:"actor" example:"user:finance"`
	CreatedAt  time.Time `json:"created_at"`
	AdvancedAt time.Time `json:"advanced_at,omitzero"`
	UpdatedAt  time.Time `json:"updated_at"`
}

// Recovery (垫付回补) is the channel taking an advance back. It has an id and a number of its own, since it has its own line in a bill.
type Recovery struct {
	RecoveryID      int64     `json:"-"`
	RecoveryNumber  string    `json:"-"`
	RecoverySentAt  time.Time `json:"-"`
	RecoveryReceipt string    `json:"recovery_receipt,omitempty" doc:"The channel's number for the recovery."`
	RecoveredAmount money.Fen `json:"recovered,omitempty" doc:"What the channel has taken back."`
	RecoveredAt     time.Time `json:"recovered_at,omitzero" doc:"By the channel's clock."`
}

// Service records advances and recovers them. It implements payment.Advances.
type Service struct {
	DB        *db.DB
	Directory *idempotency.Directory
	Ledger    *ledger.Ledger
	Payments  *payment.Service
	Debts     *debt.Service
}

const table = "refund_advances"

var selectAdvances = db.Select[Advance](table)

// numberFor is the number of the one advance that an order's refund can have.
func (s *Service) numberFor(refund string) string {
	return s.Directory.Number(idempotency.Advances, "", refund)
}

// Find loads one of an application's advances.
func (s *Service) Find(ctx context.Context, application, number string) (Advance, error) {
	a, err := db.One[Advance](ctx, s.DB, selectAdvances+idempotency.ByNumber(table)+" AND application = $2", number, application)
	if err != nil {
		return a, db.OrMissing(fmt.Errorf("load advance %s: %w", number, err), fault.Missing("advance", number))
	}
	return a, nil
}

// lock returns [db.ErrNoRows] if there is no such advance. It comes after the order's lock, and before the debt's.
func lock(ctx context.Context, tx *db.Tx, number string) (Advance, error) {
	a, err := db.One[Advance](ctx, tx, selectAdvances+idempotency.ByNumber(table)+" FOR UPDATE", number)
	if err != nil {
		return a, fmt.Errorf("lock advance %s: %w", number, err)
	}
	return a, nil
}

// save writes a locked advance, and emits an event if its status is new.
func (a *Advance) save(ctx context.Context, tx *db.Tx, from Status) error {
	if a.Status != from {
		a.UpdatedAt = tx.Now()
		if err := a.emit(ctx, tx); err != nil {
			return err
		}
	}
	if err := db.Advance(ctx, tx, table, states, from, *a); err != nil {
		return fmt.Errorf("save advance %s: %w", a.Number, err)
	}
	return nil
}

func (a *Advance) emit(ctx context.Context, tx *db.Tx) error {
	if err := event.Emit(ctx, tx, a.Application, "advance."+event.Type(a.Status), a); err != nil {
		return fmt.Errorf("emit the event of advance %s: %w", a.Number, err)
	}
	return nil
}

// Filter narrows a list of advances.
type Filter struct {
	Status Status `query:"status" enum:"allowed,refused,unused,owed,recovering,recovered,cleared"`
	Leader string `query:"leader"`
	Order  string `query:"order"`
}

// List lists an application's advances.
func (s *Service) List(ctx context.Context, application string, f Filter, paging db.Paging) (db.Page[Advance], error) {
	filter := db.Filter{}.And("application = ?", application).
		If("status = ?", f.Status).
		If("leader = ?", f.Leader).
		If("order_number = ?", f.Order)
	page, err := db.Listing[Advance]{
		Select: selectAdvances, Time: "created_at", ID: "id",
		Position: func(a Advance) (time.Time, int64) { return a.CreatedAt, a.ID },
	}.Page(ctx, s.DB, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list advances: %w", err)
	}
	return page, nil
}

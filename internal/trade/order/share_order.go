package order

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// ShareOrder (分账单) is one movement of an order's money at its channel: a subsidy, a share, the release or a return.
// Shares that are due together go in one call. One that has failed is tried again under a new number.
type ShareOrder struct {
	LeaderID        int64             `json:"-"`
	ID              int64             `json:"-"`
	Number          string            `json:"number"`
	CallNumber      string            `json:"call" doc:"What the channel knows it by: its own number, or that of the first share that went in the same call."`
	OrderID         int64             `json:"-"`
	OrderNumber     string            `json:"order,omitempty" db:"-" doc:"Left out within the order's own payout."`
	Application     string            `json:"-"`
	Payment         string            `json:"-"`
	Channel         channel.Name      `json:"-"`
	MerchantAccount string            `json:"merchant_account"`
	Kind            split.Kind        `json:"kind" enum:"share,release,return,subsidy,subsidy_return" doc:"A subsidy of 0 tells the channel that the declared one is not coming."`
	Role            split.Role        `json:"role" enum:"supplier,helper,inviter,platform" doc:"Whose money it is. A share may take it to their creditor."`
	Status          Progress          `json:"status" enum:"processing,succeeded,failed,cancelled" doc:"cancelled: the channel never had it, and it was withdrawn."`
	Amount          money.Fen         `json:"amount"`
	Receiver        *channel.Receiver `json:"receiver,omitempty"`
	DebtID          int64             `json:"-"` // for a share to a creditor: the debt that it repays
	Share           string            `json:"share,omitempty" doc:"For a return: the share or subsidy that it takes back."`
	Refund          string            `json:"refund,omitempty" doc:"The refund that called for it."`
	Receipt         string            `json:"receipt,omitempty" doc:"The channel's number."`
	Reason          reason.Reason     `json:"reason,omitzero" doc:"Why it failed, was cancelled, or has no result yet."`
	Permanent       bool              `json:"-" db:"for_good"` // it failed, and another try will not help
	Transient       bool              `json:"-"`               // it failed for a cause that passes
	Refused         bool              `json:"-"`               // the channel refused the last send, in a signed reply
	Sends           int               `json:"-"`               // how often it has been sent
	SentAt          time.Time         `json:"-"`
	CreatedAt       time.Time         `json:"created_at"`
	UpdatedAt       time.Time         `json:"updated_at"`
}

// snapshot returns what package split needs to know of a share order.
func (o ShareOrder) snapshot() split.ShareOrder {
	return split.ShareOrder{
		Number:    o.Number,
		Call:      o.CallNumber,
		Kind:      o.Kind,
		Role:      o.Role,
		Status:    split.Status(o.Status),
		Amount:    o.Amount,
		Receiver:  o.Receiver,
		DebtID:    o.DebtID,
		Share:     o.Share,
		Refund:    o.Refund,
		Reason:    o.Reason,
		Permanent: o.Permanent,
		Transient: o.Transient,
		CreatedAt: o.CreatedAt,
		UpdatedAt: o.UpdatedAt,
	}
}

var selectShareOrders = db.Select[ShareOrder]("instructions")

// shareOrdersOf loads an order's share orders, oldest first.
func shareOrdersOf(ctx context.Context, q db.Querier, key Key) ([]ShareOrder, error) {
	shareOrders, err := db.All[ShareOrder](ctx, q, selectShareOrders+ofOrder+" ORDER BY id", key.LeaderID, key.ID)
	if err != nil {
		return nil, fmt.Errorf("load the share orders of order %d: %w", key.ID, err)
	}
	return shareOrders, nil
}

// Owner implements idempotency.Owned.
func (o ShareOrder) Owner() string { return o.Application }

// shareOrder returns the order's share order of that number, or nil.
func (f *orderFunds) shareOrder(number string) *ShareOrder {
	return first(f.shareOrders, func(o ShareOrder) bool { return o.Number == number })
}

// shareTakenBackBy returns the share that a return takes back.
func shareTakenBackBy(f *orderFunds, o ShareOrder) ShareOrder { return *f.shareOrder(o.Share) }

// purposeOf is the cause from which a share order's number is derived. It must never change.
func purposeOf(f *orderFunds, planned split.ShareOrder) string {
	purpose := f.OrderNumber + string(planned.Kind) + string(planned.Role) + planned.Refund
	if planned.DebtID != 0 {
		purpose += planned.Receiver.Account
	}
	return purpose
}

// openInCall returns the share orders of a call that have no result yet.
func (f *orderFunds) openInCall(callNumber string) []*ShareOrder {
	var open []*ShareOrder
	for i, o := range f.shareOrders {
		if o.CallNumber == callNumber && o.Status == Processing {
			open = append(open, &f.shareOrders[i])
		}
	}
	return open
}

// sentInCall returns the share orders that the channel has, or may have, in a call.
func (f *orderFunds) sentInCall(callNumber string) []ShareOrder {
	var sent []ShareOrder
	for _, o := range f.shareOrders {
		if o.CallNumber == callNumber && o.Status != ShareCancelled && o.needsChannel() {
			sent = append(sent, o)
		}
	}
	return sent
}

// needsChannel is false for a share or return that was booked or failed without a call.
func (o ShareOrder) needsChannel() bool { return o.snapshot().NeedsChannel() }

// insertShareOrder saves a planned share order as processing, and returns its place among the order's.
// It joins the call of that number, or begins a call if the number is empty.
//
// Its number follows from its order, its purpose and the count of earlier tries. So after
// a backup is restored it gets the same number again, and the channel does not pay it twice.
func (s *Service) insertShareOrder(ctx context.Context, tx *db.Tx, f *orderFunds, planned split.ShareOrder, callNumber string) (*ShareOrder, error) {
	identity, err := s.Directory.NextOn(ctx, tx, idempotency.ShareOrders, purposeOf(f, planned), f.LeaderID)
	if err != nil {
		return nil, fmt.Errorf("number a %s of order %s: %w", planned.Kind, f.OrderNumber, err)
	}
	now := tx.Now()
	o := ShareOrder{
		LeaderID:        f.LeaderID,
		ID:              identity.ID,
		Number:          identity.Number,
		CallNumber:      cmp.Or(callNumber, identity.Number),
		OrderID:         f.ID,
		Application:     f.Application,
		Payment:         f.Funding.Payment,
		Channel:         f.Funding.Channel,
		MerchantAccount: f.Funding.MerchantAccount,
		Kind:            planned.Kind,
		Role:            planned.Role,
		Status:          Processing,
		Amount:          planned.Amount,
		Receiver:        planned.Receiver,
		DebtID:          planned.DebtID,
		Share:           planned.Share,
		Refund:          planned.Refund,
		Sends:           1,
		SentAt:          now,
		CreatedAt:       now,
		UpdatedAt:       now,
	}
	if err := db.Insert(ctx, tx, "instructions", o); err != nil {
		return nil, fmt.Errorf("insert %s %s: %w", o.Kind, o.Number, err)
	}
	f.shareOrders = append(f.shareOrders, o)
	return &f.shareOrders[len(f.shareOrders)-1], nil
}

// updateShareOrder saves a share order that is stored as processing.
func updateShareOrder(ctx context.Context, tx *db.Tx, o *ShareOrder) error {
	if err := db.Advance(ctx, tx, "instructions", progressStates, Processing, *o); err != nil {
		return fmt.Errorf("save %s %s: %w", o.Kind, o.Number, err)
	}
	return nil
}

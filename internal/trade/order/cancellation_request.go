package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

const (
	// smallCancellation is the most unfinished orders that a call deals with itself. More are left to the job and the payout queue.
	smallCancellation = 50
	// cancellationCallTime is how long such a call goes on taking up orders.
	cancellationCallTime = 10 * time.Second
)

// CancellationRequest cancels a campaign or a group, or one SKU of it.
type CancellationRequest struct {
	Campaign  string `json:"-" key:"campaign"`
	Group     string `json:"-" key:"group"`
	Reference string `json:"reference" minLength:"1" maxLength:"64" doc:"Your own id for the cancellation, and the idempotency key." example:"oranges-2026-01-failed"`
	Reason    string `json:"reason" minLength:"1" maxLength:"256" doc:"Why; shown to the buyers with their refunds." example:"未达到成团人数"`
	SKU       string `json:"sku,omitempty" maxLength:"64" doc:"Cancel only this SKU. A paid order keeps its other lines; an unpaid one ends whole."`
}

func (r CancellationRequest) check() error {
	if r.Campaign == "" {
		if err := fault.CheckName("group", r.Group, MaxGroupLength); err != nil {
			return err
		}
	}
	if r.SKU != "" {
		if err := fault.CheckName("sku", r.SKU, maxCodeLength); err != nil {
			return err
		}
	}
	return fault.CheckReason("reason", r.Reason)
}

// CancelAll cancels a campaign or a group for good. When it returns, none of the orders can be paid or paid out, and no more can be placed.
// A small cancellation has also gone as far as the channels let it. [Service.AdvanceCancellations] does the rest.
func (s *Service) CancelAll(ctx context.Context, caller idempotency.Caller, r CancellationRequest) (idempotency.Written[Cancellation], error) {
	if err := r.check(); err != nil {
		return idempotency.Written[Cancellation]{}, err
	}
	key, err := s.Directory.Key(idempotency.Cancellations, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Cancellation]{}, err
	}
	load := func(ctx context.Context, q db.Querier, _ int64) (Cancellation, error) {
		return findCancellation(ctx, q, caller.Application, key.Number, noLock)
	}
	written, err := idempotency.Once(ctx, s.DB, key, load, func(tx *db.Tx, id int64) (Cancellation, error) {
		return insertCancellation(ctx, tx, Cancellation{
			ID:          id,
			Number:      key.Number,
			Application: caller.Application,
			Reference:   r.Reference,
			Campaign:    r.Campaign,
			Group:       r.Group,
			SKU:         r.SKU,
			Reason:      r.Reason,
			Status:      CancellationProcessing,
			Actor:       caller.Actor,
		})
	})
	if err != nil {
		return written, err
	}
	written.Record, err = s.advanceForCaller(ctx, written.Record)
	return written, err
}

// insertCancellation saves a new cancellation, and stops new orders in the same transaction.
func insertCancellation(ctx context.Context, tx *db.Tx, c Cancellation) (Cancellation, error) {
	if err := stopOrders(ctx, tx, c); err != nil {
		return Cancellation{}, err
	}
	c.CreatedAt = tx.Now()
	c.UpdatedAt = tx.Now()
	c.CheckAt = tx.Now().Add(cancellationCheck)
	if err := db.Insert(ctx, tx, "cancellations", c); err != nil {
		return Cancellation{}, fmt.Errorf("insert cancellation %s: %w", c.Number, err)
	}
	change := audit.Change{Actor: c.Actor, Action: "campaign.cancelled", Subject: c.Campaign, Reason: reason.Text(c.Reason)}
	if c.Campaign == "" {
		change.Action = "group.cancelled"
		change.Subject = c.Group
	}
	return c, writeAudit(ctx, tx, change, nil, &c)
}

// stopOrders waits for the orders that are being placed, and has later ones refused.
func stopOrders(ctx context.Context, tx *db.Tx, c Cancellation) error {
	if c.Campaign == "" {
		// Placing looks for the cancellation's own row.
		return tx.Lock(ctx, groupsLock(c.Application))
	}
	campaign, err := findCampaignWithSKUs(ctx, tx, c.Application, c.Campaign, forUpdate)
	if err != nil {
		return err
	}
	if c.SKU != "" {
		return markSKUCancelled(ctx, tx, campaign, c)
	}
	return markCampaignCancelled(ctx, tx, campaign.withoutSKUs(), c)
}

// advanceForCaller lists a cancellation's orders, takes a small one as far as it can go now, and returns it with its progress.
func (s *Service) advanceForCaller(ctx context.Context, c Cancellation) (Cancellation, error) {
	work := &canceller{service: s, Cancellation: c, inCall: true}
	if err := work.listOrders(ctx); err != nil {
		return Cancellation{}, err
	}
	// The cancellation stands whatever happens here, and the job goes on with it.
	bounded, cancel := context.WithTimeout(ctx, cancellationCallTime)
	defer cancel()
	err := work.finishIfSmall(bounded)
	if err != nil && bounded.Err() == nil {
		s.Log.Error("cannot go on with a cancellation", "number", c.Number, "error", err)
	}
	// A channel that hangs may have used up the call's time.
	return s.FindCancellation(context.WithoutCancel(ctx), c.Application, c.Number)
}

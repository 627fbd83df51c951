package event

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// makeDue is the start of a statement that makes deliveries of webhook $1 due at $2, with $3 as their retry_until.
const makeDue = `UPDATE webhook_deliveries SET status = 'pending', failures = 0, resends = resends + 1, next_attempt_at = $2, retry_until = $3
	WHERE webhook_id = $1`

// Resend makes a delivery due now, whatever its status.
func (s *Service) Resend(ctx context.Context, caller idempotency.Caller, w Webhook, eventID string) (d Delivery, err error) {
	rowID, _ := rowIDOf(eventID) // a malformed id matches nothing
	err = s.db.Write(ctx, func(tx *db.Tx) (err error) {
		d, err = db.One[Delivery](ctx, tx, makeDue+` AND event_id = $4 AND event = $5 RETURNING *`,
			w.ID, tx.Now(), tx.Now().Add(retryAhead), rowID, eventID)
		if err != nil {
			return db.OrMissing(fmt.Errorf("make delivery %s due: %w", eventID, err), fault.Missing("delivery", eventID))
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "delivery.resent", Subject: w.Number}, nil, &d)
	})
	return d, err
}

// ResendRequest chooses deliveries of one webhook to send again.
type ResendRequest struct {
	Since  time.Time      `json:"since" doc:"Those that were queued at this time or later."`
	Status DeliveryStatus `json:"status,omitempty" enum:"pending,succeeded,failed" doc:"Only those with this status. Without it, all."`
}

// ResendResult says what a resend has made due.
type ResendResult struct {
	Deliveries int `json:"deliveries" doc:"How many are due now." example:"120"`
}

// ResendSince makes a webhook's logged deliveries due now, from a given time on. It commits them in batches, so that it holds up no payment.
func (s *Service) ResendSince(ctx context.Context, caller idempotency.Caller, w Webhook, r ResendRequest) (ResendResult, error) {
	var result ResendResult
	err := s.db.Write(ctx, func(tx *db.Tx) error {
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "deliveries.resent", Subject: w.Number}, nil, &r)
	})
	if err != nil {
		return result, fmt.Errorf("record the resend: %w", err)
	}
	var after int64
	for {
		// Deliveries that are queued from now on lie past w.LastEventID, so they are not sent twice.
		eventIDs, err := db.All[int64](ctx, s.db, `
			SELECT event_id FROM webhook_deliveries WHERE webhook_id = $1 AND event_id > $2 AND event_id <= $3 AND created_at >= $4 AND $5 IN ('', status)
			ORDER BY event_id LIMIT $6`, w.ID, after, w.LastEventID, r.Since, r.Status, roundSize)
		if err != nil {
			return result, fmt.Errorf("find the deliveries to resend: %w", err)
		}
		if len(eventIDs) == 0 {
			return result, nil
		}
		var changed int64
		err = s.db.Write(ctx, func(tx *db.Tx) (err error) {
			changed, err = tx.Exec(ctx, makeDue+` AND event_id = ANY($4)`, w.ID, tx.Now(), tx.Now().Add(retryAhead), eventIDs)
			return err
		})
		if err != nil {
			return result, fmt.Errorf("make the deliveries due: %w", err)
		}
		result.Deliveries += int(changed)
		after = eventIDs[len(eventIDs)-1]
	}
}

package correction

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Service takes corrections.
type Service struct {
	DB            *db.DB
	Directory     *idempotency.Directory
	Ledger        *ledger.Ledger
	Wallets       *wallet.Service
	Payments      *payment.Service
	Discrepancies *discrepancy.Queue
}

// CorrectionRequest proposes a correction.
type CorrectionRequest struct { //nolint:revive // the API's document names it, among other requests
	Discrepancy string `json:"-" key:"discrepancy"`
	Reference   string `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for it, and the idempotency key." example:"fix-20260106-0001"`
	Proposal
	Reason string `json:"reason" minLength:"1" maxLength:"256" doc:"Also shown on the account's statement." example:"商户平台手工退款，补记"`
}

// Preview returns a correction's entries and effect as they would be now. It posts them and undoes that, so they cannot differ from the real ones.
func (k *Service) Preview(ctx context.Context, caller idempotency.Caller, number string, proposal Proposal) (Correction, error) {
	answer, err := k.queryChannel(ctx, caller.Actor, number, proposal)
	if err != nil {
		return Correction{}, err
	}
	c := Correction{Number: "preview " + number, Application: caller.Application, Discrepancy: number}
	undo := errors.New("only a preview")
	err = k.DB.Write(ctx, func(tx *db.Tx) error {
		c.Proposal = proposal // post fills in its amount, and the transaction may be tried again
		d, err := lock(ctx, tx, number)
		if err := cmp.Or(err, d.RequireOpen()); err != nil {
			return err
		}
		return cmp.Or(k.post(ctx, tx, &c, d, answer), undo)
	})
	if errors.Is(err, undo) {
		err = nil
	}
	return c, err
}

// Propose saves a correction with its entries, and keeps the discrepancy for it until someone decides.
func (k *Service) Propose(ctx context.Context, caller idempotency.Caller, r CorrectionRequest) (none idempotency.Written[Correction], err error) {
	key, err := k.Directory.Key(idempotency.Corrections, caller, r.Reference, r)
	if err := cmp.Or(err, fault.CheckReason("reason", r.Reason)); err != nil {
		return none, err
	}
	previewed, refusal := k.Preview(ctx, caller, r.Discrepancy, r.Proposal)
	return idempotency.Once(ctx, k.DB, key, byID, func(tx *db.Tx, id int64) (Correction, error) {
		if refusal != nil { // only now, since a replay is refused nothing
			return Correction{}, refusal
		}
		d, err := discrepancy.Lock(ctx, tx, r.Discrepancy)
		if err := cmp.Or(err, d.RequireOpen()); err != nil {
			return Correction{}, err
		}
		c := Correction{
			ID: id, Number: key.Number, Application: caller.Application, Reference: r.Reference, Discrepancy: d.Number, Status: Proposed,
			Proposal: previewed.Proposal, Reason: r.Reason, Entries: previewed.Entries, Effect: previewed.Effect, Actor: caller.Actor, CreatedAt: tx.Now(),
		}
		if err := db.Insert(ctx, tx, "corrections", c); err != nil {
			return c, err
		}
		return c, c.recordStep(ctx, tx, &d, discrepancy.Review, "proposed", caller.Actor, r.Reason)
	})
}

// Approve posts a correction that someone else has proposed. Approving it again changes nothing.
func (k *Service) Approve(ctx context.Context, caller idempotency.Caller, number, reason string) (Correction, error) {
	seen, err := Find(ctx, k.DB, number)
	if err != nil {
		return Correction{}, err
	}
	var answer *payment.Answer
	if seen.Status == Proposed && seen.Application == caller.Application {
		answer, err = k.queryChannel(ctx, caller.Actor, seen.Discrepancy, seen.Proposal)
		if err != nil {
			return Correction{}, err
		}
	}
	return k.decide(ctx, caller, number, Applied, func(tx *db.Tx, c *Correction, d *discrepancy.Discrepancy) error {
		same, err := auth.SamePerson(ctx, tx, caller.Actor, c.Actor)
		if err != nil {
			return err
		}
		if same {
			return fault.Refuse("own_correction", "%s proposed this correction, so someone else must approve it", c.Actor).About(c.Number)
		}
		shown := *c
		if err := k.post(ctx, tx, c, *d, answer); err != nil {
			return err
		}
		if !slices.Equal(shown.Entries, c.Entries) || shown.GapBefore != c.GapBefore {
			return fault.Refuse("amount_changed", "its entries or the gap are no longer those that it shows; reject it and propose another").About(c.Number)
		}
		return c.updateDiscrepancy(ctx, tx, d, cmp.Or(reason, c.Reason))
	})
}

// updateDiscrepancy closes the discrepancy of a correction that has been approved, or reopens it with what is left.
func (c *Correction) updateDiscrepancy(ctx context.Context, tx *db.Tx, d *discrepancy.Discrepancy, reason string) error {
	if c.Action == Dismiss {
		if err := d.MarkDismissed(ctx, tx, c.DecidedBy, c.Number+": "+reason); err != nil {
			return err
		}
		return c.audit(ctx, tx, c.DecidedBy, reason)
	}
	if c.Settles() {
		return c.recordStep(ctx, tx, d, discrepancy.Corrected, "corrected", c.DecidedBy, reason)
	}
	d.SetGapLeft(c.GapAfter)
	note := fmt.Sprintf("%s: %s (left open: a gap of %s, and %s in suspense)", c.Number, reason, c.GapAfter.Display(), c.SuspenseAfter.Display())
	if err := d.Move(ctx, tx, discrepancy.Open, discrepancy.HistoryStep{Action: "corrected", Note: note, Actor: c.DecidedBy}); err != nil {
		return err
	}
	return c.audit(ctx, tx, c.DecidedBy, reason)
}

// Reject turns a correction down, or lets its proposer withdraw it. The discrepancy is open again.
func (k *Service) Reject(ctx context.Context, caller idempotency.Caller, number, reason string) (Correction, error) {
	if err := fault.CheckReason("reason", reason); err != nil {
		return Correction{}, err
	}
	return k.decide(ctx, caller, number, Rejected, func(tx *db.Tx, c *Correction, d *discrepancy.Discrepancy) error {
		return c.recordStep(ctx, tx, d, discrepancy.Open, "rejected", caller.Actor, reason)
	})
}

// decide ends a correction under its discrepancy's lock.
func (k *Service) decide(ctx context.Context, caller idempotency.Caller, number string, to Status, fn func(*db.Tx, *Correction, *discrepancy.Discrepancy) error) (c Correction, err error) {
	err = k.DB.Write(ctx, func(tx *db.Tx) error {
		if c, err = Find(ctx, tx, number); err != nil || c.Application != caller.Application {
			return cmp.Or[error](err, fault.Missing("correction", number))
		}
		d, err := lock(ctx, tx, c.Discrepancy)
		if err != nil {
			return err
		}
		if c, err = byID(ctx, tx, c.ID); err != nil || c.Status == to {
			return err
		}
		if c.Status != Proposed {
			return fault.Refuse("wrong_status", "correction %s is %s", c.Number, c.Status).About(c.Number)
		}
		c.Status, c.DecidedBy = to, caller.Actor
		if err := fn(tx, &c, &d); err != nil {
			return err
		}
		c.DecidedAt = cmp.Or(c.DecidedAt, tx.Now())
		return db.Advance(ctx, tx, "corrections", states, Proposed, c)
	})
	return c, err
}

// lock takes a discrepancy's payment, if it is about one, and then the discrepancy. So no refund starts meanwhile.
func lock(ctx context.Context, tx *db.Tx, number string) (discrepancy.Discrepancy, error) {
	if _, err := db.All[int64](ctx, tx, `SELECT id FROM payments WHERE id = (SELECT id FROM directory WHERE number = (
		SELECT record FROM discrepancies`+idempotency.ByNumber("discrepancies")+`)) FOR UPDATE`, number); err != nil {
		return discrepancy.Discrepancy{}, err
	}
	return discrepancy.Lock(ctx, tx, number)
}

// recordStep puts a step in the discrepancy's history and in the audit log.
func (c *Correction) recordStep(ctx context.Context, tx *db.Tx, d *discrepancy.Discrepancy, to discrepancy.Status, action, actor, reason string) error {
	if err := d.Move(ctx, tx, to, discrepancy.HistoryStep{Action: action, Note: c.Number + ": " + reason, Actor: actor}); err != nil {
		return err
	}
	return c.audit(ctx, tx, actor, reason)
}

func (c *Correction) audit(ctx context.Context, tx *db.Tx, actor, reason string) error {
	return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "correction." + string(c.Status), Subject: c.Number, Reason: reason}, nil, c)
}

package correction

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/wallet"
)

// Desk takes corrections.
type Desk struct {
	DB        *db.DB
	Directory *directory.Directory
	Ledger    *ledger.Ledger
	Wallets   *wallet.Wallets
}

// CorrectionRequest proposes a correction.
type CorrectionRequest struct { //nolint:revive // the API's document names it, among other requests
	Discrepancy string `json:"-" key:"discrepancy"`
	Reference   string `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for it, and the idempotency key." example:"fix-20260106-0001"`
	Proposal
	Reason string `json:"reason" minLength:"1" maxLength:"256" doc:"Also shown on the account's statement." example:"商户平台手工退款，补记"`
}

// Preview returns the entries that a correction would post now. It posts them and undoes that, so they cannot differ from the real ones.
func (k *Desk) Preview(ctx context.Context, caller directory.Caller, number string, proposal Proposal) ([]ProposedEntry, error) {
	c := Correction{Number: "preview " + number, Application: caller.Application, Discrepancy: number, Proposal: proposal}
	undo := errors.New("only a preview")
	err := k.DB.Write(ctx, func(tx *db.Tx) error {
		c.Proposal = proposal // post fills in its amount, and the transaction may be tried again
		d, err := lock(ctx, tx, number)
		if err := cmp.Or(err, d.RequireOpen()); err != nil {
			return err
		}
		return cmp.Or(k.post(ctx, tx, &c, d), undo)
	})
	if errors.Is(err, undo) {
		err = nil
	}
	return c.Entries, err
}

// Propose saves a correction with its entries, and keeps the discrepancy for it until someone decides.
func (k *Desk) Propose(ctx context.Context, caller directory.Caller, r CorrectionRequest) (none directory.Written[Correction], err error) {
	key, err := k.Directory.Key(directory.Corrections, caller, r.Reference, r)
	if err := cmp.Or(err, fault.CheckReason("reason", r.Reason)); err != nil {
		return none, err
	}
	lines, refusal := k.Preview(ctx, caller, r.Discrepancy, r.Proposal)
	return directory.Once(ctx, k.DB, key, byID, func(tx *db.Tx, id int64) (Correction, error) {
		if refusal != nil { // only now, since a replay is refused nothing
			return Correction{}, refusal
		}
		d, err := discrepancy.Lock(ctx, tx, r.Discrepancy)
		if err := cmp.Or(err, d.RequireOpen()); err != nil {
			return Correction{}, err
		}
		c := Correction{
			ID: id, Number: key.Number, Application: caller.Application, Reference: r.Reference, Discrepancy: d.Number, Status: Proposed,
			Proposal: r.completed(d), Reason: r.Reason, Entries: lines, Actor: caller.Actor, CreatedAt: tx.Now(),
		}
		if err := db.Insert(ctx, tx, "corrections", c); err != nil {
			return c, err
		}
		return c, c.log(ctx, tx, &d, discrepancy.Review, "proposed", caller.Actor, r.Reason)
	})
}

// Approve posts a correction that someone else has proposed. Approving it again changes nothing.
func (k *Desk) Approve(ctx context.Context, caller directory.Caller, number, reason string) (Correction, error) {
	return k.decide(ctx, caller, number, Applied, func(tx *db.Tx, c *Correction, d *discrepancy.Discrepancy) error {
		if same, err := auth.SamePerson(ctx, tx, caller.Actor, c.Actor); err != nil || same {
			return cmp.Or[error](err, fault.Refuse("own_correction", "%s proposed this correction, so someone else must approve it", c.Actor).About(c.Number))
		}
		shown := c.Entries
		if err := k.post(ctx, tx, c, *d); err != nil {
			return err
		}
		if !slices.Equal(shown, c.Entries) {
			return fault.Refuse("amount_changed", "it would no longer post the entries that it shows; reject it and propose another").About(c.Number)
		}
		return c.log(ctx, tx, d, discrepancy.Corrected, "corrected", caller.Actor, cmp.Or(reason, c.Reason))
	})
}

// Reject turns a correction down, or lets its proposer withdraw it. The discrepancy is open again.
func (k *Desk) Reject(ctx context.Context, caller directory.Caller, number, reason string) (Correction, error) {
	if err := fault.CheckReason("reason", reason); err != nil {
		return Correction{}, err
	}
	return k.decide(ctx, caller, number, Rejected, func(tx *db.Tx, c *Correction, d *discrepancy.Discrepancy) error {
		return c.log(ctx, tx, d, discrepancy.Open, "rejected", caller.Actor, reason)
	})
}

// decide ends a correction under its discrepancy's lock.
func (k *Desk) decide(ctx context.Context, caller directory.Caller, number string, to Status, fn func(*db.Tx, *Correction, *discrepancy.Discrepancy) error) (c Correction, err error) {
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
		SELECT record FROM discrepancies`+directory.ByNumber("discrepancies")+`)) FOR UPDATE`, number); err != nil {
		return discrepancy.Discrepancy{}, err
	}
	return discrepancy.Lock(ctx, tx, number)
}

// log puts a step in the discrepancy's history and in the audit log.
func (c *Correction) log(ctx context.Context, tx *db.Tx, d *discrepancy.Discrepancy, to discrepancy.Status, action, actor, reason string) error {
	if err := d.Move(ctx, tx, to, discrepancy.HistoryStep{Action: action, Note: c.Number + ": " + reason, Actor: actor}); err != nil {
		return err
	}
	return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "correction." + string(c.Status), Subject: c.Number, Reason: reason}, nil, c)
}

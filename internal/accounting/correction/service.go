package correction

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Service takes proposed corrections, and posts those that a second person approves.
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

// Preview returns a correction's entries and effect as they would be now.
// It posts them and rolls back, so they cannot differ from the real ones.
func (s *Service) Preview(ctx context.Context, caller idempotency.Caller, number string, proposal Proposal) (Correction, error) {
	answer, err := s.queryChannel(ctx, caller.Actor, number, proposal)
	if err != nil {
		return Correction{}, err
	}
	c := Correction{Number: "preview " + number, Application: caller.Application, Discrepancy: number}
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		tx.Rehearse()
		c.Proposal = proposal // post fills in its amount, and the transaction may be tried again
		d, err := lockWithPayment(ctx, tx, number)
		if err != nil {
			return err
		}
		if err := d.RequireOpen(); err != nil {
			return err
		}
		return s.post(ctx, tx, &c, d, answer)
	})
	return c, err
}

// Propose saves a correction with its entries. Its discrepancy is under review, and takes no other, until someone decides.
func (s *Service) Propose(ctx context.Context, caller idempotency.Caller, r CorrectionRequest) (idempotency.Written[Correction], error) {
	key, err := s.Directory.Key(idempotency.Corrections, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Correction]{}, err
	}
	if err := fault.CheckReason("reason", r.Reason); err != nil {
		return idempotency.Written[Correction]{}, err
	}
	previewed, previewErr := s.Preview(ctx, caller, r.Discrepancy, r.Proposal)
	return idempotency.Once(ctx, s.DB, key, byID, func(tx *db.Tx, id int64) (Correction, error) {
		// The preview's error counts only for a new request. A replay gets its first answer.
		if previewErr != nil {
			return Correction{}, previewErr
		}
		d, err := discrepancy.Lock(ctx, tx, r.Discrepancy)
		if err != nil {
			return Correction{}, err
		}
		if err := d.RequireOpen(); err != nil {
			return Correction{}, err
		}
		c := Correction{
			ID:          id,
			Number:      key.Number,
			Application: caller.Application,
			Reference:   r.Reference,
			Discrepancy: d.Number,
			Status:      Proposed,
			Proposal:    previewed.Proposal,
			Reason:      r.Reason,
			Entries:     previewed.Entries,
			Effect:      previewed.Effect,
			Actor:       caller.Actor,
			CreatedAt:   tx.Now(),
		}
		if err := db.Insert(ctx, tx, "corrections", c); err != nil {
			return c, fmt.Errorf("save correction %s: %w", c.Number, err)
		}
		return c, c.recordStep(ctx, tx, &d, discrepancy.Review, "proposed", caller.Actor, r.Reason)
	})
}

// lockWithPayment locks a discrepancy's payment, if it is about one, and then the discrepancy.
// The first lock keeps a refund of that payment from starting meanwhile.
func lockWithPayment(ctx context.Context, tx *db.Tx, number string) (discrepancy.Discrepancy, error) {
	_, err := db.All[int64](ctx, tx, `SELECT id FROM payments WHERE id = (SELECT id FROM directory WHERE number = (
		SELECT record FROM discrepancies`+idempotency.ByNumber("discrepancies")+`)) FOR UPDATE`, number)
	if err != nil {
		return discrepancy.Discrepancy{}, fmt.Errorf("lock the payment of discrepancy %s: %w", number, err)
	}
	return discrepancy.Lock(ctx, tx, number)
}

// recordStep moves the discrepancy to a status, and puts the step in its history and in the audit log.
func (c *Correction) recordStep(
	ctx context.Context, tx *db.Tx, d *discrepancy.Discrepancy, to discrepancy.Status, action, actor, why string,
) error {
	step := discrepancy.HistoryStep{Action: action, Note: c.note(why), Actor: actor}
	if err := d.Move(ctx, tx, to, step); err != nil {
		return err
	}
	return c.audit(ctx, tx, actor, why)
}

// note is what a discrepancy's history says of a step of its correction.
func (c *Correction) note(why string) reason.Reason {
	return stepNote.With(reason.Record(c.Number), reason.Text(why))
}

func (c *Correction) audit(ctx context.Context, tx *db.Tx, actor, why string) error {
	change := audit.Change{Actor: actor, Action: "correction." + string(c.Status), Subject: c.Number, Reason: reason.Text(why)}
	if err := audit.Write(ctx, tx, change, nil, c); err != nil {
		return fmt.Errorf("audit correction %s: %w", c.Number, err)
	}
	return nil
}

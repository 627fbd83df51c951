package recon

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// ReplacedBill is a file that a bill had before another took its place.
type ReplacedBill struct {
	BillID     int64     `json:"-"`
	Hash       string    `json:"sha256"`
	Extension  string    `json:"-"`
	Size       int64     `json:"size"`
	Actor      string    `json:"actor" doc:"Who first brought it." example:"job:reconcile"`
	ReplacedAt time.Time `json:"replaced_at" doc:"When it was first replaced."`
}

// keepReplaced notes the file that a bill had, if the check has given it another.
func (c *billCheck) keepReplaced(ctx context.Context, tx *db.Tx, before Bill) error {
	if before.Hash == "" || before.Hash == c.bill.Hash {
		return nil
	}
	replaced := ReplacedBill{
		BillID:     before.ID,
		Hash:       before.Hash,
		Extension:  before.Extension,
		Size:       before.Size,
		Actor:      before.Actor,
		ReplacedAt: tx.Now(),
	}
	if err := db.InsertNew(ctx, tx, "replaced_bills", replaced); err != nil {
		return fmt.Errorf("save the replaced file: %w", err)
	}
	return nil
}

// loadReplaced returns the files that the bills of some runs have had and do not have now, by bill and newest first.
func loadReplaced(ctx context.Context, q db.Querier, runIDs []int64) (map[int64][]ReplacedBill, error) {
	byBill := map[int64][]ReplacedBill{}
	err := db.Each(ctx, q, func(old ReplacedBill) error {
		byBill[old.BillID] = append(byBill[old.BillID], old)
		return nil
	}, `SELECT `+db.Columns[ReplacedBill]("old")+` FROM bills b JOIN replaced_bills old ON old.bill_id = b.id
		WHERE b.reconciliation_id = ANY($1) AND old.hash <> b.hash ORDER BY old.replaced_at DESC, old.hash`, runIDs)
	if err != nil {
		return nil, fmt.Errorf("load replaced bills: %w", err)
	}
	return byBill, nil
}

// File returns the run's bill of a kind, with the file that has a SHA-256: its present one, or one that was replaced.
// An empty hash stands for the present one.
func (r Reconciliation) File(kind channel.BillKind, hash string) (Bill, error) {
	b, err := r.Bill(kind)
	if err != nil {
		return b, err
	}
	if b.Hash == "" {
		return b, fault.New(fault.NotFound, "not_found", hasNoFile.With(BillTitle(b.Kind), reason.Term(b.Status)))
	}
	if hash == "" || hash == b.Hash {
		return b, nil
	}
	i := slices.IndexFunc(b.Replaced, func(old ReplacedBill) bool { return old.Hash == hash })
	if i < 0 {
		return b, fault.New(fault.NotFound, "not_found", noSuchFile.With(BillTitle(b.Kind)))
	}
	b.Hash = hash
	b.Extension = b.Replaced[i].Extension
	b.Size = b.Replaced[i].Size
	return b, nil
}

// BillRestoreRequest names a replaced file that is to be put back.
type BillRestoreRequest struct {
	Hash   string `json:"sha256" pattern:"^[0-9a-f]{64}$" doc:"One of those in the bill's replaced."`
	Reason string `json:"reason" minLength:"1" maxLength:"256" example:"传错了文件"`
}

// Restore puts a replaced file back, and checks it again. Restoring the present file changes nothing.
func (r *Reconciler) Restore(
	ctx context.Context, actor, number string, kind channel.BillKind, request BillRestoreRequest,
) (Reconciliation, error) {
	if err := fault.CheckReason("reason", request.Reason); err != nil {
		return Reconciliation{}, err
	}
	return r.withRun(ctx, number, func(a Account, run Reconciliation) error {
		present, err := run.Bill(kind)
		if err != nil {
			return err
		}
		wanted, err := run.File(kind, request.Hash)
		if err != nil {
			return err
		}
		if wanted.Hash == present.Hash {
			return nil
		}
		f, err := wanted.load(ctx, r.DB)
		if err != nil {
			return err
		}
		defer f.discard()
		c := newCheck(r, a, run, present)
		c.action = billRestored
		c.reason = request.Reason
		return c.execute(ctx, f, actor)
	})
}

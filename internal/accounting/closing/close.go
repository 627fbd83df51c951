// Package closing closes the books: each day (日结) with a statement that is sealed
// by a hash chain, and each month (月结) from its days. It reads committed entries, and posts nothing.
package closing

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

const day = 24 * time.Hour

// seal is a closed day as it is stored.
type seal struct {
	Day       string
	StartsAt  time.Time
	Figures   string
	Digest    string
	Previous  string
	Hash      string
	CreatedAt time.Time
}

var selectSeals = db.Select[seal]("closes")

func (s seal) computeHash() string {
	sum := sha256.Sum256([]byte(strings.Join([]string{s.Previous, s.Day, s.Digest, s.Figures}, "\n")))
	return hex.EncodeToString(sum[:])
}

// SealedDay is the part of a day's statement that never changes.
type SealedDay struct {
	Day      string    `json:"day" example:"2026-01-05"`
	StartsAt time.Time `json:"-"`
	Figures
	Hash     string    `json:"hash" doc:"SHA-256 over the day's entries and transactions, these figures and the day before's hash."`
	Previous string    `json:"previous" doc:"The day before's hash. Empty on the first day."`
	SealedAt time.Time `json:"sealed_at"`
}

func (s seal) decode() (SealedDay, error) {
	d := SealedDay{Day: s.Day, StartsAt: s.StartsAt, Hash: s.Hash, Previous: s.Previous, SealedAt: s.CreatedAt}
	err := json.Unmarshal([]byte(s.Figures), &d.Figures)
	return d, err
}

// ListSealed lists the closed days.
func ListSealed(ctx context.Context, q db.Querier, paging db.Paging) (db.Page[SealedDay], error) {
	seals, err := db.Listing[seal]{
		Select: selectSeals, Time: "starts_at", ID: "starts_at",
		Position: func(s seal) (time.Time, int64) { return s.StartsAt, s.StartsAt.UnixMicro() },
	}.Page(ctx, q, db.Filter{}, paging)
	page := db.Page[SealedDay]{Items: make([]SealedDay, len(seals.Items)), NextCursor: seals.NextCursor}
	for i := 0; i < len(seals.Items) && err == nil; i++ {
		page.Items[i], err = seals.Items[i].decode()
	}
	return page, err
}

// DailyClose is one day's statement.
type DailyClose struct {
	SealedDay
	Status string `json:"status" enum:"waiting,ready,signed" doc:"waiting: for a bill, or for an earlier day's."`
	ChannelFigures
	SignedBy string    `json:"signed_by,omitempty"`
	SignedAt time.Time `json:"signed_at,omitzero"`
	Remark   string    `json:"remark,omitempty"`
}

// The statuses of a daily close.
const (
	Waiting = "waiting"
	Ready   = "ready"
	Signed  = "signed"
)

// ChannelFigures are the part of a statement that comes with the bills, after the day was sealed. Signing fixes them.
type ChannelFigures struct {
	Reconciliations []recon.Reconciliation `json:"reconciliations"`
	Unresolved      bill.Tally             `json:"unresolved" doc:"Discrepancies of this day and before that still need someone, and the sum of their gaps."`
}

type signature struct {
	Day       string
	Channels  ChannelFigures
	Remark    string
	Actor     string
	CreatedAt time.Time
}

// Closer closes days.
type Closer struct {
	DB       *db.DB
	Expected func(day string) int // how many merchant accounts are reconciled on a day
}

// Find loads a day's statement.
func (c *Closer) Find(ctx context.Context, q db.Querier, date string) (DailyClose, error) {
	s, err := db.One[seal](ctx, q, selectSeals+" WHERE day = $1", date)
	if err != nil {
		return DailyClose{}, db.OrMissing(err, fault.Missing("the close of day", date))
	}
	sealed, err := s.decode()
	if err != nil {
		return DailyClose{}, err
	}
	return c.statement(ctx, q, sealed)
}

func (c *Closer) statement(ctx context.Context, q db.Querier, s SealedDay) (DailyClose, error) {
	d := DailyClose{SealedDay: s, Status: Ready}
	signed, err := db.One[signature](ctx, q, db.Select[signature]("close_signatures")+" WHERE day = $1", s.Day)
	if !errors.Is(err, db.ErrNoRows) {
		d.Status, d.ChannelFigures, d.SignedBy, d.SignedAt, d.Remark = Signed, signed.Channels, signed.Actor, signed.CreatedAt, signed.Remark
		return d, err
	}
	if d.Reconciliations, err = recon.OfDay(ctx, q, s.StartsAt); err != nil {
		return d, err
	}
	compared := 0
	for _, run := range d.Reconciliations {
		compared += min(len(run.Balances), 1)
	}
	if compared < c.Expected(s.Day) {
		d.Status = Waiting
	}
	d.Unresolved, err = db.One[bill.Tally](ctx, q, `SELECT COUNT(*) AS count, COALESCE(SUM(gap), 0) AS amount FROM discrepancies WHERE `+discrepancy.Unresolved+`
		AND (created_at < $1 OR bill_id IN (SELECT id FROM bills WHERE day <= $2))`, s.StartsAt.Add(day), s.Day)
	return d, err
}

// List lists statements by their day.
func (c *Closer) List(ctx context.Context, q db.Querier, paging db.Paging) (page db.Page[DailyClose], err error) {
	seals, err := ListSealed(ctx, q, paging)
	page = db.Page[DailyClose]{Items: make([]DailyClose, len(seals.Items)), NextCursor: seals.NextCursor}
	for i := 0; i < len(seals.Items) && err == nil; i++ {
		page.Items[i], err = c.statement(ctx, q, seals.Items[i])
	}
	return page, err
}

// Sign records that a person has accepted a day's statement as it now reads. One that does not balance, or
// has discrepancies open, needs a remark. Signing it again changes nothing.
func (c *Closer) Sign(ctx context.Context, actor, date, remark string) (d DailyClose, err error) {
	err = c.DB.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Lock(ctx, "sign "+date); err != nil {
			return err
		}
		switch d, err = c.Find(ctx, tx, date); {
		case err != nil || d.Status == Signed:
			return err
		case d.Status == Waiting:
			return fault.Refuse("wrong_status", "the bills of %s, or of a day before it, have not all been checked; upload or waive them", date)
		case (!d.Balanced || d.Unresolved.Count > 0) && strings.TrimSpace(remark) == "":
			return fault.BadField("reason", "is required, since the day does not balance or has discrepancies open")
		}
		d.Status, d.SignedBy, d.SignedAt, d.Remark = Signed, actor, tx.Now(), remark
		if err := db.Insert(ctx, tx, "close_signatures", signature{date, d.ChannelFigures, remark, actor, tx.Now()}); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "close.signed", Subject: date, Reason: remark}, nil, &d.Hash)
	})
	return d, err
}

// Package closing closes the books: each day (日结) with a statement that is sealed
// by a hash chain, and each month (月结) from its days. It reads committed entries, and posts nothing.
package closing

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

const day = 24 * time.Hour

// seal (封存) is a closed day as it is stored.
type seal struct {
	Day       string
	StartsAt  time.Time
	Figures   string // as JSON, exactly as it was hashed
	Digest    string // the hash of the day's entries and transactions
	Previous  string // the Hash of the day before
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
	if err := json.Unmarshal([]byte(s.Figures), &d.Figures); err != nil {
		return d, fmt.Errorf("decode the figures of %s: %w", s.Day, err)
	}
	return d, nil
}

// ListSealed returns a page of the closed days.
func ListSealed(ctx context.Context, q db.Querier, paging db.Paging) (db.Page[SealedDay], error) {
	listing := db.Listing[seal]{
		Select:   selectSeals,
		Time:     "starts_at",
		ID:       "starts_at",
		Position: func(s seal) (time.Time, int64) { return s.StartsAt, s.StartsAt.UnixMicro() },
	}
	seals, err := listing.Page(ctx, q, db.Filter{}, paging)
	if err != nil {
		return db.Page[SealedDay]{}, fmt.Errorf("list the closed days: %w", err)
	}
	page := db.Page[SealedDay]{Items: make([]SealedDay, len(seals.Items)), NextCursor: seals.NextCursor}
	for i, s := range seals.Items {
		page.Items[i], err = s.decode()
		if err != nil {
			return page, err
		}
	}
	return page, nil
}

// DailyClose (日结) is one day's statement.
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
	AtStake         money.Fen              `json:"at_stake,omitempty" doc:"The money in question in those discrepancies. Opposite gaps do not cancel in it, and one without a gap counts too. Absent if the day was signed under v0.1.0."`
}

// signature is a person's acceptance of a day, with the channels' figures as that person saw them.
type signature struct {
	Day       string
	Channels  ChannelFigures
	Remark    string
	Actor     string
	CreatedAt time.Time
}

// Closer seals each day that is over, and lets a person sign its statement.
type Closer struct {
	DB       *db.DB
	Expected func(day string) []string // the merchant accounts that are reconciled on a day
}

// Find loads a day's statement.
func (c *Closer) Find(ctx context.Context, q db.Querier, date string) (DailyClose, error) {
	s, err := db.One[seal](ctx, q, selectSeals+" WHERE day = $1", date)
	if errors.Is(err, db.ErrNoRows) {
		return DailyClose{}, fault.Missing("daily close", date)
	}
	if err != nil {
		return DailyClose{}, fmt.Errorf("load the close of %s: %w", date, err)
	}
	sealed, err := s.decode()
	if err != nil {
		return DailyClose{}, err
	}
	return c.statement(ctx, q, sealed)
}

// statement adds the channels' figures to a sealed day: as they were signed, or else as they are now.
func (c *Closer) statement(ctx context.Context, q db.Querier, s SealedDay) (DailyClose, error) {
	signed, err := db.One[signature](ctx, q, db.Select[signature]("close_signatures")+" WHERE day = $1", s.Day)
	if errors.Is(err, db.ErrNoRows) {
		return c.unsignedStatement(ctx, q, s)
	}
	if err != nil {
		return DailyClose{}, fmt.Errorf("load the signature of %s: %w", s.Day, err)
	}
	return signed.statement(s), nil
}

func (s signature) statement(sealed SealedDay) DailyClose {
	return DailyClose{
		SealedDay:      sealed,
		Status:         Signed,
		ChannelFigures: s.Channels,
		SignedBy:       s.Actor,
		SignedAt:       s.CreatedAt,
		Remark:         s.Remark,
	}
}

func (c *Closer) unsignedStatement(ctx context.Context, q db.Querier, s SealedDay) (DailyClose, error) {
	runs, err := recon.OfDay(ctx, q, s.StartsAt)
	if err != nil {
		return DailyClose{}, err
	}
	const openThen = discrepancy.Unresolved + ` AND (created_at < $1 OR bill_id IN (SELECT id FROM bills WHERE day <= $2))`
	end := s.StartsAt.Add(day)
	unresolved, err := db.One[bill.Tally](ctx, q, `SELECT COUNT(*) AS count, COALESCE(SUM(gap), 0) AS amount FROM discrepancies WHERE `+openThen, end, s.Day)
	if err != nil {
		return DailyClose{}, fmt.Errorf("count the discrepancies up to %s: %w", s.Day, err)
	}
	d := DailyClose{SealedDay: s, Status: Ready, ChannelFigures: ChannelFigures{Reconciliations: runs, Unresolved: unresolved}}
	d.AtStake, err = discrepancy.TotalAtStake(ctx, q, openThen, end, s.Day)
	if err != nil {
		return DailyClose{}, err
	}
	// The day may also have runs of accounts that have since been merged or removed.
	compared := map[string]bool{}
	for _, run := range runs {
		compared[run.MerchantAccount] = len(run.Balances) > 0
	}
	for _, account := range c.Expected(s.Day) {
		if !compared[account] {
			d.Status = Waiting
		}
	}
	return d, nil
}

// List returns a page of statements, ordered by their day.
func (c *Closer) List(ctx context.Context, q db.Querier, paging db.Paging) (db.Page[DailyClose], error) {
	sealed, err := ListSealed(ctx, q, paging)
	if err != nil {
		return db.Page[DailyClose]{}, err
	}
	page := db.Page[DailyClose]{Items: make([]DailyClose, len(sealed.Items)), NextCursor: sealed.NextCursor}
	for i, s := range sealed.Items {
		page.Items[i], err = c.statement(ctx, q, s)
		if err != nil {
			return page, err
		}
	}
	return page, nil
}

// Sign records that a person has accepted a day's statement as it now reads. One that does not balance, or
// has discrepancies open, needs a remark. Signing it again changes nothing.
func (c *Closer) Sign(ctx context.Context, actor, date, remark string) (d DailyClose, err error) {
	err = c.DB.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Lock(ctx, "sign "+date); err != nil {
			return fmt.Errorf("lock the close of %s: %w", date, err)
		}
		d, err = c.Find(ctx, tx, date)
		if err != nil {
			return err
		}
		needsRemark := !d.Balanced || d.Unresolved.Count > 0
		switch {
		case d.Status == Signed:
			return nil
		case d.Status == Waiting:
			return fault.Refuse("wrong_status", waitsForBills.With(reason.Text(date)))
		case needsRemark && strings.TrimSpace(remark) == "":
			return fault.BadField("reason", remarkNeeded.With())
		}
		signed := signature{Day: date, Channels: d.ChannelFigures, Remark: remark, Actor: actor, CreatedAt: tx.Now()}
		if err := db.Insert(ctx, tx, "close_signatures", signed); err != nil {
			return fmt.Errorf("save the signature of %s: %w", date, err)
		}
		d = signed.statement(d.SealedDay)
		change := audit.Change{Actor: actor, Action: "close.signed", Subject: date, Reason: reason.Text(remark)}
		if err := audit.Write(ctx, tx, change, nil, &d.Hash); err != nil {
			return fmt.Errorf("audit the signature of %s: %w", date, err)
		}
		return nil
	})
	return d, err
}

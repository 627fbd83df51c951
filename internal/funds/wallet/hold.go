package wallet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// HoldStatus is where a hold stands. It is open while any of it remains, and
// after that is named for the step that ended it.
type HoldStatus string

// The statuses of a hold.
const (
	Open     HoldStatus = "open"
	Captured HoldStatus = "captured"
	Released HoldStatus = "released"
	Expired  HoldStatus = "expired"
)

var holdStates = db.Machine[HoldStatus]{
	Open: {Captured, Released, Expired},
}

// Hold (冻结) keeps part of an account's balance frozen for a purpose.
type Hold struct {
	ID          int64           `json:"-"`
	Number      string          `json:"number" example:"HD9B4T1XK6E0RW3QZ8NM5CV2GS"`
	Application string          `json:"-"`
	Reference   string          `json:"reference" example:"deposit-0001"`
	AccountID   int64           `json:"-"`
	Account     string          `json:"account" db:"-" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Unit        ledger.Unit     `json:"-" db:"-"`
	Source      string          `json:"source,omitempty" doc:"The withdrawal, order or other record that made the hold, and alone can end it."`
	Amount      money.Fen       `json:"amount" example:"3000"`
	Captured    money.Fen       `json:"captured" example:"0"`
	Released    money.Fen       `json:"released" doc:"Includes what expired." example:"0"`
	Remaining   money.Fen       `json:"remaining" example:"3000"`
	Status      HoldStatus      `json:"status" enum:"open,captured,released,expired"`
	Remark      string          `json:"remark,omitempty"`
	Metadata    ledger.Metadata `json:"metadata,omitempty"`
	Actor       string          `json:"actor" example:"key:3fk9x2qa"`
	Imported    bool            `json:"imported,omitempty" doc:"It came from another system."`
	ExpiresAt   time.Time       `json:"expires_at,omitzero"`
	CreatedAt   time.Time       `json:"created_at"`
	UpdatedAt   time.Time       `json:"updated_at"`
}

// HoldRequest asks to freeze money.
type HoldRequest struct {
	Reference string          `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for the hold, and the idempotency key." example:"deposit-0001"`
	Account   string          `json:"account" maxLength:"32" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Amount    money.Fen       `json:"amount" minimum:"1" maximum:"9007199254740991" example:"3000"`
	ExpiresAt time.Time       `json:"expires_at,omitzero" doc:"When what remains is released by itself. Without it, never."`
	Remark    string          `json:"remark,omitempty" maxLength:"256"`
	Metadata  ledger.Metadata `json:"metadata,omitempty" maxProperties:"20" doc:"As on a transaction. Its captures get them too."`
}

// Hold freezes money until it is captured or released, or expires.
// Risk rules treat it as a consume now, so that no limit can stop its capture later.
func (s *Service) Hold(ctx context.Context, caller idempotency.Caller, r HoldRequest) (idempotency.Written[Hold], error) {
	if err := checkQuantity(r.Amount); err != nil {
		return idempotency.Written[Hold]{}, err
	}
	if err := r.Metadata.Check(); err != nil {
		return idempotency.Written[Hold]{}, err
	}
	key, err := s.directory.Key(idempotency.Holds, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Hold]{}, err
	}
	return idempotency.Once(ctx, s.db, key, holdByID, func(tx *db.Tx, id int64) (Hold, error) {
		return s.createHold(ctx, tx, caller, idempotency.Identity{ID: id, Number: key.Number}, r)
	})
}

func (s *Service) createHold(ctx context.Context, tx *db.Tx, caller idempotency.Caller, identity idempotency.Identity, r HoldRequest) (Hold, error) {
	in := intent{
		application: caller.Application,
		reference:   r.Reference,
		kind:        ledger.Consume,
		amount:      r.Amount,
		metadata:    r.Metadata,
		subject:     r.Account,
		noFee:       true, // its captures are charged
	}
	check, err := s.newFeeAndRiskCheck(ctx, tx, in)
	if err != nil {
		return Hold{}, fmt.Errorf("create hold %s: %w", identity.Number, err)
	}
	book, err := s.ledger.Lock(ctx, tx, r.Account)
	if err != nil {
		return Hold{}, fmt.Errorf("create hold %s: %w", identity.Number, err)
	}
	if hasPassed(r.ExpiresAt, book.Now()) {
		return Hold{}, fault.NotFuture("expires_at")
	}
	if _, err := activeAccount(book, caller, "account", r.Account); err != nil {
		return Hold{}, err
	}
	if _, err := check.applyAndSave(ctx, in, book.Now()); err != nil {
		return Hold{}, err
	}
	hold, err := openHold(ctx, tx, book, Hold{
		ID:        identity.ID,
		Number:    identity.Number,
		Reference: r.Reference,
		Account:   r.Account,
		Amount:    r.Amount,
		Remark:    r.Remark,
		Metadata:  r.Metadata,
		Actor:     caller.Actor,
		ExpiresAt: r.ExpiresAt.UTC().Truncate(time.Microsecond),
	})
	if err != nil {
		return Hold{}, err
	}
	return hold, book.Save(ctx)
}

// hasPassed reports whether an expiry time has come. The zero time never does.
func hasPassed(expiresAt, now time.Time) bool {
	return !expiresAt.IsZero() && !expiresAt.After(now)
}

// freeze freezes a new hold's amount on its account, which the book has locked, and fills in the rest of the hold.
func (h *Hold) freeze(book *ledger.Book) error {
	account := book.Account(h.Account)
	h.Application = account.Application
	h.AccountID = account.ID
	h.Status = Open
	h.Remaining = h.Amount
	h.CreatedAt = book.Now()
	h.UpdatedAt = book.Now()
	return book.Freeze(account, h.Amount)
}

// openHold freezes a new hold's amount, and saves the hold with its event. The caller saves the book.
func openHold(ctx context.Context, tx *db.Tx, book *ledger.Book, hold Hold) (Hold, error) {
	if err := hold.freeze(book); err != nil {
		return Hold{}, err
	}
	return hold, insertHold(ctx, tx, hold)
}

func insertHold(ctx context.Context, tx *db.Tx, hold Hold) error {
	if err := db.Insert(ctx, tx, "holds", hold); err != nil {
		return fmt.Errorf("insert hold %s: %w", hold.Number, err)
	}
	if err := event.Emit(ctx, tx, hold.Application, "hold.created", hold); err != nil {
		return fmt.Errorf("record the event of hold %s: %w", hold.Number, err)
	}
	return nil
}

var selectHolds = "SELECT " + db.Columns[Hold]("h") +
	", (SELECT number FROM accounts WHERE id = h.account_id) AS account" +
	", (SELECT unit FROM accounts WHERE id = h.account_id) AS unit FROM holds h"

func holdByID(ctx context.Context, q db.Querier, id int64) (Hold, error) {
	hold, err := db.One[Hold](ctx, q, selectHolds+" WHERE h.id = $1", id)
	if err != nil {
		return Hold{}, fmt.Errorf("load the hold with id %d: %w", id, err)
	}
	return hold, nil
}

// FindHold loads one of an application's holds.
func (s *Service) FindHold(ctx context.Context, application, number string) (Hold, error) {
	return findHold(ctx, s.db, application, number, "")
}

// findHold loads one of an application's holds. lockClause is empty, or " FOR UPDATE".
func findHold(ctx context.Context, q db.Querier, application, number, lockClause string) (Hold, error) {
	hold, err := db.One[Hold](ctx, q, selectHolds+idempotency.ByNumber("h")+" AND h.application = $2"+lockClause, number, application)
	if errors.Is(err, db.ErrNoRows) {
		return Hold{}, fault.Missing("hold", number)
	}
	if err != nil {
		return Hold{}, fmt.Errorf("load hold %s: %w", number, err)
	}
	return hold, nil
}

// HoldFilter narrows a list of holds.
type HoldFilter struct {
	Reference string     `query:"reference"`
	Account   string     `query:"account"`
	Status    HoldStatus `query:"status" enum:"open,captured,released,expired"`
}

var holdListing = db.Listing[Hold]{
	Select:   selectHolds,
	Time:     "h.created_at",
	ID:       "h.id",
	Position: func(h Hold) (time.Time, int64) { return h.CreatedAt, h.ID },
}

// ListHolds lists an application's holds.
func (s *Service) ListHolds(ctx context.Context, application string, f HoldFilter, paging db.Paging) (db.Page[Hold], error) {
	filter := db.Filter{}.
		And("h.application = ?", application).
		If("h.status = ?", f.Status).
		If("h.account_id = (SELECT id FROM accounts WHERE number = ?)", f.Account)
	if f.Reference != "" {
		filter = idempotency.WithNumbers(filter, "h", s.directory.Number(idempotency.Holds, application, f.Reference))
	}
	return holdListing.Page(ctx, s.db, filter, paging)
}

package wallet

import (
	"cmp"
	"context"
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

// Hold keeps part of an account's balance frozen.
type Hold struct {
	ID          int64           `json:"-"`
	Number      string          `json:"number" example:"HD9B4T1XK6E0RW3QZ8NM5CV2GS"`
	Application string          `json:"-"`
	Reference   string          `json:"reference" example:"deposit-0001"`
	AccountID   int64           `json:"-"`
	Account     string          `json:"account" db:"-" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Unit        ledger.Unit     `json:"-" db:"-"`
	Source      string          `json:"source,omitempty" doc:"The withdrawal or other record that made the hold, and alone can end it."`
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

// Hold freezes money until it is captured or released, or expires. Risk rules take it
// for a consume now, so that its capture will not be stopped by a limit.
func (w *Service) Hold(ctx context.Context, caller idempotency.Caller, r HoldRequest) (none idempotency.Written[Hold], err error) {
	if err := cmp.Or(fault.CheckAmount("amount", r.Amount), r.Metadata.Check()); err != nil {
		return none, err
	}
	key, err := w.directory.Key(idempotency.Holds, caller, r.Reference, r)
	if err != nil {
		return none, err
	}
	return idempotency.Once(ctx, w.db, key, holdByID, func(tx *db.Tx, id int64) (Hold, error) {
		in := intent{application: caller.Application, reference: r.Reference, kind: ledger.Consume, amount: r.Amount, metadata: r.Metadata, subject: r.Account, feeless: true}
		screen, err := w.openScreen(ctx, tx, in)
		if err != nil {
			return Hold{}, err
		}
		book, err := w.ledger.Lock(ctx, tx, r.Account)
		if err != nil {
			return Hold{}, err
		}
		if !r.ExpiresAt.IsZero() && !r.ExpiresAt.After(book.Now()) {
			return Hold{}, fault.BadField("expires_at", "must be in the future")
		}
		account, err := activeAccount(book, caller, "account", r.Account)
		if err != nil {
			return Hold{}, err
		}
		if _, err := screen.pass(ctx, in, book.Now()); err != nil {
			return Hold{}, err
		}
		hold, err := openHold(ctx, tx, book, account, Hold{
			ID: id, Number: key.Number, Reference: r.Reference, Amount: r.Amount, Remark: r.Remark, Metadata: r.Metadata,
			Actor: caller.Actor, ExpiresAt: r.ExpiresAt.UTC().Truncate(time.Microsecond),
		})
		if err != nil {
			return Hold{}, err
		}
		return hold, book.Save(ctx)
	})
}

// freeze sets a new hold's money aside, and fills the hold in.
func (h *Hold) freeze(book *ledger.Book, account *ledger.Account) error {
	h.Application, h.AccountID, h.Account = account.Application, account.ID, account.Number
	h.Status, h.Remaining, h.CreatedAt, h.UpdatedAt = Open, h.Amount, book.Now(), book.Now()
	return book.Freeze(account, h.Amount)
}

func openHold(ctx context.Context, tx *db.Tx, book *ledger.Book, account *ledger.Account, h Hold) (Hold, error) {
	if err := h.freeze(book, account); err != nil {
		return h, err
	}
	if err := db.Insert(ctx, tx, "holds", h); err != nil {
		return h, err
	}
	return h, event.Emit(ctx, tx, h.Application, "hold.created", h)
}

var selectHolds = "SELECT " + db.Columns[Hold]("h") + ", (SELECT number FROM accounts WHERE id = h.account_id) AS account, (SELECT unit FROM accounts WHERE id = h.account_id) AS unit FROM holds h"

func holdByID(ctx context.Context, q db.Querier, id int64) (Hold, error) {
	return db.One[Hold](ctx, q, selectHolds+" WHERE h.id = $1", id)
}

// FindHold loads one of an application's holds.
func (w *Service) FindHold(ctx context.Context, application, number string) (Hold, error) {
	return findHold(ctx, w.db, application, number, "")
}

func findHold(ctx context.Context, q db.Querier, application, number, lock string) (Hold, error) {
	h, err := db.One[Hold](ctx, q, selectHolds+idempotency.ByNumber("h")+" AND h.application = $2"+lock, number, application)
	return h, db.OrMissing(err, fault.Missing("hold", number))
}

// HoldFilter narrows a list of holds.
type HoldFilter struct {
	Reference string     `query:"reference"`
	Account   string     `query:"account"`
	Status    HoldStatus `query:"status" enum:"open,captured,released,expired"`
}

// ListHolds lists an application's holds.
func (w *Service) ListHolds(ctx context.Context, application string, f HoldFilter, paging db.Paging) (db.Page[Hold], error) {
	filter := db.Filter{}.And("h.application = ?", application).If("h.status = ?", f.Status).
		If("h.account_id = (SELECT id FROM accounts WHERE number = ?)", f.Account)
	if f.Reference != "" {
		filter = idempotency.Named(filter, "h", w.directory.Number(idempotency.Holds, application, f.Reference))
	}
	return db.Listing[Hold]{
		Select: selectHolds, Time: "h.created_at", ID: "h.id",
		Position: func(h Hold) (time.Time, int64) { return h.CreatedAt, h.ID },
	}.Page(ctx, w.db, filter, paging)
}

package wallet

import (
	"cmp"
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// StepKind is a way in which money leaves a hold.
type StepKind string

// The kinds of step.
const (
	Capture StepKind = "capture"
	Release StepKind = "release"
	Expiry  StepKind = "expiry"
)

// endings gives the status of a hold that a step has emptied.
var endings = map[StepKind]HoldStatus{Capture: Captured, Release: Released, Expiry: Expired}

// HoldStep is a capture, release or expiry of part or all of a hold.
type HoldStep struct {
	ID        int64      `json:"-"`
	Number    string     `json:"number" doc:"For a capture, also the number of its transaction, by which it is refunded." example:"TC3H8Y5A1PW7K0D4XQ9RB2NE6M"`
	HoldID    int64      `json:"-"`
	Hold      string     `json:"hold" db:"-" example:"HD9B4T1XK6E0RW3QZ8NM5CV2GS"`
	Reference string     `json:"reference" example:"deposit-0001-damage"`
	Kind      StepKind   `json:"kind" enum:"capture,release,expiry"`
	Amount    money.Fen  `json:"amount" example:"500"`
	Remaining money.Fen  `json:"remaining" doc:"What the hold still kept after this step." example:"2500"`
	Status    HoldStatus `json:"status" enum:"open,captured,released,expired" doc:"The hold's status after this step."`
	Remark    string     `json:"remark,omitempty"`
	Actor     string     `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt time.Time  `json:"created_at"`
}

// ReleaseRequest asks to make held money available again.
type ReleaseRequest struct {
	Hold      string    `json:"-" key:"hold"`
	Reference string    `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for this step, and the idempotency key." example:"deposit-0001-damage"`
	Amount    money.Fen `json:"amount,omitempty" minimum:"1" maximum:"9007199254740991" doc:"Without it, all that remains. The rest stays held." example:"500"`
	Remark    string    `json:"remark,omitempty" maxLength:"256"`
}

// CaptureRequest asks to spend held money.
type CaptureRequest struct {
	ReleaseRequest
	To string `json:"to" maxLength:"32" doc:"The account that is paid." example:"AC2P6D0GXS4A9Z1KQH8WM3TB5N"`
}

// Capture posts a consume that is paid from a hold.
func (w *Service) Capture(ctx context.Context, caller idempotency.Caller, r CaptureRequest) (none idempotency.Written[HoldStep], err error) {
	key, err := w.directory.Key(idempotency.Captures, caller, r.Reference, r)
	if err != nil {
		return none, err
	}
	return idempotency.Once(ctx, w.db, key, stepByID, func(tx *db.Tx, id int64) (HoldStep, error) {
		hold, step, err := lockStep(ctx, tx, caller, r.ReleaseRequest, HoldStep{ID: id, Number: key.Number, Kind: Capture})
		if err != nil {
			return step, err
		}
		m := move{caller: caller, key: key, hold: hold.Number, TransactionRequest: TransactionRequest{
			Reference: r.Reference, Kind: ledger.Consume, From: hold.Account, To: r.To, Amount: step.Amount, Remark: cmp.Or(r.Remark, hold.Remark), Metadata: hold.Metadata,
		}}
		screen, err := w.openScreen(ctx, tx, m.intent())
		if err != nil {
			return step, err
		}
		book, err := w.ledger.Lock(ctx, tx, w.withFeeAccount(screen.charges(m.intent()), w.accounts(m)...)...)
		if err != nil {
			return step, err
		}
		// The sweep may not have come by yet.
		if !hold.ExpiresAt.IsZero() && !hold.ExpiresAt.After(book.Now()) {
			return step, notOpen(hold.Number, Expired)
		}
		if _, err := w.post(book, screen, id, m, ledger.Transaction{}); err != nil {
			return step, err
		}
		if step, err = takeStep(ctx, tx, book, hold, step); err != nil {
			return step, err
		}
		return step, book.Save(ctx)
	})
}

// Release gives held money back to its account, even a suspended one.
func (w *Service) Release(ctx context.Context, caller idempotency.Caller, r ReleaseRequest) (none idempotency.Written[HoldStep], err error) {
	key, err := w.directory.Key(idempotency.Releases, caller, r.Reference, r)
	if err != nil {
		return none, err
	}
	return idempotency.Once(ctx, w.db, key, stepByID, func(tx *db.Tx, id int64) (HoldStep, error) {
		hold, step, err := lockStep(ctx, tx, caller, r, HoldStep{ID: id, Number: key.Number, Kind: Release})
		if err != nil {
			return step, err
		}
		if err := risk.GiveBack(ctx, tx, ledger.Consume, hold.Account); err != nil {
			return step, err
		}
		book, err := w.ledger.Lock(ctx, tx, hold.Account)
		if err != nil {
			return step, err
		}
		if step, err = takeStep(ctx, tx, book, hold, step); err != nil {
			return step, err
		}
		return step, book.Save(ctx)
	})
}

// lockStep locks a caller's hold and fills in the step that they ask for, if the hold allows it.
func lockStep(ctx context.Context, tx *db.Tx, caller idempotency.Caller, r ReleaseRequest, step HoldStep) (Hold, HoldStep, error) {
	hold, err := findHold(ctx, tx, caller.Application, r.Hold, " FOR UPDATE")
	step.Reference, step.Amount, step.Remark, step.Actor = r.Reference, cmp.Or(r.Amount, hold.Remaining), r.Remark, caller.Actor
	switch {
	case err != nil:
	case hold.Source != "":
		err = fault.Refuse("hold_managed", "hold %s belongs to %s, and ends with it", hold.Number, hold.Source).About(hold.Source)
	case hold.Status != Open:
		err = notOpen(hold.Number, hold.Status)
	case step.Amount > hold.Remaining:
		err = fault.Refuse("exceeds_hold", "only %d of hold %s remains", hold.Remaining, hold.Number).On("amount").About(hold.Number).Short(step.Amount, hold.Remaining)
	default:
		err = fault.CheckAmount("amount", step.Amount)
	}
	return hold, step, err
}

func notOpen(number string, status HoldStatus) error {
	return fault.Refuse("hold_not_open", "hold %s is %s", number, status).About(number)
}

// takeStep records a step of a locked hold. For a capture, the caller posts the frozen leg.
func takeStep(ctx context.Context, tx *db.Tx, book *ledger.Book, hold Hold, step HoldStep) (HoldStep, error) {
	if step.Kind == Capture {
		hold.Captured += step.Amount
	} else {
		hold.Released += step.Amount
		book.Unfreeze(book.Account(hold.Account), step.Amount)
	}
	hold.UpdatedAt = book.Now()
	hold.Remaining -= step.Amount
	if hold.Remaining == 0 {
		hold.Status = endings[step.Kind]
	}
	if err := db.Advance(ctx, tx, "holds", holdStates, Open, hold); err != nil {
		return step, err
	}
	step.HoldID, step.Hold, step.Remaining, step.Status, step.CreatedAt = hold.ID, hold.Number, hold.Remaining, hold.Status, book.Now()
	if err := db.Insert(ctx, tx, "hold_steps", step); err != nil {
		return step, err
	}
	return step, event.Emit(ctx, tx, hold.Application, "hold."+event.Type(endings[step.Kind]), hold)
}

var selectSteps = "SELECT " + db.Columns[HoldStep]("s") + ", h.number AS hold FROM hold_steps s JOIN holds h ON h.id = s.hold_id"

func stepByID(ctx context.Context, q db.Querier, id int64) (HoldStep, error) {
	return db.One[HoldStep](ctx, q, selectSteps+" WHERE s.id = $1", id)
}

// ListSteps lists what has happened to a hold.
func (w *Service) ListSteps(ctx context.Context, hold Hold, paging db.Paging) (db.Page[HoldStep], error) {
	return db.Listing[HoldStep]{
		Select: selectSteps, Time: "s.created_at", ID: "s.id",
		Position: func(s HoldStep) (time.Time, int64) { return s.CreatedAt, s.ID },
	}.Page(ctx, w.db, db.Filter{}.And("s.hold_id = ?", hold.ID), paging)
}

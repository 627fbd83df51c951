package wallet

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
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

// finalStatus gives the status of a hold that a step has emptied.
var finalStatus = map[StepKind]HoldStatus{Capture: Captured, Release: Released, Expiry: Expired}

// HoldStep is a capture (扣款), release (解冻) or expiry of part or all of a hold.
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
func (s *Service) Capture(ctx context.Context, caller idempotency.Caller, r CaptureRequest) (idempotency.Written[HoldStep], error) {
	key, err := s.directory.Key(idempotency.Captures, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[HoldStep]{}, err
	}
	return idempotency.Once(ctx, s.db, key, stepByID, func(tx *db.Tx, id int64) (HoldStep, error) {
		return s.capture(ctx, tx, caller, key, id, r)
	})
}

// capture saves a step and a transaction, which have the same id and number.
func (s *Service) capture(
	ctx context.Context, tx *db.Tx, caller idempotency.Caller, key idempotency.Key, id int64, r CaptureRequest,
) (HoldStep, error) {
	hold, amount, err := lockHoldForStep(ctx, tx, caller, r.ReleaseRequest)
	if err != nil {
		return HoldStep{}, err
	}
	consume := keyedRequest{
		TransactionRequest: TransactionRequest{
			Reference: r.Reference,
			Kind:      ledger.Consume,
			From:      hold.Account,
			To:        r.To,
			Amount:    amount,
			Remark:    cmp.Or(r.Remark, hold.Remark),
			Metadata:  hold.Metadata,
		},
		caller: caller,
		key:    key,
		hold:   hold.Number,
	}
	check, err := s.newFeeAndRiskCheck(ctx, tx, consume.intent())
	if err != nil {
		return HoldStep{}, fmt.Errorf("capture from hold %s: %w", hold.Number, err)
	}
	accounts := s.withFeeAccount(check.mayCharge(consume.intent()), s.accountsToLock(consume)...)
	book, err := s.ledger.Lock(ctx, tx, accounts...)
	if err != nil {
		return HoldStep{}, fmt.Errorf("capture from hold %s: %w", hold.Number, err)
	}
	// The hold is still open if the job that expires holds has not reached it yet.
	if hasPassed(hold.ExpiresAt, book.Now()) {
		return HoldStep{}, notOpen(hold.Number, Expired)
	}
	if _, err := s.post(book, check, id, consume, ledger.Transaction{}); err != nil {
		return HoldStep{}, err
	}
	step, err := saveStep(ctx, tx, book, hold, r.step(caller, id, key.Number, Capture, amount))
	if err != nil {
		return HoldStep{}, err
	}
	return step, book.Save(ctx)
}

// Release makes held money available again, even on a suspended account.
func (s *Service) Release(ctx context.Context, caller idempotency.Caller, r ReleaseRequest) (idempotency.Written[HoldStep], error) {
	key, err := s.directory.Key(idempotency.Releases, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[HoldStep]{}, err
	}
	return idempotency.Once(ctx, s.db, key, stepByID, func(tx *db.Tx, id int64) (HoldStep, error) {
		hold, amount, err := lockHoldForStep(ctx, tx, caller, r)
		if err != nil {
			return HoldStep{}, err
		}
		if err := risk.FreeLimits(ctx, tx, ledger.Consume, hold.Account); err != nil {
			return HoldStep{}, fmt.Errorf("free the limits of hold %s: %w", hold.Number, err)
		}
		book, err := s.ledger.Lock(ctx, tx, hold.Account)
		if err != nil {
			return HoldStep{}, fmt.Errorf("release from hold %s: %w", hold.Number, err)
		}
		step, err := saveStep(ctx, tx, book, hold, r.step(caller, id, key.Number, Release, amount))
		if err != nil {
			return HoldStep{}, err
		}
		return step, book.Save(ctx)
	})
}

// step returns the step that the request asks for, which has yet to be saved.
func (r ReleaseRequest) step(caller idempotency.Caller, id int64, number string, kind StepKind, amount money.Fen) HoldStep {
	return HoldStep{
		ID:        id,
		Number:    number,
		Reference: r.Reference,
		Kind:      kind,
		Amount:    amount,
		Remark:    r.Remark,
		Actor:     caller.Actor,
	}
}

// lockHoldForStep locks a caller's hold, and returns it with the amount that the request may take from it.
func lockHoldForStep(ctx context.Context, tx *db.Tx, caller idempotency.Caller, r ReleaseRequest) (Hold, money.Fen, error) {
	hold, err := findHold(ctx, tx, caller.Application, r.Hold, " FOR UPDATE")
	if err != nil {
		return Hold{}, 0, err
	}
	amount, err := hold.stepAmount(r.Amount)
	if err != nil {
		return Hold{}, 0, err
	}
	return hold, amount, nil
}

// stepAmount returns how much a caller's capture or release takes from the hold, or refuses it. Asking for 0 takes all that remains.
func (h *Hold) stepAmount(requested money.Fen) (money.Fen, error) {
	if h.Source != "" {
		return 0, fault.Refuse("hold_managed", holdManaged.With(reason.Record(h.Number), reason.Record(h.Source))).About(h.Source)
	}
	if h.Status != Open {
		return 0, notOpen(h.Number, h.Status)
	}
	amount := cmp.Or(requested, h.Remaining)
	if amount > h.Remaining {
		return 0, fault.Refuse("exceeds_hold", exceedsHold.With(h.Unit.Quantity(h.Remaining), reason.Record(h.Number))).
			On("amount").About(h.Number).Short(amount, h.Remaining)
	}
	if err := checkQuantity(amount); err != nil {
		return 0, err
	}
	return amount, nil
}

// take moves an amount out of what remains of the hold. The step that empties the hold gives it its final status.
func (h *Hold) take(kind StepKind, amount money.Fen) {
	if kind == Capture {
		h.Captured += amount
	} else {
		h.Released += amount
	}
	h.Remaining -= amount
	if h.Remaining == 0 {
		h.Status = finalStatus[kind]
	}
}

// saveStep applies a step to a locked hold, and saves both with an event. A release or expiry
// unfreezes the money in the book. For a capture, the caller must post the frozen leg.
func saveStep(ctx context.Context, tx *db.Tx, book *ledger.Book, hold Hold, step HoldStep) (HoldStep, error) {
	if step.Kind != Capture {
		book.Unfreeze(book.Account(hold.Account), step.Amount)
	}
	return recordStep(ctx, tx, hold, step, book.Now())
}

// recordStep is saveStep without the change to the account.
func recordStep(ctx context.Context, tx *db.Tx, hold Hold, step HoldStep, now time.Time) (HoldStep, error) {
	hold.take(step.Kind, step.Amount)
	hold.UpdatedAt = now
	if err := db.Advance(ctx, tx, "holds", holdStates, Open, hold); err != nil {
		return HoldStep{}, fmt.Errorf("update hold %s: %w", hold.Number, err)
	}

	step.HoldID = hold.ID
	step.Hold = hold.Number
	step.Remaining = hold.Remaining
	step.Status = hold.Status
	step.CreatedAt = now
	if err := db.Insert(ctx, tx, "hold_steps", step); err != nil {
		return HoldStep{}, fmt.Errorf("insert a step of hold %s: %w", hold.Number, err)
	}
	// The event is named for the kind of step, even if the hold stays open.
	eventType := "hold." + event.Type(finalStatus[step.Kind])
	if err := event.Emit(ctx, tx, hold.Application, eventType, hold); err != nil {
		return HoldStep{}, fmt.Errorf("record the event of hold %s: %w", hold.Number, err)
	}
	return step, nil
}

func notOpen(number string, status HoldStatus) error {
	return fault.Refuse("hold_not_open", holdEnded.With(reason.Record(number), reason.Term(status))).About(number)
}

var selectSteps = "SELECT " + db.Columns[HoldStep]("s") + ", h.number AS hold FROM hold_steps s JOIN holds h ON h.id = s.hold_id"

func stepByID(ctx context.Context, q db.Querier, id int64) (HoldStep, error) {
	step, err := db.One[HoldStep](ctx, q, selectSteps+" WHERE s.id = $1", id)
	if err != nil {
		return HoldStep{}, fmt.Errorf("load the hold step with id %d: %w", id, err)
	}
	return step, nil
}

var stepListing = db.Listing[HoldStep]{
	Select:   selectSteps,
	Time:     "s.created_at",
	ID:       "s.id",
	Position: func(step HoldStep) (time.Time, int64) { return step.CreatedAt, step.ID },
}

// ListSteps lists what has happened to a hold.
func (s *Service) ListSteps(ctx context.Context, hold Hold, paging db.Paging) (db.Page[HoldStep], error) {
	return stepListing.Page(ctx, s.db, db.Filter{}.And("s.hold_id = ?", hold.ID), paging)
}

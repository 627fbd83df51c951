package inject

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

const maxFaults = 1000

// Call is what a fault is matched against.
type Call struct {
	Channel       channel.Name `json:"channel"`
	Operation     Operation    `json:"operation"`
	Number        string       `json:"number,omitempty"`
	PaymentNumber string       `json:"payment_number,omitempty" doc:"Of a refund, share, release or return, where the call names it."`
}

// Script holds the faults that have yet to apply. They are in the database, so
// they outlive a restart and apply once between all instances.
type Script struct {
	db   *db.DB
	hung hungCalls
	// taking makes calls that meet one fault wait here, and not at its row, where each would hold one of the service's connections.
	taking sync.Mutex
}

// NewScript returns the script of a database that has the sandbox's tables.
func NewScript(d *db.DB) *Script { return &Script{db: d} }

// Add appends a fault. Of those that match a call, the oldest applies.
func (s *Script) Add(ctx context.Context, f Fault) (Fault, error) {
	f.Times, f.Channel = cmp.Or(f.Times, 1), cmp.Or(f.Channel, onlyAt[f.Effect])
	if err := f.check(); err != nil {
		return Fault{}, err
	}
	err := s.db.Write(ctx, func(tx *db.Tx) error {
		waiting, err := db.One[int](ctx, tx, `SELECT count(*) FROM sandbox_faults`)
		if err != nil {
			return fmt.Errorf("count the faults: %w", err)
		}
		if waiting >= maxFaults {
			return fault.Refuse("too_many_faults", tooManyFaults.With(reason.Count(waiting)))
		}
		f.ID, err = db.One[int64](ctx, tx, `
			INSERT INTO sandbox_faults (channel, operation, number, effect, times, code, status, delay, copies)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id`,
			f.Channel, f.Operation, f.Number, f.Effect, f.Times, f.Code, f.Status, int64(f.Delay), f.Copies)
		if err != nil {
			return fmt.Errorf("add the fault: %w", err)
		}
		return nil
	})
	return f, err
}

var selectFault = db.Select[Fault]("sandbox_faults")

// List returns the faults that have yet to apply.
func (s *Script) List(ctx context.Context) ([]Fault, error) {
	return db.All[Fault](ctx, s.db, selectFault+` ORDER BY id`)
}

// Clear forgets every fault.
func (s *Script) Clear(ctx context.Context) error {
	return s.db.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM sandbox_faults`)
		if err != nil {
			return fmt.Errorf("clear the faults: %w", err)
		}
		return nil
	})
}

// TakeForCall uses up the next fault on a call's connection or reply. It returns the zero Fault if there is none.
func (s *Script) TakeForCall(ctx context.Context, call Call) (Fault, error) {
	effects := slices.DeleteFunc(slices.Clone(effectsOn[call.Operation]), func(e Effect) bool { return slices.Contains(outcomes, e) })
	f, err := match(ctx, s.db, call, effects, "") // most calls meet none, and need no write
	if err != nil {
		return f, err
	}
	if f.ID == 0 {
		return f, nil
	}
	s.taking.Lock()
	defer s.taking.Unlock()
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		f, err = take(ctx, tx, call, effects)
		return err
	})
	return f, err
}

// TakeOutcome uses up the next fault on how a new refund, transfer, share, release or return ends.
func TakeOutcome(ctx context.Context, tx *db.Tx, call Call) (Fault, error) {
	return take(ctx, tx, call, outcomes)
}

// TakeForCallback uses up the next fault on a callback.
func TakeForCallback(ctx context.Context, tx *db.Tx, call Call) (Fault, error) {
	return take(ctx, tx, call, effectsOn[Callback])
}

func take(ctx context.Context, tx *db.Tx, call Call, effects []Effect) (Fault, error) {
	waits, err := anyWaits(ctx, tx, call.Channel, call.Operation)
	if err != nil {
		return Fault{}, err
	}
	if !waits {
		return Fault{}, nil
	}
	f, err := match(ctx, tx, call, effects, " FOR UPDATE")
	if err != nil {
		return f, err
	}
	if f.ID == 0 {
		return f, nil
	}
	spend := `UPDATE sandbox_faults SET times = times - 1 WHERE id = $1`
	if f.Times == 1 {
		spend = `DELETE FROM sandbox_faults WHERE id = $1`
	}
	_, err = tx.Exec(ctx, spend, f.ID)
	if err != nil {
		return Fault{}, fmt.Errorf("use up fault %d: %w", f.ID, err)
	}
	return f, nil
}

func match(ctx context.Context, q db.Querier, call Call, effects []Effect, lock string) (Fault, error) {
	f, err := db.One[Fault](ctx, q, selectFault+`
		WHERE operation = $1 AND channel IN ('', $2) AND number IN ('', $3, $4) AND effect = ANY($5) ORDER BY id LIMIT 1`+lock,
		call.Operation, call.Channel, call.Number, call.PaymentNumber, effects)
	return f, db.OrMissing(err, nil)
}

// Waits reports whether any fault waits for an operation. If none does, nothing more need be known of a call.
func (s *Script) Waits(ctx context.Context, at channel.Name, operation Operation) (bool, error) {
	return anyWaits(ctx, s.db, at, operation)
}

func anyWaits(ctx context.Context, q db.Querier, at channel.Name, operation Operation) (bool, error) {
	waits, err := db.Recall(q, "sandbox_faults", Call{Channel: at, Operation: operation}, func() (bool, error) {
		return db.One[bool](ctx, q, `SELECT EXISTS (SELECT 1 FROM sandbox_faults WHERE operation = $1 AND channel IN ('', $2))`, operation, at)
	})
	if err != nil {
		return false, fmt.Errorf("look for faults on %s: %w", operation, err)
	}
	return waits, nil
}

package notify

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
)

// Sending says how a callback is sent. The zero value sends one good copy at once.
// If no copy is acknowledged, single good copies follow on the channel's schedule.
type Sending struct {
	Callbacks  *int            `json:"callbacks,omitempty" minimum:"0" maximum:"200" example:"1" doc:"How many copies to deliver: 1 if left out, 0 for a lost callback."`
	Concurrent bool            `json:"concurrent,omitempty" doc:"Deliver the copies all at once."`
	Effect     inject.Effect   `json:"effect,omitempty" enum:"bad_signature,probe_signature,no_signature,sign_with_certificate,sign_with_public_key,gbk" doc:"How the copies are signed or encoded."`
	Delay      inject.Duration `json:"delay,omitempty" doc:"Send one good copy this much later by the sandbox clock, such as 10m, and none now."`
}

func (s Sending) copies() int { return *cmp.Or(s.Callbacks, new(1)) }

func (s Sending) check() error {
	switch {
	case s.copies() < 0 || s.copies() > inject.MaxCopies:
		return fault.OutOfRange("callbacks", 0, inject.MaxCopies)
	case s.Effect != "" && !s.Effect.IsForm():
		return fault.BadField("effect", notCallbackEffect.With(reason.Quoted(s.Effect)))
	case s.Delay < 0:
		return fault.NotPositive("delay")
	case s.Delay > 0 && (s.copies() != 1 || s.Effect != ""):
		return fault.BadField("delay", delayGoesAlone.With())
	}
	return nil
}

// withFault is the sending after a scripted fault.
func (s Sending) withFault(f inject.Fault) Sending {
	switch {
	case f.Effect == inject.Lose:
		s.Callbacks = new(0)
	case f.Effect == inject.Delay:
		s.Delay = f.Delay
	case f.Effect == inject.Repeat:
		s.Callbacks, s.Concurrent = new(cmp.Or(f.Copies, 2)), true
	case f.Effect.IsForm():
		s.Effect = f.Effect
	}
	return s
}

// A round is the copies of a callback that go out now.
type round struct {
	callback   books.Callback
	copies     int
	concurrent bool
	form       inject.Effect
}

// plan stores the next retry before anything is sent. That keeps other instances
// off the callback, and a crash during the round loses nothing.
func (n *Notifier) plan(ctx context.Context, tx *books.Tx, callback books.Callback, s Sending) (round, error) {
	if s.copies() > 0 && s.Delay == 0 {
		f, err := inject.TakeForCallback(ctx, tx.Tx, inject.Call{
			Channel: callback.Channel, Operation: inject.Callback, Number: callback.Number, PaymentNumber: callback.PaymentNumber,
		})
		if err != nil {
			return round{}, fmt.Errorf("look for a fault on the callback: %w", err)
		}
		s = s.withFault(f)
	}
	var r round
	callback.DueAt = time.Time{}
	switch {
	case s.Delay > 0:
		callback.DueAt = tx.At.Add(time.Duration(s.Delay))
	case s.copies() > 0:
		if waits := n.senders[callback.Channel].Retries(callback.Topic); callback.Attempts < len(waits) {
			callback.DueAt = tx.At.Add(waits[callback.Attempts])
		}
		callback.Attempts++
		r = round{callback, s.copies(), s.Concurrent, s.Effect}
	}
	return r, tx.Reschedule(ctx, callback)
}

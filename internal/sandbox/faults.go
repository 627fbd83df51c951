package sandbox

import (
	"context"
	"slices"
	"time"
)

// AddFault scripts a fault. Of those that match a call, the oldest strikes.
func (s *Sandbox) AddFault(ctx context.Context, f Fault) (Fault, error) { return s.script.Add(ctx, f) }

// Faults lists the faults that have yet to strike.
func (s *Sandbox) Faults(ctx context.Context) ([]Fault, error) { return s.script.List(ctx) }

// ClearFaults forgets every fault.
func (s *Sandbox) ClearFaults(ctx context.Context) error { return s.script.Clear(ctx) }

// Hanging lists the calls that hang in this process now.
func (s *Sandbox) Hanging() []HungCall { return s.script.Hanging() }

// AwaitHanging waits, as long as ctx lasts, until a call of the operation hangs in this process.
// If the call is Executed, what it did has been committed.
func (s *Sandbox) AwaitHanging(ctx context.Context, operation Operation) (HungCall, error) {
	for {
		calls := s.Hanging()
		if i := slices.IndexFunc(calls, func(c HungCall) bool { return c.Operation == operation }); i >= 0 {
			return calls[i], nil
		}
		select {
		case <-ctx.Done():
			return HungCall{}, ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
}

package sandbox

import "context"

// AddFault scripts a fault. Of those that match a call, the oldest applies.
func (s *Sandbox) AddFault(ctx context.Context, f Fault) (Fault, error) { return s.script.Add(ctx, f) }

// Faults lists the faults that have yet to apply.
func (s *Sandbox) Faults(ctx context.Context) ([]Fault, error) { return s.script.List(ctx) }

// ClearFaults forgets every fault.
func (s *Sandbox) ClearFaults(ctx context.Context) error { return s.script.Clear(ctx) }

// Hanging lists the calls that hang in this process now. What an Executed one did has been committed.
func (s *Sandbox) Hanging() []HungCall { return s.script.Hanging() }

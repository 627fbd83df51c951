package sandbox

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

const (
	tick      = 200 * time.Millisecond
	maxOffset = 100 * 365 * books.Day
)

// Now is the sandbox's time.
func (s *Sandbox) Now() time.Time { return s.books.Now() }

// FollowClock picks up at once what another instance has added to the clock.
func (s *Sandbox) FollowClock(ctx context.Context) error { return s.books.FollowClock(ctx) }

// Run lets time pass until ctx ends: it delivers and retries callbacks, lets records
// finish or expire, and follows the clock when another instance moves it.
func (s *Sandbox) Run(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		s.working.Lock()
		_, err := s.catchUp(ctx)
		s.working.Unlock()
		if err != nil && ctx.Err() == nil {
			s.options.Logger.Error("the sandbox could not catch up", "error", err)
		}
	}
}

// Advance moves the clock on, and returns the new time. The clock stops at each thing
// that falls due on the way, such as an expiry or a callback's retry, until it has happened.
func (s *Sandbox) Advance(ctx context.Context, by time.Duration) (time.Time, error) {
	s.working.Lock()
	defer s.working.Unlock()
	if by < 0 {
		return time.Time{}, fault.BadField("advance", clockGoesBack.With())
	}
	if by > maxOffset-s.options.Clock.Offset() {
		return time.Time{}, fault.BadField("advance", clockTooFar.With())
	}
	for {
		next, err := s.catchUp(ctx)
		if err != nil {
			return s.Now(), err
		}
		if by == 0 {
			return s.Now(), nil
		}
		step := by
		if !next.IsZero() {
			step = min(by, max(next.Sub(s.Now()), books.ProcessingTime))
		}
		if err := s.books.MoveClock(ctx, step); err != nil {
			return s.Now(), err
		}
		by -= step
	}
}

// catchUp does all that was due when it was called, and returns when the next thing is.
// It ends because whatever it does sets due times in the future only.
func (s *Sandbox) catchUp(ctx context.Context) (time.Time, error) {
	if err := s.books.FollowClock(ctx); err != nil {
		return time.Time{}, err
	}
	now := s.Now()
	due := func(t time.Time) bool { return !t.IsZero() && !t.After(now) }
	for {
		agenda, err := s.books.NextDue(ctx)
		if err != nil {
			return time.Time{}, fmt.Errorf("read what is due: %w", err)
		}
		switch {
		case due(agenda.Record):
			if err := s.books.Change(ctx, func(tx *books.Tx) error { return tx.AdvanceDue(ctx) }); err != nil {
				return time.Time{}, fmt.Errorf("advance the records that are due: %w", err)
			}
		case due(agenda.Callback):
			if err := s.notifier.SendDue(ctx); err != nil {
				return time.Time{}, fmt.Errorf("send a callback that is due: %w", err)
			}
		default:
			return agenda.Earliest(), nil
		}
	}
}

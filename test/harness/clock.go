package harness

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

// skippingClock runs with the wall clock, but jumps over the payout's short waits between two calls to a channel.
// The stand-ins read the same clock, so they still refuse a call that comes too soon.
type skippingClock struct {
	mu      sync.Mutex   // held during a jump, so that two waits for the same time make only one
	skipped atomic.Int64 // nanoseconds
}

// Now implements clock.Clock.
func (c *skippingClock) Now() time.Time {
	return clock.Wall{}.Now().Add(time.Duration(c.skipped.Load()))
}

// attach makes an instance move this clock where it would have slept.
func (c *skippingClock) attach(a *app.App) {
	a.Orders.SkipWait = func(until time.Time) {
		c.mu.Lock()
		defer c.mu.Unlock()
		// The instance's clock is this one, plus what the test has added through the sandbox.
		wait := until.Sub(a.DB.Clock().Now())
		c.skipped.Add(int64(max(wait, 0)))
	}
}

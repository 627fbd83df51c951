package books

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// ProcessingTime is how long a channel takes over what it does by itself.
const ProcessingTime = time.Second

// Clock is another clock's time plus an offset that only grows. The zero value tells wall time.
type Clock struct {
	Base   clock.Clock // the wall, if nil
	offset atomic.Int64
}

// Now implements [clock.Clock].
func (c *Clock) Now() time.Time {
	return cmp.Or[clock.Clock](c.Base, clock.Wall{}).Now().Add(c.Offset()).Truncate(time.Microsecond)
}

// Offset is how far the clock is ahead of its base.
func (c *Clock) Offset() time.Duration { return time.Duration(c.offset.Load()) }

func (c *Clock) raise(offset time.Duration) {
	for old := c.Offset(); old < offset; old = c.Offset() { // each failed swap means another caller raised it
		c.offset.CompareAndSwap(int64(old), int64(offset))
	}
}

// FollowClock picks up what other instances have added to the clock.
func (b *Books) FollowClock(ctx context.Context) error {
	offset, err := db.One[time.Duration](ctx, b, `SELECT clock_offset FROM sandbox_state WHERE id = 1`)
	if err != nil {
		return fmt.Errorf("read the clock's offset: %w", err)
	}
	b.clock.raise(offset)
	return nil
}

// MoveClock adds to the clock, and does nothing about what falls due.
func (b *Books) MoveClock(ctx context.Context, by time.Duration) error {
	err := b.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE sandbox_state SET clock_offset = clock_offset + $1 WHERE id = 1`, int64(by))
		return err
	})
	if err != nil {
		return fmt.Errorf("move the clock: %w", err)
	}
	return b.FollowClock(ctx)
}

package order

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

func TestWhenACommissionShouldArrive(t *testing.T) {
	// January 5, 12, 19 and 26 are Mondays.
	jan := func(day, hour int) time.Time { return time.Date(2026, 1, day, hour, 0, 0, 0, clock.Beijing) }
	behind := func(maturities ...time.Time) settlementQueue { return settlementQueue{maturities: maturities} }
	settled := settlementQueue{hasSettlement: true}
	now := jan(6, 10)
	share := func(f forecast) []forecast {
		f.now = now
		f.period = Weekly
		f.deadline = jan(31, 10)
		return []forecast{f}
	}
	cases := []struct {
		name string
		forecast
		want time.Time
	}{
		{"the end of its freeze is not known", forecast{}, time.Time{}},
		{"the first of a week is settled at once", forecast{maturesAt: jan(14, 10)}, jan(14, 12)},
		{"a later one does not delay it", forecast{maturesAt: jan(14, 10), queue: behind(jan(15, 10))}, jan(14, 12)},
		{"one that matures with it shares its settlement", forecast{maturesAt: jan(14, 10), queue: behind(jan(14, 10))}, jan(14, 12)},
		{"an earlier one takes the week's settlement", forecast{maturesAt: jan(14, 10), queue: behind(jan(13, 10))}, jan(19, 2)},
		{"one of the week before leaves it free", forecast{maturesAt: jan(14, 10), queue: behind(jan(8, 10))}, jan(14, 12)},
		{"the second of the week before takes it on Monday", forecast{maturesAt: jan(14, 10), queue: behind(jan(9, 10), jan(8, 10))}, jan(19, 2)},
		{"so may one of the week's last hour", forecast{maturesAt: jan(14, 10), queue: behind(jan(11, 23))}, jan(19, 2)},
		{"others may come first", forecast{maturesAt: jan(14, 10), queue: settlementQueue{incomplete: true}}, jan(19, 2)},
		{"it is settleable, and the week has no settlement", forecast{maturesAt: jan(1, 10), queue: behind(jan(2, 10), jan(1, 9))}, jan(6, 12)},
		{"the week has had its settlement", forecast{maturesAt: jan(6, 9), queue: settled}, jan(12, 2)},
		{"daily settlements", forecast{period: Daily, maturesAt: jan(6, 9), queue: settled}, jan(7, 2)},
		{"monthly settlements", forecast{period: Monthly, maturesAt: jan(14, 9), queue: settled}, jan(32, 2)},
		{"it is on a settlement", forecast{maturesAt: jan(5, 9), onSettlement: true, queue: settled}, jan(6, 11)},
		{"it waits for a retry", forecast{maturesAt: jan(5, 9), onSettlement: true, retryAt: jan(7, 9), deadline: jan(20, 0)}, jan(7, 10)},
		{"a far deadline changes nothing", forecast{maturesAt: jan(7, 10), queue: settled, deadline: jan(20, 0)}, jan(12, 2)},
		{"a near deadline comes before the settlement", forecast{maturesAt: jan(7, 10), queue: settled, deadline: jan(12, 10)}, jan(9, 12)},
		{"but not before the end of the freeze", forecast{maturesAt: jan(11, 10), queue: settled, deadline: jan(12, 10)}, jan(11, 12)},
		{"a share that misses the deadline becomes a debt", forecast{maturesAt: jan(14, 10), deadline: jan(12, 10)}, time.Time{}},
		{"the supplier's does not", forecast{supplier: true, maturesAt: jan(14, 10), deadline: jan(12, 10)}, jan(14, 12)},
		{
			"the supplier waits for the helper's settlement",
			forecast{supplier: true, maturesAt: jan(7, 10), deadline: jan(31, 10), earners: share(forecast{maturesAt: jan(7, 10), queue: settled})},
			jan(12, 2),
		},
		{
			"and for a helper who is held, until the deadline",
			forecast{supplier: true, maturesAt: jan(7, 10), deadline: jan(31, 10), earners: share(forecast{})},
			jan(31, 11),
		},
	}
	for _, c := range cases {
		c.now = now
		assert.Equal(t, c.want.UTC(), c.expectedAt(), c.name)
	}
}

func TestNextPeriodBeginsWhereItsNameChanges(t *testing.T) {
	start := time.Date(2026, 12, 20, 0, 0, 0, 0, time.UTC)
	for _, period := range []Period{Daily, Weekly, Monthly} {
		for at := start; at.Before(start.AddDate(0, 3, 0)); at = at.Add(4 * time.Hour) {
			next := period.Next(at)
			require.NotEqual(t, period.Of(at), period.Of(next), at)
			require.Equal(t, period.Of(at), period.Of(next.Add(-time.Microsecond)), at)
		}
	}
}

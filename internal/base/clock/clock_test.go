package clock_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

func TestDaysAndMonthsTurnAtBeijingMidnight(t *testing.T) {
	last := time.Date(2026, 1, 31, 15, 59, 59, 0, time.UTC)
	first := last.Add(time.Second)

	require.Equal(t, "2026-01-31", clock.Date(last))
	require.Equal(t, "2026-02-01", clock.Date(first))
	require.True(t, clock.StartOfDay(last).Equal(first.Add(-24*time.Hour)))
	require.True(t, clock.StartOfMonth(first).Equal(first))

	parsed, err := clock.ParseDate("2026-02-01")
	require.NoError(t, err)
	require.True(t, parsed.Equal(first))
}

package console

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

func TestFilterDaysIncludeTheLastDay(t *testing.T) {
	january := func(day int) time.Time { return time.Date(2026, 1, day, 0, 0, 0, 0, clock.Beijing) }
	tests := []struct {
		name         string
		from, to     string
		since, until time.Time
		refusal      string
	}{
		{name: "no days"},
		{name: "one day", from: "2026-01-05", to: "2026-01-05", since: january(5), until: january(6)},
		{name: "no last day", from: "2026-01-05", since: january(5)},
		{name: "no first day", to: "2026-01-05", until: january(6)},
		{name: "the last before the first", from: "2026-01-05", to: "2026-01-04", refusal: "must not be before the first day"},
		{name: "no such month", from: "2026-13-01", refusal: "must be a day"},
		{name: "a year that cannot be stored", to: "1970-06-01", refusal: "must be a day"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			since, until, err := readDays(url.Values{"from": {test.from}, "to": {test.to}})
			if test.refusal != "" {
				require.ErrorContains(t, err, test.refusal)
				return
			}
			require.NoError(t, err)
			require.True(t, since.Equal(test.since), "since %s", since)
			require.True(t, until.Equal(test.until), "until %s", until)
		})
	}
}

package split

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestReleaseIsInDoubtUntilAnotherIsConfirmedOrTheDeadlinePasses(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	unconfirmed := ShareOrder{Kind: Release, Status: Succeeded, Reason: Unconfirmed.With()}
	confirmed := ShareOrder{Kind: Release, Status: Succeeded}
	failed := ShareOrder{Kind: Release, Status: Failed}
	for name, tc := range map[string]struct {
		releases []ShareOrder
		timeLeft time.Duration
		want     bool
	}{
		"none":            {nil, time.Hour, false},
		"confirmed":       {[]ShareOrder{confirmed}, time.Hour, false},
		"unconfirmed":     {[]ShareOrder{unconfirmed}, time.Hour, true},
		"repeat failed":   {[]ShareOrder{unconfirmed, failed}, time.Hour, true},
		"repeat went":     {[]ShareOrder{unconfirmed, confirmed}, time.Hour, false},
		"at the deadline": {[]ShareOrder{unconfirmed}, 0, false},
	} {
		funds := Funds{Now: now, Deadline: now.Add(tc.timeLeft), ShareOrders: tc.releases}
		require.Equal(t, tc.want, funds.ReleaseInDoubt(), name)
	}
}

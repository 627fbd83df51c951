package split

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestWhichFailuresEndAShare(t *testing.T) {
	var (
		plain     = ShareOrder{}
		transient = ShareOrder{Transient: true}
		permanent = ShareOrder{Permanent: true}
	)
	for _, tc := range []struct {
		name     string
		failures []ShareOrder
		want     bool
	}{
		{"none", nil, false},
		{"two", []ShareOrder{plain, plain}, false},
		{"three", []ShareOrder{plain, plain, plain}, true},
		{"one that can never be cured", []ShareOrder{permanent}, true},
		{"many that pass", []ShareOrder{transient, transient, transient, transient}, false},
		{"two among those that pass", []ShareOrder{plain, transient, plain, transient}, false},
	} {
		assert.Equal(t, tc.want, noTriesLeft(tc.failures), tc.name)
	}
}

func TestOnlyAPartysOwnFailuresUseUpItsTries(t *testing.T) {
	toCreditor := sent(ShareOrder{Kind: Share, Role: Helper, Status: Failed, Permanent: true, DebtID: 7})
	toPlatform := sent(ShareOrder{Kind: Share, Role: Platform, Status: Failed, Permanent: true})
	f := given{toCreditor, toPlatform}.funds()
	assert.True(t, f.CanShare(Helper))
	assert.False(t, f.CanShare(Platform))
}

func TestRetryComesBeforeTheDeadline(t *testing.T) {
	for _, tc := range []struct {
		name          string
		failures      int
		heldFor, want time.Duration
	}{
		{"a day, if nothing is held", 1, 0, day},
		{"a day after the first failure", 1, 20 * day, day},
		{"a day after the third", 3, 20 * day, day},
		{"a week after the fourth", 4, 20 * day, 7 * day},
		{"halfway to the deadline, instead of a week", 4, 4 * day, 2 * day},
		{"halfway to the deadline, instead of a day", 1, 10 * time.Hour, 5 * time.Hour},
		{"never under a minute", 1, time.Second, time.Minute},
	} {
		history := slices.Repeat(given{shareFailed(Helper, 0)}, tc.failures)
		history = append(history, deadlineIn(tc.heldFor))
		if tc.heldFor == 0 {
			history = append(history, held(0))
		}
		assert.Equal(t, today.Add(tc.want), history.funds().RetryAt(Helper, today), tc.name)
	}
}

func TestFailedReleaseWaitsAnHour(t *testing.T) {
	failed := func(ago time.Duration) Funds {
		return given{sent(ShareOrder{Kind: Release, Status: Failed, UpdatedAt: today.Add(-ago)})}.funds()
	}
	retryAt, wait := failed(20 * time.Minute).ReleaseRetryAt()
	assert.True(t, wait)
	assert.Equal(t, today.Add(40*time.Minute), retryAt)

	_, wait = failed(time.Hour).ReleaseRetryAt()
	assert.False(t, wait)
}

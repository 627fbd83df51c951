package split

import "time"

const (
	// shareAttempts is how many times the channel may fail a share before it becomes a debt.
	shareAttempts = 3
	retryAfter    = 24 * time.Hour
	// slowRetryAfter keeps 180 days of tries within the 50 calls that a channel takes for an order.
	slowRetryAfter    = 7 * 24 * time.Hour
	shortestRetry     = time.Minute
	releaseRetryAfter = time.Hour
)

// failedShares returns the shares to one party that the channel has failed, oldest first.
// It leaves out shares to the party's creditors. A call that met an error or silence has not failed: it stays open.
func (f Funds) failedShares(role Role) []ShareOrder {
	var failures []ShareOrder
	for _, o := range f.ShareOrders {
		if o.Kind == Share && o.Role == role && o.Status == Failed && o.DebtID == 0 {
			failures = append(failures, o)
		}
	}
	return failures
}

// noTriesLeft reports whether a party's failed shares show that there is no use in another.
func noTriesLeft(failures []ShareOrder) bool {
	tries := 0
	for _, o := range failures {
		if o.Permanent {
			return true
		}
		if !o.Transient {
			tries++
		}
	}
	return tries >= shareAttempts
}

// CanShare reports whether the channel would share any more, and the party has a try left.
func (f Funds) CanShare(role Role) bool {
	return f.shareable() > 0 && !noTriesLeft(f.failedShares(role))
}

// RetryAt is when to try again to pay a party, after a failure at some time.
func (f Funds) RetryAt(role Role, failedAt time.Time) time.Time {
	var heldFor time.Duration
	if f.Held > 0 {
		heldFor = f.Deadline.Sub(failedAt)
	}
	return failedAt.Add(retryDelay(len(f.failedShares(role)), heldFor))
}

// retryDelay is the wait after a failure. The next try must come while the channel
// still holds the money, which it does for heldFor; 0 means that it holds none.
func retryDelay(failures int, heldFor time.Duration) time.Duration {
	delay := retryAfter
	if failures > shareAttempts {
		delay = slowRetryAfter
	}
	if heldFor > 0 {
		halfway := max(heldFor/2, shortestRetry)
		delay = min(delay, halfway)
	}
	return delay
}

// ReleaseRetryAt says until when a release that no commission is waiting for must wait,
// because one has failed within the last hour. It reports false if there is no need to wait.
func (f Funds) ReleaseRetryAt() (time.Time, bool) {
	for _, o := range f.ShareOrders {
		retryAt := o.UpdatedAt.Add(releaseRetryAfter)
		if o.Kind == Release && o.Status == Failed && retryAt.After(f.Now) {
			return retryAt, true
		}
	}
	return time.Time{}, false
}

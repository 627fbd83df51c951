package payment

import (
	"errors"
	"net"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

const (
	backOffAfter = time.Hour     // up to this age, every sweep queries a record
	longestWait  = 6 * time.Hour // between two queries of one record
)

// scheduleQuery notes how a call to the channel went, and sets the next query of a record that has not ended.
// Once a record is an hour old, it waits a sixth of its age.
func (h *Header) scheduleQuery(now time.Time, callErr error) {
	h.unanswered = isNetworkError(callErr)
	h.LastError = reason.Of(callErr)
	age := now.Sub(h.CreatedAt)
	switch {
	case age > backOffAfter:
		h.NextQueryAt = nextQueryAfter(h.CreatedAt, now)
	case h.unanswered && h.NextQueryAt.Before(now):
		// The record stays due, but goes behind those that have not been tried yet.
		h.NextQueryAt = now
	}
}

// nextQueryAfter returns when to ask again about something that has waited since a time. In its first hour, that is the next sweep.
func nextQueryAfter(since, now time.Time) time.Time {
	age := now.Sub(since)
	if age <= backOffAfter {
		return now
	}
	return now.Add(min(age/6, longestWait))
}

func isNetworkError(callErr error) bool {
	_, ok := errors.AsType[net.Error](callErr)
	return ok
}

// schedulePaymentQuery is scheduleQuery for a payment, which must also be queried when it expires.
// stillPayable says whether the channel might still take the payer's money: a payment
// that is closed here but payable there gets one last query, at its expiry.
func (p *Payment) schedulePaymentQuery(now time.Time, callErr error, stillPayable bool) {
	expired := !now.Before(p.ExpiresAt)
	callFailed := callErr != nil
	mustRepeatQuery := callFailed && p.awaitsChannel()
	switch {
	case p.open() || mustRepeatQuery:
		p.scheduleQuery(now, callErr)
		if !expired {
			p.NextQueryAt = earlier(p.NextQueryAt, p.ExpiresAt)
		}
	case p.Status == Closed && stillPayable && !expired:
		p.NextQueryAt = p.ExpiresAt
	default:
		p.NextQueryAt = time.Time{}
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

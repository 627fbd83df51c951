package payment

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// These are errors that a channel's client may return.
var (
	errNetwork   = fmt.Errorf("call Alipay: %w", context.DeadlineExceeded)
	errThrottled = &channel.Error{Outcome: channel.Throttled, Code: "FREQUENCY_LIMITED", Message: "slow down"}
	errNotFound  = &channel.Error{Outcome: channel.NotFound, Code: "NOT_FOUND", Message: "no such record"}
	errRejected  = &channel.Error{Outcome: channel.Rejected, Code: "PAYEE_NOT_EXIST", Message: "no such payee"}
	errExists    = &channel.Error{Outcome: channel.Exists, Code: "ALREADY_EXISTS", Message: "the number is in use"}
)

func TestOlderRecordsAreQueriedLessOften(t *testing.T) {
	const wasDue = -5 * time.Minute
	for _, c := range []struct {
		name      string
		age       time.Duration
		callErr   error
		nextIn    time.Duration
		lastError string
	}{
		{"an hour old: due at every sweep", time.Hour, nil, wasDue, ""},
		{"a refusal keeps its place", 10 * time.Minute, errThrottled, wasDue, "FREQUENCY_LIMITED: slow down"},
		{"a network error goes behind the others", 10 * time.Minute, errNetwork, 0, "call Alipay: context deadline exceeded"},
		{"2 hours old: a sixth is 20 minutes", 2 * time.Hour, nil, 20 * time.Minute, ""},
		{"a day old: a sixth is 4 hours", 24 * time.Hour, errThrottled, 4 * time.Hour, "FREQUENCY_LIMITED: slow down"},
		{"3 days old: at most 6 hours", 72 * time.Hour, nil, 6 * time.Hour, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := Header{CreatedAt: now.Add(-c.age), NextQueryAt: now.Add(wasDue), LastError: reason.Text("an earlier error")}
			h.scheduleQuery(now, c.callErr)
			require.Equal(t, now.Add(c.nextIn), h.NextQueryAt)
			require.Equal(t, c.lastError, h.LastError.String())
		})
	}
}

// Each payment is 6 hours old, so its age alone would have it wait an hour.
func TestPaymentIsQueriedAtItsExpiry(t *testing.T) {
	var never time.Time
	soon := now.Add(10 * time.Minute)
	inAnHour := now.Add(time.Hour)
	past := now.Add(-time.Minute)
	for _, c := range []struct {
		name         string
		status       Status
		nextQueryAt  time.Time
		expiresAt    time.Time
		callErr      error
		stillPayable bool
		want         time.Time
	}{
		{"open, and expires tomorrow", Processing, past, now.Add(24 * time.Hour), nil, true, inAnHour},
		{"open, and expires soon", Processing, past, soon, nil, true, soon},
		{"open after its expiry", Processing, past, past, errNetwork, false, inAnHour},
		{"closed here, but payable at Alipay", Closed, never, soon, nil, true, soon},
		{"closed at both ends", Closed, never, soon, nil, false, never},
		{"the last query was answered", Closed, past, past, nil, true, never},
		{"the last query met an error", Closed, past, past, errNetwork, false, inAnHour},
		{"an error does not restart the queries", Closed, never, past, errNetwork, false, never},
		{"paid", Succeeded, never, soon, nil, false, never},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := Payment{
				Header:    Header{Status: c.status, CreatedAt: now.Add(-6 * time.Hour), NextQueryAt: c.nextQueryAt},
				ExpiresAt: c.expiresAt,
			}
			p.schedulePaymentQuery(now, c.callErr, c.stillPayable)
			require.Equal(t, c.want, p.NextQueryAt)
		})
	}
}

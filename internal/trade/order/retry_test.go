package order

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func TestWhichFailuresEndAShare(t *testing.T) {
	plain, transient, forGood := ShareOrder{}, ShareOrder{Transient: true}, ShareOrder{ForGood: true}
	for name, c := range map[string]struct {
		failures  shareFailures
		permanent bool
	}{
		"none":                {nil, false},
		"two":                 {shareFailures{plain, plain}, false},
		"three":               {shareFailures{plain, plain, plain}, true},
		"one for good":        {shareFailures{forGood}, true},
		"many that pass":      {shareFailures{transient, transient, transient, transient}, false},
		"two among transient": {shareFailures{plain, transient, plain, transient}, false},
	} {
		assert.Equal(t, c.permanent, c.failures.permanent(), name)
	}
}

func TestRetryComesBeforeTheDeadline(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		failures      int
		heldFor, want time.Duration
	}{
		{1, 0, day},
		{1, 20 * day, day},
		{3, 20 * day, day},
		{4, 20 * day, 7 * day},
		{4, 4 * day, 2 * day},
		{1, 10 * time.Hour, 5 * time.Hour},
		{1, time.Second, time.Minute},
	} {
		assert.Equal(t, c.want, retryDelay(c.failures, c.heldFor), "%+v", c)
	}
}

func TestOnlyWhatTheChannelCannotHaveMayBeCancelled(t *testing.T) {
	now := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	var (
		missing  = &channel.Error{Outcome: channel.NotFound}
		mismatch = &channel.Error{Outcome: channel.Unknown, Code: channel.Mismatch}
		silence  = errors.New("timeout")

		refused  = ShareOrder{Refused: true, Reason: "NO_AUTH", SentAt: now}
		justSent = ShareOrder{Reason: "SYSTEM_ERROR", SentAt: now.Add(-59 * time.Second)}
		inDoubt  = ShareOrder{Reason: "SYSTEM_ERROR", SentAt: now.Add(-time.Minute)}
		accepted = ShareOrder{SentAt: now.Add(-time.Hour)}
	)
	for name, c := range map[string]struct {
		instruction      ShareOrder
		query            error
		recovering, want bool
	}{
		"refused and missing":                  {refused, missing, false, true},
		"refused, with no answer to the query": {refused, silence, false, true},
		"the same after a restore":             {refused, silence, true, false},
		"refused, yet found":                   {refused, nil, false, false},
		"refused, yet found as another":        {refused, mismatch, false, false},
		"perhaps still on its way":             {justSent, missing, false, false},
		"in doubt, and then missing":           {inDoubt, missing, false, true},
		"in doubt, with no answer":             {inDoubt, silence, false, false},
		"accepted, though not listed":          {accepted, missing, false, false},
	} {
		assert.Equal(t, c.want, c.instruction.neverAccepted(c.query, now, c.recovering), name)
	}
}

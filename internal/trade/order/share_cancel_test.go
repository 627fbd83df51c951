package order

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func TestOnlyWhatTheChannelCannotHaveMayBeCancelled(t *testing.T) {
	now := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	var (
		missing  = &channel.Error{Outcome: channel.NotFound}
		mismatch = &channel.Error{Outcome: channel.Unknown, Code: channel.Mismatch}
		silence  = errors.New("timeout")

		refused  = ShareOrder{Refused: true, Reason: reason.Text("NO_AUTH"), SentAt: now}
		justSent = ShareOrder{Reason: reason.Text("SYSTEM_ERROR"), SentAt: now.Add(-59 * time.Second)}
		inDoubt  = ShareOrder{Reason: reason.Text("SYSTEM_ERROR"), SentAt: now.Add(-time.Minute)}
		accepted = ShareOrder{SentAt: now.Add(-time.Hour)}
	)
	for name, c := range map[string]struct {
		shareOrder       ShareOrder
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
		assert.Equal(t, c.want, c.shareOrder.neverAccepted(c.query, now, c.recovering), name)
	}
}

package payment

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// SendOnce makes one call that moves money, and returns the channel's result.
//
// A refusal says nothing about earlier sends under the same number, and after a backup is
// restored we may not even know of those. So a refusal counts as a failure only if a query
// then finds no record. In that case SendOnce returns what failed makes of the refusal's reason.
func SendOnce[R any](ctx context.Context, send, query func(context.Context) (R, error), failed func(why reason.Reason) R) (R, error) {
	sent, sendErr := send(ctx)
	outcome := channel.OutcomeOf(sendErr)
	refused := outcome == channel.Rejected || outcome == channel.OverCap
	if !refused && outcome != channel.Exists {
		return sent, sendErr
	}
	queried, queryErr := query(ctx)
	if channel.OutcomeOf(queryErr) != channel.NotFound {
		return queried, queryErr
	}
	if refused {
		return failed(reason.Of(sendErr)), nil
	}
	// The channel said both that the number exists and that it does not, so nothing is known.
	return queried, sendErr
}

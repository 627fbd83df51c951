package sandbox

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// Callbacks lists the callbacks about a number with their deliveries, oldest
// first. Lost ones are among them, and so are those about a payment's refunds.
func (s *Sandbox) Callbacks(ctx context.Context, number string) ([]Callback, error) {
	return s.books.CallbacksOf(ctx, number)
}

// Resend sends a callback again as it was first raised, however stale it is by now.
func (s *Sandbox) Resend(ctx context.Context, id int64, sending Sending) ([]Delivery, error) {
	return s.notifier.Raise(ctx, sending, func(tx *books.Tx) (Callback, error) { return tx.Callback(ctx, id) })
}

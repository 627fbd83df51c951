// Package payment moves money in and out through the channels: payments, their
// refunds, and withdrawals.
//
// Each follows one pattern. The intent is committed, the channel is called outside
// any transaction, and its answer is applied under the record's lock. A reply, a
// callback and a later query are all booked by the same function, so it does
// not matter which comes first or how often.
package payment

import (
	"context"
	"log/slog"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Options are what a Cashier works with.
type Options struct {
	DB            *db.DB
	Log           *slog.Logger
	Directory     *idempotency.Directory
	Ledger        *ledger.Ledger
	Wallets       *wallet.Service
	Discrepancies *discrepancy.Queue
	Merchants     []Merchant
	QueryAfter    time.Duration // how long a record waits for its callback before it is queried
	ExpireAfter   time.Duration // how long a payment can be paid, unless it says otherwise
	Serial        bool          // a sweep takes one record at a time
}

// Service (出纳) deals with the channels.
type Service struct {
	Options
	Orders Orders // set before the first call

	notices *db.Group[paymentNotice, struct{}]
}

// Open returns a cashier, and stores the routing settings of merchant accounts that are new.
func Open(ctx context.Context, options Options) (*Service, error) {
	c := &Service{Options: options}
	c.notices = db.NewGroup(c.DB, c.noticePayments)
	return c, c.storeMerchants(ctx)
}

// Waiting is the number of payments' callbacks that are on their way to a commit.
func (c *Service) Waiting() int { return c.notices.Waiting() }

// errandTimeout bounds a round of calls to a channel, with the saving of their answers.
const errandTimeout = 50 * time.Second

// Detach lets work with a channel finish although its caller has gone: an answer that is not saved has to be asked for again.
func Detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), errandTimeout)
}

func (c *Service) logFailure(h Header, failure error) {
	if failure != nil {
		c.Log.Warn("channel call brought no result", "number", h.Number, "merchant_account", h.MerchantAccount, "outcome", channel.OutcomeOf(failure), "error", failure)
	}
}

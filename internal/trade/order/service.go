// Package order runs campaigns and their orders, and pays each party what an order promised it.
package order

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

// Options are what a Service works with.
type Options struct {
	DB            *db.DB
	Directory     *idempotency.Directory
	Payments      *payment.Service
	Ledger        *ledger.Ledger
	Wallets       *wallet.Service
	Debts         *debt.Service
	Period        Period
	Serial        bool          // a payout takes one order at a time, and waits out no channel
	ExpireAfter   time.Duration // an unpaid order
	CompleteAfter time.Duration // a paid one
}

// Service keeps the campaigns and takes the orders.
type Service struct {
	Options
	placings *db.Group[placing, placed]
	policies *rule.Cache[risk.Policy]
}

// New returns a shop.
func New(options Options) *Service {
	s := &Service{Options: options, policies: rule.NewCache(risk.LoadPolicy)}
	s.placings = db.NewGroup(s.DB, s.placeAll)
	return s
}

// Waiting is the number of orders that are on their way to a commit.
func (s *Service) Waiting() int { return s.placings.Waiting() }

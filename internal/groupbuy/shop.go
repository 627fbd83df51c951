// Package groupbuy runs campaigns and their orders. It fixes what each party is
// promised, and leaves keeping that promise to package commission.
package groupbuy

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/commission"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/rule"
)

// Options are what a Shop works with.
type Options struct {
	DB            *db.DB
	Directory     *directory.Directory
	Cashier       *payment.Cashier
	Paymaster     *commission.Paymaster
	ExpireAfter   time.Duration // an unpaid order
	CompleteAfter time.Duration // a paid one
}

// Shop keeps the campaigns and takes the orders.
type Shop struct {
	Options
	placings *db.Group[placing, placed]
	policies *rule.Cache[risk.Policy]
}

// New returns a shop.
func New(options Options) *Shop {
	s := &Shop{Options: options, policies: rule.NewCache(risk.LoadPolicy)}
	s.placings = db.NewGroup(s.DB, s.placeAll)
	return s
}

// Waiting is the number of orders that are on their way to a commit.
func (s *Shop) Waiting() int { return s.placings.Waiting() }

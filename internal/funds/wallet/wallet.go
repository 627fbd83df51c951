// Package wallet is what callers can do with customers' accounts (钱包): open them,
// move money between them, hold it and refund it.
//
// It also keeps the wallet's side of records that other packages own: a payment's
// recharge, a withdrawal's hold, an order paid from a wallet. Those methods take the
// caller's database transaction.
package wallet

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Service runs the wallet operations of one installation.
type Service struct {
	db        *db.DB
	directory *idempotency.Directory
	ledger    *ledger.Ledger
	platform  ledger.Platform
	rules     *rule.Cache[rules]
	commits   *db.Group[keyedRequest, Result] // lets concurrent transactions share a commit
}

// New returns the wallet service of a ledger.
func New(d *db.DB, dir *idempotency.Directory, l *ledger.Ledger) *Service {
	s := &Service{
		db:        d,
		directory: dir,
		ledger:    l,
		platform:  l.Platform,
		rules:     rule.NewCache(loadRules),
	}
	s.commits = db.NewGroup(d, s.postBatch)
	return s
}

// Waiting returns the number of transactions that are queued or being written.
func (s *Service) Waiting() int { return s.commits.Waiting() }

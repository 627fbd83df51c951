// Package wallet is what callers can do with customers' accounts: open them,
// move money between them, hold it and give it back.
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
	moves     *db.Group[move, Result]
}

// New returns the wallets of a ledger.
func New(d *db.DB, dir *idempotency.Directory, l *ledger.Ledger) *Service {
	w := &Service{db: d, directory: dir, ledger: l, platform: l.Platform, rules: rule.NewCache(loadRules)}
	w.moves = db.NewGroup(d, w.postMoves)
	return w
}

// Waiting is the number of transactions that are on their way to a commit.
func (w *Service) Waiting() int { return w.moves.Waiting() }

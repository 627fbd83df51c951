package order

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

const (
	// sharedChanges is the most changes that are on their way to a shared commit. It keeps the commit's locks short.
	sharedChanges = 64
	// payoutTransactions is how many database transactions of their own the queue's workers have at once.
	// More would keep the API's writes waiting.
	payoutTransactions = 6
)

// fundsChange is one step's change to one order.
type fundsChange struct {
	key   Key
	actor string
	apply func(*db.Tx, *orderFunds) error
}

// payoutCommits is how the queue's workers reach the database.
type payoutCommits struct {
	group        *db.Group[fundsChange, bool]
	sharedTokens tokens
	aloneTokens  tokens
}

func (s *Service) newPayoutCommits() payoutCommits {
	return payoutCommits{
		group:        db.NewGroup(s.DB, s.changeTogether),
		sharedTokens: make(tokens, sharedChanges),
		aloneTokens:  make(tokens, payoutTransactions),
	}
}

// tokens bounds how many callers do something at once.
type tokens chan struct{}

func (t tokens) with(ctx context.Context, fn func() error) error {
	select {
	case t <- struct{}{}:
		defer func() { <-t }()
		return fn()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// changeFunds changes the order in a database transaction. The queue's workers share theirs where they can,
// and otherwise take turns. A single buyer's refund waits for neither.
func (p *payoutPass) changeFunds(ctx context.Context, fn func(*db.Tx, *orderFunds) error) error {
	s := p.service
	alone := func() error { return s.changeFunds(ctx, p.key, p.actor, fn) }
	if p.turn == nil || p.turn.urgency == forRefund {
		return alone()
	}
	// Paying into wallets locks debts. So may a refund. And a run that takes one order at a time has none to share with.
	mayShare := p.turn.lane.name != walletLane && p.turn.urgency != forCancellation && !s.Serial
	if mayShare && s.tryShared(ctx, fundsChange{p.key, p.actor, fn}) {
		return nil
	}
	return s.commits.aloneTokens.with(ctx, alone)
}

// tryShared reports whether a change has been committed with others. An error may be
// another order's, so it is dropped: if it is this one's, the change meets it again alone.
func (s *Service) tryShared(ctx context.Context, change fundsChange) bool {
	var applied bool
	err := s.commits.sharedTokens.with(ctx, func() (err error) {
		applied, err = s.commits.group.Try(ctx, change)
		return err
	})
	return applied && err == nil
}

// changeTogether is withFunds for many orders. It says which changes it has applied, and leaves the rest to go alone.
func (s *Service) changeTogether(ctx context.Context, tx *db.Tx, changes []fundsChange) ([]bool, error) {
	keys := make([]Key, len(changes))
	for i, change := range changes {
		keys[i] = change.key
	}
	locked, err := s.lockWithHistory(ctx, tx, keys)
	if err != nil {
		return nil, err
	}

	applied := make([]bool, len(changes))
	var changed []*orderFunds
	for i, change := range changes {
		f := locked[change.key]
		applied[i], err = isPlain(ctx, tx, f)
		if err != nil {
			return nil, err
		}
		if !applied[i] {
			continue
		}
		f.actor = change.actor
		if err := change.apply(tx, f); err != nil {
			return nil, err
		}
		changed = append(changed, f)
	}
	return applied, s.saveFunds(ctx, tx, changed...)
}

// lockWithHistory locks orders that a channel collected, and reads for them all at once what each would read for itself.
// No order comes twice, because it has one lane, and one worker in that.
func (s *Service) lockWithHistory(ctx context.Context, tx *db.Tx, keys []Key) (map[Key]*orderFunds, error) {
	const ofOrders = " WHERE leader_id = $1 AND order_id = ANY($2) ORDER BY order_id, id"
	locked, err := lockFunds(ctx, tx, keys...)
	if err != nil {
		return nil, err
	}
	err = db.EachSharded(ctx, tx, func(r OrderRefund) error {
		f := locked[Key{r.LeaderID, r.OrderID}]
		f.refunds = append(f.refunds, r)
		return nil
	}, selectRefunds+ofOrders, byShard(keys))
	if err != nil {
		return nil, fmt.Errorf("load the orders' refunds: %w", err)
	}
	err = db.EachSharded(ctx, tx, func(o ShareOrder) error {
		f := locked[Key{o.LeaderID, o.OrderID}]
		f.shareOrders = append(f.shareOrders, o)
		return nil
	}, selectShareOrders+ofOrders, byShard(keys))
	if err != nil {
		return nil, fmt.Errorf("load the orders' share orders: %w", err)
	}

	var commissions []string
	for _, f := range locked {
		if err := s.loadMerchant(f); err != nil {
			return nil, err
		}
		for _, c := range f.commissions {
			commissions = append(commissions, c.Number)
		}
	}
	return locked, readOutsideProposals(ctx, tx, commissions)
}

// isPlain reports whether an order has no refund and no debt to see to. Those take
// locks as they go, in a sequence that avoids deadlocks only among single orders.
func isPlain(ctx context.Context, tx *db.Tx, f *orderFunds) (bool, error) {
	if len(f.refunds) > 0 || slices.ContainsFunc(f.shareOrders, func(o ShareOrder) bool { return o.DebtID != 0 }) {
		return false, nil
	}
	for _, c := range f.commissions {
		creditors, err := debt.Creditors(ctx, tx, c.LeaderID)
		if err != nil {
			return false, err
		}
		if len(creditors) > 0 {
			return false, nil
		}
	}
	owedByPlatform, err := debt.Creditors(ctx, tx, platformID)
	return !slices.Contains(owedByPlatform, f.LeaderID), err
}

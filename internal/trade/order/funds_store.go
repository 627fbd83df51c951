package order

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// withFunds locks an order, runs fn on its funds, and saves them.
func (s *Service) withFunds(ctx context.Context, tx *db.Tx, key Key, actor string, fn func(*orderFunds) error) error {
	return s.withBareFunds(ctx, tx, key, actor, func(f *orderFunds) error {
		if err := s.loadHistory(ctx, tx, f); err != nil {
			return err
		}
		return fn(f)
	})
}

// withBareFunds is withFunds for a change that needs no refund, share order or merchant account.
func (s *Service) withBareFunds(ctx context.Context, tx *db.Tx, key Key, actor string, fn func(*orderFunds) error) error {
	locked, err := lockFunds(ctx, tx, key)
	if err != nil {
		return err
	}
	f := locked[key]
	f.actor = actor
	if err := fn(f); err != nil {
		return err
	}
	return s.saveFunds(ctx, tx, f)
}

// changeFunds is withFunds in a database transaction of its own. It may run fn more than once.
func (s *Service) changeFunds(ctx context.Context, key Key, actor string, fn func(*db.Tx, *orderFunds) error) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		return s.withFunds(ctx, tx, key, actor, func(f *orderFunds) error { return fn(tx, f) })
	})
}

// commissionChange changes one locked commission, and the funds that it belongs to.
type commissionChange func(*db.Tx, *orderFunds, *lockedCommission) error

// withCommission locks a commission in a database transaction of its own, runs fn on it, and saves it.
// An order's commission is changed under the order's lock. An adjustment's own row is its lock.
func (s *Service) withCommission(ctx context.Context, c Commission, actor string, fn commissionChange) error {
	if c.OrderID == 0 {
		return s.withAdjustment(ctx, Key{c.LeaderID, c.ID}, actor, fn)
	}
	return s.changeFunds(ctx, c.orderKey(), actor, func(tx *db.Tx, f *orderFunds) error {
		return fn(tx, f, f.commission(c.Role))
	})
}

// lockFunds locks orders that are known to exist. It locks their commissions too,
// because unfreezing and settling change those without the order's lock.
func lockFunds(ctx context.Context, tx *db.Tx, keys ...Key) (map[Key]*orderFunds, error) {
	locked := make(map[Key]*orderFunds, len(keys))
	ordersByEarner := db.ByShard{}
	err := db.EachSharded(ctx, tx, func(p Payout) error {
		locked[p.Key] = &orderFunds{Payout: p, stored: p}
		for _, earnerID := range p.earnerIDs() {
			ordersByEarner.Add(earnerID, p.ID)
		}
		return nil
	}, selectPayouts+" WHERE leader_id = $1 AND id = ANY($2) ORDER BY id FOR UPDATE", byShard(keys))
	if err != nil {
		return nil, fmt.Errorf("lock the orders' payouts: %w", err)
	}

	leaders, err := leader.ByIDs(ctx, tx, slices.Collect(maps.Keys(ordersByEarner)))
	if err != nil {
		return nil, fmt.Errorf("load the orders' earners: %w", err)
	}
	err = db.EachSharded(ctx, tx, func(c Commission) error {
		f := locked[c.orderKey()]
		f.commissions = append(f.commissions, &lockedCommission{Commission: c, earner: leaders[c.LeaderID], stored: c})
		return nil
	}, selectCommissions+" WHERE leader_id = $1 AND order_id = ANY($2) AND source = 'order' FOR UPDATE", ordersByEarner)
	if err != nil {
		return nil, fmt.Errorf("lock the orders' commissions: %w", err)
	}

	for _, key := range keys {
		// On Citus, a row may be missing because its node has yet to finish a commit.
		f := locked[key]
		if f == nil || len(f.commissions) < len(f.earnerIDs()) {
			return nil, fmt.Errorf("lock order %d: %w", key.ID, db.ErrInDoubt)
		}
		slices.SortFunc(f.commissions, func(a, b *lockedCommission) int { return split.ComparePayoutOrder(a.Role, b.Role) })
	}
	return locked, nil
}

// loadHistory loads a paid order's refunds and, if a channel collected it, its merchant account and share orders.
func (s *Service) loadHistory(ctx context.Context, tx *db.Tx, f *orderFunds) error {
	if err := s.loadRefunds(ctx, tx, f); err != nil {
		return err
	}
	return s.loadSharing(ctx, tx, f)
}

func (s *Service) loadRefunds(ctx context.Context, tx *db.Tx, f *orderFunds) (err error) {
	if f.Funding.PaidAt.IsZero() {
		return nil
	}
	f.refunds, err = s.ListRefunds(ctx, tx, f.Key)
	return err
}

// loadSharing fails if this instance's configuration lacks the order's merchant account.
func (s *Service) loadSharing(ctx context.Context, tx *db.Tx, f *orderFunds) (err error) {
	if !f.viaChannel() {
		return nil
	}
	if err := s.loadMerchant(f); err != nil {
		return err
	}
	f.shareOrders, err = shareOrdersOf(ctx, tx, f.Key)
	return err
}

// loadMerchant looks up the merchant account that collected an order, and its channel's rules.
func (s *Service) loadMerchant(f *orderFunds) error {
	merchant, err := s.Payments.Merchant(f.Funding.MerchantAccount)
	if err != nil {
		return err // it names the merchant account
	}
	f.merchant = merchant
	f.sharingRules = merchant.Client.SharingRules(f.Funding.Method)
	return nil
}

// saveFunds writes what has changed, and makes all the postings in one book.
func (s *Service) saveFunds(ctx context.Context, tx *db.Tx, funds ...*orderFunds) error {
	if err := saveRecords(ctx, tx, funds...); err != nil {
		return err
	}
	var postings []ledger.Posting
	for _, f := range funds {
		postings = append(postings, f.postings...)
	}
	if err := s.Ledger.Post(ctx, tx, postings...); err != nil {
		return fmt.Errorf("post the transactions of %s: %w", cmp.Or(funds[0].OrderNumber, "an adjustment"), err)
	}
	return nil
}

// saveRecords writes the commissions and the payouts that have changed.
func saveRecords(ctx context.Context, tx *db.Tx, funds ...*orderFunds) error {
	if err := saveCommissions(ctx, tx, funds...); err != nil {
		return err
	}
	for _, f := range funds {
		isAdjustment := f.ID == 0
		if isAdjustment || reflect.DeepEqual(f.Payout, f.stored) {
			continue
		}
		if err := updatePayout(ctx, tx, f.Payout); err != nil {
			return err
		}
	}
	return nil
}

// changedCommission is a commission to be saved, with the funds that it belongs to.
type changedCommission struct {
	*lockedCommission
	funds *orderFunds
}

// saveCommissions also locks the settlements that change with them.
// So call it after locking any debt, and before locking any account.
func saveCommissions(ctx context.Context, tx *db.Tx, funds ...*orderFunds) error {
	bySettlement := map[Key][]changedCommission{}
	for _, f := range funds {
		for _, c := range f.commissions {
			if !reflect.DeepEqual(c.Commission, c.stored) {
				key := Key{c.LeaderID, c.SettlementID}
				bySettlement[key] = append(bySettlement[key], changedCommission{c, f})
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(bySettlement), Key.compare) {
		if err := saveLines(ctx, tx, key, bySettlement[key]); err != nil {
			return err
		}
	}
	return nil
}

// saveLines saves one leader's commissions that are on one settlement, or on none.
func saveLines(ctx context.Context, tx *db.Tx, settlement Key, lines []changedCommission) error {
	for _, c := range lines {
		c.notePaid(tx.Now())
		if err := db.Amend(ctx, tx, "commissions", commissionStates, c.stored, c.Commission); err != nil {
			return fmt.Errorf("save commission %s: %w", c.Number, err)
		}
		if c.Status != c.stored.Status {
			if err := emitCommissions(ctx, tx, c.statusChange()); err != nil {
				return err
			}
		}
		if err := announceIfPaid(ctx, tx, c.funds, c.lockedCommission); err != nil {
			return err
		}
	}
	if err := updateSettlement(ctx, tx, settlement, lines); err != nil {
		return err
	}
	for _, c := range lines {
		c.stored = c.Commission
	}
	return nil
}

// insertFunds saves the commissions and payouts of new orders. If a wallet has paid an order
// already, its commissions still have a pending event first, like those of any other order.
func (s *Service) insertFunds(ctx context.Context, tx *db.Tx, funds []*orderFunds) error {
	var commissions []*Commission
	payouts := make([]Payout, len(funds))
	for i, f := range funds {
		payouts[i] = f.Payout
		// The supplier's commission gets the first id and the first event.
		for _, c := range slices.Backward(f.commissions) {
			commissions = append(commissions, &c.Commission)
		}
	}
	if err := s.numberCommissions(ctx, tx, commissions...); err != nil {
		return err
	}

	var pending []StatusChange
	for _, c := range commissions {
		if c.Status != Pending {
			change := c.statusChange()
			change.Status = Pending
			pending = append(pending, change)
		}
	}
	if err := emitCommissions(ctx, tx, pending...); err != nil {
		return err
	}
	if err := insertCommissions(ctx, tx, commissions...); err != nil {
		return err
	}
	if err := db.Insert(ctx, tx, "payouts", payouts...); err != nil {
		return fmt.Errorf("insert the payouts: %w", err)
	}
	return nil
}

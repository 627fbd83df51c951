package order

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// MaxGroupLength is the most characters that a caller's id for a group (团) may have.
const MaxGroupLength = 64

// groupsLock names the lock of an application's groups, which have no row to lock.
// Placing shares it and cancelling takes it alone, so an order is either refused or found by the cancellation.
func groupsLock(application string) string { return "groups of " + application }

// group returns the caller's id for the order's group, or "".
func (r OrderRequest) group() string {
	if r.Priced == nil {
		return ""
	}
	return r.Priced.Group
}

// cancelledGoods is one SKU of a group, or all of the group if SKU is empty.
type cancelledGoods struct {
	Application string
	Group       string `db:"group_id"`
	SKU         string
}

// cancelledGroups has the number of the cancellation of each.
type cancelledGroups map[cancelledGoods]string

// lockGroups keeps the placements' groups from being cancelled, and loads what has been cancelled of them.
// It makes no query if none has a group.
func lockGroups(ctx context.Context, tx *db.Tx, placements []placement) (cancelledGroups, error) {
	groups := map[string][]string{} // by application
	for _, p := range placements {
		if p.group() != "" {
			groups[p.caller.Application] = append(groups[p.caller.Application], p.group())
		}
	}
	cancelled := cancelledGroups{}
	for _, application := range slices.Sorted(maps.Keys(groups)) {
		if err := tx.LockShared(ctx, groupsLock(application)); err != nil {
			return nil, fmt.Errorf("lock the orders' groups: %w", err)
		}
		if err := cancelled.load(ctx, tx, application, distinct(groups[application])); err != nil {
			return nil, err
		}
	}
	return cancelled, nil
}

func (cancelled cancelledGroups) load(ctx context.Context, q db.Querier, application string, groups []string) error {
	type row struct {
		cancelledGoods
		Number string
	}
	err := db.Each(ctx, q, func(r row) error {
		cancelled[r.cancelledGoods] = r.Number
		return nil
	}, `SELECT application, group_id, sku, number FROM cancellations WHERE application = $1 AND group_id <> '' AND group_id = ANY($2)`,
		application, groups)
	if err != nil {
		return fmt.Errorf("look for cancellations of the orders' groups: %w", err)
	}
	return nil
}

// CancelledGroups returns the number of a cancellation for each of some groups that has been cancelled whole.
func CancelledGroups(ctx context.Context, q db.Querier, application string, groups []string) (map[string]string, error) {
	cancelled := cancelledGroups{}
	if err := cancelled.load(ctx, q, application, groups); err != nil {
		return nil, err
	}
	numbers := map[string]string{}
	for goods, number := range cancelled {
		if goods.SKU == "" {
			numbers[goods.Group] = number
		}
	}
	return numbers, nil
}

// lockImportedGroups refuses an import with an order of a group that has been cancelled since its file was checked.
func lockImportedGroups(ctx context.Context, tx *db.Tx, application string, imported []ImportedOrder) error {
	groups := make([]string, len(imported))
	for i, o := range imported {
		groups[i] = o.Group
	}
	if err := tx.LockShared(ctx, groupsLock(application)); err != nil {
		return fmt.Errorf("lock the imported orders' groups: %w", err)
	}
	cancelled, err := CancelledGroups(ctx, tx, application, distinct(groups))
	if err != nil {
		return err
	}
	for _, group := range groups {
		if number, found := cancelled[group]; found {
			return refuseCancelledGroup(group, number)
		}
	}
	return nil
}

func refuseCancelledGroup(group, cancellation string) *fault.Error {
	return fault.Refuse("group_cancelled", groupCancelled.With(reason.Quoted(group))).About(cancellation)
}

// admit refuses an order of a cancelled group, or with a SKU that has been cancelled in its group.
func (cancelled cancelledGroups) admit(p placement) error {
	if p.group() == "" {
		return nil
	}
	goods := cancelledGoods{Application: p.caller.Application, Group: p.group()}
	if number, found := cancelled[goods]; found {
		return refuseCancelledGroup(goods.Group, number).On("priced.group")
	}
	for i, item := range p.Priced.Items {
		goods.SKU = item.SKU
		if number, found := cancelled[goods]; found {
			sku := SKU{Code: item.SKU, Cancellation: number}
			return fault.Within(fmt.Sprintf("priced.items[%d]", i), sku.refuseCancelled().On("sku"))
		}
	}
	return nil
}

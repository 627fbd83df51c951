package rebate

import (
	"context"
	"fmt"
	"reflect"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// save writes the batch's new and changed sub-orders, their history and their rebates.
func (b *batch) save(ctx context.Context) error {
	if err := b.assignIDs(ctx); err != nil {
		return err
	}
	if err := b.saveSubOrders(ctx); err != nil {
		return err
	}
	if err := b.saveSteps(ctx); err != nil {
		return err
	}
	return b.saveRebates(ctx)
}

// assignIDs acquires the keys of the new sub-orders and rebates, which gives them their ids.
func (b *batch) assignIDs(ctx context.Context) error {
	var keys []idempotency.Key
	var targets []*int64
	addIfNew := func(id *int64, number string) {
		if *id == 0 && number != "" {
			keys = append(keys, idempotency.Key{Number: number})
			targets = append(targets, id)
		}
	}
	for _, sub := range b.subOrders {
		addIfNew(&sub.ID, sub.Number)
		addIfNew(&sub.estimated.ID, sub.estimated.Number)
		addIfNew(&sub.settled.ID, sub.settled.Number)
	}
	acquired, err := idempotency.Acquire(ctx, b.tx, keys...)
	if err != nil {
		return fmt.Errorf("acquire the keys of new sub-orders and rebates: %w", err)
	}
	for i, key := range keys {
		id, free, err := acquired.Check(key)
		if err != nil {
			return fmt.Errorf("check the key of %s: %w", key.Number, err)
		}
		if !free {
			return fmt.Errorf("%s has already been written", key.Number)
		}
		*targets[i] = id
	}
	return nil
}

func (b *batch) saveSubOrders(ctx context.Context) error {
	var created []SubOrder
	for _, sub := range b.subOrders {
		if reflect.DeepEqual(sub.SubOrder, sub.stored) {
			continue
		}
		sub.UpdatedAt = b.tx.Now()
		if sub.stored.ID == 0 {
			created = append(created, sub.SubOrder)
			continue
		}
		if err := db.Update(ctx, b.tx, "sub_orders", sub.SubOrder, "id"); err != nil {
			return fmt.Errorf("update sub-order %s: %w", sub.Number, err)
		}
	}
	if err := db.Insert(ctx, b.tx, "sub_orders", created...); err != nil {
		return fmt.Errorf("insert sub-orders: %w", err)
	}
	return nil
}

func (b *batch) saveSteps(ctx context.Context) error {
	var steps []SubOrderStep
	for _, sub := range b.subOrders {
		for _, step := range sub.steps {
			step.SubOrderID = sub.ID
			steps = append(steps, step)
		}
	}
	if err := db.Insert(ctx, b.tx, "sub_order_steps", steps...); err != nil {
		return fmt.Errorf("insert the history of sub-orders: %w", err)
	}
	return nil
}

// saveRebates writes the new and changed rebates, and emits an event for each that has a promoter.
func (b *batch) saveRebates(ctx context.Context) error {
	var created, announced []Rebate
	saveIfChanged := func(sub *workingOrder, r, stored Rebate) error {
		if r == stored {
			return nil
		}
		r.SubOrderID = sub.ID
		r.UpdatedAt = b.tx.Now()
		if r.Status != Pending {
			announced = append(announced, r)
		}
		if stored.ID == 0 {
			created = append(created, r)
			return nil
		}
		if err := db.Advance(ctx, b.tx, "rebates", states, stored.Status, r); err != nil {
			return fmt.Errorf("update rebate %s: %w", r.Number, err)
		}
		return nil
	}
	for _, sub := range b.subOrders {
		if err := saveIfChanged(sub, sub.estimated, sub.storedEstimated); err != nil {
			return err
		}
		if err := saveIfChanged(sub, sub.settled, sub.storedSettled); err != nil {
			return err
		}
		if err := b.closeFailed(ctx, sub); err != nil {
			return err
		}
	}
	if err := db.Insert(ctx, b.tx, "rebates", created...); err != nil {
		return fmt.Errorf("insert rebates: %w", err)
	}
	return event.EmitAll(ctx, b.tx, announced, func(r Rebate) (string, event.Type) {
		return r.Application, "rebate." + event.Type(r.Status)
	})
}

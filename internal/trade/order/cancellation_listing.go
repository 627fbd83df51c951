package order

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// eachAffected calls fn with the orders that a cancellation is about and that have not ended, a page at a time.
func (s *Service) eachAffected(ctx context.Context, c Cancellation, fn func([]Order) error) error {
	filter, err := s.affectedFilter(ctx, c)
	if err != nil {
		return err
	}
	paging := db.Paging{Limit: pageSize, OldestFirst: true}
	for {
		page, err := orderListing.Page(ctx, s.DB, filter, paging)
		if err != nil {
			return fmt.Errorf("find the orders to cancel: %w", err)
		}
		affected := slices.DeleteFunc(page.Items, func(o Order) bool { return c.SKU != "" && !o.hasSKU(c.SKU) })
		if len(affected) > 0 {
			if err := fn(affected); err != nil {
				return err
			}
		}
		if page.NextCursor == "" {
			return nil
		}
		paging.Cursor = page.NextCursor
	}
}

// affectedFilter names the application only for a group. A campaign's orders are found by its supplier's index.
func (s *Service) affectedFilter(ctx context.Context, c Cancellation) (db.Filter, error) {
	filter := db.Filter{}.And("o.status IN ('unpaid', 'paid', 'completed')")
	if c.Campaign == "" {
		return filter.And("o.application = ? AND o.group_id <> '' AND o.group_id = ?", c.Application, c.Group), nil
	}
	campaign, err := findCampaign(ctx, s.DB, c.Application, c.Campaign, noLock)
	if err != nil {
		return filter, err
	}
	return filter.And("o.leader_id = ? AND o.campaign_id = ?", campaign.LeaderID, campaign.ID), nil
}

func (o Order) hasSKU(code string) bool {
	return slices.ContainsFunc(o.Lines, func(line split.Line) bool { return line.SKU == code })
}

// listOrders gives each of the cancellation's orders its row, and stops it from being paid or paid out.
// No order can join meanwhile. After a crash it starts again, and skips the orders that have their row.
func (w *canceller) listOrders(ctx context.Context) error {
	if w.Listed {
		return nil
	}
	s := w.service
	err := s.eachAffected(ctx, w.Cancellation, func(orders []Order) error {
		return s.DB.Write(ctx, func(tx *db.Tx) error { return w.markOrders(ctx, tx, orders) })
	})
	if err != nil {
		return fmt.Errorf("list the orders of cancellation %s: %w", w.Number, err)
	}
	return w.change(ctx, func(tx *db.Tx, c *Cancellation) error {
		if c.Listed { // another instance has done the same
			return nil
		}
		c.Listed = true
		return emitCancellation(ctx, tx, *c)
	})
}

func (w *canceller) markOrders(ctx context.Context, tx *db.Tx, orders []Order) error {
	ignore := func(int64) error { return nil }
	err := db.EachSharded(ctx, tx, ignore, `SELECT id FROM payouts WHERE leader_id = $1 AND id = ANY($2) ORDER BY id FOR UPDATE`, byShard(keysOf(orders)))
	if err != nil {
		return fmt.Errorf("lock the orders: %w", err)
	}
	listed, err := CancellationsOf(ctx, tx, keysOf(orders)...)
	if err != nil {
		return err
	}

	type mark struct {
		Key
		Cancelling string
	}
	var rows []CancelledOrder
	var marks []mark
	for _, o := range orders {
		if newOrderCancellations(&o, listed[o.Key]).of(w.Cancellation) != nil {
			continue
		}
		marks = append(marks, mark{o.Key, w.Number})
		rows = append(rows, CancelledOrder{
			CancellationID: w.ID,
			OrderID:        o.ID,
			LeaderID:       o.LeaderID,
			OrderNumber:    o.Number,
			Status:         CancelWaiting,
			NextStepAt:     tx.Now(),
			CreatedAt:      w.CreatedAt,
		})
	}
	if err := db.Insert(ctx, tx, "cancelled_orders", rows...); err != nil {
		return fmt.Errorf("insert the cancelled orders: %w", err)
	}
	err = db.ExecSet(ctx, tx, `UPDATE payouts SET cancelling = given.cancelling FROM {set}
		WHERE payouts.leader_id = given.leader_id AND payouts.id = given.id`, marks)
	if err != nil {
		return fmt.Errorf("mark the orders as being cancelled: %w", err)
	}
	return nil
}

func keysOf(orders []Order) []Key {
	keys := make([]Key, len(orders))
	for i, o := range orders {
		keys[i] = o.Key
	}
	return keys
}

// CancellationPreview is what a cancellation would do if it were made now.
type CancellationPreview struct {
	Unpaid int       // orders that would end
	Paid   int       // orders that would be refunded
	Amount money.Fen // of those refunds
}

// PreviewCancellation says what a cancellation would do, and changes nothing. Open refunds count as made.
func (s *Service) PreviewCancellation(ctx context.Context, application string, r CancellationRequest) (CancellationPreview, error) {
	if err := r.check(); err != nil {
		return CancellationPreview{}, err
	}
	if r.Campaign != "" && r.SKU != "" {
		campaign, err := s.FindCampaign(ctx, application, r.Campaign)
		if err != nil {
			return CancellationPreview{}, err
		}
		if err := campaign.checkHasSKU(r.SKU); err != nil {
			return CancellationPreview{}, err
		}
	}
	var preview CancellationPreview
	c := Cancellation{Application: application, Campaign: r.Campaign, Group: r.Group, SKU: r.SKU}
	err := s.eachAffected(ctx, c, func(orders []Order) error {
		refunds, err := refundsOfOrders(ctx, s.DB, keysOf(orders))
		if err != nil {
			return err
		}
		for _, o := range orders {
			preview.add(o, refunds[o.Key], r.SKU)
		}
		return nil
	})
	return preview, err
}

func (p *CancellationPreview) add(o Order, refunds []OrderRefund, sku string) {
	if o.Status == Unpaid {
		p.Unpaid++
		return
	}
	_, amount := o.refundable(refunds).OnCancellation(sku, false)
	if amount > 0 {
		p.Paid++
		p.Amount += amount
	}
}

// refundsOfOrders loads the refunds of some orders, by order, oldest first.
func refundsOfOrders(ctx context.Context, q db.Querier, keys []Key) (map[Key][]OrderRefund, error) {
	refunds := map[Key][]OrderRefund{}
	err := db.EachSharded(ctx, q, func(r OrderRefund) error {
		key := Key{r.LeaderID, r.OrderID}
		refunds[key] = append(refunds[key], r)
		return nil
	}, selectRefunds+" WHERE leader_id = $1 AND order_id = ANY($2) ORDER BY order_id, id", byShard(keys))
	if err != nil {
		return nil, fmt.Errorf("load the refunds of %d orders: %w", len(keys), err)
	}
	return refunds, nil
}

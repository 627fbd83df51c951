package rebate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// RowCounts counts what became of some reported rows. The five counts after Rows add up to it.
type RowCounts struct {
	Rows       int `json:"rows" example:"176"`
	Created    int `json:"created" doc:"Seen for the first time." example:"176"`
	Updated    int `json:"updated"`
	Duplicates int `json:"duplicates" doc:"Said what was known already."`
	Stale      int `json:"stale" doc:"Older than what is known, and passed over."`
	Compared   int `json:"compared" doc:"Booked from another source, or not understood, and so only compared."`

	BeforeSettledFrom int `json:"before_settled_from" doc:"Of all the rows, those kept and not credited because they were settled before their rule's settled_from."`
	WithoutRule       int `json:"without_rule" doc:"Of all the rows, those that are not void and that no rebate rule covered."`

	missing, compensated int // only an audit shows these
}

func (c *RowCounts) add(counts map[Outcome]int) {
	c.Created += counts[Created]
	c.Updated += counts[Updated]
	c.Duplicates += counts[Duplicate]
	c.Stale += counts[Stale]
	c.Compared += counts[Compared]
	c.Rows = c.Created + c.Updated + c.Duplicates + c.Stale + c.Compared
	c.BeforeSettledFrom += counts[BeforeSettledFrom]
	c.WithoutRule += counts[WithoutRule]
	c.missing += counts[Missing]
	c.compensated += counts[Compensated]
}

// receive books a network's rows and claims, whichever way they came, and adds their outcomes to total.
// It is safe to repeat, in whole or in part.
func (s *Service) receive(ctx context.Context, o origin, total *RowCounts, rows []network.OrderRow, claims []network.ClaimRow) error {
	pointers := make([]*network.OrderRow, len(rows))
	for i := range rows {
		pointers[i] = &rows[i]
	}
	if err := s.receiveRows(ctx, o, total, pointers); err != nil {
		return err
	}
	for claims := range slices.Chunk(claims, batchSize) {
		counts, err := s.write(ctx, o, func(b *batch) error { return b.applyClaims(ctx, claims) })
		if err != nil {
			return err
		}
		total.add(counts)
	}
	return nil
}

func (s *Service) receiveRows(ctx context.Context, o origin, total *RowCounts, rows []*network.OrderRow) error {
	for orders := range slices.Chunk(byOrder(rows), batchSize) {
		counts, err := s.write(ctx, o, func(b *batch) error { return b.applyOrders(ctx, orders) })
		if err != nil {
			return err
		}
		total.add(counts)
	}
	return nil
}

// byOrder groups rows by order number, because rows without an id can only be told apart within their order.
func byOrder(rows []*network.OrderRow) [][]*network.OrderRow {
	var orders [][]*network.OrderRow
	indexOf := map[string]int{}
	for _, row := range rows {
		i, seen := indexOf[row.OrderNo]
		if !seen {
			i = len(orders)
			indexOf[row.OrderNo] = i
			orders = append(orders, nil)
		}
		orders[i] = append(orders[i], row)
	}
	return orders
}

// applyOrders loads the sub-orders of some orders, and applies the reported rows to them.
func (b *batch) applyOrders(ctx context.Context, orders [][]*network.OrderRow) error {
	var orderNos, rowIDs []string
	for _, rows := range orders {
		orderNos = append(orderNos, rows[0].OrderNo)
		for _, row := range rows {
			rowIDs = append(rowIDs, row.RowID)
		}
	}
	if err := loadSubOrders(ctx, b, "order_no = ANY($1)", orderNos); err != nil {
		return err
	}
	if err := loadSubOrders(ctx, b, "row_id = ANY($1) AND row_id <> ''", b.unloadedRowIDs(rowIDs)); err != nil {
		return err
	}
	for _, rows := range orders {
		if err := b.applyOrder(ctx, rows); err != nil {
			return err
		}
	}
	if err := b.applyEarlyClaims(ctx); err != nil {
		return err
	}
	return b.applyEarlyPenalties(ctx)
}

// newRowIDs lists the row ids that the batch's sub-orders did not have before.
func (b *batch) newRowIDs() []string {
	var rowIDs []string
	for _, sub := range b.subOrders {
		if sub.RowID != sub.stored.RowID {
			rowIDs = append(rowIDs, sub.RowID)
		}
	}
	return rowIDs
}

// unloadedRowIDs keeps only the ids that no sub-order of the batch has.
func (b *batch) unloadedRowIDs(rowIDs []string) []string {
	return slices.DeleteFunc(rowIDs, func(id string) bool { return b.findByRowID(id) != nil })
}

// applyOrder applies the reported rows of one order.
func (b *batch) applyOrder(ctx context.Context, reported []*network.OrderRow) error {
	var known []*workingOrder
	for _, sub := range b.subOrders {
		if sub.OrderNo == reported[0].OrderNo {
			known = append(known, sub)
		}
	}
	rows := make([]network.OrderRow, len(reported))
	for i, row := range reported {
		rows[i] = b.normalize(*row)
	}
	matched := match(rows, known)
	for i, row := range rows {
		// The row's id comes first. It may belong to a sub-order that an earlier row has just created.
		sub := cmp.Or(b.findByRowID(row.RowID), matched[i])
		outcome, err := b.applyRow(ctx, row, sub, known)
		if err != nil {
			return err
		}
		b.counts[outcome]++
	}
	return nil
}

// normalize returns a row as it would read back from the database, so that the two can be compared.
func (b *batch) normalize(row network.OrderRow) network.OrderRow {
	row.SettledAt = asStored(row.SettledAt)
	row.OrderedAt = asStored(row.OrderedAt)
	row.ModifiedAt = asStored(row.ModifiedAt)
	row.Facts = row.AsOf(b.tx.Now())
	return row
}

// asStored returns a time as the database keeps it.
func asStored(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// applyRow applies a row to its sub-order, which is nil if the row is new. The order's stored sub-orders are in known.
//
// An order is booked from the kind of source that first reported it: exports, or else polls and pushes.
// A row from the other kind is only compared with it.
func (b *batch) applyRow(ctx context.Context, row network.OrderRow, sub *workingOrder, known []*workingOrder) (Outcome, error) {
	imported := b.source == Import
	if sub == nil {
		bookedFromOtherSource := slices.ContainsFunc(known, func(other *workingOrder) bool { return other.isFromOtherSource(row, imported) })
		if bookedFromOtherSource {
			return Compared, b.reportExtra(ctx, known[0], row)
		}
		return Created, b.create(ctx, row, known)
	}
	if row.State == network.Unknown {
		if isOlder(row, sub) {
			return Stale, nil
		}
		return Compared, b.reportUnreadable(ctx, sub, row)
	}
	// Even when the row ids match, an export never overrides what polls and pushes have said.
	exportOfLiveOrder := imported && !sub.FromExport
	if exportOfLiveOrder || sub.isFromOtherSource(row, imported) {
		return Compared, b.compare(ctx, sub, row)
	}
	row.Facts = sub.keepFirstSettlement(row)
	return b.updateAndReconcile(ctx, sub, row)
}

// isOlder reports whether a row is dated before the sub-order's last known change.
func isOlder(row network.OrderRow, sub *workingOrder) bool {
	return !row.ModifiedAt.IsZero() && row.ModifiedAt.Before(sub.ModifiedAt)
}

// updateAndReconcile updates a sub-order from a row, and then raises or closes its discrepancy.
func (b *batch) updateAndReconcile(ctx context.Context, sub *workingOrder, row network.OrderRow) (Outcome, error) {
	before := sub.Facts
	outcome := b.update(sub, row)
	// This comes after the update, since it looks at the sub-order's new facts too.
	sub.trackHighest(row.Facts)

	if outcome == Stale && b.source == Audit && sub.ModifiedAt.Before(b.startedAt) {
		// The network's present answer differs from a push that carries a later time.
		return outcome, b.reportDifference(ctx, sub, row)
	}

	// A mere detail, such as a price that a reseller leaves out, does not count as a missed update.
	changedMaterially := sub.State != before.State || sub.Net() != before.Net()
	if changedMaterially && row.ModifiedAt.Before(b.dayEnd) {
		b.countMissing(sub)
	}

	confirmed := outcome == Updated || (outcome == Duplicate && b.isLive())
	agreed := sub.ReportedFigure == noFigure || sub.ReportedFigure == grossCommission(sub.Facts)
	if confirmed && agreed {
		return outcome, b.endDiscrepancy(ctx, sub)
	}
	return outcome, nil
}

// isFromOtherSource reports whether the sub-order came from the other kind of source than a row, with no row id to tie the two.
func (sub *workingOrder) isFromOtherSource(row network.OrderRow, imported bool) bool {
	lacksRowID := sub.RowID == "" || row.RowID == ""
	return sub.FromExport != imported && lacksRowID
}

// create adds a sub-order for a row that is new. The order's stored sub-orders are in known.
func (b *batch) create(ctx context.Context, row network.OrderRow, known []*workingOrder) error {
	sub := &workingOrder{reported: true}
	sub.SubOrder = SubOrder{
		Number:      b.Directory.Number(idempotency.SubOrders, b.origin.Application, string(b.network)+" "+b.rowKey(row)),
		Application: b.origin.Application, Network: b.network, OrderNo: row.OrderNo, RowID: row.RowID, Item: row.Item, Title: row.Title,
		FromExport: b.source == Import, Facts: row.Facts, Tags: row.Tags,
		OrderedAt: row.OrderedAt, ModifiedAt: row.ModifiedAt, CreatedAt: b.tx.Now(),
	}
	sub.trackHighest(row.Facts)
	sub.trackFirstSettled(row, b.tx.Now())
	b.subOrders = append(b.subOrders, sub)
	b.addStep(sub, Seen, shownCommission(sub.Facts), b.importNumber)
	b.countMissing(sub)
	if row.State == network.Unknown {
		return b.reportUnreadable(ctx, sub, row)
	}
	if len(known) > 0 && known[0].FromExport == sub.FromExport {
		// This may be the row that reportExtra found missing.
		return b.closeDiscrepancies(ctx, known[0].Number, otherRowBooked.With(reason.Record(sub.Number)), discrepancy.ChannelOnly)
	}
	return nil
}

// rowKey returns what a new sub-order's number is made from. That is the row's id if it has one.
// Otherwise it is the order, the item, and how often the order has that item already.
func (b *batch) rowKey(row network.OrderRow) string {
	if row.RowID != "" {
		return row.RowID
	}
	repeats := 0
	for _, sub := range b.subOrders {
		if sub.OrderNo == row.OrderNo && sub.Item == row.Item {
			repeats++
		}
	}
	return fmt.Sprintf("\x00%q %q %d", row.OrderNo, row.Item, repeats)
}

// update changes a sub-order's facts if the row is newer. Even a stale row fills in details that were missing, such as the row id.
func (b *batch) update(sub *workingOrder, row network.OrderRow) Outcome {
	sub.trackFirstSettled(row, b.tx.Now())
	sub.reported = true
	sub.Tags = sub.Tags.Merge(row.Tags)
	sub.RowID = cmp.Or(sub.RowID, row.RowID)
	sub.Item = cmp.Or(sub.Item, row.Item)
	sub.Title = cmp.Or(sub.Title, row.Title)
	sub.OrderedAt = cmp.Or(sub.OrderedAt, row.OrderedAt)

	outcome := Duplicate
	if !sub.Equal(row.Facts) {
		if !b.supersedes(row, &sub.SubOrder) {
			return Stale
		}
		outcome = Updated
		sub.Facts = row.Facts
		b.addStep(sub, Changed, shownCommission(sub.Facts), b.importNumber)
	}

	// When both have the same row id, the network's own reports take over from exports.
	takesOver := sub.FromExport && b.source != Import
	if takesOver || row.ModifiedAt.After(sub.ModifiedAt) {
		sub.FromExport = b.source == Import
		sub.ModifiedAt = row.ModifiedAt
	}
	return outcome
}

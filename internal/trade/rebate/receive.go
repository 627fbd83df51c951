package rebate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// Intake says what became of some rows. The five counts after Rows add up to it.
type Intake struct {
	Rows       int `json:"rows" example:"176"`
	Created    int `json:"created" doc:"Seen for the first time." example:"176"`
	Updated    int `json:"updated"`
	Duplicates int `json:"duplicates" doc:"Said what was known already."`
	Stale      int `json:"stale" doc:"Older than what is known, and passed over."`
	Compared   int `json:"compared" doc:"Booked from another source, or not understood, and so only compared."`

	BeforeSettledFrom int `json:"before_settled_from" doc:"Of all the rows, those kept and not credited because they were settled before their rule's settled_from."`

	missing, compensated int
}

func (in *Intake) add(counts map[Outcome]int) {
	in.Created += counts[Created]
	in.Updated += counts[Updated]
	in.Duplicates += counts[Duplicate]
	in.Stale += counts[Stale]
	in.Compared += counts[Compared]
	in.Rows = in.Created + in.Updated + in.Duplicates + in.Stale + in.Compared
	in.BeforeSettledFrom += counts[BeforeSettledFrom]
	in.missing += counts[Missing]
	in.compensated += counts[Compensated]
}

// receive takes in a network's rows and claims, whichever way they came. It can be repeated, in whole or in part.
func (d *Service) receive(ctx context.Context, o origin, in *Intake, rows []network.OrderRow, claims []network.ClaimRow) error {
	pointers := make([]*network.OrderRow, len(rows))
	for i := range rows {
		pointers[i] = &rows[i]
	}
	if err := d.receiveRows(ctx, o, in, pointers); err != nil {
		return err
	}
	for claims := range slices.Chunk(claims, batchSize) {
		counts, err := d.write(ctx, o, func(b *batch) error { return b.takeClaims(ctx, claims) })
		if err != nil {
			return err
		}
		in.add(counts)
	}
	return nil
}

func (d *Service) receiveRows(ctx context.Context, o origin, in *Intake, rows []*network.OrderRow) error {
	for orders := range slices.Chunk(byOrder(rows), batchSize) {
		counts, err := d.write(ctx, o, func(b *batch) error { return b.takeOrders(ctx, orders) })
		if err != nil {
			return err
		}
		in.add(counts)
	}
	return nil
}

// byOrder groups rows, since those without an id can only be told apart within their order.
func byOrder(rows []*network.OrderRow) (orders [][]*network.OrderRow) {
	places := map[string]int{}
	for _, row := range rows {
		place, seen := places[row.OrderNo]
		if !seen {
			place, orders = len(orders), append(orders, nil)
			places[row.OrderNo] = place
		}
		orders[place] = append(orders[place], row)
	}
	return orders
}

func (b *batch) takeOrders(ctx context.Context, orders [][]*network.OrderRow) error {
	var orderNos, rowIDs []string
	for _, rows := range orders {
		orderNos = append(orderNos, rows[0].OrderNo)
		for _, row := range rows {
			rowIDs = append(rowIDs, row.RowID)
		}
	}
	if err := load(ctx, b, "order_no = ANY($1)", orderNos); err != nil {
		return err
	}
	if err := load(ctx, b, "row_id = ANY($1) AND row_id <> ''", b.unknown(rowIDs)); err != nil {
		return err
	}
	for _, rows := range orders {
		if err := b.takeOrder(ctx, rows); err != nil {
			return err
		}
	}
	return b.adoptClaims(ctx)
}

// unknown returns the ids that no line of the batch has.
func (b *batch) unknown(rowIDs []string) []string {
	return slices.DeleteFunc(rowIDs, func(id string) bool { return b.lineOf(id) != nil })
}

func (b *batch) lineOf(rowID string) *line {
	if i := slices.IndexFunc(b.lines, func(l *line) bool { return l.RowID == rowID }); i >= 0 && rowID != "" {
		return b.lines[i]
	}
	return nil
}

func (b *batch) takeOrder(ctx context.Context, given []*network.OrderRow) error {
	var known []*line
	for _, l := range b.lines {
		if l.OrderNo == given[0].OrderNo {
			known = append(known, l)
		}
	}
	rows := make([]network.OrderRow, len(given))
	for i, row := range given {
		rows[i] = b.normal(*row)
	}
	for i, l := range match(rows, known) {
		outcome, err := b.takeRow(ctx, rows[i], cmp.Or(b.lineOf(rows[i].RowID), l), known)
		if err != nil {
			return err
		}
		b.counts[outcome]++
	}
	return nil
}

// normal returns a row as it would read back from the database.
func (b *batch) normal(row network.OrderRow) network.OrderRow {
	for _, t := range []*time.Time{&row.SettledAt, &row.OrderedAt, &row.ModifiedAt} {
		*t = t.UTC().Truncate(time.Microsecond)
	}
	row.Facts = row.AsOf(b.tx.Now())
	return row
}

// takeRow applies a row to the line that it is about, which is nil if the row is new. Known are the order's stored lines.
func (b *batch) takeRow(ctx context.Context, row network.OrderRow, l *line, known []*line) (Outcome, error) {
	imported := b.source == Import
	switch {
	case l == nil && slices.ContainsFunc(known, func(l *line) bool { return l.foreignTo(row, imported) }):
		return Compared, b.reportExtra(ctx, known[0], row)
	case l == nil:
		return Created, b.create(ctx, row, known)
	case row.State == network.Unknown && !row.ModifiedAt.IsZero() && row.ModifiedAt.Before(l.ModifiedAt):
		return Stale, nil
	case row.State == network.Unknown:
		return Compared, b.reportDoubt(ctx, l, row)
	case l.foreignTo(row, imported), imported && !l.FromExport:
		return Compared, b.compare(ctx, l, row)
	}

	before := l.Facts
	outcome := b.update(l, row)
	switch {
	case outcome == Stale && b.source == Audit && l.ModifiedAt.Before(b.askedAt):
		// The network's present answer differs from a push that claims to be newer.
		return outcome, b.disagree(ctx, l, row)
	case row.ModifiedAt.Before(b.dueBy) && (l.State != before.State || l.Net() != before.Net()):
		// Not for a detail, such as a price that a reseller leaves out.
		b.foundMissing(l)
	}
	if outcome == Updated || outcome == Duplicate && b.isLive() {
		return outcome, b.endDiscrepancy(ctx, l, l.TheirFigure == noFigure || l.TheirFigure == gross(l.Facts))
	}
	return outcome, nil
}

// foreignTo reports whether a line came by the other kind of source than a row, with no id to tie the two.
func (l *line) foreignTo(row network.OrderRow, imported bool) bool {
	return l.FromExport != imported && (l.RowID == "" || row.RowID == "")
}

func (b *batch) create(ctx context.Context, row network.OrderRow, known []*line) error {
	key := row.RowID
	if key == "" {
		twins := 0
		for _, l := range b.lines {
			if l.OrderNo == row.OrderNo && l.Item == row.Item {
				twins++
			}
		}
		key = fmt.Sprintf("\x00%q %q %d", row.OrderNo, row.Item, twins)
	}
	l := &line{sighted: true, SubOrder: SubOrder{
		Number:      b.Directory.Number(idempotency.SubOrders, b.origin.Application, string(b.network)+" "+key),
		Application: b.origin.Application, Network: b.network, OrderNo: row.OrderNo, RowID: row.RowID, Item: row.Item, Title: row.Title,
		FromExport: b.source == Import, Facts: row.Facts, Tags: row.Tags,
		OrderedAt: row.OrderedAt, ModifiedAt: row.ModifiedAt, CreatedAt: b.tx.Now(),
	}}
	l.noteHighest(row.Facts)
	l.noteReport(row, b.tx.Now())
	b.lines = append(b.lines, l)
	b.note(l, Seen, figure(l.Facts), b.record)
	b.foundMissing(l)
	if row.State == network.Unknown {
		return b.reportDoubt(ctx, l, row)
	}
	if len(known) > 0 && known[0].FromExport == l.FromExport {
		return b.Discrepancies.Repair(ctx, b.tx, known[0].Number, "the order's other row has been booked as "+l.Number, discrepancy.ChannelOnly)
	}
	return nil
}

// update lets a line learn from a row. Even a stale row may bring an id, or a commission that claims refer to.
func (b *batch) update(l *line, row network.OrderRow) Outcome {
	defer l.noteHighest(row.Facts) // once the line has its new facts
	l.noteReport(row, b.tx.Now())
	l.sighted, l.Tags = true, l.Tags.Merge(row.Tags)
	l.RowID, l.Item, l.Title, l.OrderedAt = cmp.Or(l.RowID, row.RowID), cmp.Or(l.Item, row.Item), cmp.Or(l.Title, row.Title), cmp.Or(l.OrderedAt, row.OrderedAt)
	outcome := Duplicate
	if !l.Equal(row.Facts) {
		if !b.supersedes(row, &l.SubOrder) {
			return Stale
		}
		outcome, l.Facts = Updated, row.Facts
		b.note(l, Changed, figure(l.Facts), b.record)
	}
	// With the same id on both sides, the network's own reports take over from exports.
	if takesOver := l.FromExport && b.source != Import; takesOver || row.ModifiedAt.After(l.ModifiedAt) {
		l.FromExport, l.ModifiedAt = b.source == Import, row.ModifiedAt
	}
	return outcome
}

func progress(s network.State) int { return slices.Index(network.Life, s) }

// supersedes reports whether a row that differs from what is known is the newer of the two.
func (o origin) supersedes(row network.OrderRow, known *SubOrder) bool {
	step := progress(row.State) - progress(known.State)
	undated := row.ModifiedAt.IsZero()
	switch {
	case known.State == network.Unknown:
		return true
	case step != 0 && (known.FromExport || undated || row.ModifiedAt.Equal(known.ModifiedAt)):
		return step > 0
	case o.isLive() && (known.FromExport || undated || row.ModifiedAt.Equal(known.ModifiedAt)):
		return true
	case undated:
		// Nothing says which export is the later. Returns lower a commission, so the lower is taken for it.
		return cmp.Or(cmp.Compare(row.Net(), known.Net()), cmp.Compare(row.Estimate, known.Estimate)) < 0
	case o.source == Push && known.FromExport && known.ModifiedAt.IsZero():
		// Likewise for a push that may be older than the export.
		return row.Net() <= known.Net() || row.ModifiedAt.After(known.UpdatedAt)
	default:
		return row.ModifiedAt.After(known.ModifiedAt)
	}
}

// foundMissing counts a line whose news only the audit brought.
func (b *batch) foundMissing(l *line) {
	if b.source == Audit {
		b.counts[Missing]++
		l.overdue++
	}
}

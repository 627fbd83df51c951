package recon

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// WeChat's sharing bill (分账账单) lists the shares and returns of all of an account's payments, whoever receives them.
// A fund-flow bill may list the same share. Both checks give a finding the same key, so it makes one discrepancy.

// sharingKind is the optionalKind of the sharing bill.
type sharingKind struct{}

// appliesOn is true from the day of the account's first order, which opens its escrow account.
func (sharingKind) appliesOn(ctx context.Context, q db.Querier, a Account, startsAt time.Time) (bool, error) {
	if a.Channel != channel.WeChat {
		return false, nil
	}
	hasOrders, err := db.One[bool](ctx, q,
		`SELECT EXISTS (SELECT 1 FROM accounts WHERE application = '' AND owner = 'platform' AND reference = $1 AND created_at < $2)`,
		ledger.EscrowPrefix+a.Name, startsAt.Add(day))
	if err != nil {
		return false, fmt.Errorf("look for orders of %s: %w", a.Name, err)
	}
	return hasOrders, nil
}

func (sharingKind) isExpected(ctx context.Context, q db.Querier, a Account, run Reconciliation) (bool, error) {
	found, err := db.One[bool](ctx, q, `SELECT EXISTS (SELECT 1 FROM instructions r WHERE `+sharesPaid.ofDay+` AND r.created_at >= $2)`,
		a.Name, run.StartsAt.Add(nearMidnight), run.endsAt().Add(-nearMidnight))
	if err != nil {
		return false, fmt.Errorf("look for shares of %s: %w", run.Day, err)
	}
	return found, nil
}

func (sharingKind) newComparison(c *billCheck) comparison {
	return &shareMatcher{billCheck: c, rows: map[int64]int32{}}
}

// shareMatcher pairs the lines of a sharing bill with share orders. It looks them up a batch at a time, by their calls' numbers.
type shareMatcher struct {
	*billCheck
	rows    map[int64]int32  // the row of each paired record's line, by the record's id
	batch   []bill.ShareLine // lines that wait for the next lookup
	doubted []bill.ShareLine // lines of our calls whose receivers we do not know. They get what the other lines leave.
}

func (m *shareMatcher) load(context.Context) error { return nil }

// longestShare is how long WeChat may take over a share or a return. It is not known whether a line bears the time of its start or of its end.
const longestShare = 6 * day

func (m *shareMatcher) readFile(ctx context.Context, f *billFile) error {
	var ofDay, outside bool
	source := tabular.Source{Reader: f.reader()}
	sharing, err := bill.ReadSharing(ctx, source, func(l bill.ShareLine) error {
		ofDay = ofDay || m.isOfDay(l.Time)
		outside = outside || l.Time.Before(m.run.StartsAt.Add(-longestShare)) || l.Time.After(m.run.endsAt().Add(nearMidnight))
		return m.takeLine(ctx, l)
	})
	if err != nil {
		return fmt.Errorf("read the file: %w", err)
	}
	m.bill.Summary.Lines = sharing.Lines
	// A download is of its day because of how it was asked for.
	if m.action == billUploaded && sharing.Lines > 0 && (outside || !ofDay) {
		return m.refuseDays(sharing.Period)
	}
	if err := m.matchBatch(ctx); err != nil {
		return err
	}
	return m.checkHeading(f, sharing.Heading)
}

func (m *shareMatcher) takeLine(ctx context.Context, l bill.ShareLine) error {
	if l.Status == bill.Pending { // a later bill has its end
		return nil
	}
	m.batch = append(m.batch, l)
	if len(m.batch) < lookupSize {
		return nil
	}
	return m.matchBatch(ctx)
}

func (m *shareMatcher) matchBatch(ctx context.Context) error {
	calls, err := loadCalls(ctx, m.DB, m.batch)
	if err != nil {
		return err
	}
	var unknown []bill.ShareLine
	for _, l := range m.batch {
		call := calls[l.Number]
		record := recordOfLine(l, call, m.isListed)
		switch {
		case record != nil:
			if err := m.pair(l, *record); err != nil {
				return err
			}
		case l.Kind == bill.Released: // the time for sharing ran out, or another system's
			m.tally(l)
		case len(call) > 0 && len(m.doubted) < maxFindings:
			m.doubted = append(m.doubted, l)
		default:
			unknown = append(unknown, l)
		}
	}
	m.batch = m.batch[:0]
	return m.handleUnknown(ctx, unknown)
}

// isListed reports whether this bill or another has a line of the record.
func (m *shareMatcher) isListed(r shareRecord) bool {
	return m.rows[r.ID] != 0 || r.BillID != 0 && r.BillID != m.bill.ID
}

// pair compares a line with its record.
func (m *shareMatcher) pair(l bill.ShareLine, r shareRecord) error {
	if r.MerchantAccount != m.account.Name {
		return m.handleOtherAccount(r)
	}
	m.tally(l)
	listed := m.isListed(r)
	if !listed {
		m.rows[r.ID] = int32(l.Row)
	}
	// A release pays nobody, and its amount is whatever WeChat still holds. The check of the supplier's own money compares that.
	if r.Kind == split.Release {
		return nil
	}
	kind := compareShare(l, r, listed)
	if kind == "" {
		m.bill.Summary.Matched++
		return nil
	}
	m.reportShare(kind, l, r)
	return nil
}

// handleOtherAccount counts a line of an account that was merged into this one, and refuses an upload with another merchant's.
func (m *shareMatcher) handleOtherAccount(r shareRecord) error {
	isAnotherMerchants := slices.ContainsFunc(m.Accounts(), func(a Account) bool {
		return a.Name == r.MerchantAccount && a.MerchantID != m.account.MerchantID
	})
	if isAnotherMerchants && m.action == billUploaded {
		return m.refuseFile(listsOtherAccount.With(reason.Term(r.Kind), reason.Record(r.Number), reason.Text(r.MerchantAccount), reason.Text(m.account.Name)))
	}
	m.tallyForeign()
	return nil
}

// tally adds one of our own lines to the bill's summary.
func (m *shareMatcher) tally(l bill.ShareLine) {
	summary := &m.bill.Summary
	switch {
	case l.Status != bill.Succeeded:
	case l.Kind == bill.Released:
		summary.Released += l.Amount
	case l.Kind == bill.Returned:
		summary.In += l.Amount
	default:
		summary.Out += l.Amount
	}
}

// tallyForeign leaves the day's summary alone, since a fund-flow bill may have counted the same money there.
func (m *shareMatcher) tallyForeign() { m.bill.Summary.ForeignLines++ }

// handleUnknown deals with lines that have no record.
func (m *shareMatcher) handleUnknown(ctx context.Context, lines []bill.ShareLine) error {
	payments, err := loadSharedPayments(ctx, m.DB, lines)
	if err != nil {
		return err
	}
	for _, l := range lines {
		paid := payments[l.PaymentNo]
		switch {
		case l.Status != bill.Succeeded: // it moved nothing
		case m.account.isForeignShare(l, paid):
			m.tallyForeign()
		default:
			m.tally(l)
			if err := m.reportUnknown(ctx, l, paid.Number); err != nil {
				return err
			}
		}
	}
	return nil
}

// isForeignShare reports whether a line that has no record is another system's. The payment is zero if it is not ours.
// This bill lacks the order numbers that the account's patterns are for, so another system's payment is known by not being ours.
func (a Account) isForeignShare(l bill.ShareLine, paid sharedPayment) bool {
	switch {
	case a.isForeign(l.Number), discrepancy.IsOfLiveCheck(recordTypeOf(l), l.Number, l.Amount):
		return true
	case idempotency.ShareOrders.Has(l.Number) && len(l.Number) == idempotency.NumberLength: // we sent it, and a restore has lost it
		return false
	case paid.Number == "":
		return len(a.Foreign) > 0 && l.PaymentNo != ""
	default:
		return paid.Imported && l.Time.Before(paid.UpdatedAt)
	}
}

func (m *shareMatcher) finish(ctx context.Context) error {
	for lines := range slices.Chunk(m.doubted, lookupSize) {
		calls, err := loadCalls(ctx, m.DB, lines)
		if err != nil {
			return err
		}
		var unknown []bill.ShareLine
		for _, l := range lines {
			record := recordByAmount(l, calls[l.Number], m.isListed)
			if record == nil {
				unknown = append(unknown, l)
			} else if err := m.pair(l, *record); err != nil {
				return err
			}
		}
		if err := m.handleUnknown(ctx, unknown); err != nil {
			return err
		}
	}
	return m.findUnlisted(ctx)
}

// findUnlisted reports the day's shares and returns that no sharing bill lists, and carries those that another day's still may.
func (m *shareMatcher) findUnlisted(ctx context.Context) error {
	type booked struct {
		ID     int64
		Number string
	}
	var unpaired []string
	err := db.Each(ctx, m.DB, func(r booked) error {
		if m.rows[r.ID] == 0 {
			unpaired = append(unpaired, r.Number)
		}
		return nil
	}, `SELECT r.id, r.number FROM instructions r WHERE `+sharesPaid.ofDay, m.account.Name, m.run.StartsAt, m.run.endsAt())
	if err != nil {
		return fmt.Errorf("load the day's shares: %w", err)
	}
	slices.Sort(unpaired)
	for numbers := range slices.Chunk(unpaired, lookupSize) {
		records, err := loadShareRecords(ctx, m.DB, sharesByNumber, numbers)
		if err != nil {
			return err
		}
		records, err = withoutOnceUnknown(ctx, m.DB, slices.DeleteFunc(records, m.isListed))
		if err != nil {
			return err
		}
		for _, r := range records {
			if slices.Equal(r.possibleDays(), []string{m.run.Day}) {
				m.addFinding(unlistedShare(m.run, m.bill, r))
			} else {
				m.carried[r.ID] = carriedRecord{BillID: m.bill.ID, RecordID: r.ID, Record: r.Number}
			}
		}
	}
	return nil
}

// sharingLine says where in which sharing bill a share order is. It is apart from billLine, since a fund-flow bill may list it too.
type sharingLine struct {
	RecordID int64
	BillID   int64
	Line     int
}

func (m *shareMatcher) saveLines(ctx context.Context) error {
	if err := m.deleteOldSharingLines(ctx); err != nil {
		return err
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(m.rows)), linesAtOnce) {
		lines := make([]sharingLine, len(ids))
		for i, id := range ids {
			lines[i] = sharingLine{RecordID: id, BillID: m.bill.ID, Line: int(m.rows[id])}
		}
		if err := m.DB.Write(ctx, func(tx *db.Tx) error { return db.InsertNew(ctx, tx, "sharing_lines", lines...) }); err != nil {
			return fmt.Errorf("save the bill's lines: %w", err)
		}
	}
	return nil
}

// deleteOldSharingLines deletes what an earlier check stored. If a line is gone, the bills that may have relied on it are checked again.
func (m *shareMatcher) deleteOldSharingLines(ctx context.Context) error {
	for more := true; more; {
		err := m.DB.Write(ctx, func(tx *db.Tx) error {
			old, err := db.All[int64](ctx, tx, `DELETE FROM sharing_lines
				WHERE record_id IN (SELECT record_id FROM sharing_lines WHERE bill_id = $1 LIMIT $2) RETURNING record_id`, m.bill.ID, linesAtOnce)
			if err != nil {
				return err
			}
			more = len(old) == linesAtOnce
			if !slices.ContainsFunc(old, func(id int64) bool { return m.rows[id] == 0 }) {
				return nil
			}
			_, err = tx.Exec(ctx, `UPDATE bills SET stale = stale + 1
				WHERE merchant_account = $1 AND kind = $2 AND day >= $3 AND id <> $4 AND status IN ('empty', 'checked') AND day <= $5`,
				m.account.Name, channel.SharingBill, clock.Date(m.run.StartsAt.Add(-day)), m.bill.ID, clock.Date(m.run.StartsAt.Add(longestShare)))
			return err
		})
		if err != nil {
			return fmt.Errorf("delete the bill's old lines: %w", err)
		}
	}
	return nil
}

package recon

import (
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// billedMovement is a movement with the lines of one bill that belong to it.
type billedMovement struct {
	supplierMovement
	billed money.Fen // the sum of its lines
	lines  int       // not counting those of fees
	first  bill.Flow // zero if it has no line
}

func (m *billedMovement) isListed() bool { return m.first.Row != 0 }

func (m *billedMovement) take(l bill.Flow) {
	m.billed += l.Amount
	if l.Purpose != bill.ForFee {
		m.lines++
	}
	if !m.isListed() {
		m.first = l
	}
}

// linePurposes are the purposes that the lines of each type of record can have, beside a word that we do not know.
var linePurposes = map[discrepancy.RecordType][]bill.Purpose{
	discrepancy.Payment:            {bill.ForTrade, bill.ForFee},
	discrepancy.Refund:             {bill.ForRefund, bill.ForFee},
	discrepancy.Share:              {bill.ForShare, bill.ForReturn},
	discrepancy.Return:             {bill.ForShare, bill.ForReturn},
	discrepancy.Subsidy:            {bill.ForSubsidy},
	discrepancy.SubsidyReturn:      {bill.ForSubsidy},
	discrepancy.SupplierWithdrawal: {bill.ForBank},
	discrepancy.AdvanceRecovery:    {bill.ForRefund},
}

func (m *billedMovement) canHave(l bill.Flow) bool {
	switch {
	case m.inflow != bringsIn(l):
		return false
	case isRecovery(l):
		return m.kind == discrepancy.AdvanceRecovery
	default:
		return l.Purpose == bill.ForOther || slices.Contains(linePurposes[m.kind], l.Purpose)
	}
}

// bringsIn reports whether a line belongs to a movement into the balance. A fee goes against its movement.
func bringsIn(l bill.Flow) bool { return (l.Amount > 0) != (l.Purpose == bill.ForFee) }

// supplierLines pairs one sub-merchant's lines of a day with its movements. It reads no database.
type supplierLines struct {
	startsAt  time.Time
	movements []billedMovement
	byNumber  map[string][]*billedMovement // by our number and by the channel's
	unpaired  []bill.Flow
}

func newSupplierLines(startsAt time.Time, movements []supplierMovement) *supplierLines {
	s := &supplierLines{startsAt: startsAt, movements: make([]billedMovement, len(movements)), byNumber: map[string][]*billedMovement{}}
	for i, m := range movements {
		s.movements[i].supplierMovement = m
		for _, number := range []string{m.number, m.receipt} {
			s.byNumber[number] = append(s.byNumber[number], &s.movements[i])
		}
	}
	delete(s.byNumber, "")
	return s
}

// pair gives a line to the movement that it names.
func (s *supplierLines) pair(l bill.Flow) {
	if l.Amount == 0 {
		return
	}
	for _, number := range []string{l.ChannelNo, l.Number} {
		for _, m := range s.byNumber[number] {
			if m.canHave(l) {
				m.take(l)
				return
			}
		}
	}
	s.unpaired = append(s.unpaired, l)
}

// pairByAmount gives each movement that has no line an unpaired one of its amount and time. WeChat does not say which
// number each kind of line bears, and we do not know the channel's number for a share that is under way.
func (s *supplierLines) pairByAmount(others otherBills) {
	byAmount := map[money.Fen][]int{}
	for i, l := range s.unpaired {
		byAmount[l.Amount] = append(byAmount[l.Amount], i)
	}
	taken := map[int]bool{}
	for _, wanted := range []certainty{mustMove, mustUndo, mayMove} {
		for i := range s.movements {
			m := &s.movements[i]
			if m.isListed() || m.certainty != wanted || m.status == failed || others.list(m.supplierMovement, m.inflow) {
				continue
			}
			candidates := slices.Concat(byAmount[m.least], byAmount[m.most])
			at := slices.IndexFunc(candidates, func(line int) bool { return !taken[line] && m.couldBe(s.unpaired[line]) })
			if at >= 0 {
				taken[candidates[at]] = true
				m.take(s.unpaired[candidates[at]])
			}
		}
	}
	var left []bill.Flow
	for i, l := range s.unpaired {
		if !taken[i] {
			left = append(left, l)
		}
	}
	s.unpaired = left
}

// couldBe reports whether a line that names no record could be the movement's.
func (m *billedMovement) couldBe(l bill.Flow) bool {
	inTime := m.party == otherSystem || !l.Time.Before(m.earliest()) && !m.isOverBy(l.Time)
	// A supplier may well withdraw the same amount by themselves, so a withdrawal takes such a line only once it is overdue.
	mayWait := m.kind == discrepancy.SupplierWithdrawal && (m.certainty != mustMove || !m.isOverBy(clock.StartOfDay(l.Time).Add(day)))
	return inTime && !mayWait && l.Purpose != bill.ForFee && m.canHave(l)
}

// otherBills is what the other days' bills say of a sub-merchant's records.
type otherBills struct {
	listed    map[listedLine]bool
	readSince time.Time // each bill from this day until the one in hand has been matched
}

// listedLine says that a bill has a record's money going one way.
type listedLine struct {
	Record string
	Inflow bool
}

func (o otherBills) list(m supplierMovement, inflow bool) bool {
	return o.listed[listedLine{m.number, inflow}] || o.listed[listedLine{m.receipt, inflow}]
}

// compare adds the lines to the day's figures, and returns what differs.
func (s *supplierLines) compare(d *SupplierDay, others otherBills) (findings []supplierFinding) {
	s.pairByAmount(others)
	for _, l := range s.unpaired {
		if finding, differs := countUnknown(d, l); differs {
			findings = append(findings, finding)
		}
	}
	for i := range s.movements {
		m := &s.movements[i]
		finding, differs := s.judge(m, others)
		switch {
		case !differs:
			d.count(m.party, m.billed)
			continue
		case m.lines > 0:
			d.countDiffering(finding.Gap)
			d.count(m.party, m.billed-finding.Gap)
		default:
			d.count(m.party, m.billed)
			d.UnlistedIn += max(m.most, 0)
			d.UnlistedOut += min(m.least, 0)
		}
		findings = append(findings, finding)
	}
	return findings
}

// countDiffering counts what a line has beyond its record. If only the line is wrong, the closing balance will lack that much.
func (d *SupplierDay) countDiffering(gap money.Fen) {
	d.Difference += gap
	d.UnlistedIn += max(-gap, 0)
	d.UnlistedOut += min(-gap, 0)
}

// judge reports whether one of our records differs from its lines, or lacks one that no later bill should have.
func (s *supplierLines) judge(m *billedMovement, others otherBills) (d supplierFinding, differs bool) {
	if m.party != ourRecord {
		return d, false
	}
	d = supplierFinding{RecordType: m.kind, Record: m.number, DedupKey: aboutFlow(m.inflow), Ours: m.side()}
	if m.isListed() {
		d.Theirs = flowSide(m.first, m.kind)
		d.Theirs.Amount = m.billed.Abs()
	}
	elsewhere := others.list(m.supplierMovement, m.inflow)
	overdue := m.isOverBy(s.startsAt.Add(day)) && !m.earliest().Before(others.readSince)
	switch {
	case m.lines > 0 && elsewhere:
		d.Kind = discrepancy.Duplicate
		d.Gap = m.billed
		return withCause(d, supplierLineRepeated), true
	case m.lines > 1 && !m.allows(m.billed):
		d.Kind = discrepancy.Duplicate
		d.Gap = m.billed - m.amount
		return withCause(d, supplierLineRepeated), true
	case m.lines > 0 && !m.allows(m.billed):
		d.Kind = discrepancy.AmountMismatch
		d.Gap = m.billed - m.amount
		return withCause(d, supplierAmountDiffers), true
	case m.lines > 0, elsewhere, !overdue:
		return d, false
	case m.certainty == mustMove && !m.mayHaveNoLine:
		d.Kind = discrepancy.LocalOnly
		d.Gap = m.billed - m.amount
		return withCause(d, supplierLineMissing), true
	case m.certainty == mustUndo && !m.mayHaveNoLine && s.wasDone(m, others):
		d.Kind = discrepancy.StatusMismatch
		d.Gap = m.billed - m.amount
		return withCause(d, supplierNotUndone), true
	default:
		return d, false
	}
}

// wasDone reports whether any bill lists what a movement is to undo.
func (s *supplierLines) wasDone(undoing *billedMovement, others otherBills) bool {
	return others.list(undoing.supplierMovement, !undoing.inflow) || slices.ContainsFunc(s.byNumber[undoing.number], func(m *billedMovement) bool {
		return m.kind == undoing.kind && m.inflow != undoing.inflow && m.lines > 0
	})
}

// mayConcernOtherDays reports whether another day's check may need to know of the movement's line, or this one of theirs.
// Most records are begun and ended within a day, and leave no row.
func (m *billedMovement) mayConcernOtherDays(startsAt time.Time) bool {
	settled := m.status == succeeded && m.kind != discrepancy.SupplierWithdrawal
	return m.party == ourRecord && (!settled || !m.isWithin(startsAt) || m.lines == 0)
}

func flowSide(l bill.Flow, kind discrepancy.RecordType) *discrepancy.Side {
	status := debited
	if l.Amount > 0 {
		status = succeeded
	}
	return &discrepancy.Side{Type: kind, Status: status, Amount: l.Amount.Abs(), Number: l.ChannelNo, At: l.Time.UTC(), Line: l.Row}
}

// countUnknown adds a line that no record explains to the day's figures. It differs only if WeChat took money for a reason of its own.
// An unknown payment, refund, share, subsidy or recovery is for one of the platform's own bills to report, which can tell whose it is.
func countUnknown(d *SupplierDay, l bill.Flow) (finding supplierFinding, differs bool) {
	switch {
	case l.Purpose == bill.ForBank, l.Purpose == bill.ForTransfer:
		d.Own += l.Amount
	case l.Purpose == bill.ForShare && l.Amount > 0, l.Purpose == bill.ForReturn && l.Amount < 0:
		d.AsEarner += l.Amount
	// No sale takes money out, so such a debit only has a word like a sale's.
	case (l.Purpose == bill.ForOther || l.Purpose == bill.ForTrade) && l.Amount < 0 && !isRecovery(l):
		d.Difference += l.Amount
		d.KnownShort -= l.Amount
		finding = supplierFinding{
			Kind: discrepancy.ChannelOnly, RecordType: discrepancy.Other, Record: l.ChannelNo, DedupKey: aboutOutflow + " " + l.Time.Format(time.DateTime),
			Theirs: flowSide(l, discrepancy.Other), Gap: l.Amount,
		}
		finding.Cause = supplierDebited.With(reason.Text(l.Word))
		return finding, true
	default:
		d.Others += l.Amount
	}
	return finding, false
}

// checkClosing completes the day's balances, and reports whether the closing one fails to follow from the lines.
// A line that is reported as missing or wrong may explain that, also if it was the last of the day before.
func checkClosing(d *SupplierDay, account bill.SubAccount, previous SupplierDay) (finding supplierFinding, differs bool) {
	d.Opening = account.Opening
	if previous.hasBalance() {
		d.Opening = previous.Closing
	}
	d.Closing = account.Closing
	unlisted := d.Closing - d.Opening - account.Net
	d.Difference += unlisted
	if d.UnlistedOut+previous.UnlistedOut <= unlisted && unlisted <= d.UnlistedIn+previous.UnlistedIn {
		return finding, false
	}
	return balanceFinding(aboutBill, supplierBalanceBroken, d.Opening+account.Net, d.Closing), true
}

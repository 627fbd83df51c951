package recon

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// shareCauses gives the cause of each kind of discrepancy in a sharing bill. No correction can book one, so each says what to do instead.
var shareCauses = map[discrepancy.Kind]reason.Reason{
	discrepancy.ChannelOnly: reason.Define("recon.share_channel_only",
		"The sharing bill has it and the books do not: it was made in WeChat Pay's console or by another system, or was lost with a restored backup. "+
			"Add a pattern for that system's share numbers and rerun; or settle it with the supplier, and dismiss this.",
		"分账账单有、本地无：可能是在商户平台手工操作、来自其他系统，或因恢复备份而丢失。请为该系统的分账单号添加规则后重新对账；或与供货团长结清后忽略本差异。").With(),
	discrepancy.LocalOnly: reason.Define("recon.share_local_only",
		"It succeeded here and the sharing bill lacks it. Query again. If WeChat Pay confirms it, the bill is incomplete: dismiss this. "+
			"If not, the money did not move: take it up with WeChat Pay, and settle it with the leader.",
		"本地已成功，但分账账单中没有。请重新查询：若微信支付确认成功，说明账单不完整，可忽略本差异；否则资金并未划转，请向微信支付核实，并与团长结清。").With(),
	discrepancy.AmountMismatch: reason.Define("recon.share_amount_mismatch",
		"The sharing bill has another amount than was booked. Query again. If WeChat Pay confirms the bill, settle the difference with the leader, and dismiss this.",
		"分账账单金额与入账金额不同。请重新查询；若微信支付确认账单无误，请与团长结清差额后忽略本差异。").With(),
	discrepancy.StatusMismatch: reason.Define("recon.share_status_mismatch",
		"The sharing bill has another result than the books. One that is still processing here is queried, and is then repaired. "+
			"If it has ended here, query again, and see that the leader was paid exactly once.",
		"分账账单结果与本地不同。本地仍在处理中的，查询后会自动修复；本地已结束的，请重新查询，并核实团长是否漏收或重复收款。").With(),
	discrepancy.DirectionMismatch: reason.Define("recon.share_direction_mismatch",
		"The sharing bill names another receiver than the books. Query again. If WeChat Pay does not confirm ours, take it up with them at once.",
		"分账账单中的接收方与本地不同。请重新查询；若微信支付未确认本地的接收方，请立即向其核实。").With(),
	discrepancy.Duplicate: reason.Define("recon.share_duplicate",
		"The sharing bills list it more than once. Query again, and see in WeChat Pay's console whether the money moved twice.",
		"分账账单中出现不止一次。请重新查询，并在商户平台核实资金是否变动了两次。").With(),
}

// newShareDiscrepancy starts a discrepancy that a sharing bill shows. It names no clearing account, since its money is in none.
func newShareDiscrepancy(run Reconciliation, b Bill, kind discrepancy.Kind) discrepancy.Discrepancy {
	return withCause(newDiscrepancy(run, b, kind, ""), shareCauses[kind])
}

func (r shareRecord) describeIn(d discrepancy.Discrepancy) discrepancy.Discrepancy {
	d.RecordType = discrepancy.RecordType(r.Kind)
	d.Record = r.Number
	d.Ours = &discrepancy.Side{
		Type:     d.RecordType,
		Status:   string(r.Status),
		Amount:   r.Amount,
		Number:   r.Number,
		At:       r.CreatedAt,
		Receiver: maskAccount(r.Receiver.Account),
	}
	return d
}

func recordTypeOf(l bill.ShareLine) discrepancy.RecordType {
	if l.Kind == bill.Returned {
		return discrepancy.Return
	}
	return discrepancy.Share
}

func sideOfShare(l bill.ShareLine) *discrepancy.Side {
	return &discrepancy.Side{
		Type:     recordTypeOf(l),
		Status:   string(l.Status),
		Amount:   l.Amount,
		Number:   cmp.Or(l.DetailNo, l.CallNo),
		At:       l.Time.UTC(),
		Line:     l.Row,
		Receiver: maskAccount(l.Receiver),
	}
}

// maskAccount keeps the end of an account, which is enough to tell two apart. A person's openid is personal data.
func maskAccount(account string) string {
	if account == "" {
		return ""
	}
	const shown = 4
	letters := []rune(account)
	return "****" + string(letters[len(letters)-min(shown, len(letters)/2):])
}

func unlistedShare(run Reconciliation, b Bill, r shareRecord) discrepancy.Discrepancy {
	d := r.describeIn(newShareDiscrepancy(run, b, discrepancy.LocalOnly))
	d.Gap = -r.booked()
	return d
}

// reportShare notes that a line differs from its record.
func (m *shareMatcher) reportShare(kind discrepancy.Kind, l bill.ShareLine, r shareRecord) {
	d := r.describeIn(newShareDiscrepancy(m.run, m.bill, kind))
	d.Theirs = sideOfShare(l)
	d.Gap = movedBy(l) - r.booked()
	if kind == discrepancy.Duplicate {
		d.Gap = movedBy(l)
		d.DedupKey = m.dedupKey(m.countOccurrence(d))
	}
	m.addFinding(d)
}

// reportUnknown notes a line that has no record. The payment is empty if it is not ours either.
func (m *shareMatcher) reportUnknown(ctx context.Context, l bill.ShareLine, payment string) error {
	d := newShareDiscrepancy(m.run, m.bill, discrepancy.ChannelOnly)
	d.RecordType = recordTypeOf(l)
	d.Record = l.Number
	if l.Kind == bill.Shared { // as a fund-flow bill calls it
		d.Record = cmp.Or(l.DetailNo, l.Number)
	}
	d.Theirs = sideOfShare(l)
	d.Gap = movedBy(l)
	d.DedupKey = m.dedupKey(m.countOccurrence(d))
	if payment != "" && len(m.findings[d.Kind]) < maxFindings {
		parties, err := order.PartiesOfPayment(ctx, m.DB, payment)
		if err != nil {
			return fmt.Errorf("find the order of line %d: %w", l.Row, err)
		}
		d.Order, d.Leader = parties.Order, parties.Leader
	}
	m.addFinding(d)
	return nil
}

// withParties names the order and the leader in a discrepancy about one of our shares or returns.
func withParties(ctx context.Context, q db.Querier, d discrepancy.Discrepancy) (discrepancy.Discrepancy, error) {
	isShare := d.RecordType == discrepancy.Share || d.RecordType == discrepancy.Return
	if !isShare || d.Ours == nil {
		return d, nil
	}
	parties, err := order.PartiesOfShare(ctx, q, d.Record)
	d.Order, d.Leader = parties.Order, parties.Leader
	return d, err
}

package report

import (
	"cmp"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/supplier"
)

var (
	twoParts        = reason.Define("timeline.two_parts", "{first} {second}", "{first} {second}")
	callbackApplied = reason.Define("timeline.callback_applied", "applied", "已生效")
	callbackIdle    = reason.Define("timeline.callback_idle", "changed nothing", "未引起变化")
	owes            = reason.Define("timeline.owes", "{debtor} owes {creditor}: {cause}", "{debtor} 欠 {creditor}：{cause}")
	listedAs        = reason.Define("timeline.listed_as", "{period} {commission}: {status}", "{period} 期，佣金 {commission}：{status}")
	linePaid        = reason.Define("timeline.line_paid", "paid", "已出款")
	lineUnpaid      = reason.Define("timeline.line_unpaid", "unpaid", "未出款")
	lineOwed        = reason.Define("timeline.line_owed", "became a debt", "已转欠款")
	stateAndSource  = reason.Define("timeline.state_and_source", "{state} · {source}", "{state} · 来源：{source}")
	byOperator      = reason.Define("timeline.by_operator", "operator", "人工")
	onBill          = reason.Define("timeline.on_bill", "line {line} of the {bill} of {account} for {day}", "{account} {day} {bill}第 {line} 行")
)

// timelineRow is an item as a query gives it. SQL cannot join a reason to other text, so the detail comes in parts.
type timelineRow struct {
	TimelineItem
	Term   string        // one of the API's words
	Record string        // one of our numbers
	Text   string        // a reference, a channel's number or a person's words
	Why    reason.Reason // a stored reason
}

func (row timelineRow) item() TimelineItem {
	item := row.TimelineItem
	item.Detail = row.detail()
	return item
}

// detail words the parts. Most events need no more than to have them side by side.
func (row timelineRow) detail() reason.Reason {
	noun, _, _ := strings.Cut(row.Event, ".")
	switch {
	case row.Event == "debt.created":
		return owes.With(debtParty(row.Record), debtParty(row.Text), row.Why)
	case row.Event == "sheet.listed":
		return listedAs.With(reason.Text(row.Text), reason.Record(row.Record), lineStatus(order.LineStatus(row.Term)))
	case noun == "callback" && row.Term == "applied":
		return callbackApplied.With()
	case noun == "callback":
		return callbackIdle.With()
	case noun == "supplier_withdrawal" && row.Term != "":
		return cmp.Or(supplier.ReasonCode(row.Term).Reason(), reason.Text(row.Term))
	case noun == "sub_order" && row.Term != "":
		return stateAndSource.With(reason.Term(row.Term), stepSource(rebate.Source(row.Text)))
	}
	return sideBySide(term(row.Term), record(row.Record), reason.Text(row.Text), row.Why)
}

// sideBySide joins the parts that say something.
func sideBySide(parts ...reason.Reason) (whole reason.Reason) {
	for _, part := range parts {
		if whole.IsZero() || part.IsZero() {
			whole = cmp.Or(whole, part)
			continue
		}
		whole = twoParts.With(whole, part)
	}
	return whole
}

func term[S ~string](word S) reason.Reason {
	if word == "" {
		return reason.Reason{}
	}
	return reason.Term(word)
}

func record(number string) reason.Reason {
	if number == "" {
		return reason.Reason{}
	}
	return reason.Record(number)
}

func debtParty(party string) reason.Reason {
	if party == debt.Platform {
		return reason.Term(party)
	}
	return reason.Record(party)
}

// lineStatus has words of its own, since the terms "paid" and "unpaid" are about a buyer's payment.
func lineStatus(status order.LineStatus) reason.Reason {
	special := map[order.LineStatus]reason.Reason{order.LinePaid: linePaid.With(), order.LineUnpaid: lineUnpaid.With(), order.LineOwed: lineOwed.With()}
	return cmp.Or(special[status], term(status))
}

func stepSource(source rebate.Source) reason.Reason {
	if source == rebate.Operator {
		return byOperator.With()
	}
	return reason.Term(source)
}

func billLine(b recon.Bill, line int) reason.Reason {
	return onBill.With(reason.Count(line), recon.BillTitle(b.Kind), reason.Text(b.MerchantAccount), reason.Text(b.Day))
}

package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/supplier"
)

// timelineLine is a line of a timeline.
type timelineLine struct {
	report.TimelineItem
	title  words
	aside  words // the smaller line under the title
	detail section
}

// withoutTimeline are the registers whose records have no timeline, since they are not one movement of money.
var withoutTimeline = []string{"accounts", "leaders", "enrolments", "promoters", "campaigns", "cancellations", "reconciliations", "payment-lists", "rebate-imports"}

// search shows the timeline of the money that a text names, or else the record or the owner that it names.
func search(v *visit) error {
	name := strings.TrimSpace(v.query.Get("q"))
	if name == "" {
		return showNothingFound(v, name)
	}
	if slices.Contains(withoutTimeline, registerFor(name)) {
		return v.redirect(pageOf(name))
	}
	found, err := v.Reporter.Timeline(v.ctx, name)
	if fault.Internal(err) != nil {
		return fmt.Errorf("load the timeline: %w", err)
	}
	if len(found) > 0 {
		return showTimeline(v, name, found)
	}
	owned, err := accounts().page(v, accountFilter{Owner: name}, db.Paging{Limit: 1})
	if err != nil {
		return fmt.Errorf("look for an owner's accounts: %w", err)
	}
	if len(owned.Items) > 0 {
		return v.redirect(v.address("/accounts", url.Values{"owner": {name}}))
	}
	return showNothingFound(v, name)
}

func showTimeline(v *visit, name string, found []report.TimelineItem) error {
	var mentioned []string
	for _, m := range found {
		mentioned = append(mentioned, ourNumber.FindAllString(m.Detail, -1)...)
	}
	names, err := report.Names(v.ctx, v.DB, mentioned)
	if err != nil {
		return fmt.Errorf("look up the names in the timeline: %w", err)
	}
	lines := make([]timelineLine, len(found))
	details := make([]section, len(found))
	for i, m := range found {
		lines[i] = timelineLineOf(m, names)
		details[i] = lines[i].detail
	}
	if err := v.fillNames(details...); err != nil {
		return err
	}
	return v.show(timelinePage(v, heading{title: words{"Timeline", "资金轨迹"}, key: name, print: true}, lines))
}

func showNothingFound(v *visit, name string) error {
	return v.render(http.StatusNotFound, sectionsPage(v, heading{title: words{"Search", "搜索"}, key: name}, []section{{
		title: words{"Nothing goes by that name", "没有找到相关记录"},
		note: words{
			"Enter the whole of one of our numbers, your own reference, a channel's number, an affiliate order's number or an account's owner.",
			"请输入完整的账房单号、业务单号、渠道单号、联盟订单号或户主。",
		},
	}}))
}

func timelineLineOf(m report.TimelineItem, names map[string]string) timelineLine {
	noun, verb, _ := strings.Cut(m.Event, ".")
	shown := timelineLine{TimelineItem: m, title: wordsOf(noun).join(" · ", stepWords(verb)), aside: detailOf(noun, m.Detail, names)}
	switch {
	case m.Entries != nil:
		shown.detail.table = journalTable(m.Entries, cmp.Or(m.Unit, ledger.Yuan))
	case m.Routing != nil:
		shown.detail.table = routingTable(m.Routing)
	case m.Basis != nil:
		role, _, _ := strings.Cut(m.Detail, " ")
		shown.aside = shown.aside.join(" · ", commissionArithmetic(split.Role(role), *m.Basis))
	}
	if m.Fee != 0 {
		shown.aside = shown.aside.join(" · ", words{"Fee %s", "手续费 %s"}.format(m.Fee.Display())).join(" · ", feeArithmetic(m.FeeBasis))
	}
	shown.aside = shown.aside.join(" · ", plain(m.Actor))
	return shown
}

var (
	ourNumber = regexp.MustCompile(`\b[A-Z]{2}[0-9A-Z]{24}\b`)
	keyword   = regexp.MustCompile(`^[a-z_]+\b|\b[a-z_]+$`)
)

// detailOf returns the detail of a timeline's line, with names in place of numbers.
// If a service wrote the detail, its keywords are translated. A user's own text is left as it is.
func detailOf(noun, detail string, names map[string]string) words {
	detail = ourNumber.ReplaceAllStringFunc(detail, func(n string) string { return cmp.Or(names[n], n) })
	switch noun {
	case "callback":
		return cellIf(detail == "applied", translated("Applied", "已生效"), translated("Changed nothing", "未引起变化")).text
	case "supplier_withdrawal":
		return cmp.Or(worded(supplier.ReasonCode(detail).Reason()), plain(detail))
	case "commission", "sheet", "sub_order", "discrepancy", "share", "release", "return", "subsidy", "subsidy_return":
		return words{detail, keyword.ReplaceAllStringFunc(detail, func(word string) string { return cmp.Or(reason.ChineseTerm(word), word) })}
	}
	return plain(detail)
}

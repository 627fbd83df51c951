package console

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// moment is a line of a timeline.
type moment struct {
	report.Moment
	title  words
	aside  words
	detail section
}

// withoutTimeline are the registers of records that are no one piece of money.
var withoutTimeline = []string{"accounts", "leaders", "promoters", "campaigns", "reconciliations", "payment-lists", "rebate-imports"}

// search shows the timeline of the money that a text names, or else the record or the owner that it names.
func search(v *visit) error {
	name := strings.TrimSpace(v.query.Get("q"))
	if page := pageOf(name); page != "" && slices.Contains(withoutTimeline, strings.Split(page, "/")[1]) {
		return v.redirect(page)
	}
	var found []report.Moment
	var err error
	if name != "" {
		found, err = v.Reporter.Timeline(v.ctx, name)
	}
	if fault.Internal(err) != nil {
		return err
	}
	if len(found) == 0 {
		return searchOwners(v, name)
	}
	var mentioned []string
	for _, m := range found {
		mentioned = append(mentioned, ourNumber.FindAllString(m.Detail, -1)...)
	}
	names, err := report.Names(v.ctx, v.DB, mentioned)
	moments, details := make([]moment, len(found)), make([]section, len(found))
	for i, m := range found {
		moments[i] = momentOf(m, names)
		details[i] = moments[i].detail
	}
	if err := cmp.Or(err, v.fillNames(details...)); err != nil {
		return err
	}
	return v.show(timelinePage(v, heading{title: words{"Timeline", "资金轨迹"}, key: name, print: true}, moments))
}

func searchOwners(v *visit, name string) error {
	if name != "" {
		if owned, err := accounts().page(v, accountFilter{Owner: name}, db.Paging{Limit: 1}); err != nil {
			return err
		} else if len(owned.Items) > 0 {
			return v.redirect(v.address("/accounts", url.Values{"owner": {name}}))
		}
	}
	return v.answer(http.StatusNotFound, sectionsPage(v, heading{title: words{"Search", "搜索"}, key: name}, []section{{
		title: words{"Nothing goes by that name", "没有找到相关记录"},
		note: words{
			"Enter the whole of one of our numbers, your own reference, a channel's number, an affiliate order's number or an account's owner.",
			"请输入完整的账房单号、业务单号、渠道单号、联盟订单号或户主。",
		},
	}}))
}

func momentOf(m report.Moment, names map[string]string) moment {
	noun, verb, _ := strings.Cut(m.Event, ".")
	shown := moment{Moment: m, title: wordsOf(noun).and(" · ", stepWords(verb)), aside: detailOf(noun, m.Detail, names)}
	switch {
	case m.Entries != nil:
		shown.detail.table = journalTable(m.Entries, cmp.Or(m.Unit, ledger.Yuan))
	case m.Routing != nil:
		shown.detail.table = routingTable(m.Routing)
	case m.Basis != nil:
		shown.aside = shown.aside.and(" · ", commissionArithmetic(*m.Basis))
	}
	if m.Fee != 0 {
		shown.aside = shown.aside.and(" · ", words{"Fee %s", "手续费 %s"}.with(m.Fee.Display())).and(" · ", feeArithmetic(m.FeeBasis))
	}
	shown.aside = shown.aside.and(" · ", plain(m.Actor))
	return shown
}

var (
	ourNumber = regexp.MustCompile(`\b[A-Z]{2}[0-9A-Z]{24}\b`)
	keyword   = regexp.MustCompile(`^[a-z_]+\b|\b[a-z_]+$`)
)

// detailOf puts names for numbers in a moment's detail. Where the service wrote it and not a user, its keywords are translated.
func detailOf(noun, detail string, names map[string]string) words {
	detail = ourNumber.ReplaceAllStringFunc(detail, func(n string) string { return cmp.Or(names[n], n) })
	switch noun {
	case "callback":
		return either(detail == "applied", said("Applied", "已生效"), said("Changed nothing", "未引起变化")).text
	case "commission", "sheet", "sub_order", "discrepancy", "share", "release", "return":
		return words{detail, keyword.ReplaceAllStringFunc(detail, func(word string) string { return cmp.Or(chineseWords[word], word) })}
	}
	return plain(detail)
}

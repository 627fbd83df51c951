package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/finder"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// maxHits is how many hits of one type a search lists.
const maxHits = 20

// withoutTimeline are the types whose records have no timeline, since they are not one movement of money.
var withoutTimeline = []finder.Type{
	finder.Owners, finder.Buyers, idempotency.Accounts, idempotency.Leaders, idempotency.Enrolments, idempotency.Promoters,
	idempotency.Campaigns, idempotency.Cancellations, idempotency.Runs, idempotency.PaymentLists, idempotency.RebateImports,
}

// search leads to the one thing that a text names, or lists all that it may name.
func search(v *visit) error {
	text := strings.TrimSpace(v.query.Get("q"))
	hits, err := v.lookFor(finder.Query{Text: text, Applications: v.allApplications(), Limit: maxHits + 1})
	if err != nil {
		return err
	}
	hits = withoutOwnersAccounts(hits)
	if len(hits) == 0 {
		return showNothingFound(v, text)
	}
	timeline, err := v.sharedTimeline(hits)
	if err != nil {
		return err
	}
	if timeline != nil {
		return showTimeline(v, text, timeline)
	}
	if len(hits) == 1 && v.addressOf(hits[0]) != "" {
		return v.redirect(v.addressOf(hits[0]))
	}
	sections, err := v.hitSections(hits, text)
	if err != nil {
		return err
	}
	if len(sections) == 0 {
		return showNothingFound(v, text)
	}
	return v.showSections(heading{title: words{"Search", "搜索"}, key: text}, sections...)
}

// withoutOwnersAccounts leaves out an account whose owner is a hit too: many systems use the one id for both.
func withoutOwnersAccounts(hits []finder.Hit) []finder.Hit {
	return slices.DeleteFunc(slices.Clone(hits), func(account finder.Hit) bool {
		return account.Type == idempotency.Accounts && slices.ContainsFunc(hits, func(owner finder.Hit) bool {
			return owner.Type == finder.Owners && owner.Key == account.Name && owner.Application == account.Application
		})
	})
}

// sharedTimeline returns the timeline that all the hits are on, such as an order and its payment, or nil.
func (v *visit) sharedTimeline(hits []finder.Hit) ([]report.TimelineItem, error) {
	if slices.ContainsFunc(hits, func(h finder.Hit) bool { return slices.Contains(withoutTimeline, h.Type) }) {
		return nil, nil
	}
	items, err := v.Reporter.Timeline(v.ctx, hits[0].Key)
	if fault.Internal(err) != nil {
		return nil, fmt.Errorf("load the timeline: %w", err)
	}
	for _, h := range hits[1:] {
		if !slices.ContainsFunc(items, func(item report.TimelineItem) bool { return item.Number == h.Key }) {
			return nil, nil
		}
	}
	return items, nil
}

// addressOf returns the page of a hit, or "". A person's is the list of their accounts or orders.
func (v *visit) addressOf(h finder.Hit) string {
	query := url.Values{}
	if len(v.applications) > 1 {
		query.Set("application", cmp.Or(h.Application, v.application))
	}
	switch {
	case h.Type == finder.Owners:
		query.Set("owner", h.Key)
		return v.address("/accounts", query)
	case h.Type == finder.Buyers:
		query.Set("buyer", h.Key)
		return v.address("/orders", query)
	case registerOf[h.Type] != "":
		return pathTo(registerOf[h.Type], h.Key)
	}
	return ""
}

func showNothingFound(v *visit, text string) error {
	return v.render(http.StatusNotFound, sectionsPage(v, heading{title: words{"Search", "搜索"}, key: text}, []section{{
		title: words{"Nothing goes by that name", "没有找到相关记录"},
		note: words{
			"Enter part of the name of a leader, promoter or campaign, or the whole of an owner's id, a reference or a number. " +
				"A channel's number is known once the channel has answered or billed it. Until then, ask the customer for the merchant's order number.",
			"可输入团长、推广者或团购名称的一部分，或完整的户主、业务单号、账房单号、渠道单号。" +
				"渠道返回结果或出账单之前，渠道单号还查不到，请向用户索取支付凭证上的“商户单号”。",
		},
	}}))
}

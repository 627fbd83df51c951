package console

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

func monthlyClose() screen {
	return screen{tab: tab{path: "monthly-close", title: words{"Monthly close", "月结"}}, show: showMonthlyClose}
}

func showMonthlyClose(v *visit) error {
	start, err := v.month(v.now().AddDate(0, 0, -1))
	if err != nil {
		return err
	}
	h := heading{title: words{"Monthly close", "月结单"}, key: start.Format(monthLayout), buttons: v.monthButtons(start)}
	m, err := closing.Month(v.ctx, v.Reporter.DB, start)
	if isNotFound(err) {
		return v.showSections(h, section{
			title: words{"No day of this month has been closed", "本月尚无日结"},
			note:  words{"Choose another month.", "请选择其他月份。"},
		})
	}
	if err != nil {
		return fmt.Errorf("load the close of %s: %w", h.key, err)
	}

	days := url.Values{"from": {clock.Date(start)}, "to": {clock.Date(start.AddDate(0, 1, -1))}}.Encode()
	h.print = true
	h.buttons = append(h.buttons, link{title: words{"Export to Excel", "导出 Excel"}, href: "/reports/monthly-close?format=xlsx&" + days})
	if m.Status != "open" {
		h.buttons = append(h.buttons, link{title: words{"Vouchers", "导出凭证"}, href: "/reports/vouchers?format=xlsx&by=month&" + days})
	}
	statusBadges := map[string]cell{
		"open":         badge(busyBadge, "Not over", "未结束"),
		"closed":       badge(warningBadge, "Not all signed", "待签字"),
		closing.Signed: status(closing.Signed),
	}
	summary := section{facts: []fact{
		factOf("Status", "状态", statusBadges[m.Status]),
		factOf("Against the daily closes", "与日结核对", cellIf(m.Agrees, badge(goodBadge, "Agrees", "相符"), badge(badBadge, "Differs", "不符"))),
		factOf("Up to", "截至", day(m.Through).linkedTo("/daily-closes?"+days)),
		factOf("Seal (SHA-256)", "封存哈希（SHA-256）", code(m.Hash)),
	}}
	return v.showSections(h, summary, trialBalanceSection(m.TrialBalance), leaderBalanceSection(m.Accounts))
}

// leaderBalanceSection is a month's trial balance of the leaders' accounts alone.
func leaderBalanceSection(accounts []closing.AccountMonth) section {
	leaders := slices.DeleteFunc(slices.Clone(accounts), func(a closing.AccountMonth) bool { return a.Leader == "" })
	name := col("Leader", "团长", func(a closing.AccountMonth) cell { return nameOrNumber(a.Leader) })
	columns := trialBalanceColumns(name, func(a closing.AccountMonth) closing.TrialLine { return a.TrialLine })
	return section{title: words{"Leaders", "团长往来"}, empty: words{"None.", "暂无。"}, table: tableOf(leaders, columns...)}
}

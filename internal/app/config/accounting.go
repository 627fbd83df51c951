package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// Subjects gives account codes (科目) to the lines of the trial balance, where the defaults do not suit.
type Subjects = report.Chart

func (c *Config) reviewSubjects(r reviewer) {
	for _, name := range slices.Sorted(maps.Keys(c.Subjects)) {
		c.reviewLine(r, name)
		if !subjectCode.MatchString(c.Subjects[name].Code) {
			r.mistake(`%q needs its code, with no spaces, as in { code = "2241.01", name = "其他应付款-用户余额" }`, name)
		}
	}
}

var (
	subjectCode = regexp.MustCompile(`^[0-9A-Za-z._-]+$`)

	// fixedMembers lists what may follow the colon in a line's name, for the lines where that is not a merchant account.
	fixedMembers = map[string][]string{
		"customers":  {string(ledger.Balance), string(ledger.Bonus)},
		"receivable": {string(network.Taobao), string(network.JD)},
	}
)

// reviewLine looks for a name that no line would have, whose money would go to the default code unnoticed.
func (c *Config) reviewLine(r reviewer, name string) {
	family, member, _ := strings.Cut(name, ":")
	merchant, _, _ := strings.Cut(member, ":")
	switch members := fixedMembers[family]; {
	case report.DefaultChart[name].Code != "":
	case member == "" || report.DefaultChart[family+":*"].Code == "":
		r.mistake("%q is no line of the trial balance; those are %s", name, strings.Join(slices.Sorted(maps.Keys(report.DefaultChart)), ", "))
	case members != nil && !slices.Contains(members, member):
		r.mistake("%q is no line of the trial balance; after %s: comes %s or *", name, family, strings.Join(members, ", "))
	case members == nil && !slices.ContainsFunc(c.Merchants, func(m Merchant) bool { return m.Name == merchant }):
		// No mistake: the books keep the lines of an account that is no longer configured.
		r.note("%q names no merchant account of this file", name)
	}
}

func (m Merchant) reviewReconciliation(r reviewer) {
	if m.ReconcileFrom != "" && !isPlausibleDay(m.ReconcileFrom) {
		r.mistake(`reconcile_from must be a day in quotes, such as "2026-01-05"`)
	}
	for _, pattern := range m.ForeignOrders {
		compiled, err := regexp.Compile(pattern)
		switch {
		case err != nil:
			r.mistake("foreign_orders has %q, which is no regular expression: %v", pattern, err)
		case compiled.MatchString(""):
			r.note("foreign_orders has %q, which fits every number, so no unknown line will be a discrepancy", pattern)
		}
	}
}

func isPlausibleDay(text string) bool {
	const firstYear = 2013
	day, err := clock.ParseDate(text)
	if err != nil {
		return false
	}
	return day.Year() >= firstYear
}

// MerchantID is the channel's own number for the account.
func (m Merchant) MerchantID() string {
	if m.WeChat != nil {
		return m.WeChat.MerchantID
	}
	return m.Alipay.SellerID
}

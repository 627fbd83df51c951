package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// area is an entry in the side bar. Its pages are its tabs.
type area struct {
	title words
	pages []mountable
	tabs  []tab
}

// tab is what the navigation knows of a page.
type tab struct {
	path   string
	title  words
	role   user.Role
	parent string // the tab that stands for a page which has none of its own
}

type mountable interface{ mount(c *Console) tab }

// screen is a page that no register gives.
type screen struct {
	tab
	show func(*visit) error
	more func(*Console) // its other routes
}

func (s screen) mount(c *Console) tab {
	c.handle("GET /"+cmp.Or(s.path, "{$}"), s.role, s.show)
	if s.more != nil {
		s.more(c)
	}
	return s.tab
}

func siteMap() []area {
	in := func(en, zh string, pages ...mountable) area { return area{title: words{en, zh}, pages: pages} }
	return []area{
		in("Overview", "总览", overview()),
		in("Reconciliation", "对账", calendar(), reconciliations(), discrepancies(), corrections(), dailyCloses(), monthlyClose(), recoveries()),
		in("Money", "资金", accounts(), platformAccounts(), entries(), transactions(), holds(), payments(), refunds(), withdrawals(), paymentLists()),
		in("Group buy", "团购", orders(), campaigns(), leaders(), commissions(), sheets(), debts(), approvals()),
		in("Rebates", "返利", subOrders(), rebates(), promoters(), rebateImports(), networkPayouts()),
		in("Reports", "报表", reports()),
		in("Rules", "规则", feeRules(), limitRules(), frequencyRules(), riskRules(), listEntries(), commissionRules(), shareRules(), riskHits(), calculator()),
		in("System", "系统", channels(), alerts(), jobs(), jobRuns(), webhooks(), deliveries(), keys(), users(), auditLog()),
		in("Your login", "个人设置", profile()),
	}
}

func (c *Console) mount(a area) {
	for _, p := range a.pages {
		a.tabs = append(a.tabs, p.mount(c))
	}
	c.areas = append(c.areas, a)
}

// link is an entry in the navigation, or a button.
type link struct {
	title   words
	href    string
	current bool
	danger  bool
}

// navigation returns the areas, and the tabs of the one being visited, as far as the user may open them.
func (v *visit) navigation() (areas, tabs []link) {
	here, _, _ := strings.Cut(strings.TrimPrefix(v.r.URL.Path, "/"), "/")
	for _, a := range v.areas {
		i := slices.IndexFunc(a.tabs, func(t tab) bool { return t.path == here })
		var own []link
		for _, t := range a.tabs {
			if t.parent == "" && v.may(t.role) {
				own = append(own, link{title: t.title, href: "/" + t.path, current: i >= 0 && t.path == cmp.Or(a.tabs[i].parent, here)})
			}
		}
		areas = append(areas, link{title: a.title, href: own[0].href, current: i >= 0})
		if i >= 0 && len(own) > 1 {
			tabs = own
		}
	}
	return areas, tabs
}

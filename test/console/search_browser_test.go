package console_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/finder"
	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func testSearchInBrowser(t *testing.T, d demo.Demo) {
	if d.DB.Dialect() != db.SQLite {
		t.Skip("the browser sees the same on either database")
	}
	const name = "一号楼邻里团"
	leader := queryOne[string](t, d, `SELECT number FROM leaders WHERE name = $1`, name)
	addPromoter(t, d, "neighbour-1", "一号楼张姐")
	second := addPromoter(t, d, "neighbour-2", "一号楼李哥")
	w := openBrowser(t, d)
	w.logIn(user.Operator)

	w.run(chromedp.SendKeys(chromedp.CSS("[name=q]"), "一号楼"))
	w.lead(chromedp.KeyEvent("\r"))
	require.Regexp(t, `(?s)Leaders.*`+name+`.*Promoters.*一号楼李哥`, w.read("main"))
	w.press(name)
	require.Contains(t, w.read("h1"), leader)

	w.run(chromedp.Navigate(d.URL() + "/commissions"))
	w.run(chromedp.SendKeys(chromedp.CSS("main [name=leader]"), "楼邻里"))
	suggested, err := chromedp.Run(w.ctx, chromedp.Poll[string](`document.querySelector("main [name=leader]").list.options[0]?.value`))
	require.NoError(t, err)
	require.Equal(t, name+" ("+finder.Shorten(leader)+")", suggested)
	w.set("leader", suggested)
	w.press("Filter")
	require.Contains(t, w.read("tbody"), name)

	w.run(chromedp.Navigate(d.URL() + withQuery("/rebates", "promoter", "一号楼")))
	w.lead(chromedp.Click(chromedp.CSS(".candidates [value=" + second + "]")))
	picked, err := chromedp.Run(w.ctx, chromedp.Evaluate[string](`document.querySelector("main [name=promoter]").value`))
	require.NoError(t, err)
	require.Equal(t, "一号楼李哥 ("+finder.Shorten(second)+")", picked)
}

package console_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// window is a real browser on the demo.
type window struct {
	t    *testing.T
	ctx  context.Context
	demo demo.Demo
}

func openBrowser(t *testing.T, d demo.Demo) window {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("put chromium on the PATH to run this in a browser")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WindowSize(1366, 900), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(t.Context(), 10*time.Minute) // only keeps a failure from hanging
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	return window{t: t, ctx: ctx, demo: d}
}

func (w window) run(actions ...chromedp.Action[chromedp.Void]) {
	w.t.Helper()
	require.NoError(w.t, chromedp.Do(w.ctx, actions...))
}

// lead does something that loads another page, and waits for it.
func (w window) lead(action chromedp.Action[chromedp.Void]) {
	w.t.Helper()
	_, err := chromedp.RunResponse(w.ctx, action)
	require.NoError(w.t, err)
}

func labelled(text string) string {
	return `(//*[self::a or self::button][starts-with(normalize-space(), "` + text + `")])[1]`
}

func (w window) press(text string) {
	w.t.Helper()
	require.Contains(w.t, w.read("body"), text)
	w.lead(chromedp.Click(labelled(text)))
}

func (w window) set(name, value string) {
	w.t.Helper()
	w.run(chromedp.SetValue(chromedp.CSS("main [name="+name+"]"), value))
}

func (w window) read(selector chromedp.CSS) string {
	w.t.Helper()
	text, err := chromedp.Run(w.ctx, chromedp.Text(selector))
	require.NoError(w.t, err)
	return text
}

// logIn uses the keyboard alone.
func (w window) logIn(role user.Role) {
	w.run(chromedp.Navigate(w.demo.URL() + "/?lang=en"))
	w.run(chromedp.SendKeys(chromedp.CSS("[name=name]"), string(role)), chromedp.KeyEvent("\t"+w.demo.Password))
	w.lead(chromedp.KeyEvent("\r"))
	require.Equal(w.t, "What needs a person today", w.read("h1"))
}

func testInBrowser(t *testing.T, d demo.Demo) {
	if d.DB.Dialect() != db.SQLite {
		t.Skip("the browser sees the same on either database")
	}
	w := openBrowser(t, d)
	w.logIn(user.Finance)
	w.resolveDiscrepancy()
	w.uploadBill()
	w.changeFee()
	w.export()
	w.press("中文")
	require.Equal(t, "交易", w.read("h1"))
}

func (w window) resolveDiscrepancy() {
	t := w.t
	w.press("Discrepancies")
	w.set("kind", "channel_only")
	w.press("Filter")
	address, err := chromedp.Run(w.ctx, chromedp.Location())
	require.NoError(t, err)
	require.Equal(t, w.demo.URL()+"/discrepancies?status=open&kind=channel_only", address)
	require.NotContains(t, w.read("table"), "mismatch")

	w.lead(chromedp.Click(chromedp.CSS("tbody a")))
	found := w.read("h1 .key")
	require.Contains(t, w.read("main"), "The bill has it and the books do not")
	w.press("Propose a correction")
	w.set("reason", "门店直收")
	w.press("Preview")
	require.Regexp(t, `(?s)Clearing · wechat.*¥42\.50.*Suspense.*¥42\.50`, w.read("main"))
	require.Zero(t, queryOne[int](t, w.demo, `SELECT COUNT(*) FROM corrections WHERE reason = '门店直收'`))
	w.lead(chromedp.DoubleClick(chromedp.CSS("button.primary")))

	approveAll := func() {
		w.run(chromedp.Navigate(w.demo.URL()+"/corrections?status=proposed&discrepancy="+found), chromedp.Click(chromedp.CSS("[data-all]")))
		w.press("Approve and post")
		w.press("Approve and post")
	}
	approveAll()
	require.Contains(t, w.read("[role=alert]"), "someone else must approve")
	w.press("Log out")
	w.logIn(user.Administrator)
	approveAll()
	require.Equal(t, "corrected 1", queryOne[string](t, w.demo, `SELECT status || ' ' || (SELECT COUNT(*) FROM corrections WHERE reason = '门店直收') FROM discrepancies WHERE number = $1`, found))
	w.press("Log out")
	w.logIn(user.Finance)
}

func (w window) uploadBill() {
	day := clock.Date(w.demo.Sandbox.Now().AddDate(0, 0, -60))
	file := filepath.Join(w.t.TempDir(), "账单.csv")
	require.NoError(w.t, os.WriteFile(file, []byte(wechatBill(day, markup)), 0o600))
	w.press("Reconciliation")
	w.press("Upload a bill")
	w.set("day", day)
	w.run(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{file}))
	w.press("Upload a bill")
	require.Contains(w.t, w.read("main"), "1 to resolve")
	require.Contains(w.t, w.read("table"), markup)
}

func (w window) changeFee() {
	w.press("Rules")
	w.press("#1")
	w.press("Change the rule")
	w.set("tiers", "0 1%")
	w.press("Change the rule")
	w.press("Calculator")
	w.set("amount", "3,200")
	w.press("Work it out")
	require.Contains(w.t, w.read(".figures"), "¥32.00")
}

func (w window) export() {
	folder := w.t.TempDir()
	_, err := chromedp.CallBrowser(w.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder})
	require.NoError(w.t, err)
	w.run(chromedp.Navigate(w.demo.URL()+"/transactions?kind=withdrawal"), chromedp.Click(labelled("Export to Excel")))
	var book *excelize.File
	require.Eventually(w.t, func() bool {
		files, _ := filepath.Glob(filepath.Join(folder, "Transactions*.xlsx")) // the name ends with its days
		if len(files) == 0 {
			return false
		}
		var err error
		book, err = excelize.OpenFile(files[0])
		return err == nil
	}, 2*time.Minute, 50*time.Millisecond)
	defer book.Close()
	rows, err := book.GetRows("Transactions")
	require.NoError(w.t, err)
	require.Len(w.t, rows, 2+queryOne[int](w.t, w.demo, `SELECT COUNT(*) FROM transactions WHERE kind = 'withdrawal'`), "with the headings and the totals")
	require.Regexp(w.t, `^TP\w{24} Withdrawal`, strings.Join(rows[1], " "))
}

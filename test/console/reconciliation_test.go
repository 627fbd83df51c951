package console_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func testGapAndReplacedBill(t *testing.T, d demo.Demo) {
	finance := logInAs(t, d, user.Finance)
	admin := logInAs(t, d, user.Administrator)
	date := clock.Date(d.Sandbox.Now().AddDate(0, 0, -65))
	file := wechatBill(date, "STRAY0001")
	upload := func(content string) {
		finance.do("/reconciliations/do/upload", formValues{"merchant_account": "wechat", "day": date, "file": content})
	}
	upload(file)
	found := queryOne[string](t, d, `SELECT number FROM discrepancies WHERE record = 'STRAY0001'`)
	state := func() string {
		return queryOne[string](t, d, `SELECT status || ' ' || gap FROM discrepancies WHERE number = $1`, found)
	}
	approval := func() string {
		return actionPath("corrections", "approve", queryOne[string](t, d, `SELECT number FROM corrections WHERE discrepancy = $1 AND status = 'proposed'`, found))
	}

	finance.do(actionPath("discrepancies", "correct", found), formValues{"amount": "-12", "reason": "补记"})
	require.Contains(t, admin.open(approval()).text("main"), "¥12.00 ¥24.00 Stays open, and the gap grows")
	admin.do(approval(), nil)
	require.Equal(t, "open 2400", state())

	receipt := finance.do(actionPath("discrepancies", "dismiss", found), withReason).marked("role", "status")
	require.Contains(t, receipt, "second person")
	require.Contains(t, finance.submit(approval(), nil).alert(), "someone else must approve")
	require.Equal(t, "review 2400", state())
	admin.do(approval(), nil)
	require.Equal(t, "dismissed 2400", state())

	upload(strings.ReplaceAll(file, "\r\n", "\n"))
	run := queryOne[string](t, d, `SELECT reconciliation FROM discrepancies WHERE number = $1`, found)
	var downloaded []string
	for _, link := range finance.open("/reconciliations/" + run).all("a") {
		if href := attribute(link, "href"); strings.Contains(href, "sha256=") {
			downloaded = append(downloaded, finance.open(href).body)
		}
	}
	require.Equal(t, []string{file}, downloaded)
	finance.do(actionPath("reconciliations", "restore", run), withReason)
	require.Equal(t, file, finance.open("/reconciliations/"+run+"/bills/trade").body)
}

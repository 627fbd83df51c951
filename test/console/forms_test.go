package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func testScheduledRule(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Finance)
	newest := func(column string) string {
		return queryOne[string](t, d, `SELECT CAST(`+column+` AS text) FROM rules WHERE type = 'fee-rule' ORDER BY version DESC`)
	}
	p.do("/fee-rules/do/add", formValues{"kind": "recharge", "tiers": "0 5%", "starts_at": "2090-01-01T00:00"})
	scheduled := newest("starts_at")
	p.do(actionPath("fee-rules", "change", newest("version")), formValues{"tiers": "0 4%"})
	require.Equal(t, scheduled, newest("starts_at"))
	require.Contains(t, p.submit(actionPath("fee-rules", "change", newest("version")), formValues{"starts_at": "2090-02-01T00:00"}).alert(), "to postpone it")
}

func testAmountsAreNotGuessed(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Finance)
	correct := actionPath("discrepancies", "correct", queryOne[string](t, d, `SELECT number FROM discrepancies WHERE kind = 'channel_only' AND status = 'open'`))
	for typed, want := range map[string]string{"0": "must not be zero", "10%": "must be yuan"} {
		require.Contains(t, p.submit(correct, formValues{"amount": typed, "reason": "x"}).alert(), want)
	}
}

func testAllowList(t *testing.T, d demo.Demo) {
	answer := logInAs(t, d, user.Operator).submit("/lists/do/add", formValues{"list": "allow", "value": "buyer-101", "reason": "x"})
	require.Equal(t, http.StatusForbidden, answer.status)
	require.Zero(t, queryOne[int](t, d, `SELECT COUNT(*) FROM list_entries WHERE list = 'allow'`))
}

func testNewApplicationTakesNothingOver(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Finance)
	form := p.open("/fee-rules/do/add")
	_, err := auth.Create(t.Context(), d.DB, "test", "aaa", []auth.Scope{auth.All})
	require.NoError(t, err)
	require.Contains(t, p.open("/fee-rules").body, `href="/fee-rules/1?application=shop"`)

	p.open("/?application=aaa") // in another tab
	require.Equal(t, http.StatusSeeOther, p.post(form.dialog(formValues{"kind": "transfer", "level": "vip"})).status)
	require.Zero(t, queryOne[int](t, d, `SELECT COUNT(*) FROM rules WHERE application = 'aaa'`))
}

package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func testSupplierWithdrawals(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Finance)
	l := queryOne[string](t, d, `SELECT leader FROM supplier_withdrawals ORDER BY id`)
	inject := func(operation sandbox.Operation, effect sandbox.Effect, code string) {
		_, err := d.Sandbox.AddFault(t.Context(), sandbox.Fault{Operation: operation, Effect: effect, Code: code})
		require.NoError(t, err)
	}
	page := func() string { return textOf(p.open("/leaders/" + l).all("main")[0]) }
	balance, err := d.Suppliers.Balance(t.Context(), shop.Application, l, "")
	require.NoError(t, err)
	require.Contains(t, page(), balance.Available.Display())
	require.Contains(t, page(), "the bank sent the money back")
	inject(sandbox.OpQueryBalance, sandbox.Hang, "")
	require.Contains(t, page(), "The channel did not answer")

	withdraw := actionPath("leaders", "withdraw", l)
	said := func(path string, entered formValues) string { return p.do(path, entered).marked("role", "status") }
	require.Contains(t, p.submit(withdraw, formValues{"amount": "99,000,000"}).alert(), "available at the channel")
	colleagues := p.open(withdraw)
	require.Contains(t, said(withdraw, formValues{"amount": "1"}), "the channel has accepted it")
	require.Equal(t, http.StatusConflict, p.post(colleagues.dialog(formValues{"amount": "1"})).status, "that form was opened before this withdrawal")
	inject(sandbox.OpSupplierWithdrawal, sandbox.Error, "ACCOUNT_ERROR")
	require.Contains(t, said(withdraw, formValues{"amount": "2"}), "it has not been paid · the sub-merchant has no settlement bank account")
	inject(sandbox.OpSupplierWithdrawal, sandbox.Stall, "")
	require.Contains(t, said(withdraw, formValues{"amount": "3"}), "has not accepted it yet")

	stalled := queryOne[string](t, d, `SELECT number FROM supplier_withdrawals WHERE amount = 300`)
	require.Contains(t, said(actionPath("supplier-withdrawals", "query", stalled), nil), "has not accepted it yet")
	// This keeps the timetable from sending it again while the minute passes in which it cannot be cancelled.
	step{"leaders/dispute", `SELECT '` + l + `'`, withReason, ""}.take(t, d, p)
	require.Contains(t, p.submit(withdraw, formValues{"amount": "1"}).alert(), "end the dispute first")
	_, err = d.Sandbox.Advance(t.Context(), 2*time.Minute)
	require.NoError(t, err)
	require.Contains(t, said(actionPath("supplier-withdrawals", "cancel", stalled), withReason), "cancelled before the channel accepted it")
	step{"leaders/end-dispute", `SELECT '` + l + `'`, withReason, ""}.take(t, d, p)

	p.do(actionPath("leaders", "auto-withdraw", l), formValues{"enabled": "yes", "reserve": "99,000,000"})
	require.Contains(t, page(), "99,000,000.00")
}

package console_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

const openApproval = `SELECT number FROM approvals WHERE status = 'proposed'`

func testSecondApproval(t *testing.T, d demo.Demo) {
	proposer := logInAs(t, d, user.Finance)
	approver := logInAs(t, d, user.Administrator)
	owed := queryOne[string](t, d, `SELECT number FROM debts WHERE status = 'open' ORDER BY id LIMIT 1`)
	earner := queryOne[string](t, d, `SELECT number FROM leaders WHERE name = '校友好物团'`)
	unpaid := queryOne[string](t, d, `SELECT number FROM commissions WHERE leader = $1 AND status = 'settled' AND line_status <> 'paid' ORDER BY id DESC LIMIT 1`, earner)
	postings := func() int {
		return queryOne[int](t, d, `SELECT COUNT(*) FROM transactions WHERE kind IN ('adjustment', 'repayment', 'write_off', 'payout') AND actor LIKE 'user:%'`)
	}

	for path, entered := range map[string]formValues{
		actionPath("debts", "write-off", owed):           {"amount": "0.01", "evidence": "小额"},
		actionPath("debts", "repay", owed):               {"amount": "0.01", "evidence": "转账"},
		actionPath("commissions", "pay-outside", unpaid): {"evidence": "回单 7"},
		actionPath("leaders", "adjust", earner):          {"amount": "8.80", "reason": "活动补贴"},
	} {
		before := postings()
		require.Contains(t, proposer.do(path, entered).marked("role", "status"), "Nothing is posted until", path)
		require.Contains(t, approver.submit(path, entered).alert(), "already awaits approval", path)
		require.Regexp(t, `1\s*Awaiting approval|Awaiting approval\s*1`, textOf(approver.open("/").all("main")[0]))
		number := queryOne[string](t, d, openApproval)
		require.Contains(t, proposer.submit(actionPath("approvals", "approve", number), nil).alert(), "someone else must approve", path)
		require.Equal(t, before, postings(), path)

		address, stale := proposer.open(actionPath("approvals", "reject", number)).dialog(withReason)
		approver.do(actionPath("approvals", "approve", number), nil)
		require.Contains(t, proposer.post(address, stale).alert(), "already dealt with administrator did", path)
		require.Equal(t, before+1, postings(), path)
		require.Regexp(t, `(?s)Approval · Requested.*user:finance.*Approval · Posted.*user:administrator`, approver.open("/search?q="+number).text("ol"), path)
	}
	require.Equal(t, 880, queryOne[int](t, d, `SELECT amount FROM commissions WHERE reason = '活动补贴' AND leader = $1`, earner))

	require.Regexp(t, `only ¥[\d.]+ of debt \w+ is open`, proposer.submit(actionPath("debts", "repay", owed), formValues{"amount": "99999", "evidence": "转账"}).alert())
	require.Zero(t, queryOne[int](t, d, `SELECT COUNT(*) FROM approvals WHERE status <> 'applied'`))
}

func testOvertakenProposal(t *testing.T, d demo.Demo) {
	proposer := logInAs(t, d, user.Finance)
	approver := logInAs(t, d, user.Administrator)
	owed := queryOne[string](t, d, `SELECT number FROM debts WHERE status = 'open' ORDER BY id LIMIT 1`)
	proposer.do(actionPath("debts", "write-off", owed), formValues{"evidence": "全部核销"})
	number := queryOne[string](t, d, openApproval)
	_, err := d.Debts.Repay(t.Context(), shop, debt.DebtStepRequest{Debt: owed, Reference: "meanwhile", Amount: 1, Evidence: "转账"})
	require.NoError(t, err)

	require.Regexp(t, `only ¥[\d.]+ of debt \w+ is open`, approver.submit(actionPath("approvals", "approve", number), nil).alert())
	require.Equal(t, number, queryOne[string](t, d, openApproval))
	proposer.do(actionPath("approvals", "reject", number), withReason)
	require.Equal(t, "open", queryOne[string](t, d, `SELECT status FROM debts WHERE number = $1`, owed))
}

func testInterruptedApproval(t *testing.T, d demo.Demo) {
	owed := queryOne[string](t, d, `SELECT number FROM debts WHERE status = 'open' ORDER BY id LIMIT 1`)
	remaining := func() int { return queryOne[int](t, d, `SELECT remaining FROM debts WHERE number = $1`, owed) }
	before := remaining()
	logInAs(t, d, user.Finance).do(actionPath("debts", "repay", owed), formValues{"amount": "0.02", "evidence": "转账"})
	number := queryOne[string](t, d, openApproval)
	service := approval.Service{DB: d.DB, Directory: d.Directory, Orders: d.Orders, Debts: d.Debts}
	approver := idempotency.Caller{Application: "shop", Actor: "user:administrator"}

	// This is what a stop between the posting and its record leaves.
	require.NoError(t, d.DB.Write(t.Context(), func(tx *db.Tx) error {
		_, err := tx.Exec(t.Context(), `UPDATE approvals SET status = 'posting', decided_by = $2 WHERE number = $1`, number, approver.Actor)
		return err
	}))
	_, err := d.Debts.Repay(t.Context(), approver, debt.DebtStepRequest{Debt: owed, Reference: number, Amount: 2, Evidence: "转账"})
	require.NoError(t, err)
	_, err = service.Reject(t.Context(), approver, number, "晚了")
	require.ErrorContains(t, err, "it is posting")

	var approvers sync.WaitGroup
	for range 4 {
		approvers.Go(func() { _, _ = service.Approve(t.Context(), approver, number, "") }) // the later ones are told that it is decided
	}
	approvers.Wait()
	require.EqualValues(t, approval.Applied, queryOne[string](t, d, `SELECT status FROM approvals WHERE number = $1`, number))
	require.Equal(t, before-2, remaining())
	require.Equal(t, 1, queryOne[int](t, d, `SELECT COUNT(*) FROM audit_log WHERE action = 'approval.applied' AND subject = $1`, number))
}

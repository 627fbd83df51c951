package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
)

// testUpkeep keeps leaders, wallets and promoters without the API.
func testUpkeep(t *testing.T, d demo.Demo) {
	proposer := logInAs(t, d, user.Finance)
	approver := logInAs(t, d, user.Administrator)
	testPayoutDetails(t, d, proposer, approver)
	testWalletAdjustments(t, d, proposer, approver)
	testPromoterUpkeep(t, d, proposer)
}

func openAccount(t *testing.T, d demo.Demo, owner string, kind ledger.Type) string {
	opened, err := d.Wallets.OpenAccount(t.Context(), shop, wallet.AccountRequest{Reference: owner + string(kind), Owner: owner, Type: kind})
	require.NoError(t, err)
	return opened.Record.Number
}

func testPayoutDetails(t *testing.T, d demo.Demo, proposer, approver *visitor) {
	newLeader := formValues{"name": "新团长", "reference": "by-hand"}
	proposer.do("/leaders/do/create", newLeader)
	number := queryOne[string](t, d, `SELECT number FROM leaders WHERE reference = 'by-hand'`)
	assert.Contains(t, approver.submit("/leaders/do/create", newLeader).linkTo("Go back"), number, "they had been added before")
	load := func() leader.Leader {
		l, err := leader.Find(t.Context(), d.DB, shop.Application, number)
		require.NoError(t, err)
		return l
	}
	proposer.do(actionPath("leaders", "change", number), formValues{"name": "买买提·艾力", "inviter": "校友好物团", "reason": "更名"})
	before := load()
	require.Equal(t, "买买提·艾力", before.Name)
	require.Equal(t, queryOne[string](t, d, `SELECT number FROM leaders WHERE name = '校友好物团'`), before.Inviter)

	const openID = "oNewOpenIdOfTheLeader0004321"
	entered := formValues{"payout.wechat.account": openID, "payout.wechat_openids": "wx2 oOtherAppOpenId008765", "reason": "本人来电"}
	submitted := proposer.do(actionPath("leaders", "set-wechat", number), entered)
	assert.Contains(t, submitted.banner(), "Nothing changes until")
	assert.Contains(t, submitted.text("dl"), "****4321")
	assert.NotContains(t, submitted.body, openID)
	proposal := queryOne[string](t, d, openApproval)
	assert.Contains(t, proposer.submit(actionPath("approvals", "approve-payout", proposal), nil).alert(), "someone else must approve")
	assert.Contains(t, approver.get(actionPath("approvals", "approve", proposal)).alert(), "is approved from its own page", "nobody has dealt with it")
	assert.Equal(t, before.Payout, load().Payout)
	assert.Contains(t, approver.do(actionPath("approvals", "reveal", proposal), withReason).marked("class", "secret"), openID)

	approver.do(actionPath("approvals", "approve-payout", proposal), nil)
	want := before.Payout
	want.WeChat = &channel.Receiver{Type: channel.Person, Account: openID}
	want.WeChatOpenIDs = []leader.AppOpenID{{AppID: "wx2", OpenID: "oOtherAppOpenId008765"}}
	assert.Equal(t, want, load().Payout)
	assert.Equal(t, 1, queryOne[int](t, d, `SELECT COUNT(*) FROM alerts WHERE kind = 'payout_changed' AND subject = $1`, number))
	assert.Equal(t, "leader.changed", queryOne[string](t, d, `SELECT MIN(action) FROM audit_log WHERE after LIKE $1`, "%"+openID+"%"))
	assert.NotContains(t, queryOne[string](t, d, `SELECT payout || unmasked_payout FROM approvals WHERE number = $1`, proposal), openID)
	assert.NotContains(t, approver.open("/audit-log").body, openID)
	assert.Contains(t, proposer.submit(actionPath("leaders", "set-wechat", number), entered).alert(), "nothing to change")

	spare := openAccount(t, d, "spare", ledger.Balance)
	for action, entered := range map[string]formValues{
		"set-alipay": {"payout.alipay.type": "none", "reason": "已注销"},
		"set-wallet": {"wallet": "spare", "reason": "换号"},
	} {
		proposer.do(actionPath("leaders", action, number), entered)
		approver.do(actionPath("approvals", "approve-payout", queryOne[string](t, d, openApproval)), nil)
	}
	want.Alipay = nil
	assert.Equal(t, want, load().Payout)
	assert.Equal(t, spare, load().Wallet)
}

func testWalletAdjustments(t *testing.T, d demo.Demo, proposer, approver *visitor) {
	cash, points := openAccount(t, d, "adjusted", ledger.Balance), openAccount(t, d, "adjusted", ledger.Points)
	for _, c := range []struct {
		account       string
		entered       formValues
		shown         string
		before, after int
	}{
		{cash, formValues{"kind": "gift", "amount": "30元", "reason": "补偿"}, "¥30.00", 0, 30_00},
		{cash, formValues{"kind": "recharge", "amount": "1,000", "reason": "回单 9"}, "¥1,000.00", 30_00, 1030_00},
		{points, formValues{"amount": "500", "reason": "补偿"}, "500 pts", 0, 500},
	} {
		const balance = `SELECT available FROM accounts WHERE number = $1`
		assert.Contains(t, proposer.do(actionPath("accounts", "adjust", c.account), c.entered).text("dl"), c.shown)
		assert.Equal(t, c.before, queryOne[int](t, d, balance, c.account))
		approver.do(actionPath("approvals", "approve", queryOne[string](t, d, openApproval)), nil)
		assert.Equal(t, c.after, queryOne[int](t, d, balance, c.account))
	}

	setLevel := actionPath("accounts", "set-level", cash)
	opened := approver.open(setLevel)
	assert.Contains(t, proposer.do(setLevel, formValues{"level": "金卡", "reason": "升级"}).text("dl"), "User level 金卡")
	assert.Contains(t, approver.post(opened.dialog(withReason)).alert(), "the record has changed", "a stale form would clear the level")

	proposer.do("/risk-rules/do/add", formValues{"name": "禁止赠送", "kind": "gift", "expression": "amount > 0", "action": "deny"})
	const riskHits = `SELECT COUNT(*) FROM risk_hits`
	hitsBefore := queryOne[int](t, d, riskHits)
	denied := proposer.preview(actionPath("accounts", "adjust", cash), formValues{"kind": "gift", "amount": "1", "reason": "补偿"})
	assert.Equal(t, http.StatusUnprocessableEntity, denied.status)
	assert.Equal(t, hitsBefore, queryOne[int](t, d, riskHits), "a preview leaves no trace")
	proposer.do(actionPath("risk-rules", "end", queryOne[string](t, d, `SELECT CAST(MAX(version) AS text) FROM rules WHERE type = 'risk-rule'`)), withReason)
}

func testPromoterUpkeep(t *testing.T, d demo.Demo, p *visitor) {
	p.do("/promoters/do/create", formValues{"name": "手工推广者", "reference": "by-hand", "tags.relation": "７７０１，7702"})
	number := queryOne[string](t, d, `SELECT number FROM promoters WHERE reference = 'by-hand'`)
	p.do(actionPath("promoters", "change", number), formValues{"name": "李推广", "tags.position": "88", "reason": "新增推广位"})
	changed, err := d.Rebates.FindPromoter(t.Context(), shop.Application, number)
	require.NoError(t, err)
	assert.Equal(t, "李推广", changed.Name)
	assert.Equal(t, []rebate.Tag{{Kind: "position", Value: "88"}, {Kind: "relation", Value: "7701"}, {Kind: "relation", Value: "7702"}}, changed.Tags)
	taken := p.submit("/promoters/do/create", formValues{"name": "另一位", "reference": "other", "tags.relation": "7702"})
	assert.Contains(t, taken.alert(), "李推广")

	yesterday := clock.Date(d.Sandbox.Now().AddDate(0, 0, -1))
	assert.Contains(t, p.do("/sub-orders/do/attribute", formValues{"since": yesterday}).banner(), "Now matched: 0")
	assert.Contains(t, p.do("/sub-orders/do/audit", nil).banner(), "At the network")
}

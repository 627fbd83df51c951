package console_test

import (
	"encoding/csv"
	"mime"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func inChinese(p *visitor) *visitor {
	p.header.Set("Accept-Language", "zh-CN")
	return p
}

// testAnswersFirst leaves the demo's records as they are.
func testAnswersFirst(t *testing.T, d demo.Demo) {
	p := inChinese(logInAs(t, d, user.Finance))
	previewDefaults := func(number string) string {
		answer := p.submit(actionPath("discrepancies", "correct", number), formValues{"step": "preview", "reason": "已核实"})
		require.Equal(t, http.StatusOK, answer.status, answer.alert())
		return answer.text("main")
	}

	short := queryOne[string](t, d, `SELECT number FROM discrepancies WHERE kind = 'amount_mismatch' AND record_type = 'payment'`)
	shown := p.open("/discrepancies/" + short)
	assert.Equal(t, "涉及 ¥99.00：本地为 ¥100.00，渠道为 ¥99.00。", shown.marked("class", "answer"))
	assert.Contains(t, shown.text("dl"), "差额 -¥1.00 挂账金额 ¥99.00")
	assert.Equal(t, "退款 提交调账", shown.marked("class", "buttons next"))
	assert.Regexp(t, `挂账 ¥99.00 .*结清 .*buyer-\d+ 余额 ¥99.00`, previewDefaults(short))
	assert.Empty(t, logInAs(t, d, user.Viewer).open("/discrepancies/"+short).marked("class", "buttons next"))

	stray := queryOne[string](t, d, `SELECT number FROM discrepancies WHERE status = 'open' AND gap = 15600`)
	assert.Equal(t, "涉及 ¥156.00：渠道比账面多。", p.open("/discrepancies/"+stray).marked("class", "answer"))
	assert.Contains(t, previewDefaults(stray), "¥156.00 ¥0.00 结清")

	shown = p.open("/discrepancies/" + queryOne[string](t, d, `SELECT number FROM discrepancies WHERE kind = 'fee_mismatch'`))
	assert.Equal(t, "涉及 ¥1.20：渠道多收了手续费。", shown.marked("class", "answer"))
	assert.NotContains(t, shown.text("main"), "提交调账", "the fee is booked already")
	assert.Contains(t, p.open("/discrepancies?kind=fee_mismatch").text("tbody"), "¥1.80 ¥3.00 -¥1.20")

	refunded := queryOne[string](t, d, `SELECT order_number FROM payouts WHERE refunded > 0 AND refunded < total AND helper_id > 0 ORDER BY id`)
	shares := p.open("/orders/" + refunded).text("tbody")
	for role, name := range map[string]string{"supplier": "供货团长", "helper": "帮卖团长"} {
		net := queryOne[money.Fen](t, d, `SELECT net FROM commissions WHERE order_number = $1 AND role = $2 AND source = 'order'`, refunded, role)
		assert.Contains(t, shares, name+" "+net.Display())
	}

	testOppositeGaps(t, d, p)
	testExportFiles(t, d, p)
}

func testOppositeGaps(t *testing.T, d demo.Demo, p *visitor) {
	day := queryOne[string](t, d, `SELECT MAX(day) FROM closes`)
	bill := queryOne[int64](t, d, `SELECT MIN(id) FROM bills`)
	before, err := d.Closer.Find(t.Context(), d.DB, day)
	require.NoError(t, err)
	var raised []string
	for _, gap := range []money.Fen{200_00, -200_00} {
		require.NoError(t, d.DB.Write(t.Context(), func(tx *db.Tx) error {
			number, err := d.Discrepancies.Ensure(t.Context(), tx, discrepancy.Discrepancy{
				Kind: discrepancy.AmountMismatch, Channel: channel.WeChat, RecordType: discrepancy.Other, Record: gap.Yuan(), BillID: bill, Gap: gap,
			})
			raised = append(raised, number)
			return err
		}))
	}
	assert.Contains(t, p.open("/daily-closes/"+day).text("dl"), "未处理差异涉及金额 "+(before.AtStake+400_00).Display())
	require.NoError(t, d.Discrepancies.DismissIfEven(t.Context(), "system", raised))
}

func testExportFiles(t *testing.T, d demo.Demo, p *visitor) {
	download := func(path string) (name string, rows [][]string) {
		file := p.open(path)
		_, parameters, err := mime.ParseMediaType(file.header.Get("Content-Disposition"))
		require.NoError(t, err)
		rows, err = csv.NewReader(strings.NewReader(strings.TrimPrefix(file.body, "\uFEFF"))).ReadAll()
		require.NoError(t, err)
		return parameters["filename"], rows
	}
	day := queryOne[string](t, d, `SELECT MAX(day) FROM closes`)
	name, rows := download("/reports/trial-balance?format=csv&from=" + day + "&to=" + day)
	assert.Equal(t, "试算平衡表_"+day+".csv", name)
	var accounts []string
	for _, row := range rows[1:] {
		accounts = append(accounts, row[1])
	}
	assert.Contains(t, accounts, "用户 · 余额")
	assert.NotContains(t, strings.Join(accounts, " "), ":")
	totals := rows[len(rows)-1]
	assert.Equal(t, []string{"合计（元）", "0.00", totals[5], "0.00"}, []string{totals[0], totals[4], totals[6], totals[7]}, "the books balance")

	assert.Contains(t, p.open("/reports/journal?format=csv&from="+day+"&to="+day).body, "清算 · wechat (AC")

	first := queryOne[string](t, d, `SELECT MIN(day) FROM closes`)
	name, rows = download("/reports/vouchers?format=csv&from=" + first + "&to=" + day)
	assert.Equal(t, "汇总凭证_"+first+"至"+day+".csv", name)
	assert.Equal(t, day, rows[len(rows)-1][0], "accounting software would take a total for an entry")

	earner := queryOne[string](t, d, `SELECT number FROM leaders WHERE name = '校友好物团'`)
	name, _ = download("/commissions.csv?leader=" + earner)
	assert.Regexp(t, `^佣金.*_校友好物团_截至`+clock.Date(d.Sandbox.Now())+`\.csv$`, name)
}

func testStatusesTellTheTruth(t *testing.T, d demo.Demo) {
	ctx := t.Context()
	must := func(_ any, err error) { require.NoError(t, err) }
	p := inChinese(logInAs(t, d, user.Administrator))
	facts := func(path string) string { return p.open(path).text("dl") }

	fined, err := d.Leaders.Add(ctx, shop, leader.LeaderRequest{Reference: "fined", Name: "被罚的团长"})
	require.NoError(t, err)
	must(d.Orders.Adjust(ctx, shop, order.AdjustmentRequest{Reference: "fine", Leader: fined.Record.Number, Amount: -100_00, Reason: "违规"}))
	owed := queryOne[string](t, d, `SELECT number FROM debts WHERE debtor = $1`, fined.Record.Number)
	must(d.Debts.WriteOff(ctx, shop, debt.DebtStepRequest{Debt: owed, Reference: "most", Amount: 97_00, Evidence: "无力偿还"}))
	must(d.Debts.Repay(ctx, shop, debt.DebtStepRequest{Debt: owed, Reference: "rest", Amount: 3_00, Evidence: "转账"}))
	assert.Contains(t, p.open("/debts?debtor="+fined.Record.Number).text("tbody"), "部分核销，已结清 ¥100.00 ¥3.00 ¥97.00 ¥0.00")

	campaign, err := d.Orders.AddCampaign(ctx, shop, order.CampaignRequest{
		Reference: "brief", Leader: fined.Record.Number, Title: "限时秒杀", EndsAt: d.Sandbox.Now().Add(2 * time.Minute),
		SKUs: []order.SKU{{Code: "1份", Offer: order.Offer{Price: 100, SupplyPrice: 80, Stock: 1}}},
	})
	require.NoError(t, err)
	in := func(wait time.Duration) string {
		return d.Sandbox.Now().Add(wait).In(clock.Beijing).Format("2006-01-02T15:04")
	}
	route := actionPath("channels", "route", "alipay")
	window := formValues{"maintenance": "", "maintenance_from": in(2 * time.Minute), "maintenance_until": in(5 * time.Minute), "reason": "升级"}
	assert.Contains(t, p.submit(route, window).alert(), "未勾选")
	window["maintenance"] = "yes"
	p.do(route, window)
	assert.Contains(t, facts("/channels/alipay"), "状态 已启用，有维护计划")
	assert.Contains(t, p.open("/campaigns?status=open").text("tbody"), "限时秒杀 进行中")
	must(d.Sandbox.Advance(ctx, 3*time.Minute))
	assert.Contains(t, facts("/channels/alipay"), "状态 维护中")
	assert.Contains(t, facts("/campaigns/"+campaign.Record.Number), "状态 已截团")
	assert.NotContains(t, p.open("/campaigns?status=open").text("tbody"), "限时秒杀")
	must(d.Sandbox.Advance(ctx, 3*time.Minute))
	assert.Contains(t, facts("/channels/alipay"), "状态 已启用 ")
	p.do(route, formValues{"maintenance": "", "reason": "已结束"})

	ends := in(time.Hour)
	p.do("/fee-rules/do/add", formValues{"kind": "withdrawal", "channel": "manual", "tiers": "0元 1%", "ends_at": ends})
	assert.Contains(t, p.open("/fee-rules").text("tbody"), strings.Replace(ends, "T", " ", 1))
	testPaymentListFigures(t, d, p)
}

// testPaymentListFigures needs a fee of 1% on withdrawals to bank cards.
func testPaymentListFigures(t *testing.T, d demo.Demo, p *visitor) {
	withdraw := func(owner string) payment.Withdrawal {
		opened, err := d.Wallets.OpenAccount(t.Context(), shop, wallet.AccountRequest{Reference: owner, Owner: owner, Type: ledger.Balance})
		require.NoError(t, err)
		account := opened.Record.Number
		_, err = d.Wallets.Transact(t.Context(), shop, wallet.TransactionRequest{Reference: owner, Kind: ledger.Recharge, To: account, Amount: 2000_00})
		require.NoError(t, err)
		asked, err := d.Payments.Withdraw(t.Context(), shop, payment.WithdrawalRequest{
			Reference: owner, Account: account, Amount: 1003_00, Channel: channel.Manual,
			Payee: channel.Payee{Account: "6222020200112233445", Name: "收款人", Bank: "工商银行"},
		})
		require.NoError(t, err)
		if asked.Record.Status == payment.Review {
			p.do(actionPath("withdrawals", "approve", asked.Record.Number), nil)
		}
		return asked.Record
	}
	paid, blocked := withdraw("listed"), withdraw("left-off")
	assert.Contains(t, p.open("/withdrawals/"+paid.Number).text("dl"), "状态 已批准，待列入清单")
	p.do(actionPath("accounts", "suspend", blocked.Account), withReason)

	list := p.do("/payment-lists/do/create", nil)
	assert.Contains(t, list.text("tbody"), "处理中 ¥992.97 listed")
	assert.Contains(t, list.text("tbody"), "left-off ¥992.97 账户已暂停")
	assert.NotContains(t, list.text("main"), "¥1,003.00")
	assert.Contains(t, p.submit("/payment-lists/do/create", nil).alert(), blocked.Number)
	assert.Contains(t, p.submit(actionPath("withdrawals", "result", paid.Number), formValues{"evidence": "回单"}).alert(), "「结果」必须填写")
}

func testPagesSayWhy(t *testing.T, d demo.Demo) {
	p := inChinese(logInAs(t, d, user.Viewer))
	assert.Equal(t, "当前没有频次限制。", p.open("/frequency-rules?application=annex").marked("class", "card empty"))
	operator := inChinese(logInAs(t, d, user.Operator))
	assert.Contains(t, operator.open("/frequency-rules?application=annex").marked("class", "card empty"), "可新增规则")
	assert.Equal(t, "暂无付款清单。", operator.open("/payment-lists?application=annex").marked("class", "card empty"))

	tried := p.open("/calculator?application=shop&try=risk&name=x&action=deny&expression=true").text("main")
	assert.Less(t, strings.Index(tried, "命中笔数"), strings.Index(tried, "交易类型"), "the result comes before every form")
	assert.Contains(t, tried, "命中笔数")
	assert.Contains(t, p.open("/jobs").text("tbody"), "佣金解冻 冻结期满后")

	why := func(answer page) string { return p.open(answer.location()).marked("role", "status") }
	assert.Equal(t, "你已退出登录。", why(p.post("/logout", nil)))
	assert.Contains(t, why(p.get("/payments")), "请先登录")
	assert.Empty(t, why(p.get("/")))
	p.header.Set("Cookie", "zhangfang_session=ended")
	assert.Contains(t, why(p.get("/payments")), "登录已失效")
	assert.Contains(t, why(p.post("/lists/do/add", nil)), "操作未执行")
}

package console

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// earner is a leader with where their money is.
type earner struct {
	leader.Leader
	earnings order.Earnings
}

func (v *visit) earner(l leader.Leader, failure error) (earner, error) {
	if failure != nil {
		return earner{}, failure
	}
	earnings, err := v.Orders.Earnings(v.ctx, l.Application, l.Number)
	return earner{l, earnings}, err
}

func receiverColumn(via channel.Name) column[earner] {
	title := term(via).text
	return minor(title.en+" account", title.zh+"收款账号", func(e earner) cell {
		if r := e.Receiver(via); r != nil {
			return masked(r.Account)
		}
		return cell{}
	})
}

func leaders() register[earner, referenceFilter] {
	receivers := []column[earner]{receiverColumn(channel.WeChat), receiverColumn(channel.Alipay)}
	return register[earner, referenceFilter]{
		tab: tab{path: "leaders", title: words{"Leaders", "团长"}}, noun: words{"Leader", "团长"},
		empty: words{"Leaders appear here once your system adds them through the API, or you import them.", "业务系统通过 API 添加或导入团长后，会显示在这里。"},
		list: func(v *visit, f referenceFilter, p db.Paging) (db.Page[earner], error) {
			page, err := v.Leaders.List(v.ctx, v.application, f.Reference, p)
			earners := mapPage(page, func(l leader.Leader) (e earner) {
				e, err = v.earner(l, err)
				return e
			})
			return earners, err
		},
		key:  func(e earner) string { return e.Number },
		find: func(v *visit, n string) (earner, error) { return v.earner(leader.Find(v.ctx, v.DB, v.application, n)) },
		columns: slices.Concat([]column[earner]{
			col("Name", "名称", func(e earner) cell { return text(e.Name).to(pageOf(e.Number)) }),
			minor("Number", "编号", func(e earner) cell { return number(e.Number) }),
			col("Reference", "业务编号", func(e earner) cell { return text(e.Reference) }),
			col("Status", "状态", func(e earner) cell {
				return either(e.Dispute != "", badge(bad, "In dispute", "争议中"), badge(good, "Active", "正常"))
			}),
			minor("On unpaid orders", "待付款订单", func(e earner) cell { return yuan(e.earnings.Pending) }),
			col("Frozen", "冻结中", func(e earner) cell { return yuan(e.earnings.Frozen) }),
			col("Settleable", "可结算", func(e earner) cell { return yuan(e.earnings.Settleable) }),
			col("Being paid", "出款中", func(e earner) cell { return yuan(e.earnings.Paying) }),
			col("Paid", "已出款", func(e earner) cell { return yuan(e.earnings.Paid) }),
			col("Owes", "欠款", func(e earner) cell { return someYuan(e.earnings.Owes) }),
			minor("Is owed", "债权", func(e earner) cell { return someYuan(e.earnings.Claims) }),
			minor("Written off", "已核销", func(e earner) cell { return someYuan(e.earnings.WrittenOff) }),
			minor("Wallet", "钱包", func(e earner) cell { return number(e.Wallet) }),
		}, receivers, []column[earner]{
			minor("Added", "创建时间", func(e earner) cell { return when(e.CreatedAt) }),
			minor("Dispute", "争议原因", func(e earner) cell { return prose(e.Dispute) }),
		}),
		sections: func(v *visit, e earner) ([]section, error) {
			var l sectionList
			l.add(sheets().section(v, order.SettlementFilter{Leader: e.Number}, "Leader"))
			l.add(commissions().section(v, order.CommissionFilter{Leader: e.Number}, "Leader"))
			if e.earnings.Owes > 0 {
				l.add(debts().section(v, debt.Filter{Debtor: e.Number, Status: debt.Open}, "Debtor"))
			}
			return l.all, l.err
		},
		actions: append(leaderActions(), adjustEarnings(), reveal(receivers)),
	}
}

func leaderActions() []action[earner] {
	return []action[earner]{{
		name: "dispute", title: words{"Stop paying", "争议冻结"}, role: user.Finance, when: func(e earner) bool { return e.Dispute == "" }, fields: fields[earner](reasonField),
		about: words{"They go on earning, and are paid nothing until the dispute is ended.", "佣金照常计提，但争议解除前不再出款。"},
		do: func(v *visit, e earner, f *form) (outcome, error) {
			return done(v.Leaders.Dispute(v.ctx, v.caller(), e.Number, f.reason()))
		},
	}, {
		name: "end-dispute", title: words{"End the dispute", "解除争议"}, role: user.Finance, when: func(e earner) bool { return e.Dispute != "" }, fields: fields[earner](reasonField),
		about: words{"Their sheets are paid at the next run.", "其结算单将在下次出款时支付。"},
		do: func(v *visit, e earner, f *form) (outcome, error) {
			return done(v.Leaders.EndDispute(v.ctx, v.caller(), e.Number, f.reason()))
		},
	}}
}

func adjustEarnings() action[earner] {
	amount := yuanInput("amount", "Amount", "金额", 0).hinted("Positive for a reward, negative for a fine.", "奖励填正数，扣款填负数。")
	return proposing(action[earner]{
		name: "adjust", title: words{"Adjust commission", "调整佣金"}, fields: fields[earner](amount, reasonField),
		about: words{"A reward is paid with their next sheet. A fine becomes their debt to the platform.", "奖励随下一张结算单发放；扣款记为其对平台的欠款。"},
	}, func(e earner, f *form) approval.Proposal {
		return approval.Proposal{Kind: approval.Adjustment, Subject: e.Number, Amount: f.amount(), Reason: f.reason()}
	})
}

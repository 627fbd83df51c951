package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/supplier"
)

// leaderRow is a leader together with their earnings.
type leaderRow struct {
	leader.Leader
	earnings order.Earnings

	// Only on their own page.
	accounts       []supplier.Account
	autoWithdrawal supplier.AutoWithdrawal
}

func (v *visit) withEarnings(l leader.Leader) (leaderRow, error) {
	earnings, err := v.Orders.Earnings(v.ctx, l.Application, l.Number)
	if err != nil {
		return leaderRow{}, fmt.Errorf("load the earnings of leader %s: %w", l.Number, err)
	}
	return leaderRow{Leader: l, earnings: earnings}, nil
}

func listLeaders(v *visit, f leader.Filter, p db.Paging) (db.Page[leaderRow], error) {
	found, err := v.Leaders.List(v.ctx, v.application, f, p)
	if err != nil {
		return db.Page[leaderRow]{}, err
	}
	page := db.Page[leaderRow]{NextCursor: found.NextCursor}
	for _, l := range found.Items {
		row, err := v.withEarnings(l)
		if err != nil {
			return db.Page[leaderRow]{}, err
		}
		page.Items = append(page.Items, row)
	}
	return page, nil
}

func findLeader(v *visit, number string) (leaderRow, error) {
	l, err := leader.Find(v.ctx, v.DB, v.application, number)
	if err != nil {
		return leaderRow{}, err
	}
	row, err := v.withEarnings(l)
	if err != nil {
		return leaderRow{}, err
	}
	return v.withSubMerchants(row)
}

// receiverColumns are the masked columns that say where a leader's shares go.
func receiverColumns() []column[leaderRow] {
	wechat := term(channel.WeChat).text
	alipay := term(channel.Alipay).text
	return []column[leaderRow]{
		detailCol(wechat.en+" account", wechat.zh+"收款账号", func(l leaderRow) cell { return receiverCell(l.Payout.WeChat) }),
		detailCol("Openids in other apps", "其他应用的 OpenID", func(l leaderRow) cell { return openIDsCell(l.Payout.WeChatOpenIDs) }),
		detailCol(alipay.en+" account", alipay.zh+"收款账号", func(l leaderRow) cell { return receiverCell(l.Payout.Alipay) }),
	}
}

func receiverCell(r *channel.Receiver) cell {
	switch {
	case r == nil:
		return cell{}
	case r.AppID == "":
		return masked(r.Account)
	}
	return openIDsCell([]leader.AppOpenID{{AppID: r.AppID, OpenID: r.Account}})
}

// openIDsCell shows each openid masked, after its app.
func openIDsCell(openIDs []leader.AppOpenID) cell {
	var shown, whole []string
	for _, id := range openIDs {
		shown = append(shown, id.AppID+": "+masked(id.OpenID).text.en)
		whole = append(whole, id.AppID+": "+id.OpenID)
	}
	return cell{text: plain(strings.Join(shown, ", ")), secret: strings.Join(whole, ", ")}
}

func leaders() register[leaderRow, leader.Filter] {
	receivers := receiverColumns()
	return register[leaderRow, leader.Filter]{
		tab:  tab{path: "leaders", title: words{"Leaders", "团长"}},
		noun: words{"Leader", "团长"},
		empty: words{
			"Leaders appear here once they are added or imported.",
			"添加或导入团长后，会显示在这里。",
		},
		list: listLeaders,
		key:  func(l leaderRow) string { return l.Number },
		find: findLeader,
		columns: slices.Concat([]column[leaderRow]{
			col("Name", "名称", func(l leaderRow) cell { return text(l.Name).linkedTo(pageOf(l.Number)) }),
			detailCol("Number", "编号", func(l leaderRow) cell { return number(l.Number) }),
			col("Reference", "业务编号", func(l leaderRow) cell { return text(l.Reference) }),
			col("Status", "状态", func(l leaderRow) cell {
				return cellIf(l.Dispute != "", badge(badBadge, "In dispute", "争议中"), badge(goodBadge, "Active", "正常"))
			}),
			detailCol("On unpaid orders", "待付款订单", func(l leaderRow) cell { return yuan(l.earnings.Pending) }),
			col("Frozen", "冻结中", func(l leaderRow) cell { return yuan(l.earnings.Frozen) }),
			col("Settleable", "可结算", func(l leaderRow) cell { return yuan(l.earnings.Settleable) }),
			col("Being paid", "出款中", func(l leaderRow) cell { return yuan(l.earnings.Paying) }),
			col("Paid", "已出款", func(l leaderRow) cell { return yuan(l.earnings.Paid) }),
			col("Owes", "欠款", func(l leaderRow) cell { return yuanOrBlank(l.earnings.Owes) }),
			detailCol("Is owed", "债权", func(l leaderRow) cell { return yuanOrBlank(l.earnings.Receivables) }),
			detailCol("Written off", "已核销", func(l leaderRow) cell { return yuanOrBlank(l.earnings.WrittenOff) }),
			detailCol("Inviter", "邀请人", func(l leaderRow) cell { return number(l.Inviter) }),
			detailCol("Wallet", "钱包", func(l leaderRow) cell { return number(l.Wallet) }),
		}, receivers, []column[leaderRow]{
			col("Added", "创建时间", func(l leaderRow) cell { return timestamp(l.CreatedAt) }),
			detailCol("Dispute", "争议原因", func(l leaderRow) cell { return prose(l.Dispute) }),
		}),
		name:     func(l leaderRow) words { return plain(l.Name) },
		lead:     leaderLead,
		sections: leaderSections,
		links:    leaderExports,
		actions: []action[leaderRow]{
			addLeader(), changeLeader(), setWeChatReceiver(), setAlipayReceiver(), setLeaderWallet(),
			enrolLeader(), setSubMerchant(), checkSubMerchants(),
			disputeLeader(), endLeaderDispute(), adjustEarnings(), withdrawForLeader(), setAutoWithdrawal(), revealAction(receivers),
		},
	}
}

func leaderSections(v *visit, l leaderRow) ([]section, error) {
	settled, err := settlements().section(v, order.SettlementFilter{Leader: l.Number}, "Leader")
	if err != nil {
		return nil, err
	}
	earned, err := commissions().section(v, order.CommissionFilter{Leader: l.Number}, "Leader")
	if err != nil {
		return nil, err
	}
	months, err := monthlyEarningsSection(v, l)
	if err != nil {
		return nil, err
	}
	sections, err := collectingSections(v, l)
	if err != nil {
		return nil, err
	}
	atChannel, err := leaderBalanceSections(v, l)
	if err != nil {
		return nil, err
	}
	sections = slices.Concat(sections, atChannel, []section{months, settled, earned})
	invited, err := leaders().section(v, leader.Filter{Inviter: l.Number})
	if err != nil {
		return nil, err
	}
	hasInvited := invited.seeAll != ""
	if hasInvited {
		invited.title = words{"Leaders they invited", "邀请的团长"}
		sections = append(sections, invited)
	}
	if l.earnings.Owes <= 0 {
		return sections, nil
	}
	owed, err := debts().section(v, debt.Filter{Debtor: l.Number, Status: debt.Open}, "Debtor")
	if err != nil {
		return nil, err
	}
	return append(sections, owed), nil
}

func disputeLeader() action[leaderRow] {
	return action[leaderRow]{
		name:       "dispute",
		title:      words{"Stop paying", "争议冻结"},
		role:       user.Finance,
		offeredFor: func(l leaderRow) bool { return l.Dispute == "" },
		fields:     fields[leaderRow](reasonField),
		about:      words{"They go on earning, and are paid nothing until the dispute is ended.", "佣金照常计提，但争议解除前不再出款。"},
		do: func(v *visit, l leaderRow, f *form) (outcome, error) {
			return outcomeOf(v.Leaders.Dispute(v.ctx, v.caller(), l.Number, f.reason()))
		},
	}
}

func endLeaderDispute() action[leaderRow] {
	return action[leaderRow]{
		name:       "end-dispute",
		title:      words{"End the dispute", "解除争议"},
		role:       user.Finance,
		offeredFor: func(l leaderRow) bool { return l.Dispute != "" },
		fields:     fields[leaderRow](reasonField),
		about:      words{"Their sheets are paid at the next run.", "其结算单将在下次出款时支付。"},
		do: func(v *visit, l leaderRow, f *form) (outcome, error) {
			return outcomeOf(v.Leaders.EndDispute(v.ctx, v.caller(), l.Number, f.reason()))
		},
	}
}

func adjustEarnings() action[leaderRow] {
	amount := yuanInput("amount", "Amount", "金额", 0).withHint("Positive for a reward, negative for a fine.", "奖励填正数，扣款填负数。")
	return withApproval(action[leaderRow]{
		name:   "adjust",
		title:  words{"Adjust commission", "调整佣金"},
		fields: fields[leaderRow](amount, reasonField),
		about: words{
			"A reward is paid with their next sheet. A fine becomes their debt to the platform.",
			"奖励随下一张结算单发放；扣款记为其对平台的欠款。",
		},
	}, func(l leaderRow, f *form) approval.Proposal {
		return approval.Proposal{Kind: approval.Adjustment, Subject: l.Number, Amount: f.amount(), Reason: f.reason()}
	})
}

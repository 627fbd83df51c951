package console

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/supplier"
)

// balanceWait is how long a leader's page waits for the channel, for all their accounts together.
const balanceWait = 2 * time.Second

// leaderBalanceSections show a supplier's balances at the channel, their setting and their withdrawals. Other leaders have none.
func leaderBalanceSections(v *visit, l leaderRow) ([]section, error) {
	if len(l.accounts) == 0 {
		return nil, nil
	}
	balances, err := balancesSection(v, l)
	if err != nil {
		return nil, err
	}
	made, err := supplierWithdrawals().section(v, supplier.Filter{Leader: l.Number}, "Leader")
	if err != nil {
		return nil, err
	}
	made.title = words{"Withdrawals from that balance", "余额提现记录"}
	return []section{balances, autoWithdrawalSection(l.autoWithdrawal), made}, nil
}

func balancesSection(v *visit, l leaderRow) (section, error) {
	asking, cancel := context.WithTimeout(v.ctx, balanceWait)
	defer cancel()
	shown := tableWithHeadings(words{"Sub-merchant", "二级商户号"}, words{"Available", "可用余额"}, words{"Not yet available", "不可用余额"}, words{"Note", "说明"})
	for _, a := range l.accounts {
		balance, err := v.Suppliers.Balance(asking, l.Application, l.Number, a.SubMerchant)
		if fault.Internal(err) != nil && asking.Err() == nil {
			return section{}, fmt.Errorf("read the balance of leader %s: %w", l.Number, err)
		}
		name := cell{text: accountName(a)}
		switch {
		case err != nil:
			shown.add(name, cell{}, cell{}, cell{text: whyNoBalance(err), look: asProse})
		case len(balance.SharedWith) > 0:
			note := words{"Shared with other leaders: %d", "与另外 %d 位团长共用"}.format(len(balance.SharedWith))
			shown.add(name, yuan(balance.Available), yuan(balance.Pending), cell{text: note, href: pageOf(balance.SharedWith[0])})
		default:
			shown.add(name, yuan(balance.Available), yuan(balance.Pending), cell{})
		}
	}
	return section{title: words{"Balance at WeChat Pay", "微信支付余额"}, table: shown}, nil
}

func whyNoBalance(err error) words {
	silent := words{"The channel did not answer. Open the page again later.", "渠道未响应，请稍后刷新页面。"}
	return cmp.Or(worded(supplier.ReasonCode(fault.Code(err)).Reason()), silent)
}

func accountName(a supplier.Account) words {
	if a.Former {
		return words{"%s (former)", "%s（曾用）"}.format(a.SubMerchant)
	}
	return plain(a.SubMerchant)
}

func autoWithdrawalSection(setting supplier.AutoWithdrawal) section {
	s := section{title: words{"Automatic withdrawal", "自动提现"}}
	if !setting.Enabled {
		s.facts = []fact{factOf("Status", "状态", badge(neutralBadge, "Off", "未开启"))}
		return s
	}
	s.facts = []fact{
		factOf("Status", "状态", badge(goodBadge, "On", "已开启")),
		factOf("Reserve", "留存金额", yuan(setting.Reserve)),
		factOf("Least amount", "起提金额", yuan(setting.Minimum)),
		factOf("Next run", "下次执行", timestamp(setting.NextRunAt)),
	}
	if setting.LastCode != "" {
		why := setting.LastCode.Explain(setting.ChannelMessage)
		s.facts = append(s.facts, factOf("The last run withdrew nothing", "上次未提现的原因", because(why)))
	}
	return s
}

func hasSubMerchant(l leaderRow) bool { return len(l.accounts) > 0 }

func withdrawForLeader() action[leaderRow] {
	return action[leaderRow]{
		name:       "withdraw",
		title:      words{"Withdraw", "余额提现"},
		role:       user.Finance,
		danger:     true,
		offeredFor: hasSubMerchant,
		dependsOn:  latestSupplierWithdrawal,
		about: words{
			"It goes from their balance at WeChat Pay to their own settlement bank account. Their buyers' refunds wait if too little is left.",
			"从其微信支付余额提现到本人的结算银行卡。余额不足时，其买家的退款将等待入账。",
		},
		fields: func(_ *visit, l leaderRow) []field {
			all := []field{yuanInput("amount", "Amount", "金额", 0), remarkField.withHint("The supplier sees it.", "供货团长可以看到。")}
			if len(l.accounts) == 0 {
				return all
			}
			var options []option
			for _, a := range l.accounts {
				options = append(options, option{a.SubMerchant, accountName(a)})
			}
			return append(all, choice("sub_merchant", "Sub-merchant", "二级商户号", options[0].value, options))
		},
		do: func(v *visit, l leaderRow, f *form) (outcome, error) {
			request := supplier.WithdrawalRequest{
				Leader: l.Number, Reference: f.reference, Amount: f.amount(), SubMerchant: f.text("sub_merchant"), Remark: f.text("remark"),
			}
			if err := validate(f, request); err != nil {
				return outcome{}, err
			}
			written, err := v.Suppliers.Withdraw(v.ctx, v.caller(), request)
			return withdrawalOutcome(written.Record, err)
		},
	}
}

func setAutoWithdrawal() action[leaderRow] {
	return action[leaderRow]{
		name:       "auto-withdraw",
		title:      words{"Automatic withdrawal", "设置自动提现"},
		role:       user.Finance,
		offeredFor: hasSubMerchant,
		about: words{
			"Once a day, what is above the reserve, their open refunds and their debts to the platform goes to their own bank account.",
			"每天一次，将扣除留存金额、未完结退款和对平台欠款后的余额提现到其结算银行卡。",
		},
		fields: func(_ *visit, l leaderRow) []field {
			return []field{
				checkbox("enabled", "Withdraw automatically", "开启自动提现", l.autoWithdrawal.Enabled),
				yuanInput("reserve", "Reserve", "留存金额", l.autoWithdrawal.Reserve).optional().withHint("It stays for later refunds.", "留在余额中，用于之后的退款。"),
				yuanInput("minimum", "Least amount", "起提金额", l.autoWithdrawal.Minimum).optional().withHint("Less waits for another day.", "不足此金额时当天不提现。"),
			}
		},
		do: func(v *visit, l leaderRow, f *form) (outcome, error) {
			terms := supplier.AutoWithdrawalTerms{Enabled: f.ticked("enabled"), Reserve: f.yuan("reserve"), Minimum: f.yuan("minimum")}
			if err := validate(f, terms); err != nil {
				return outcome{}, err
			}
			return outcomeOf(v.Suppliers.SetAutoWithdrawal(v.ctx, v.caller(), l.Number, terms))
		},
	}
}

// withSubMerchants adds what only a leader's own page needs. It does not call the channel.
func (v *visit) withSubMerchants(l leaderRow) (_ leaderRow, err error) {
	l.accounts, err = v.Suppliers.Accounts(v.ctx, l.Leader)
	if err != nil {
		return l, err
	}
	l.autoWithdrawal, err = v.Suppliers.AutoWithdrawal(v.ctx, l.Application, l.Number)
	return l, err
}

// latestSupplierWithdrawal makes a form stale once a colleague has withdrawn, so that one request is not met twice.
func latestSupplierWithdrawal(v *visit, l leaderRow) (string, error) {
	latest, err := v.Suppliers.ListWithdrawals(v.ctx, v.application, supplier.Filter{Leader: l.Number}, db.Paging{Limit: 1})
	if err != nil {
		return "", fmt.Errorf("find the latest withdrawal of %s: %w", l.Number, err)
	}
	if len(latest.Items) == 0 {
		return "", nil
	}
	return latest.Items[0].Number, nil
}

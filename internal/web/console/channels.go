package console

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

type channelFilter struct {
	Channel channel.Name `query:"channel" enum:"wechat,alipay"`
}

// merchantAccountRow is a merchant account, with the time at which the page shows its status.
type merchantAccountRow struct {
	payment.MerchantAccount
	now time.Time
}

func (v *visit) merchantAccountRows() (rows []merchantAccountRow, err error) {
	all, err := v.Payments.MerchantAccounts(v.ctx, v.DB)
	if err != nil {
		return nil, err
	}
	for _, a := range all {
		rows = append(rows, merchantAccountRow{a, v.now()})
	}
	return rows, nil
}

func channels() register[merchantAccountRow, channelFilter] {
	type account = merchantAccountRow
	name := func(a account) string { return a.Name }
	return register[account, channelFilter]{
		tab:              tab{path: "channels", title: words{"Channels and routing", "渠道与路由"}},
		noun:             words{"Merchant account", "商户账户"},
		installationWide: true,
		undated:          true,
		empty:            words{"No merchant account is connected.", "尚未接入商户账户。"},
		invitation: invitation{user.Administrator, words{
			"Add one to the configuration file, and restart.",
			"请在配置文件中添加后重启服务。",
		}},
		list: func(v *visit, f channelFilter, p db.Paging) (db.Page[account], error) {
			all, err := v.merchantAccountRows()
			if err != nil {
				return db.Page[account]{}, err
			}
			return pageFrom(all, p, func(a account) bool { return passesFilter(f.Channel, a.Channel) }), nil
		},
		key: name,
		find: func(v *visit, key string) (account, error) {
			all, err := v.merchantAccountRows()
			if err != nil {
				return account{}, err
			}
			return findIn(all, name, key)
		},
		columns: withoutTotals([]column[account]{
			col("Merchant account", "商户账户", func(a account) cell { return text(a.Name).linkedTo(pathTo("channels", a.Name)) }),
			col("Channel", "渠道", func(a account) cell { return term(a.Channel) }),
			col("Status", "状态", merchantAccountStatus),
			col("Methods", "支付方式", func(a account) (c cell) {
				for _, method := range a.Methods {
					c.text = c.text.join(", ", term(method).text)
				}
				return c
			}),
			col("Rate", "费率", func(a account) cell { return percent(a.RateBP) }),
			col("Priority", "优先级", func(a account) cell { return count(a.Priority) }),
			col("Least", "最小金额", func(a account) cell { return yuanOrBlank(a.MinAmount) }),
			col("Most", "最大金额", func(a account) cell { return yuanOrBlank(a.MaxAmount) }),
			detailCol("Fee account since", "手续费账户启用时间", func(a account) cell { return timestamp(a.FeeAccountSince) }),
			detailCol("Fee account alert below", "手续费账户告警余额", func(a account) cell { return yuanOrBlank(a.FeeAccountAlertBelow) }),
			detailCol("Maintenance from", "维护开始", func(a account) cell { return timestamp(a.MaintenanceFrom) }),
			detailCol("Maintenance until", "维护结束", func(a account) cell { return timestamp(a.MaintenanceUntil) }),
		}),
		sections: func(v *visit, a account) ([]section, error) {
			runs, err := reconciliations().section(v, recon.Filter{MerchantAccount: a.Name}, "Merchant account")
			if err != nil {
				return nil, err
			}
			return []section{runs}, nil
		},
		actions: []action[account]{changeRouting()},
	}
}

func merchantAccountStatus(a merchantAccountRow) cell {
	switch {
	case !a.Enabled:
		return badge(neutralBadge, "Disabled", "已停用")
	case a.InMaintenanceAt(a.now):
		return badge(warningBadge, "Maintenance", "维护中")
	case a.Maintenance && a.now.Before(a.MaintenanceFrom):
		return badge(goodBadge, "Enabled, maintenance planned", "已启用，有维护计划")
	default:
		return badge(goodBadge, "Enabled", "已启用")
	}
}

func changeRouting() action[merchantAccountRow] {
	return action[merchantAccountRow]{
		name:  "route",
		title: words{"Change routing", "修改路由"},
		role:  user.Administrator,
		about: words{
			"A payment takes the lowest rate, and then the highest priority, among the accounts that can take it. A change holds at once.",
			"支付会在可用的商户账户中先选费率最低的，再选优先级最高的。修改立即生效。",
		},
		fields: func(_ *visit, a merchantAccountRow) []field {
			return []field{
				checkbox("enabled", "Enabled", "启用", a.Enabled),
				percentInput("rate_bp", "Contract rate", "合同费率", a.RateBP),
				countInput("priority", "Priority", "优先级", a.Priority),
				yuanInput("min_amount", "Least", "最小金额", a.MinAmount).optional(),
				yuanInput("max_amount", "Most", "最大金额", a.MaxAmount).optional(),
				checkbox("maintenance", "Maintenance", "维护", a.Maintenance),
				timeField("maintenance_from", "From", "维护开始", a.MaintenanceFrom).optional().withHint("Without it, from now.", "留空表示立即开始。"),
				timeField("maintenance_until", "Until", "维护结束", a.MaintenanceUntil).optional().withHint("Without it, until the tick is removed.", "留空表示直到取消勾选为止。"),
				reasonField,
			}
		},
		do: func(v *visit, a merchantAccountRow, f *form) (outcome, error) {
			change := payment.MerchantAccountChange{
				Enabled:     new(f.ticked("enabled")),
				Maintenance: new(f.ticked("maintenance")),
				RateBP:      new(f.percent("rate_bp")),
				Priority:    new(f.count("priority")),
				MinAmount:   new(f.yuan("min_amount")),
				MaxAmount:   new(f.yuan("max_amount")),
				Reason:      f.reason(),
				Seen:        &a.MerchantAccount,
			}
			from, until := f.time("maintenance_from"), f.time("maintenance_until")
			if *change.Maintenance {
				change.MaintenanceFrom, change.MaintenanceUntil = from, until
			} else if isNewTime(from, a.MaintenanceFrom) || isNewTime(until, a.MaintenanceUntil) {
				return outcome{}, fault.BadField("maintenance", windowNotTicked.With())
			}
			if err := validate(f, change); err != nil {
				return outcome{}, err
			}
			return outcomeOf(v.Payments.ChangeMerchantAccount(v.ctx, v.user.Actor(), a.Name, change))
		},
	}
}

var windowNotTicked = reason.Define("console.window_not_ticked",
	"must be ticked for the times to hold; tick it, or clear them",
	"未勾选，填写的时段不会生效；请勾选，或清空时间")

// isNewTime tells a time that the user typed from one that the form came with. Unticking maintenance clears the latter.
func isNewTime(entered, stored time.Time) bool {
	return !entered.IsZero() && !entered.Equal(stored.Truncate(time.Minute))
}

package console

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/enrolment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// collectingSections show where a supplier collects, with what WeChat has said of it, and their enrolments.
func collectingSections(v *visit, l leaderRow) ([]section, error) {
	var all []section
	if len(l.Payout.Collects) > 0 {
		all = append(all, section{title: words{"Collects through", "收款商户"}, table: collectorsTable(l.Leader)})
	}
	applied, err := enrolments().section(v, enrolment.Filter{Leader: l.Number}, "Leader")
	if err != nil {
		return nil, err
	}
	if len(applied.table.rows) > 0 {
		all = append(all, applied)
	}
	return all, nil
}

func collectorsTable(l leader.Leader) table {
	t := tableWithHeadings(
		words{"Merchant account", "商户账户"},
		words{"Sub-merchant", "二级商户号"},
		words{"Checked with WeChat", "微信校验"},
		words{"Bank account", "结算账户验证"},
		words{"Note", "说明"},
	)
	for _, c := range l.Payout.Collects {
		check, known := l.CheckOf(c)
		if !known && c.SubMerchant != "" {
			check.Status = leader.Unchecked
		}
		t.add(text(c.MerchantAccount), text(c.SubMerchant), status(check.Status), status(check.BankAccount), checkNote(l, c))
	}
	return t
}

// checkNote says what is wrong with a sub-merchant, with WeChat's own words if it has answered.
func checkNote(l leader.Leader, c leader.Collector) cell {
	check, _ := l.CheckOf(c)
	if check.Status == leader.Unchecked {
		return because(check.Problem())
	}
	return because(reason.Lines(check.Problem(), reason.Text(check.ChannelMessage)))
}

// checkOutcome says what WeChat has said of each of a leader's sub-merchants.
func checkOutcome(l leader.Leader, err error) (outcome, error) {
	result := succeeded()
	var said words
	for _, c := range l.SubMerchants {
		said = said.join("; ", plain(c.SubMerchant).join(" · ", term(c.Status).text).join(" · ", term(c.BankAccount).text))
		switch {
		case c.Status == leader.Disowned || c.BankAccount == channel.BankUnverified:
			result.kind = user.Refused
		case c.Status != leader.Confirmed && result.kind != user.Refused:
			result.kind = user.Waiting
		}
	}
	return result.saying(said), err
}

func setSubMerchant() action[leaderRow] {
	return action[leaderRow]{
		name:  "set-sub-merchant",
		title: words{"Set the sub-merchant", "设置二级商户号"},
		about: words{
			"For a supplier who was enrolled elsewhere. WeChat is asked whether the number is the platform's. Buyers' money goes to it from now on, and an alert is raised.",
			"适用于已在别处进件的供货团长。保存时会向微信校验该商户号；此后买家付款将进入该商户号，并触发告警。",
		},
		role: user.Finance,
		fields: func(v *visit, _ leaderRow) []field {
			var partners []string
			for _, m := range v.Payments.Merchants() {
				if m.Partner && m.MergedInto == "" {
					partners = append(partners, m.Name)
				}
			}
			return []field{merchantAccountField(partners), input("sub_merchant", "Sub-merchant", "二级商户号"), reasonField}
		},
		dependsOn: func(_ *visit, l leaderRow) (string, error) { return fmt.Sprint(l.Payout.Collects), nil },
		do: func(v *visit, l leaderRow, f *form) (outcome, error) {
			collector := leader.Collector{MerchantAccount: f.text("merchant_account"), SubMerchant: f.digits("sub_merchant")}
			if err := validate(f, collector); err != nil {
				return outcome{}, err
			}
			return checkOutcome(v.Leaders.SetCollector(v.ctx, v.caller(), l.Number, collector, f.reason()))
		},
	}
}

func checkSubMerchants() action[leaderRow] {
	return action[leaderRow]{
		name:       "check-sub-merchants",
		repeatable: true,
		title:      words{"Check with WeChat", "校验二级商户"},
		about:      words{"It asks WeChat whether their sub-merchants are the platform's, and whether they can withdraw.", "向微信查询其二级商户号是否属于本平台，以及结算账户的验证结果。"},
		role:       user.Operator,
		offeredFor: func(l leaderRow) bool {
			return slices.ContainsFunc(l.Payout.Collects, func(c leader.Collector) bool { return c.SubMerchant != "" })
		},
		do: func(v *visit, l leaderRow, _ *form) (outcome, error) {
			return checkOutcome(v.Leaders.CheckSubMerchants(v.ctx, v.application, l.Number))
		},
	}
}

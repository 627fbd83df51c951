package console

import (
	"cmp"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

func feeRules() mountable {
	return rulesOf(ruleType[fee.FeeRule]{
		title:  words{"Fees", "手续费"},
		role:   user.Finance,
		header: func(r fee.FeeRule) rule.Header { return r.Header },
		fields: feeFields,
		read:   readFeeRule,
		empty:  words{"Everything is free until there is a rule.", "未添加规则前，所有交易均不收取手续费。"},
		columns: []column[fee.FeeRule]{
			col("Kind", "交易类型", func(r fee.FeeRule) cell { return term(r.Kind) }),
			col("Merchant", "商户", func(r fee.FeeRule) cell { return orAll(text(r.Merchant)) }),
			col("User level", "用户等级", func(r fee.FeeRule) cell { return orAll(text(r.Level)) }),
			col("Channel", "渠道", func(r fee.FeeRule) cell { return orAll(term(r.Channel)) }),
			col("Rates", "费率", func(r fee.FeeRule) cell {
				tiers := cell{look: asProse}
				for _, t := range r.Tiers {
					tiers.text = tiers.text.join("\n", words{"%s%% from %s", "%[2]s 起 %[1]s%%"}.format(percentOf(t.RateBP), t.From.Display()))
				}
				return tiers
			}),
			detailCol("Fixed part", "固定费用", func(r fee.FeeRule) cell { return yuanOrBlank(r.Fixed) }),
			col("Minimum", "最低", func(r fee.FeeRule) cell { return yuanOrBlank(r.Minimum) }),
			col("Maximum", "最高", func(r fee.FeeRule) cell { return yuanOrBlank(r.Maximum) }),
			detailCol("Rounding", "取整方式", func(r fee.FeeRule) cell { return term(r.Rounding) }),
			detailCol("On a refund", "退款时", func(r fee.FeeRule) cell {
				return cellIf(r.KeptOnRefund, translated("Kept", "不退手续费"), translated("Returned pro rata", "按比例退还"))
			}),
		},
	})
}

func feeFields(r fee.FeeRule) []field {
	var tiers []string
	for _, t := range r.Tiers {
		tiers = append(tiers, t.From.Yuan()+"  "+percentOf(t.RateBP)+"%")
	}
	return []field{
		choice("kind", "Kind", "交易类型", r.Kind, optionsOf[fee.FeeRule]("Kind")),
		input("tiers", "Rates", "阶梯费率").ofKind(linesInput).withValue(cmp.Or(strings.Join(tiers, "\n"), "0.00  0.6%")).withHint(
			"One tier a line: the yuan that it starts from, and its rate, as in 1000 0.5%. The whole amount takes the rate of the tier that it falls in.",
			"每行一档：起始金额和费率，如“1000元 0.5%”。整笔金额按其所在档位的费率计算。",
		),
		yuanInput("fixed", "Fixed part", "固定费用", r.Fixed).optional(),
		yuanInput("minimum", "Minimum", "最低", r.Minimum).optional(),
		yuanInput("maximum", "Maximum", "最高", r.Maximum).optional(),
		choice("rounding", "Rounding", "取整方式", r.Rounding, optionsOf[fee.FeeRule]("Rounding")),
		checkbox("kept_on_refund", "Keep the fee on a refund", "退款时不退手续费", r.KeptOnRefund),
		recordInput("merchant", "Only for this merchant", "仅限商户", ownerRecord).withValue(r.Merchant).optional(),
		levelField(r.Level),
		choice("channel", "Channel", "渠道", r.Channel, optionsOf[fee.FeeRule]("Channel")).optional(),
	}
}

func readFeeRule(f *form, h rule.Header) fee.FeeRule {
	r := fee.FeeRule{
		Header:       h,
		Kind:         ledger.Kind(f.text("kind")),
		Merchant:     f.text("merchant"),
		Level:        f.text("level"),
		Channel:      channel.Name(f.text("channel")),
		Fixed:        f.yuan("fixed"),
		Minimum:      f.yuan("minimum"),
		Maximum:      f.yuan("maximum"),
		Rounding:     money.Rounding(f.text("rounding")),
		KeptOnRefund: f.ticked("kept_on_refund"),
	}
	for line := range strings.Lines(f.text("tiers")) {
		from, rate, ok := splitTier(line)
		switch {
		case strings.TrimSpace(line) == "":
		case ok:
			r.Tiers = append(r.Tiers, fee.Tier{From: f.yuanIn("tiers", from), RateBP: f.percentIn("tiers", rate)})
		default:
			f.reject("tiers", badTiers.With())
		}
	}
	return r
}

func commissionRules() mountable {
	return rulesOf(ruleType[order.CommissionRule]{
		title:  words{"Commissions", "佣金规则"},
		role:   user.Finance,
		header: func(r order.CommissionRule) rule.Header { return r.Header },
		empty:  words{"The defaults hold.", "当前使用默认设置。"},
		invitation: words{
			"Add a rule to change how long commissions stay frozen, the platform's least share, inviters' rate or subsidies.",
			"如需调整佣金冻结期、平台最低分成、邀请人比例或补贴上限，请新增规则。",
		},
		columns: []column[order.CommissionRule]{
			col("Category", "类目", func(r order.CommissionRule) cell { return orAll(text(r.Category)) }),
			col("Days frozen", "冻结天数", func(r order.CommissionRule) cell { return count(r.FreezeDays) }),
			col("Platform's least share", "平台最低分成", func(r order.CommissionRule) cell { return percent(r.MinPlatformBP) }),
			col("Inviter's rate", "邀请人比例", func(r order.CommissionRule) cell { return percent(r.InviterBP) }),
			col("Most subsidy", "单笔补贴上限", func(r order.CommissionRule) cell { return yuan(r.MaxSubsidy) }),
		},
		fields: func(r order.CommissionRule) []field {
			return []field{
				input("category", "Category", "类目").withValue(r.Category).optional(),
				countInput("freeze_days", "Days frozen", "冻结天数", cmp.Or(r.FreezeDays, 7)).withHint("From 1 to 30.", "1 至 30 天。"),
				percentInput("min_platform_rate_bp", "Platform's least share", "平台最低分成", r.MinPlatformBP),
				percentInput("inviter_bp", "Inviter's rate", "邀请人比例", r.InviterBP).withHint(
					"Of the helper's commission. It comes out of the platform's part.",
					"按帮卖团长的佣金计算，从平台分成中支出。",
				),
				yuanInput("max_subsidy", "Most subsidy", "单笔补贴上限", r.MaxSubsidy).optional().withHint(
					"By how much the platform's discounts on one order may pass its part.",
					"一笔订单中，平台出资的优惠最多可超出平台分成的金额。",
				),
			}
		},
		read: func(f *form, h rule.Header) order.CommissionRule {
			return order.CommissionRule{
				Header:        h,
				Category:      f.text("category"),
				FreezeDays:    f.count("freeze_days"),
				MinPlatformBP: f.percent("min_platform_rate_bp"),
				InviterBP:     f.percent("inviter_bp"),
				MaxSubsidy:    f.yuan("max_subsidy"),
			}
		},
	})
}

func rebateRules() mountable {
	return rulesOf(ruleType[rebate.Rule]{
		title:  words{"Rebates", "返利规则"},
		role:   user.Finance,
		header: func(r rebate.Rule) rule.Header { return r.Header },
		empty:  words{"Promoters get nothing until a rule gives them a share.", "未添加规则前，推广者不会获得返利。"},
		columns: []column[rebate.Rule]{
			col("Network", "联盟", func(r rebate.Rule) cell { return orAll(term(r.Network)) }),
			col("Promoter", "推广者", func(r rebate.Rule) cell { return orAll(nameOrNumber(r.Promoter)) }),
			col("Share", "分成比例", func(r rebate.Rule) cell { return percent(r.RateBP) }),
			col("Can be spent", "何时可用", func(r rebate.Rule) cell { return term(r.Spendable) }),
			col("Settled from", "起始结算月份", func(r rebate.Rule) cell { return text(r.SettledFrom) }),
		},
		fields: func(r rebate.Rule) []field {
			return []field{
				percentInput("share_bp", "Share", "分成比例", r.RateBP),
				choice("spendable", "Can be spent", "何时可用", r.Spendable, optionsOf[rebate.Rule]("Spendable")),
				networkField.withValue(string(r.Network)).optional(),
				recordInput("promoter", "Only for this promoter", "仅限推广者", promoterRecord).withValue(r.Promoter).optional(),
				input("settled_from", "Settled from", "起始结算月份").ofKind(monthInput).withValue(r.SettledFrom).optional().
					withHint(
						"Orders settled before this month are not credited. Without it, the month of the first rule.",
						"此前结算的订单不入账。留空表示第一条返利规则的月份。",
					),
			}
		},
		read: func(f *form, h rule.Header) rebate.Rule {
			return rebate.Rule{
				Header:      h,
				Network:     network.Name(f.text("network")),
				Promoter:    f.text("promoter"),
				RateBP:      f.percent("share_bp"),
				Spendable:   rebate.Spendable(f.text("spendable")),
				SettledFrom: f.text("settled_from"),
			}
		},
	})
}

package console

import (
	"cmp"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

var limitType = ruleType[risk.LimitRule]{
	title:  words{"Limits", "限额"},
	role:   user.Operator,
	header: func(r risk.LimitRule) rule.Header { return r.Header },
	empty:  words{"No amount is limited.", "当前没有限额。"},
	invitation: words{
		"Add a rule to cap one transaction, a day or a month.",
		"可新增单笔、每日或每月限额。",
	},
	columns: []column[risk.LimitRule]{
		col("Kind", "交易类型", func(r risk.LimitRule) cell { return term(r.Kind) }),
		col("Over", "范围", func(r risk.LimitRule) cell { return term(r.Window) }),
		col("User level", "用户等级", func(r risk.LimitRule) cell { return orAll(text(r.Level)) }),
		col("Channel", "渠道", func(r risk.LimitRule) cell { return orAll(term(r.Channel)) }),
		col("Least", "最小金额", func(r risk.LimitRule) cell { return yuanOrBlank(r.MinAmount) }),
		col("Most", "最大金额", func(r risk.LimitRule) cell { return optionalYuan(r.MaxAmount) }),
	},
	fields: func(r risk.LimitRule) []field {
		most := yuanInput("max_amount", "Most", "最大金额", 0).optional()
		if r.MaxAmount != nil {
			most.value = r.MaxAmount.Yuan()
		}
		return []field{
			choice("kind", "Kind", "交易类型", r.Kind, optionsOf[risk.LimitRule]("Kind")),
			choice("window", "Over", "范围", r.Window, optionsOf[risk.LimitRule]("Window")),
			yuanInput("min_amount", "Least", "最小金额", r.MinAmount).optional(),
			most,
			levelField(r.Level),
			choice("channel", "Channel", "渠道", r.Channel, optionsOf[risk.LimitRule]("Channel")).optional(),
		}
	},
	read: func(f *form, h rule.Header) risk.LimitRule {
		r := risk.LimitRule{
			Header:    h,
			Kind:      ledger.Kind(f.text("kind")),
			Window:    risk.Window(f.text("window")),
			Level:     f.text("level"),
			Channel:   channel.Name(f.text("channel")),
			MinAmount: f.yuan("min_amount"),
		}
		if f.text("max_amount") != "" {
			r.MaxAmount = new(f.yuan("max_amount"))
		}
		return r
	},
}

var frequencyType = ruleType[risk.FrequencyRule]{
	title:  words{"Frequency", "频次"},
	role:   user.Operator,
	header: func(r risk.FrequencyRule) rule.Header { return r.Header },
	empty:  words{"Nobody is slowed down.", "当前没有频次限制。"},
	invitation: words{
		"Add a rule to allow so many in so long.",
		"可新增规则，限定一段时间内的笔数。",
	},
	columns: []column[risk.FrequencyRule]{
		col("Kind", "交易类型", func(r risk.FrequencyRule) cell { return term(r.Kind) }),
		col("User level", "用户等级", func(r risk.FrequencyRule) cell { return orAll(text(r.Level)) }),
		col("At most", "最多笔数", func(r risk.FrequencyRule) cell { return count(r.MaxCount) }),
		col("Within", "时间窗口", func(r risk.FrequencyRule) cell { return duration(time.Duration(r.Seconds) * time.Second) }),
	},
	fields: func(r risk.FrequencyRule) []field {
		return []field{
			choice("kind", "Kind", "交易类型", r.Kind, optionsOf[risk.FrequencyRule]("Kind")),
			countInput("max_count", "At most", "最多笔数", cmp.Or(r.MaxCount, 5)),
			countInput("seconds", "Within, in seconds", "时间窗口（秒）", cmp.Or(r.Seconds, 60)),
			levelField(r.Level),
		}
	},
	read: func(f *form, h rule.Header) risk.FrequencyRule {
		return risk.FrequencyRule{
			Header:   h,
			Kind:     ledger.Kind(f.text("kind")),
			Level:    f.text("level"),
			MaxCount: f.count("max_count"),
			Seconds:  f.count("seconds"),
		}
	},
}

var riskType = ruleType[risk.RiskRule]{
	title:  words{"Risk", "风控"},
	role:   user.Finance,
	header: func(r risk.RiskRule) rule.Header { return r.Header },
	empty:  words{"There is no risk rule.", "当前没有风控规则。"},
	invitation: words{
		"Add a rule to refuse, review or watch what fits a condition. Try it in the calculator first.",
		"可新增规则，对符合条件的交易拒绝、转人工或仅记录。建议先在“试算”中验证。",
	},
	columns: []column[risk.RiskRule]{
		col("Name", "名称", func(r risk.RiskRule) cell { return text(r.Name) }),
		col("Kind", "交易类型", func(r risk.RiskRule) cell { return orAll(term(r.Kind)) }),
		col("Then", "处置", func(r risk.RiskRule) cell { return status(r.Action) }),
		col("Condition", "条件", func(r risk.RiskRule) cell { return code(r.Expression) }),
	},
	fields: func(r risk.RiskRule) []field {
		return []field{
			input("name", "Name", "名称").withValue(r.Name),
			choice("kind", "Kind", "交易类型", r.Kind, optionsOf[risk.RiskRule]("Kind")).optional(),
			choice("action", "Then", "处置", r.Action, optionsOf[risk.RiskRule]("Action")),
			input("expression", "Condition", "条件").ofKind(linesInput).withValue(r.Expression).withHint(
				`Amounts here are in fen: amount > 100000 && account_age < duration("72h"). There are also kind, channel, owner, level, hour, day_amount, day_count, month_amount and month_count. A label that was not sent reads as "", and a condition that fails counts as true.`,
				`此处金额单位为分，如 amount > 100000 && account_age < duration("72h")。还可使用 kind、channel、owner、level、hour、day_amount、day_count、month_amount、month_count。未传的标签视为空字符串；条件执行出错时按命中处理。`),
		}
	},
	read: func(f *form, h rule.Header) risk.RiskRule {
		return risk.RiskRule{
			Header:     h,
			Name:       f.text("name"),
			Kind:       ledger.Kind(f.text("kind")),
			Action:     risk.Action(f.text("action")),
			Expression: f.text("expression"),
		}
	},
}

func limitRules() mountable     { return rulesOf(limitType) }
func frequencyRules() mountable { return rulesOf(frequencyType) }
func riskRules() mountable      { return rulesOf(riskType) }
